import os
import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
os.environ["ALBUMENTATIONS_NO_TELEMETRY"] = "1"

# No deadline: the first example may compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which are not ours to ship."""
    folder = os.environ.get("AUGWISE_TEST_DATA")
    if not folder:
        pytest.skip("AUGWISE_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps tests out of the user's own cache of decoded images, and out of their count of looks at test sets."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUGWISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def repeatable_entropy(monkeypatch):
    """Pipelines without a seed still differ from each other, but in the same way at every run."""
    monkeypatch.setattr("augwise.pipeline.compose.secrets", SimpleNamespace(randbits=random.Random(0).getrandbits))
