import pytest

from augwise.study.synthetic import write_synthetic_set


@pytest.fixture(autouse=True)
def own_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def spots(tmp_path_factory):
    """Gives a synthetic segmentation set of so many images."""
    root = tmp_path_factory.mktemp("spots")

    def of_size(images, seed=0):
        folder = root / f"{images}-{seed}"
        if not folder.exists():
            write_synthetic_set(folder, images, seed)
        return folder

    return of_size
