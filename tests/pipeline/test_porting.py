"""Code written for Albumentations runs after a change of import, or says in one error what to change."""

from collections import deque

import numpy as np
import pytest

import augwise as A
from augwise.pytorch import ToTensorV2
from tests.pictures import speckled

IMAGE = speckled(20, 24)
MASK = np.zeros((20, 24), np.uint8)
MASK[1:3, 20:23] = 1
PIPE = A.Compose([A.HorizontalFlip(p=1)], bbox_params=A.BboxParams("coco", ["names"]))


def test_a_typical_pipeline_runs():
    ops = [A.HorizontalFlip(p=1), A.pytorch.ToTensorV2()]
    pipe = A.Compose(ops, additional_targets={"parts": "masks"}, mask_interpolation=0, strict=True)
    out = pipe(image=IMAGE, parts=[MASK])
    assert np.array_equal(out["parts"][0], MASK[:, ::-1]) and out["image"].shape == (3, 20, 24)
    assert (len(pipe), pipe[-1], list(pipe)) == (2, ToTensorV2(), ops)
    assert A.Compose([])  # or `if transform:` would skip it


def test_an_op_runs_alone_and_draws_afresh():
    assert np.array_equal(A.OneOf([A.VerticalFlip()], p=1)(image=IMAGE, mask=MASK)["mask"], MASK[::-1])
    noise = A.GaussNoise(p=1)
    assert not np.array_equal(noise(image=IMAGE)["image"], noise(image=IMAGE)["image"])


def test_a_replay_repeats_even_a_crop_that_looked_at_the_mask():
    pipe = A.ReplayCompose([A.CropNonEmptyMaskIfExists(8, 8), A.D4(), A.GaussNoise(p=1)])
    first, second = pipe(image=IMAGE, mask=MASK), pipe(image=IMAGE, mask=MASK)
    assert not np.array_equal(first["image"], second["image"])
    again = A.ReplayCompose.replay(first["replay"], image=IMAGE, mask=IMAGE[..., 0] == 300)
    assert np.array_equal(again["image"], first["image"]) and not again["mask"].any()
    with pytest.raises(A.InputError, match="drawn for an image of size"):
        A.ReplayCompose.replay(first["replay"], image=IMAGE[1:])


def test_a_label_field_may_be_any_sequence():
    assert PIPE(image=IMAGE, bboxes=[[1, 1, 4, 4]], names=deque("a"))["names"] == ["a"]


@pytest.mark.parametrize(("name", "advice"), [("Cutout", "CoarseDropout"), ("RandomRain", "Lambda")])
def test_a_missing_op_names_what_takes_its_place(name, advice):
    with pytest.raises(AttributeError, match=f"use {advice}"):
        getattr(A, name)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: A.RandomGamma((80, 120), 1), "by position"),  # there the second argument is p
        (lambda: PIPE(image=IMAGE, masks=None), "masks must be a list"),
        (lambda: PIPE(images=None), "images must be a list"),
        (lambda: PIPE(image=IMAGE, images=IMAGE), "may be a single image"),
        (lambda: PIPE(image=IMAGE.transpose(2, 0, 1), mask=MASK), "bands last"),
        (lambda: PIPE(image=IMAGE, bboxes=[[1, 1, 4, 4]], names=3), "one item for each"),
        (lambda: PIPE.replace(keypoint_params=A.KeypointParams("xy", ["names"])), "must all differ"),
        (lambda: PIPE.replace(additional_targets={"image": "mask"}), "another name"),
        (lambda: A.KeypointParams("xy", ["names"], naming_fields=["ids"]), "not among the label_fields"),
        (lambda: PIPE.explain(IMAGE), r"explain\(image.shape"),
    ],
)
def test_a_mistake_gets_one_clear_error(mistake, message):
    with pytest.raises(A.InputError, match=message):
        mistake()
