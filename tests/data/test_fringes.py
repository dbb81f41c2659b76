"""Masks that an editor, an optimiser or a lossy codec has been over."""

import cv2
import numpy as np
import pytest
from PIL import Image

from augwise.data import IGNORE
from tests.data.making import box, opened, pairs, save, stripes, warnings_of

LARGE = (108, 144)


def disc(number, paint, edge=cv2.LINE_AA):
    return cv2.circle(np.zeros((*LARGE, len(paint)), np.uint8), (60 + number, 50), 30, paint, -1, edge)


@pytest.mark.parametrize(
    ("paint", "suffix"), [((255, 0, 0), "png"), ((255, 0, 0), "jpg"), ((76,), "png"), ((255,), "webp")]
)
def test_a_binary_mask_of_any_paint_is_split_at_the_middle(tmp_path, paint, suffix):
    dataset = opened(pairs(tmp_path, mask=f"masks/{{}}.{suffix}", masks=lambda number: disc(number, paint)))
    assert dataset.classes.binary and not dataset.problems
    wrong = dataset.read_target(0) != (disc(0, paint)[..., 0] > paint[0] / 2)
    assert wrong.mean() <= (0 if suffix == "png" else 0.005)


def test_lossless_webp_keeps_close_class_numbers(tmp_path):
    pairs(tmp_path, mask="masks/{}.webp", masks=lambda _: stripes([0, 1, 2]), lossless=True)
    assert opened(tmp_path).classes.values == (0, 1, 2)


def test_blends_between_three_levels_are_no_classes(tmp_path):
    dataset = opened(pairs(tmp_path, masks=lambda _: cv2.GaussianBlur(stripes([0, 128, 255]), (3, 3), 0)))
    assert dataset.classes.values == (0, 128, 255)
    target = dataset.read_target(0)
    assert ((target == stripes([0, 1, 2])) | (target == IGNORE)).all()


def test_a_palette_that_starts_with_white_is_not_inverted_among_grey_files(tmp_path):
    optimised = Image.fromarray((box(0) == 0).astype(np.uint8))
    optimised.putpalette([255, 255, 255, 0, 0, 0])
    optimised.save(pairs(tmp_path) / "masks/a0.png")
    dataset = opened(tmp_path)
    for index in (0, 1):
        np.testing.assert_array_equal(dataset.read_target(index), box(index, value=1))


def test_a_stray_colour_among_smoothed_edges_is_not_background(tmp_path):
    slip = disc(0, (255, 0, 0))
    slip[:8, :8] = (0, 0, 90)
    save(pairs(tmp_path, masks=lambda number: disc(number, (255, 0, 0))) / "masks/a0.png", slip)
    dataset = opened(tmp_path)
    assert dataset.classes.binary and (dataset.read_target(0)[:8, :8] == IGNORE).all()
    assert "#00005a" in warnings_of(dataset)
