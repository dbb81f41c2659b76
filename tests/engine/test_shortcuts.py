"""Quicker ways to do common passes, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import uniform_filter

import augwise as aw
from augwise.engine.cpu import launch
from augwise.engine.cpu.averages import average
from augwise.engine.cpu.executor import run
from augwise.engine.geometry import crop, resize
from augwise.engine.plan import plan
from augwise.engine.steps import ColourMatrix, Curve, Gain, Gamma, Pick, Rescale
from augwise.engine.units import units_of
from tests.pictures import speckled


@pytest.mark.parametrize("bands", [1, 2, 3, 5, 10, 16, 17, 35])
def test_one_linear_step_on_interleaved_floats(bands):
    image, gains, shifts = speckled(9, 45, bands, "float32"), *np.random.default_rng(0).uniform(-1, 2, (2, bands))
    image[3, 7, -1] = np.nan
    units, window, part = units_of(image, ((0, 1),)), crop(3, 2, 6, 37), image[2:8, 3:40]
    gained = run([window, Gain(gains.tolist(), shifts.tolist())], image, units)[0]
    np.testing.assert_allclose(gained, (part * gains + shifts).clip(0, 1), atol=1e-6)
    rescaled = run([window, Rescale(tuple(gains), tuple(shifts))], image, units)[0]
    np.testing.assert_allclose(rescaled, np.nan_to_num(part * gains + shifts), atol=1e-6)
    order = np.random.default_rng(0).permutation(bands).tolist()
    np.testing.assert_array_equal(run([window, Pick(order)], image, units)[0], part[..., order])


@pytest.mark.parametrize("rgb", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_one_colour_matrix_on_bytes(rgb):
    image, matrix = speckled(9, 45), np.random.default_rng(0).uniform(-0.3, 0.9, (3, 3))
    result = run([crop(3, 2, 7, 42), ColourMatrix(matrix.ravel().tolist())], image, units_of(image, rgb=rgb))[0]
    assert np.abs(result[..., rgb] - (image[2:, 3:, rgb] @ matrix.T).clip(0, 255)).max() < 0.501


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 5])
def test_a_table_for_each_band(bands):
    image, levels = speckled(150, 160, bands), np.random.default_rng(0).random((bands, 256), np.float32)
    result = run([crop(5, 5, 145, 150), Curve(levels, 0 * levels), Gamma(2.0)], image, units_of(image))[0]
    assert np.abs(result - 255 * levels[np.arange(bands), image[5:, 5:155]] ** 2).max() < 0.501


def test_halving_grey_bytes():
    image = speckled(41, 151, 1)
    job = plan([crop(1, 3, 38, 150), resize(38, 150, 19, 75, "area")], 41, 151)[0]
    expected = cv2.resize(image[3:, 1:], (75, 19), interpolation=cv2.INTER_AREA)
    assert np.array_equal(average(job, image, units_of(image))[..., 0], expected)


@pytest.fixture
def dirty_scratch(monkeypatch):
    monkeypatch.setattr(launch._scratch, "memory", np.full(1 << 20, np.nan, np.float32).view(np.uint8))


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("width", [3, 13, 19, 31, 47, 90])
@pytest.mark.usefixtures("dirty_scratch")
def test_shrinks_of_any_length_of_taps(bands, dtype, width):
    image = speckled(50, 200, bands, dtype)
    planes = [cv2.resize(plane, (width, 11), interpolation=cv2.INTER_AREA) for plane in cv2.split(image.astype("f4"))]
    result = aw.Resize(11, width)(image=image)["image"]
    assert np.abs(result - np.dstack(planes)).max() < (0.52 if dtype == "uint8" else 1e-4)


@pytest.mark.parametrize("inner", [[], [aw.Resize(12, 400)], [aw.Pad(3, fill=9, fill_mask=1)], [aw.Rotate(p=1)]])
@pytest.mark.parametrize("sides", [(0, 90, 0, 90), (1500, 0, 1500, 0), (300, 40, 0, 0)])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.usefixtures("dirty_scratch")
def test_tiles_that_a_border_hides(inner, sides, dtype):
    image, (left, top, right, bottom) = speckled(40, 1000, 3, dtype), sides
    given = {"image": image, "mask": image[..., 0] % 3, "key": 0}
    inner = [*inner, aw.RandomGamma(p=1)]
    before = aw.Compose(inner, seed=0)(**given)
    result = aw.Compose([*inner, aw.Pad(sides, fill=77, fill_mask=5)], seed=0)(**given)
    expected = cv2.copyMakeBorder(before["image"], top, bottom, left, right, cv2.BORDER_CONSTANT, value=(77,) * 3)
    assert np.abs(result["image"].astype(int) - expected).max() <= 1
    assert np.array_equal(result["mask"], np.pad(before["mask"], ((top, bottom), (left, right)), constant_values=5))


@pytest.mark.parametrize("bands", [1, 3, 4])
def test_a_resize_reads_nothing_beyond_its_taps(bands):
    image = speckled(64, 64, bands, "float32")
    image[:, 50:], image[30, 20] = np.nan, np.inf
    pipe = aw.Compose([aw.Crop(0, 0, 50, 64), aw.Resize(40, 40)])
    result = pipe(image=image)["image"]
    assert np.array_equal(result, pipe(image=image[:, :50].copy())["image"])
    touched = cv2.resize(np.isinf(image[:, :50, 0]).astype(np.float32), (40, 40)) > 0
    assert np.array_equal(np.isinf(result).all(axis=2), touched)


@pytest.mark.parametrize("interpolation", ["linear", "area", "cubic", "lanczos"])
@pytest.mark.parametrize(
    "size", [(150, 330), (57, 125), (31, 97), (40, 64), (9, 63), (200, 61), (30, 30), (12, 28), (8, 100), (1, 70)]
)
@pytest.mark.parametrize("border", ["constant", "reflect_101", "wrap"])
@pytest.mark.usefixtures("dirty_scratch")
def test_grey_bytes_are_resized_as_their_floats_are(interpolation, size, border):
    image, flat = speckled(130, 257, 1), np.full((130, 257, 1), 201, np.uint8)
    ops = [aw.Crop(1, 2, 257, 129), aw.Resize(*size, interpolation=interpolation), aw.HorizontalFlip(p=1)]
    ops += [aw.Pad((21, 0, 5, 0), border_mode=border, fill=201), aw.ToFloat(1)]
    pipe = aw.Compose(ops, value_range=(0, 255))
    assert np.abs(pipe(image=image)["image"] - pipe(image=image.astype("f4"))["image"]).max() < 0.07
    assert np.abs(pipe(image=flat)["image"] - 201).max() < 1e-3


@pytest.mark.parametrize("width", [3, 7, 9, 15, 17])
@pytest.mark.parametrize("shape", [(40, 70, 1), (33, 41, 3), (8, 8, 5), (7, 90, 3), (90, 2, 2), (1, 1, 1)])
def test_a_box_blur_of_bytes(width, shape):
    image = speckled(*shape)
    image[: shape[0] // 2, : shape[1] // 2] = 255  # the largest sums
    expected = uniform_filter(image.astype(float), (width, width, 1), mode="mirror")
    assert np.abs(aw.Blur((width, width), p=1)(image=image)["image"] - expected).max() < (
        0.5 if 7 <= width <= 15 else 1
    )


@pytest.mark.parametrize("bands", [1, 2, 3, 4, 6, 19])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("factor", [3, 5, 9])
@pytest.mark.usefixtures("dirty_scratch")
def test_a_shrink_averages_the_valid_values(bands, dtype, factor):
    image = (speckled(7 * factor, 37 * factor, bands) % 200 + 20).astype(dtype)
    image[:8, : 20 * factor], image[-4, ::11, -1] = 9, 9
    result = aw.Compose([aw.Resize(7, 37)], nodata=9)(image=image)["image"]
    squares = np.ma.masked_equal(image, 9).reshape(7, factor, 37, factor, bands)
    expected = np.where(squares.mask[:, factor // 2, :, factor // 2], 9, squares.mean(axis=(1, 3)).filled(9))
    assert np.abs(result - expected).max() < (1e-3 if dtype == "float32" else 0.501)


def test_a_missing_band_counts_as_the_low_end_of_its_range():
    image = speckled(16, 16, 3, "float32")
    image[..., 2] = np.nan
    grey = aw.ToGray(method="desaturation", p=1)
    plain = aw.Compose([grey], value_range=(0, 1))(image=image)["image"]
    raised = aw.Compose([grey], value_range=(1000, 3000))(image=1000 + 2000 * image)["image"]
    np.testing.assert_allclose(raised, 1000 + 2000 * plain, rtol=1e-5)


def test_a_gap_changes_no_value_beyond_its_taps():
    image, pipe = speckled(4, 48, 1, "float32"), aw.Compose([aw.Resize(4, 12)], nodata=-1, value_range=(0, 1))
    image[:, 5] = np.inf
    whole = pipe(image=image)["image"]
    image[:, 44:] = -1
    assert np.array_equal(pipe(image=image)["image"][:, :10], whole[:, :10])
