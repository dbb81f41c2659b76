"""Ops that remember their steps must not remember a draw."""

import numpy as np
import pytest

import augwise as aw
from augwise.engine.geometry import orient
from tests.pictures import speckled

IMAGE = speckled(20, 30)


@pytest.mark.parametrize(
    "op",
    [
        aw.PadIfNeeded(40, 40, position="random"),
        aw.PadIfNeeded(40, 40, fill="random_uniform"),
        aw.Pad(3, fill="random_uniform"),
        aw.LongestMaxSize((10, 14, 18)),
    ],
    ids=repr,
)
def test_arguments_that_draw_are_drawn_each_time(op):
    assert len({op(image=IMAGE, key=key)["image"].tobytes() for key in range(12)}) > 2


def test_a_subclass_that_draws(monkeypatch):
    monkeypatch.setattr("augwise.ops.base.CATALOGUE", {"Compose": aw.Compose})

    class EitherFlip(aw.HorizontalFlip):
        def draw(self, rng, frame):
            return [orient(frame.height, frame.width, across := rng.chance(0.5), not across)]

    pipe = aw.Compose([EitherFlip(p=1)], seed=0)
    assert len({pipe(image=IMAGE, key=key)["image"].tobytes() for key in range(12)}) == 2


def test_one_op_in_frames_of_other_sizes_and_scales_and_with_a_log():
    op = aw.Pad(4)
    assert op(image=IMAGE)["image"].shape == (28, 38, 3)
    assert op(image=IMAGE[:10])["image"].shape == (18, 38, 3)
    assert aw.Compose([op], frame=15)(image=IMAGE)["image"].shape == (36, 46, 3)
    logged = aw.Compose([op], save_applied_params=True)(image=IMAGE)
    assert logged["applied_transforms"] == [("Pad", {})]
    assert np.array_equal(logged["image"], np.pad(IMAGE, ((4, 4), (4, 4), (0, 0))))
