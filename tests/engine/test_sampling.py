"""Resampling, against OpenCV, SciPy and NumPy."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import affine_transform

import augwise as aw
from tests.pictures import RANGES, as_unit, smooth, speckled


def run(op, image, **settings):
    return aw.Compose([op], **settings)(image=image)["image"]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32", "float64"])
@pytest.mark.parametrize("bands", [1, 2, 3, 4, 7])
@pytest.mark.parametrize(
    ("interpolation", "size"),
    [
        (cv2.INTER_LINEAR, (70, 35)),
        (cv2.INTER_LINEAR, (1100, 1030)),
        (cv2.INTER_AREA, (30, 37)),
        (cv2.INTER_AREA, (9, 7)),
    ],
)
def test_resize_matches_opencv(dtype, bands, interpolation, size):
    image = speckled(45, 52, bands, dtype)
    planes = [cv2.resize(plane, size[::-1], interpolation=interpolation) for plane in as_unit(image).transpose(2, 0, 1)]
    result = run(aw.Resize(*size, interpolation=interpolation), image)
    assert np.abs(as_unit(result) - np.dstack(planes)).max() < (0.55 / 255 if dtype == "uint8" else 4e-4)


@pytest.mark.parametrize("interpolation", [cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
@pytest.mark.parametrize("turned", [False, True])
def test_wide_filters_match_opencv_away_from_the_edge(interpolation, turned):
    image = speckled(30, 40, 3, "float32")
    expected = cv2.resize(image, (55, 47), interpolation=interpolation).clip(0, 1)
    ops = [aw.Resize(47, 55, interpolation=interpolation), aw.Transpose(p=turned)]
    result = aw.Compose(ops)(image=image)["image"]
    assert np.abs((result.transpose(1, 0, 2) if turned else result) - expected)[1:-1, 1:-1].max() < 1e-3


@pytest.mark.parametrize(
    ("ours", "scipys"),
    [("constant", "grid-constant"), ("replicate", "nearest"), ("reflect", "reflect"), ("reflect_101", "mirror")],
)
@pytest.mark.parametrize("degrees", [17, 100, 200])
def test_borders_match_scipy(ours, scipys, degrees):
    image = speckled(31, 140, 1, "float32")[..., 0]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix, centre = np.array([[cos, sin], [-sin, cos]]) / 0.7, (np.array(image.shape) - 1) / 2
    expected = affine_transform(image, matrix, centre - matrix @ centre, order=1, mode=scipys, cval=0.25)
    result = run(aw.Affine(scale=0.7, rotate=degrees, border_mode=ours, fill=0.25, p=1), image)
    assert np.abs(result - expected).max() < 1e-3


@pytest.mark.parametrize(
    ("ours", "numpys"), [("replicate", "edge"), ("reflect", "symmetric"), ("reflect_101", "reflect"), ("wrap", "wrap")]
)
def test_padding_matches_numpy(ours, numpys):
    image = speckled(3, 5)
    result = run(aw.CenterCrop(23, 25, pad_if_needed=True, border_mode=ours), image)
    assert np.array_equal(result, np.pad(image, ((10, 10), (10, 10), (0, 0)), numpys))


@pytest.mark.parametrize("dtype", RANGES)
def test_flips_turns_crops_and_whole_shifts_are_exact(dtype):
    image = speckled(70, 90, 3, dtype)
    ops = [aw.VerticalFlip(p=1), aw.Crop(3, 5, 80, 60), aw.RandomRotate90(turns=1), aw.Affine(translate_px=2, p=1)]
    expected = np.pad(np.rot90(image[::-1][5:60, 3:80]), ((2, 0), (2, 0), (0, 0)))[:-2, :-2]
    assert np.array_equal(aw.Compose(ops)(image=image)["image"], expected)
    assert np.array_equal(aw.Compose([*ops, aw.ToTensorV2()])(image=image)["image"].permute(1, 2, 0), expected)


@pytest.mark.parametrize("op", [aw.Resize(13, 9), aw.Affine(scale=0.2, rotate=30, fit_output=True, p=1)], ids=repr)
def test_a_strong_shrink_skips_no_pixel(op):
    for y, x in np.ndindex(8, 8):
        image = np.zeros((64, 64), np.float32)
        image[24 + y, 24 + x] = 1
        assert run(op, image).max() > 0.005


def test_a_linear_shrink_of_over_two_is_an_area_average():
    image = speckled(90, 120)
    assert np.abs(run(aw.Resize(20, 25), image) - cv2.resize(image / 1.0, (25, 20), interpolation=3)).max() < 0.55


def test_a_resampled_value_is_nodata_when_its_nearest_source_is_and_blends_the_valid_ones_otherwise():
    image = np.array([[10, 20, np.nan, 40]], np.float32)
    np.testing.assert_array_equal(run(aw.Resize(1, 8), image), [[10, 12.5, 17.5, 20, np.nan, np.nan, 40, 40]])


def test_nodata_is_per_band():
    image = smooth(20, 20, 2, "int16")
    clean = run(aw.Resize(33, 33), image)
    image[5:9, 5:9, 0] = -9999
    result = run(aw.Resize(33, 33), image, nodata=-9999)
    assert np.abs(result[..., 1] - clean[..., 1]).max() <= 1
    assert (result[..., 0] == -9999).any()


def test_a_valid_value_never_becomes_nodata():
    assert run(aw.Resize(1, 3), np.array([[99, 101]], np.uint8), nodata=100).tolist() == [[99, 101, 101]]
    darken = aw.RandomBrightnessContrast((-1, -1), (0, 0), p=1)
    assert run(darken, np.array([[0, 50]], np.uint8), nodata=0).tolist() == [[0, 1]]


def test_a_border_filled_with_the_nodata_value_is_nodata_with_a_hard_edge():
    result = run(aw.Affine(rotate=30, fill=-9999, p=1), np.full((20, 20), 500, np.int16), nodata=-9999)
    assert set(np.unique(result)) == {-9999, 500}


def test_float64_keeps_its_precision_where_nothing_changed():
    image = speckled(20, 20, 5, "float64")
    assert np.array_equal(run(aw.HueSaturationValue(p=1), image)[..., 3:], image[..., 3:])


def test_a_crop_of_a_huge_memory_map_reads_only_the_crop(tmp_path):
    scene = np.lib.format.open_memmap(tmp_path / "scene.npy", "w+", np.uint16, (30_000, 40_000))  # a sparse file
    scene[-5:, -5:] = 7
    ops = [aw.Crop(39_990, 29_990, 40_000, 30_000), aw.Resize(20, 20, interpolation="nearest")]
    assert (aw.Compose(ops)(image=np.load(tmp_path / "scene.npy", mmap_mode="r"))["image"] == 7).sum() == 100
