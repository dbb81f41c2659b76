"""What fusing and the kernels' own memory must not change: a frame's edges, and results at any size or on threads."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import uniform_filter

import augwise as aw
from augwise.engine.cpu.executor import run
from augwise.engine.geometry import crop
from augwise.engine.steps import Border, Paint
from augwise.engine.units import MOST_FILLS, units_of


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("mode", ["constant", "wrap", "reflect_101"])
@pytest.mark.parametrize("size", [(32, 32), (32, 8), (8, 32)])
def test_an_enlargement_shows_no_border_on_a_side_that_was_not_padded(mode, size):
    image = noise(8, 6, 3)
    pipe = aw.Compose([aw.Pad((2, 0, 0, 0), border_mode=mode), aw.Resize(*size)])
    padded = cv2.copyMakeBorder(image, 0, 0, 2, 0, getattr(cv2, f"BORDER_{mode.upper()}"))
    far_half = np.s_[:, size[1] // 2 :]
    assert np.allclose(pipe(image=image)["image"][far_half], cv2.resize(padded, size[::-1])[far_half], atol=1e-3)


def test_a_filter_on_a_very_wide_image():
    """Its scratch memory is large enough to go back to the system when freed, so a later use would crash."""
    image = noise(2, 400_000, 3)
    result = aw.Blur((3, 3), p=1)(image=image)["image"]
    assert np.allclose(result, uniform_filter(image, (3, 3, 1), mode="mirror"), atol=1e-5)


def test_filters_agree_on_threads():
    images, pipe = noise(24, 96, 96, 3), aw.Compose([aw.GaussianBlur(p=1)], seed=0)
    assert np.array_equal(*(pipe.batch(images, key=0, threads=threads)["images"] for threads in (1, 4)))


def test_borders_may_be_filled_from_lists_that_differ_each_time():
    image = np.zeros((2, 2, 3), np.uint8)
    units = units_of(image)
    for level in range(3 * MOST_FILLS):
        pad = crop(-1, -1, 3, 3, Border(fill=Paint([level, 1, 2])))
        assert run([pad], image, units)[0][0, 0].tolist() == [level, 1, 2]
    assert len(units._fills) <= MOST_FILLS
