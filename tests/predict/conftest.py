import pytest

from augwise import commands
from tests.train.drawn_sets import LEARNED, class_folders, discs, scenes


def trained(tmp_path_factory, draw):
    """A folder with data/ and run/."""
    folder = tmp_path_factory.mktemp("trained")
    commands.train(draw(folder / "data"), folder / "run", "flips", settings=LEARNED)
    return folder


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return trained(tmp_path_factory, discs)


@pytest.fixture(scope="session")
def rasters(tmp_path_factory):
    return trained(tmp_path_factory, scenes)


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    return trained(tmp_path_factory, lambda folder: class_folders(folder, names=("=red", "green", "blue")))
