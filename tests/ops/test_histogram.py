"""Equalisation and contrast stretching, against Albumentations, Pillow and OpenCV."""

import cv2
import numpy as np
import PIL
import pytest
from packaging.version import Version
from PIL import Image, ImageOps

import augwise as aw
from augwise.ops.histogram import autocontrast, equalize
from tests.ops.pixel_peers import PHOTO, apply, assert_agrees, gap, run_step
from tests.pictures import speckled

PICTURES = [PHOTO, PHOTO[:20, :30], PHOTO[:5, :5], np.full((30, 30, 3), 77, np.uint8), PHOTO // 64 * 85]


@pytest.mark.parametrize("image", [PHOTO, PHOTO[..., 0]], ids=["rgb", "grey"])
@pytest.mark.parametrize(
    ("name", "arguments", "levels"),
    [
        ("Equalize", {}, 1),
        ("AutoContrast", {}, 1),
        ("AutoContrast", {"method": "pil"}, 1),
        ("AutoContrast", {"method": "pil", "ignore": 60}, 1),
        ("CLAHE", {"clip_limit": (3, 3), "tile_grid_size": (4, 2)}, 0),
    ],
    ids=str,
)
def test_agrees_with_albumentations(name, arguments, levels, image):
    if "ignore" in arguments and cv2.getVersionMajor() < 5:
        pytest.skip("Albumentations gives calcHist a boolean mask, which OpenCV 4 refuses")
    assert_agrees(name, levels, image, **arguments)


def test_luma_alone_agrees_with_albumentations():
    assert_agrees("Equalize", 1, by_channels=False)


@pytest.mark.parametrize("image", PICTURES, ids=range(len(PICTURES)))
def test_pillows_methods_are_exactly_pillows(image):
    picture = Image.fromarray(image)
    assert np.array_equal(run_step(equalize(), image), ImageOps.equalize(picture))
    assert np.array_equal(apply(aw.Equalize("pil"), image), ImageOps.equalize(picture))
    # Before 13.1, Pillow's autocontrast lost a level wherever float error left it just short of one.
    gaps = (0,) if Version(PIL.__version__) >= Version("13.1") else (0, 1)
    stretched = {cutoff: apply(aw.AutoContrast(cutoff, method="pil"), image) for cutoff in (1, 12.5, 50, 100)}
    for cutoff, ours in (stretched | {0: run_step(autocontrast(), image)}).items():
        assert ours.shape == image.shape
        assert np.isin(ours.astype(float) - np.asarray(ImageOps.autocontrast(picture, cutoff)), gaps).all()


@pytest.mark.parametrize(
    "op",
    [aw.Equalize(), aw.Equalize("pil"), aw.Equalize(by_channels=False), aw.AutoContrast(5, method="pil")],
    ids=repr,
)
@pytest.mark.parametrize(("dtype", "nodata"), [("uint8", 255), ("float32", -9999)])
def test_nodata_counts_for_nothing(op, dtype, nodata):
    image = PHOTO.astype(dtype)
    image[:, 50:] = nodata
    settings = {"nodata": nodata, "value_range": (0, 255)}
    assert np.array_equal(apply(op, image, **settings)[:, :50], apply(op, image[:, :50], **settings))


def test_a_deep_image_is_flattened_finely_and_in_order():
    image = (10_000 * np.random.default_rng(0).beta(2, 20, (200, 200))).astype(np.uint16)
    result = apply(aw.Equalize(), image, value_range=(0, 10_000)).ravel()[image.argsort(axis=None)]
    assert gap(result, np.linspace(0, 10_000, image.size)).max() < 40
    assert (np.diff(result.astype(int)) >= 0).all()
    assert len(np.unique(result)) > 1500


def test_a_deep_image_is_stretched_in_a_straight_line():
    image = np.arange(1000, 3001, dtype=np.uint16)[None]
    result = apply(aw.AutoContrast(method="pil"), image, value_range=(0, 4080))
    assert gap(result, (image - 1000) * 2.04).max() <= 0.51


def test_bytes_with_a_range_each_are_stretched_over_it():
    image = np.dstack([PHOTO[..., 0], PHOTO[..., 1] // 4])
    result = apply(aw.AutoContrast(method="pil"), image, value_range=[(0, 255), (0, 100)])
    assert result.min(axis=(0, 1)).tolist() == [0, 0]
    assert result.max(axis=(0, 1)).tolist() == [255, 100]


def test_clahe_treats_further_bands_as_grey():
    op, extra = aw.CLAHE((2, 2)), speckled(*PHOTO.shape[:2], 2) // 2
    result = apply(op, np.dstack([PHOTO, extra]))
    assert np.array_equal(result[..., :3], apply(op))
    assert np.array_equal(result[..., 4], cv2.createCLAHE(2, (8, 8)).apply(extra[..., 1]))
    assert aw.CLAHE(2).clip_limit == (1, 2)


def test_clahe_leaves_nodata_out_of_its_tiles():
    image = PHOTO[..., 0].repeat(6, axis=0).repeat(6, axis=1)
    expected = cv2.createCLAHE(3, (2, 2)).apply(image[:, :384])
    image[:, 384:] = 0
    result = apply(aw.CLAHE((3, 3), (4, 2)), image, nodata=0)
    assert gap(result[:, :384], expected).max() <= 2  # OpenCV spreads the clipped counts in whole numbers
    assert not result[:, 384:].any()


@pytest.mark.parametrize("grid", [(8, 8), (1, 1), (3, 5), (16, 2), (40, 40)])
@pytest.mark.parametrize("limit", [1, 2.7, 40, 1000])
def test_clahe_is_opencv_s_to_the_last_level(grid, limit):
    for picture in (*PICTURES, PHOTO[:48, :64], PHOTO[:48, :61], PHOTO[:1], cv2.resize(PHOTO, (384, 384))):
        plane = picture[..., 1]
        expected = cv2.createCLAHE(limit, grid).apply(np.ascontiguousarray(plane))
        assert np.array_equal(apply(aw.CLAHE((limit, limit), grid), plane), expected)
