import os
from pathlib import Path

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
