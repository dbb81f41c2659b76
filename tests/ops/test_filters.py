"""Blur, sharpening, codecs and lost resolution, against Albumentations, Pillow, OpenCV and SciPy."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter
from scipy import ndimage

import augwise as aw
from augwise.ops.blur import pillow_blur, pillow_smooth, sharpness
from tests.ops.pixel_peers import PHOTO, apply, assert_agrees, both, drawn, gap, run_step
from tests.pictures import speckled

STILL = {"blur_limit": (7, 7), "allow_shifted": False}


@pytest.mark.parametrize("bands", [1, 3, 5])
@pytest.mark.parametrize(
    ("name", "arguments", "levels"),
    [
        ("GaussianBlur", {"sigma_limit": (1.7, 1.7)}, 1),
        ("GaussianBlur", {"sigma_limit": (2, 2), "blur_limit": (5, 5)}, 1),
        ("Blur", {"blur_limit": (5, 5)}, 1),
        ("MedianBlur", {"blur_limit": (3, 3)}, 0),
        ("MedianBlur", {"blur_limit": (7, 7)}, 0),
        ("MotionBlur", STILL | {"angle_range": (25, 25), "direction_range": (0, 0)}, 1),
        ("MotionBlur", STILL | {"angle_range": (110, 110), "direction_range": (0.6, 0.6)}, 1),
        ("MotionBlur", STILL | {"angle_range": (200, 200), "direction_range": (-1, -1)}, 1),
        ("Sharpen", {"alpha": (0.3, 0.3), "lightness": (0.7, 0.7)}, 1),
        ("Downscale", {"scale_range": (0.5, 0.5), "interpolation_pair": {"downscale": 3, "upscale": 2}}, 2),
    ],
    ids=str,
)
def test_agrees_with_albumentations(name, arguments, levels, bands):
    assert_agrees(name, levels, speckled(24, 32, bands), **arguments)


def test_unsharp_mask_agrees_with_albumentations_on_floats():
    assert_agrees("Sharpen", 1e-5, PHOTO / np.float32(255), alpha=(0.8, 0.8), method="gaussian", sigma=1.5)


def test_a_gaussian_without_sigma_takes_opencvs():
    assert gap(apply(aw.GaussianBlur((5, 5), 0)), cv2.GaussianBlur(PHOTO, (5, 5), 0)).max() <= 1
    assert np.array_equal(apply(aw.GaussianBlur(0, 0)), PHOTO)


def test_widths_are_odd_and_cover_their_range():
    assert {drawn(aw.Blur(8), key=key)["blur_limit"] for key in range(60)} == {3, 5, 7, 9}


def test_a_shifted_motion_blur_keeps_the_light_but_moves_it():
    dot = np.pad(np.ones((1, 1), np.float32), 10)
    op = aw.MotionBlur((9, 9), direction_range=0)
    centres = []
    for key in range(20):
        streak = apply(op, dot, key)
        assert streak.sum() == pytest.approx(1)
        centres.append(ndimage.center_of_mass(streak))
    assert 1 < np.abs(np.array(centres) - 10).max() <= 2.5


@pytest.mark.parametrize(("width", "most"), [(3, 0), (5, 0), (7, 10_000 / 255)])
def test_median_of_a_deep_image(width, most):
    image = speckled(20, 20, 6, "uint16")
    expected = ndimage.median_filter(image, (width, width, 1), mode="nearest")
    assert gap(apply(aw.MedianBlur((width, width)), image), expected).max() <= most


def test_policy_filters_are_pillows_inside_the_border():
    picture = Image.fromarray(PHOTO)
    cases = [(pillow_blur(), picture.filter(ImageFilter.BLUR)), (pillow_smooth(), picture.filter(ImageFilter.SMOOTH))]
    cases += [(sharpness(factor), ImageEnhance.Sharpness(picture).enhance(factor)) for factor in (0.1, 1.27, 1.9)]
    for step, expected in cases:
        assert gap(run_step(step), np.array(expected))[2:-2, 2:-2].max() <= 1


@pytest.mark.parametrize("codec", ["jpeg", "webp"])
def test_compression_is_albumentations_with_red_and_blue_in_their_places(codec):
    arguments = {"compression_type": codec, "quality_range": (30, 30)}
    swapped = both("ImageCompression", PHOTO[..., ::-1], **arguments)[1][..., ::-1]
    assert np.array_equal(apply(aw.ImageCompression(**arguments)), swapped)
    assert_agrees("ImageCompression", 0, PHOTO[..., :1], **arguments)


def test_jpeg_is_what_pillow_saves():
    Image.fromarray(PHOTO).save(file := io.BytesIO(), "jpeg", quality=40)
    assert gap(apply(aw.ImageCompression(quality_range=40)), np.array(Image.open(file))).mean() < 0.1


def test_a_frame_too_long_for_the_codec_is_refused():
    with pytest.raises(aw.InputError, match="16,383 pixels a side"):
        apply(aw.ImageCompression("webp"), np.zeros((1, 20_000), np.uint8))


def test_downscale_keeps_each_blocks_centre_and_leaves_the_targets():
    image = speckled(9, 12, 7, "uint16")
    pipe = aw.Compose([aw.Downscale(1 / 3, p=1)], keypoint_params={"format": "xy"})
    result = pipe(image=image, mask=image[..., 0], keypoints=[(3.25, 4.5)])
    assert np.array_equal(result["image"], image[1::3, 1::3].repeat(3, 0).repeat(3, 1))
    assert np.array_equal(result["mask"], image[..., 0])
    assert np.array_equal(result["keypoints"], [(3.25, 4.5)])


@pytest.mark.parametrize("shifted", [False, True])
def test_a_streak_between_random_ends_is_centred_unless_it_may_shift(shifted):
    dot, op = np.pad(np.ones((1, 1), np.float32), 8), aw.MotionBlur((7, 7), shifted, random_ends=True)
    streaks = [apply(op, dot, key) for key in range(40)]
    assert [streak.sum() for streak in streaks] == pytest.approx([1] * 40)
    assert (np.abs(np.array([ndimage.center_of_mass(streak) for streak in streaks]) - 8).max() > 1) == shifted
