"""A pipeline keeps its meaning inside another."""

import pickle

import numpy as np
import pytest

import augwise as aw
from tests.pictures import speckled

IMAGE = speckled(20, 24)


def test_a_wrapped_pipeline_keeps_its_nodata_range_and_ignore_index():
    image, mask = np.full((20, 24, 1), 9000, np.float32), np.full((20, 24), 3, np.uint8)
    image[8:12, 10:14] = -9999
    ops = [aw.RandomGain((2, 2), p=1), aw.Rotate((30, 30), p=1)]
    inner = aw.Compose(ops, nodata=-9999, value_range=(0, 10_000), ignore_index=255, seed=4)
    pipe = pickle.loads(pickle.dumps(aw.Compose([aw.Sequential([inner], p=1), aw.ToFloat(10_000)])))
    out = pipe(image=image, mask=mask)
    assert np.isnan(out["image"][10, 12, 0]) and np.nanmax(out["image"]) == pytest.approx(1)
    assert (np.unique(out["mask"]).tolist(), pipe.seed) == ([3, 255], 4)


def test_the_outer_setting_rules_and_settles_a_disagreement():
    inner = [aw.Compose([], ignore_index=1), aw.Compose([], ignore_index=2)]
    assert aw.Compose(inner, ignore_index=0).ignore_index == 0
    with pytest.raises(aw.InputError, match="differ in ignore_index"):
        aw.Compose(inner)


def test_a_range_in_other_units_or_for_other_bands_is_not_taken_for_the_inputs():
    inner = aw.Compose([aw.GaussNoise()], value_range=(0, 1))
    for ops in [aw.ToFloat(), inner], [aw.SelectiveChannelTransform([inner])]:
        with pytest.raises(aw.InputError, match="value_range to the outermost"):
            aw.Compose(ops)


@pytest.mark.parametrize(
    "pipe",
    [
        aw.Compose([aw.Compose([aw.InvertImg(p=1), aw.Normalize(0, 1)], p=1e-9)]),
        aw.Compose([aw.Compose([aw.InvertImg(p=1), aw.Normalize(0, 1)])], p=1e-9),
        aw.Compose([aw.Sequential([aw.InvertImg(p=1), aw.Normalize(0, 1)], p=1)], p=1e-9),
    ],
)
def test_a_skipped_pipeline_still_normalises_at_any_depth(pipe):
    np.testing.assert_allclose(pipe(image=IMAGE, key=0)["image"], IMAGE / 255, atol=1e-6)
