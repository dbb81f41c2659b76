"""Tone and colour, against Albumentations, Pillow and hand calculations."""

import albumentations
import numpy as np
import pytest
from PIL import Image, ImageOps

import augwise as aw
from augwise.ops.levels import posterize, solarize
from augwise.ops.tone import invert
from tests.ops.pixel_peers import PHOTO, apply, assert_agrees, both, drawn, gap, run_step, theirs
from tests.pictures import speckled

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16, 1)
NO_JITTER = {"brightness": (1, 1), "contrast": (1, 1), "saturation": (1, 1), "hue": (0, 0)}
BRIGHTER = {"brightness_limit": (0.15, 0.15), "contrast_limit": (0.2, 0.2)}
SHIFTS = {"r_shift_limit": (12, 12), "g_shift_limit": (-30, -30), "b_shift_limit": (0.2, 0.2)}


@pytest.mark.parametrize(
    ("name", "arguments", "levels"),
    [
        ("RandomBrightnessContrast", BRIGHTER, 1),
        ("RandomBrightnessContrast", BRIGHTER | {"brightness_by_max": False}, 1),
        ("RandomBrightnessContrast", BRIGHTER | {"ensure_safe_range": True}, 1),
        ("RandomGamma", {"gamma_limit": (70, 70)}, 1),
        ("ColorJitter", NO_JITTER | {"brightness": (1.3, 1.3)}, 1),
        ("ColorJitter", NO_JITTER | {"contrast": (0.6, 0.6)}, 1),
        ("ColorJitter", NO_JITTER | {"saturation": (1.5, 1.5)}, 1),
        # Albumentations holds a hue in 180 steps.
        ("ColorJitter", NO_JITTER | {"hue": (0.1, 0.1)}, 5),
        (
            "HueSaturationValue",
            {"hue_shift_limit": (15, 15), "sat_shift_limit": (-20, -20), "val_shift_limit": (9, 9)},
            5,
        ),
        ("RGBShift", SHIFTS, 1),
        ("Solarize", {}, 0),
        ("Solarize", {"threshold_range": (0.3, 0.3)}, 0),
        ("Posterize", {"num_bits": 3}, 0),
        ("Posterize", {"num_bits": [(2, 2), (4, 4), (6, 6)]}, 0),
        ("InvertImg", {}, 0),
        ("ToSepia", {}, 1),
        *(("ToGray", {"method": method}, 1) for method in ("weighted_average", "desaturation", "average", "max")),
        ("ToGray", {"method": "from_lab"}, 2),
        ("ToGray", {"num_output_channels": 4}, 1),
    ],
    ids=str,
)
def test_agrees_with_albumentations(name, arguments, levels):
    assert_agrees(name, levels, **arguments)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("RandomBrightnessContrast", BRIGHTER),
        ("RandomGamma", {"gamma_limit": (70, 70)}),
        ("Solarize", {}),
        ("ToSepia", {}),
    ],
)
def test_agrees_with_albumentations_on_floats(name, arguments):
    assert_agrees(name, 1e-4, PHOTO / np.float32(255), **arguments)


@pytest.mark.parametrize("per_channel", [False, True])
def test_tone_curve_is_albumentations_for_the_same_points(per_channel):
    op = aw.RandomToneCurve(0.3, per_channel)
    low, high, _ = np.array(drawn(op)["points"]).T
    points = (low, high) if per_channel else (low[0], high[0])
    assert len(set(low)) == (3 if per_channel else 1)
    assert gap(apply(op), albumentations.RandomToneCurve().apply(PHOTO.copy(), *points)).max() <= 1


def test_tone_curve_points_are_normal():
    points = np.array([drawn(aw.RandomToneCurve(0.05), key=key)["points"][0][:2] for key in range(400)])
    assert points.mean(axis=0) == pytest.approx([0.25, 0.75], abs=0.01)
    assert points.std(axis=0) == pytest.approx([0.05, 0.05], rel=0.15)


def test_curves_keep_the_finer_levels_of_a_deep_image():
    ramp = np.arange(10_000, dtype=np.uint16).reshape(100, 100)
    assert gap(apply(aw.Solarize(0), ramp), 9_999 - ramp).max() == 0
    bent = apply(aw.RandomToneCurve(0), ramp) / 9_999
    u = ramp / 9_999
    assert gap(bent, 0.75 * (1 - u) ** 2 * u + 2.25 * (1 - u) * u**2 + u**3).max() < 1e-4


def test_policy_steps_are_pillows():
    ramp = Image.fromarray(RAMP[..., 0])
    assert np.array_equal(run_step(invert(), RAMP)[..., 0], ImageOps.invert(ramp))
    for bits in range(1, 9):
        assert np.array_equal(run_step(posterize(bits), RAMP)[..., 0], ImageOps.posterize(ramp, bits))
    for level in range(257):
        assert np.array_equal(run_step(solarize(level / 255), RAMP)[..., 0], ImageOps.solarize(ramp, level))


def test_gain_multiplies_stored_values_whatever_the_range():
    image = speckled(8, 8, 5, "int16")
    settings = {"value_range": (-2000, 5000)}
    assert gap(apply(aw.RandomGain(1.1), image, **settings), image * 1.1).max() <= 0.501
    op = aw.RandomGain((0.5, 1.5), per_channel=True)
    factors = drawn(op, image)["gain_range"]
    assert len(set(factors)) == 5
    assert gap(apply(op, image, **settings), image * np.array(factors)).max() <= 0.501


def test_contrast_pivots_on_each_bands_valid_mean():
    image = np.array([[[10, 1000], [30, 3000], [-9999, 5000]]], np.int16)
    assert apply(aw.MeanContrast(0.5), image, nodata=-9999).tolist() == [[[15, 2000], [25, 3000], [-9999, 4000]]]


def test_inverted_gamma_bends_the_negative():
    image = np.array([[0, 0.25, 0.5, 1]], np.float32)
    assert apply(aw.RandomGamma((200, 200), invert=True), image)[0] == pytest.approx([0, 0.4375, 0.75, 1], abs=1e-4)


def test_principal_grey_is_the_first_singular_vector_and_keeps_light_light():
    colours = PHOTO.reshape(-1, 3) - PHOTO.mean(axis=(0, 1))
    axis = np.linalg.svd(colours, full_matrices=False)[2][0]
    grey = (colours @ axis * np.sign(axis.sum())).reshape(*PHOTO.shape[:2], 1)
    assert gap(apply(aw.ToGray(method="pca")), np.repeat((grey - grey.min()) / np.ptp(grey) * 255, 3, 2)).max() < 0.6


@pytest.mark.parametrize(
    "op",
    [
        aw.RGBShift(**SHIFTS),
        aw.ToSepia(),
        aw.HueSaturationValue(),
        aw.ISONoise(),
        *(aw.ToGray(method=method) for method in ("weighted_average", "max", "from_lab", "pca")),
    ],
    ids=repr,
)
def test_colour_ops_find_the_rgb_bands_and_spare_the_others(op):
    image = speckled(*PHOTO.shape[:2], 5)
    image[..., [3, 2, 0]] = PHOTO
    result = apply(op, image, rgb=(3, 2, 0))
    assert np.array_equal(result[..., [3, 2, 0]], apply(op))
    assert np.array_equal(result[..., [1, 4]], image[..., [1, 4]])


def test_grey_gets_the_luma_of_a_colour_shift():
    assert (apply(aw.RGBShift((100, 100), (0, 0), (0, 0)), np.full((2, 2), 50, np.uint8)) == 80).all()


def test_one_grey_band_takes_the_place_of_the_colours():
    image = np.dstack([PHOTO, PHOTO[..., 0]])
    result = apply(aw.ToGray(1), image)
    assert gap(result, np.dstack([theirs("ToGray", num_output_channels=1), PHOTO[..., 0]])).max() <= 1


def test_to_rgb_repeats_grey_and_spares_colour():
    assert np.array_equal(*both("ToRGB", PHOTO[..., 0]))
    assert np.array_equal(apply(aw.ToRGB()), PHOTO)


def test_shuffle_is_albumentations_for_the_same_order_and_draws_every_order():
    orders = [drawn(aw.ChannelShuffle(), key=key)["order"] for key in range(40)]
    assert len(set(map(tuple, orders))) == 6
    for key in range(4):
        expected = albumentations.ChannelShuffle().apply(PHOTO.copy(), orders[key])
        assert np.array_equal(apply(aw.ChannelShuffle(), key=key), expected)


def test_shuffle_waits_for_enough_bands():
    op = aw.ChannelShuffle(min_channels=4)
    assert all(np.array_equal(apply(op, key=key), PHOTO) for key in range(5))
    assert sorted(drawn(op, speckled(2, 2, 4))["order"]) == [0, 1, 2, 3]


def test_shuffled_bands_take_the_scale_of_their_new_place():
    image, op = np.array([[[51, 9000]]], np.uint16), aw.ChannelShuffle()
    key = next(key for key in range(20) if drawn(op, image, key)["order"] == [1, 0])
    assert apply(op, image, key, value_range=[(0, 255), (0, 15_000)]).tolist() == [[[153, 3000]]]


@pytest.mark.parametrize("normalization", ["standard", "image", "image_per_channel", "min_max", "min_max_per_channel"])
def test_normalize_agrees_with_albumentations(normalization):
    ours, expected = both("Normalize", normalization=normalization)
    assert ours.dtype == np.float32
    assert gap(ours, expected).max() < 1e-4


def test_to_float_agrees_with_albumentations():
    assert_agrees("ToFloat", 1e-6)
    assert_agrees("ToFloat", 1e-6, speckled(9, 9, 5, "uint16"))
    assert_agrees("ToFloat", 1e-6, speckled(9, 9, 5, "uint16"), max_value=10_000)


def test_to_float_divides_floats_too_and_marks_nodata():
    result = apply(aw.ToFloat(200), np.array([[50, -1]], np.float32), nodata=-1)
    np.testing.assert_allclose(result, [[0.25, np.nan]])


@pytest.mark.parametrize("transpose_mask", [False, True])
@pytest.mark.parametrize("image", [PHOTO, PHOTO[..., 0]], ids=["rgb", "grey"])
def test_tensors_are_albumentations(image, transpose_mask):
    targets = {"image": image.copy(), "mask": speckled(*image.shape[:2], 2)}
    ours, expected = (lib.Compose([lib.ToTensorV2(transpose_mask)])(**targets) for lib in (aw, albumentations))
    for name in targets:
        assert ours[name].dtype == expected[name].dtype
        assert ours[name].equal(expected[name])


def test_no_op_agrees_with_albumentations():
    assert np.array_equal(*both("NoOp"))


@pytest.mark.parametrize("bits", [0, 9, 2.5, [1, 2, 9], "four"])
def test_impossible_bits_are_refused(bits):
    with pytest.raises(aw.InputError, match="num_bits"):
        aw.Posterize(bits)


def test_bits_per_band_must_match_the_image():
    with pytest.raises(aw.InputError, match="lists 4 bands, but the image has 3"):
        apply(aw.Posterize([1, 2, 3, 4]))
