"""The benchmark must compare equal work, and sum it up rightly. Nothing here depends on a timing."""

import numpy as np
import pytest
from PIL import Image

from benchmarks import libraries
from benchmarks.bench import Bench
from benchmarks.inputs import Inputs
from benchmarks.race import Row, Timing, robust_mean
from benchmarks.spec import Op, Source, Workload


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)).save(tmp_path / "photo.png")
    return Inputs([tmp_path])


@pytest.mark.parametrize("library", ["albumentations", "torchvision"])
@pytest.mark.parametrize(("bands", "dtype"), [(1, "uint8"), (3, "uint8"), (4, "uint16"), (10, "float32")])
def test_every_setting_gives_the_same_normalised_tensor(inputs, library, bands, dtype):
    workload = Workload("flip", Source(16, 16, bands, dtype, mask=True), (Op("HorizontalFlip"),), 16)
    sample = inputs.samples(workload.source)[0]
    expected = (sample.image[:, ::-1] / workload.source.top - workload.statistics["mean"]) / workload.statistics["std"]
    adapter = libraries.load(library)
    defaults = {name: choices[0] for name, choices in adapter.settings.items()}
    for name, choices in adapter.settings.items():
        for choice in set(choices) - ({"PIL"} if bands > 3 else set()):
            prepare, call, _ = adapter.build(workload, defaults | {name: choice})
            image, mask = call(prepare(sample))
            assert image.is_contiguous()
            np.testing.assert_allclose(image.numpy(), expected.transpose(2, 0, 1), atol=1e-4)
            np.testing.assert_array_equal(np.asarray(mask), sample.mask[:, ::-1])


def test_a_peer_gives_zero_where_there_was_no_data(inputs):
    source = Source(16, 16, 6, "float32", mask=True, nodata=-9999.0)
    samples = inputs.samples(source)
    bench = Bench("torchvision")
    bench.load(Workload("flip", source, (Op("VerticalFlip"),), 16), samples)
    image, _ = bench.output()
    np.testing.assert_array_equal((image == 0).all(axis=0), samples[0].image[::-1, :, 0] == -9999)


def test_a_peer_from_outside_its_environment_is_refused(monkeypatch, inputs):
    monkeypatch.setattr("sys.prefix", "/elsewhere")
    with pytest.raises(RuntimeError, match="imported from outside"):
        Bench("albumentations")


def test_the_speed_up_is_over_the_fastest_peer_that_ran():
    means = {"augwise": 50.0, "kornia": 900.0, "augrs-py": 200.0, "variopinta": None}
    row = Row("crop", "", {name: Timing(name, mean=mean) for name, mean in means.items()})
    assert row.fastest_peer() == ("augrs-py", 200.0)
    assert row.ratio() == 4


def test_one_disturbed_round_does_not_move_the_mean():
    assert robust_mean([10, 12, 500, 14, 8]) == 12
