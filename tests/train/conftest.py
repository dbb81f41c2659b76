import pytest

from augwise.data import make_splits, open_dataset
from tests.train.drawn_sets import discs


@pytest.fixture(scope="session")
def disc_folder(tmp_path_factory):
    return discs(tmp_path_factory.mktemp("discs"), count=40)


@pytest.fixture(scope="session")
def disc_data(disc_folder):
    dataset = open_dataset(disc_folder)
    return dataset, make_splits(dataset).replicate(0)
