"""Kinds of fault that users of other libraries have met."""

import subprocess
import sys

import numpy as np
import pytest

import augwise as aw
from tests.pictures import speckled

brighten = aw.RandomBrightnessContrast((0.02, 0.02), (0, 0), p=1)


def run(ops, image, **settings):
    return aw.Compose(ops, seed=0, **settings)(image=image, key=0)["image"]


def moved_mask(ops, mask, **settings):
    return aw.Compose(ops, **settings)(image=np.zeros(mask.shape[:2], np.uint8), mask=mask)["mask"]


def test_a_mask_is_sampled_at_pixel_centres():
    assert moved_mask([aw.Resize(1, 3)], np.arange(9, dtype=np.uint8)[None]).tolist() == [[1, 4, 7]]


@pytest.mark.parametrize(("old", "new"), [(9, 3), (8, 4), (12, 2), (5, 14), (1024, 512)])
def test_resize_and_flip_commute(old, new):
    row = np.arange(old)[None]
    assert np.array_equal(moved_mask([aw.Resize(1, new)], row[:, ::-1]), moved_mask([aw.Resize(1, new)], row)[:, ::-1])


@pytest.mark.parametrize("side", [12, 13])
def test_a_right_angle_is_an_exact_quarter_turn(side):
    ramp = np.arange(1, side * side + 1, dtype=np.float32).reshape(side, side)
    assert np.array_equal(run([aw.Affine(rotate=(90, 90), p=1)], ramp), np.rot90(ramp))


def test_a_keypoint_in_the_last_pixel_survives_a_flip():
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], keypoint_params=aw.KeypointParams("xy"))
    assert pipe(image=speckled(25, 25), keypoints=[(24.5, 24.5)])["keypoints"] == [[0.5, 24.5]]


@pytest.mark.parametrize("dtype", ["uint16", "int32", "int64", "uint64", "float32", "bool"])
def test_mask_ids_and_dtype_are_exact_whatever_is_drawn(dtype):
    ids = np.array([0, 256, 257, 1203, *([2**60 + 1] if dtype.endswith("int64") else [])]).astype(dtype)
    mask = ids[np.random.default_rng(0).integers(len(ids), size=(30, 30))]
    for _ in range(10):
        result = moved_mask([aw.Affine(rotate=(-30, 30)), aw.ElasticTransform(), aw.HorizontalFlip()], mask)
        assert result.dtype == mask.dtype
        assert set(result.ravel().tolist()) == set(ids.tolist())


def test_invented_pixels_are_ignored():
    result = moved_mask([aw.Affine(rotate=30, p=1)], np.full((20, 20), 3, np.uint8), ignore_index=255)
    assert set(np.unique(result)) == {3, 255}


def test_an_ignore_index_that_the_mask_cannot_hold_is_refused():
    with pytest.raises(aw.InputError, match="ignore_index=-1 doesn't fit a uint8 mask"):
        moved_mask([aw.Affine(rotate=30, p=1)], np.zeros((9, 9), np.uint8), ignore_index=-1)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_turn_and_its_reverse_leave_the_interior_unchanged(dtype):
    image = speckled(200, 200, 3, dtype)
    result = run([aw.Affine(rotate=10, p=1), aw.Affine(rotate=-10, p=1)], image)
    assert np.array_equal(result[30:-30, 30:-30], image[30:-30, 30:-30])


def test_the_box_of_a_disc_stays_as_wide_under_the_ellipse_method():
    pipe = aw.Compose([aw.Affine(rotate=45, rotate_method="ellipse", p=1)], bbox_params=aw.BboxParams("coco"))
    assert pipe(image=speckled(100, 100), bboxes=[(30, 30, 40, 40)])["bboxes"][0][2] == pytest.approx(40, abs=0.1)


def test_a_box_past_the_edge_by_rounding_is_clipped_and_a_gross_error_is_named():
    pipe = aw.Compose([], bbox_params=aw.BboxParams("albumentations"))
    assert pipe(image=speckled(9, 9), bboxes=[(0, 0, 1.00000002, 1)])["bboxes"] == [[0, 0, 1, 1]]
    with pytest.raises(aw.InputError, match=r"bboxes\[1\] = \[0.0, 0.0, 5.0, 1.0\]"):
        pipe(image=speckled(9, 9), bboxes=[(0, 0, 1, 1), (0, 0, 5, 1)])


def test_a_mirrored_border_never_duplicates_keypoints():
    pipe = aw.Compose([aw.Affine(scale=0.3, border_mode="reflect", p=1)], keypoint_params=aw.KeypointParams("xy"))
    assert len(pipe(image=speckled(40, 40), keypoints=[(5, 5)])["keypoints"]) == 1


@pytest.fixture
def two_scales():
    return np.dstack([speckled(64, 64, 1, "float32") * 255, speckled(64, 64, 1, "float32", seed=1) * 15_000])


def test_noise_suits_each_bands_own_scale(two_scales):
    noise = run([aw.GaussNoise((0.01, 0.01), p=1)], two_scales) - two_scales
    assert noise.std(axis=(0, 1)) == pytest.approx(0.01 * two_scales.max(axis=(0, 1)), rel=0.05)


def test_a_shuffled_band_takes_the_scale_of_its_new_place(two_scales):
    pipe = aw.Compose([aw.ChannelShuffle(p=1)], value_range=[(0, 255), (0, 15_000)])
    results = [pipe(image=two_scales, key=key)["image"] for key in range(20)]
    swapped = next(result for result in results if not np.allclose(result, two_scales))
    np.testing.assert_allclose(swapped / (255, 15_000), (two_scales / (255, 15_000))[..., ::-1], atol=1e-6)


def test_left_and_right_swap_under_a_mirror_and_not_under_two():
    mask = np.array([[1, 0, 2, 3]], np.uint8)
    assert moved_mask([aw.HorizontalFlip(p=1)], mask, mirror_classes=[(1, 2)]).tolist() == [[3, 1, 0, 2]]
    both = [aw.HorizontalFlip(p=1), aw.VerticalFlip(p=1)]
    assert moved_mask(both, mask, mirror_classes=[(1, 2)]).tolist() == [[3, 2, 0, 1]]
    eyes = aw.Compose(both[:1], keypoint_params=aw.KeypointParams("xy", mirror_pairs=[(0, 1)]))
    assert eyes(image=speckled(9, 10), keypoints=[(2, 3), (7, 4)])["keypoints"] == [[3, 4], [8, 3]]


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"image": "photo.jpg"}, "image must be a NumPy array, a tensor or a PIL image, not str"),
        ({"image": None}, "not NoneType"),
        ({"image": speckled(4, 4), "mask": [[0]]}, "mask must be"),
        ({"image": speckled(4, 4), "maks": np.zeros((4, 4))}, "Unknown target 'maks'. Did you mean 'mask"),
        ({"image": speckled(4, 4), "mask": np.zeros((4, 5))}, r"mask has shape \(4, 5\), but the image is 4x4"),
        ({"image": speckled(4, 4), "bboxes": []}, "give Compose bbox_params"),
        ({"image": np.zeros((4, 4), np.int64)}, "dtype int64 are not supported"),
        ({"image": np.zeros((0, 4), np.uint8)}, "not empty"),
        ({"mask": np.zeros((4, 4))}, "needs an image"),
    ],
)
def test_nothing_passes_through_in_silence(targets, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Compose([aw.HorizontalFlip()])(**targets)


def test_noise_on_16_bits_is_sized_for_the_values_present():
    image = speckled(64, 64, 4, "uint16")
    image[0, 0] = 10_000
    result = run([aw.GaussNoise((0.01, 0.01), p=1)], image)
    assert result.dtype == np.uint16
    assert (result - image.astype(float)).std() == pytest.approx(100, rel=0.05)


def test_a_small_change_to_floats_in_0_to_255_is_small():
    image = speckled(9, 9).astype(np.float32)
    np.testing.assert_allclose(run([brighten], image), image + 0.02 * image.max(), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
def test_zero_strength_is_the_identity(dtype):
    image = speckled(9, 9, 3, dtype)
    idle = [
        aw.RandomBrightnessContrast(0, 0, p=1),
        aw.ColorJitter(0, 0, 0, 0, p=1),
        aw.HueSaturationValue(0, 0, 0, p=1),
        aw.RandomGamma((100, 100), p=1),
        aw.GaussNoise(0, p=1),
        aw.Affine(p=1),
        aw.ElasticTransform(alpha=0, p=1),
    ]
    assert np.array_equal(run(idle, image), image)


@pytest.mark.parametrize("dtype", ["int16", "float64"])
def test_negative_values_survive(dtype):
    image = speckled(9, 9, 3, dtype)
    result = run([brighten, aw.RandomGamma((101, 101), p=1)], image)
    assert result.min() < 0.9 * image.min()
    assert np.abs(result - image).max() < 0.03 * np.ptp(image)


def test_nothing_wraps_around():
    assert run([brighten], np.array([[-32768, 32767]], np.int16)).tolist() == [[-31457, 32767]]
    assert np.isfinite(run([aw.GaussNoise(p=1)], np.full((9, 9), 65_000, np.float16))).all()


@pytest.mark.parametrize("nodata", [np.nan, -9999])
def test_one_missing_value_harms_no_neighbour_or_statistic(nodata):
    image = np.full((16, 16, 3), 0.5, np.float32)
    image[8, 8, 1] = nodata
    ops = [aw.GaussianBlur(p=1), aw.ColorJitter(0, (0.5, 0.5), 0.2, 0.1, p=1)]
    np.testing.assert_allclose(run(ops, image, nodata=nodata), image, atol=1e-6)
    normalised = run([aw.Normalize(0, 1, 1)], image, nodata=nodata)
    assert (normalised[8, 8, 1], normalised[8, 9, 1]) == (0, 0.5)


@pytest.mark.parametrize("bands", [1, 2, 5, 13, 200])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_each_band_is_warped_as_it_would_be_alone(bands, dtype):
    image, ops = speckled(20, 24, bands).astype(dtype), [aw.Affine(rotate=25, fill=114, p=1), aw.GaussianBlur(p=1)]
    alone = np.dstack([run(ops, image[..., band]) for band in range(bands)])
    assert np.abs(run(ops, image) - alone.astype(float)).max() <= (1 if dtype == "uint8" else 1e-3)
    assert (run(ops[:1], image)[0, 0] == 114).all()


def test_importing_and_augmenting_use_no_network_no_torch_and_no_thread():
    program = """
import sys, threading
sys.addaudithook(lambda event, _: sys.exit("network: " + event) if event.startswith("socket.") else None)
import numpy, augwise
augwise.recipe("eo-basic")(image=numpy.zeros((8, 8), "uint8"))
print("torch" in sys.modules, threading.active_count())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "1"]


@pytest.mark.parametrize("executor", ["numba", "torch"])
@pytest.mark.parametrize("side", [2, 6, 10, 14, 22])
def test_a_pixel_centre_on_the_edge_of_padding_is_inside(side, executor):
    """Half the frame is padding, and the new side is odd, so the middle row's centre lies exactly on the edge."""
    new = side + 1
    pipe = aw.Compose([aw.Pad((0, side, 0, 0), fill_mask=9), aw.Resize(new, 5)])
    image, mask = np.zeros((side, 5, 3), np.uint8), np.ones((side, 5), np.uint8)
    moved = np.asarray(pipe.batch(images=[image], masks=[mask], executor=executor)["masks"][0])
    assert moved[:, 0].tolist() == [9] * (new // 2) + [1] * (new // 2 + 1)


def test_half_floats_are_resampled_as_float32_is():
    pipe = aw.Compose([aw.Transpose(p=1), aw.Resize(40, 40)])
    image = np.random.default_rng(0).random((100, 100, 3)).astype(np.float16)
    assert np.allclose(pipe(image=image)["image"], pipe(image=image.astype(np.float32))["image"], atol=1e-3)
