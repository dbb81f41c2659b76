"""Each recipe's ops fire at their source's rates and within its ranges. The figures are typed from the sources."""

from collections import defaultdict
from math import sqrt

import numpy as np
import pytest

import augwise as aw

DRAWS = 1000


def op(name, rate=1.0, **ranges):
    """An op, how often it fires, and the range that each named draw fills."""
    return [(name, rate, ranges)]


def one(rate, *members):
    """One of the members, whose own rates are their weights."""
    total = sum(weight for [(_, weight, _)] in members)
    return [(name, rate * weight / total, ranges) for [(name, weight, ranges)] in members]


def around(limit):
    return -limit, limit


FLIPS = op("HorizontalFlip", 0.5) + op("VerticalFlip", 0.5)

BASIC = FLIPS + op("RandomRotate90", 0.5, turns=(1, 3))
ADVANCED = [
    *BASIC,
    *op("Affine", 0.4, scale=(0.85, 1.15), anisotropy=(0, 0), rotate=(0, 0)),
    *op("RandomGain", 0.4, gain_range=(0.85, 1.15)),
    *op("MeanContrast", 0.4, factor_range=(0.85, 1.15)),
    *op("RandomGamma", 0.3, gamma_limit=(85, 115)),
    *op("ChannelNoise", 0.2, std_range=(0.02, 0.02), band=(0, 4)),
]
AGGRESSIVE = [
    *ADVANCED,
    *op("RelativeCrop", 0.4, window_height=(0.7, 1), window_width=(0.7, 1)),
    *op("ElasticTransform", 0.25, rms=(1.63, 1.63)),
    *op("GaussNoise", 0.25, std_range=(0.025, 0.025)),
    *op("GaussianBlur", 0.25, sigma_limit=(0.5, 2)),
    *op("CoarseDropout", 0.2, num_holes_range=(1, 5), hole_sides=(8, 32)),
    *op("ChannelDropout", 0.15, channel_drop_range=(1, 2)),
]
EXTREME = [
    *AGGRESSIVE,
    *op("Rotate", 0.3, limit=around(45)),
    *op("GridDistortion", 0.2, steps_x=(0.7, 1.3), cells=(4, 4)),
    *op("ChannelShuffle", 0.1),
    *op("MixUp", 0.2),
    *op("CutMix", 0.2),
]
NNUNET = [
    *FLIPS,
    *op("Rotate", 0.2, limit=around(180)),
    *op("Affine", 0.2, scale=(0.7, 1.4), anisotropy=(0, 0)),
    *op("GaussNoise", 0.1),
    *op("GaussianBlur", 0.2, sigma_limit=(0.5, 1)),
    *op("RandomGain", 0.15, gain_range=(0.75, 1.25)),
    *op("MeanContrast", 0.15, factor_range=(0.75, 1.25)),
    *op("Downscale", 0.25, scale_range=(0.5, 1)),
    *op("RandomGamma", 0.3 + 0.1, gamma_limit=(70, 150)),
]


def elastic(alpha, sigma, rate=1.0):
    rms = alpha / (sigma * sqrt(12 * np.pi))  # of uniform noise under a 2-D Gaussian
    return op("ElasticTransform", rate, rms=(rms, rms))


def grid(limit, rate=1.0):
    return op("GridDistortion", rate, steps_x=(1 - limit, 1 + limit), cells=(5, 5))


def optical(limit, rate=1.0):
    return op("OpticalDistortion", rate, distort_limit=around(limit))


def ssr(rate=1.0):
    return op("ShiftScaleRotate", rate, shift_x=around(0.0625), scale_limit=around(0.1), rotate_limit=around(20))


def bc(rate=1.0):
    return op("RandomBrightnessContrast", rate, brightness_limit=around(0.2), contrast_limit=around(0.2))


def hsv(hue, sat, val, rate=1.0):
    limits = {"hue_shift_limit": around(hue), "sat_shift_limit": around(sat), "val_shift_limit": around(val)}
    return op("HueSaturationValue", rate, **limits)


def rgb(limit, rate=1.0):
    return op("RGBShift", rate, **{f"{band}_shift_limit": around(limit) for band in "rgb"})


def noise(low, high):
    return op("GaussNoise", std_range=(sqrt(low) / 255, sqrt(high) / 255))


def iso(colour, intensity):
    return op("ISONoise", color_shift=(0.01, colour), intensity=(0.1, intensity))


def multiplied(low, high):
    return op("MultiplicativeNoise", multiplier=(low, high))


def clahe(limit, rate=1.0):
    return op("CLAHE", rate, clip_limit=(1, limit))


def gamma(rate=1.0):
    return op("RandomGamma", rate, gamma_limit=(80, 120))


def holes(side, rate):
    return op("CoarseDropout", rate, num_holes_range=(1, 8), hole_sides=(side, side))


def turn(rate):
    return op("RandomRotate90", rate, turns=(0, 3))


def square(least, rate):
    return op("RelativeCrop", rate, window_height=(least, 1), window_width=(least, 1))


def comprehensive(side):
    return [
        *FLIPS,
        *turn(0.5),
        *one(0.3, grid(0.3), optical(0.5), elastic(50, 25)),
        *one(0.3, clahe(2), gamma()),
        *one(0.5, op("GaussianBlur", blur_limit=(3, 5)), noise(20, 70)),
        *holes(side, 0.4),
    ]


OPERATORS = {
    "horizontal-flip": op("HorizontalFlip"),
    "vertical-flip": op("VerticalFlip"),
    "random-rotate90": turn(1),
    "transpose": op("Transpose", 0.9),
    "elastic-transform": elastic(1, 50),
    "grid-distortion": grid(0.3),
    "optical-distortion": optical(0.2, 0.9),
    "pad-if-needed": op("PadIfNeeded"),
    "center-crop": op("RelativeCrop", 0.9, window_height=(0.1, 0.1), window_width=(1, 1)),
    "random-sized-crop": square(0.4, 0.9),
    "random-sized-crop-0.1": square(0.1, 0.9),
    "additive-noise": noise(10, 50),
    "medium": square(0.5, 0.5)
    + op("VerticalFlip", 0.5)
    + turn(0.5)
    + one(0.8, elastic(120, 6, 0.5), grid(0.3, 0.5), optical(1, 1)),
    "medium-add-non-spatial-transformations": one(0.7, bc(), hsv(20, 30, 20), rgb(15))
    + one(0.5, noise(10, 50), multiplied(0.9, 1.1), op("ImageCompression", quality_range=(75, 100))),
    "composite-aug": FLIPS + turn(0.5) + ssr(0.5) + elastic(120, 6, 0.5) + grid(0.2, 0.5) + optical(0.2, 0.5),
    "advanced-augmentation": [
        *one(
            0.7,
            turn(0.6),
            op("Rotate", 0.6, limit=around(30)),
            op("HorizontalFlip", 0.5),
            op("VerticalFlip", 0.3),
            ssr(0.6),
        ),
        *one(0.5, optical(0.1, 0.6), grid(0.2, 0.6), elastic(120, 6, 0.5)),
        *one(0.6, bc(0.7), clahe(2, 0.5), hsv(10, 20, 10, 0.5), gamma(0.5)),
        *one(
            0.4,
            op("GaussianBlur", 0.4, blur_limit=(3, 3)),
            op("MotionBlur", 0.4, blur_limit=(3, 3)),
            op("Sharpen", 0.5, alpha=(0.1, 0.3), lightness=(0.7, 1)),
        ),
        *one(0.4, noise(10, 30), iso(0.03, 0.3), multiplied(0.95, 1.05)),
        *one(0.3, holes(8, 0.5), op("GridDropout", 0.4, unit_size_range=(8, 16))),
        *one(0.4, rgb(10, 0.5), op("ChannelShuffle", 0.3), op("ToSepia", 0.3)),
    ],
    "advanced-augmentation-2": [
        *one(0.8, ssr(), elastic(120, 6), grid(0.2), optical(0.2)),
        *op("HorizontalFlip", 0.5),
        *op("VerticalFlip", 0.3),
        *one(0.7, bc(), clahe(2), gamma()),
        *one(0.4, noise(10, 50), iso(0.05, 0.5), multiplied(0.9, 1.1)),
        *holes(8, 0.3),
    ],
    "comprehensive-augmentation": comprehensive(int(0.05 * 1024)),
    "crop-80-comprehensive": op("RelativeCrop", window_height=(0.8, 0.8), window_width=(0.8, 0.8)) + comprehensive(32),
    "color-transform": [
        *op("RandomResizedCrop", 0.5, window_area=(0.8, 1)),
        *op("HorizontalFlip", 0.5),
        *op("Rotate", 0.5, limit=around(20)),
        *clahe(4, 0.5),
        *hsv(15, 20, 15, 0.5),
        *gamma(0.5),
    ],
}
SOURCES = {
    "none": [],
    "flips": FLIPS,
    "nnunet": NNUNET,
    "randaugment": op("RandAugment", actions_taken=(2, 2)),
    "trivialaugment": op("TrivialAugment", actions_taken=(1, 1)),
    "autoaugment": op("AutoAugment", actions_taken=(0, 2)),
    "augmix": op("AugMix"),
    "eo-basic": BASIC,
    "eo-advanced": ADVANCED,
    "eo-aggressive": AGGRESSIVE,
    "eo-extreme": EXTREME,
    "face-affine-simple": op("Affine", scale=(0.85, 1.15), translate_px=around(20), rotate=around(15))
    + op("HorizontalFlip", 0.5),
    # Each of the four is picked half the time.
    "face-affine": op("Affine", 1.5, scale=(0.5, 1.5), translate_px=around(20), rotate=around(25))
    + op("HorizontalFlip", 0.25),
    "face-cut": op("CoarseDropout", num_holes_range=(1, 5), hole_sides=(11, 89)),  # an edge may cut 0.1 to half
    "face-mix": op("MixUp", kept=(0, 1)),
    "face-rand": op("ImgaugRandAugment", actions_taken=(2, 2), crop=(0, 9)),
    **{f"derm-{name}": ops for name, ops in OPERATORS.items()},
}


def derived(log, side):
    """What the sources state, where the ops record something else."""
    if "window" in log:
        left, top, right, bottom = np.divide(log["window"], side)
        yield from [("window_height", bottom - top), ("window_width", right - left)]
        yield "window_area", (bottom - top) * (right - left)
    if "num_holes_range" in log:
        yield "hole_sides", [end - start for a, b, c, d in log["holes"] for start, end in [(a, c), (b, d)]]
    if "steps_x" in log:
        yield "cells", len(log["steps_x"])
    if isinstance(log.get("scale"), tuple):
        yield "anisotropy", log["scale"][0] - log["scale"][1]
    if "actions" in log:
        yield "actions_taken", len(log["actions"])


def logs_of(name, side, bands=5, count=DRAWS):
    pipe, image, logs = aw.recipe(name, seed=0), np.zeros((side, side, bands), np.uint8), defaultdict(list)
    for key in range(count):
        for fired, log in pipe.draw(key=key, image=image).applied:
            logs[fired].append(log | dict(derived(log, side)))
    return logs


@pytest.mark.parametrize("name", SOURCES)
def test_rates_and_ranges(name):
    count = DRAWS // 4 if len(SOURCES[name]) < 2 or name == "derm-composite-aug" else DRAWS
    logs = logs_of(name, 1024 if name.startswith("derm") else 224, count=count)
    assert set(logs) == {fired for fired, _, _ in SOURCES[name]}
    for fired, rate, ranges in SOURCES[name]:
        variance = rate * (1 - rate) if rate <= 1 else 1.25
        assert abs(len(logs[fired]) / count - rate) <= 3.5 * sqrt(variance / count), fired
        for drawn, (low, high) in ranges.items():
            values = np.concatenate([np.ravel(log[drawn]) for log in logs[fired] if drawn in log])
            rounding = 0.005 * max(abs(low), abs(high))
            reach = rounding + (high - low) * max(8 / len(values), 0.25 * (drawn == "window_area"), 0.03)
            assert low - rounding <= values.min() <= low + reach, (fired, drawn)
            assert high - reach <= values.max() <= high + rounding, (fired, drawn)


COMPOSITES = ["advanced-augmentation", "advanced-augmentation-2", "comprehensive-augmentation", "crop-80-comprehensive"]
NON_SPATIAL = "medium-add-non-spatial-transformations"
FAMILIES = {
    "geometric": set(OPERATORS) - {"additive-noise", NON_SPATIAL},
    "photometric": {*COMPOSITES, NON_SPATIAL, "color-transform"},
    "noise": {*COMPOSITES, NON_SPATIAL, "additive-noise"},
    "all": {*OPERATORS, "none"},
}


@pytest.mark.parametrize(("family", "count"), [("geometric", 18), ("photometric", 6), ("noise", 6), ("all", 21)])
def test_a_family_picks_evenly_among_its_operators(family, count):
    [choice] = aw.recipe(f"derm-{family}").transforms
    assert isinstance(choice, aw.OneOf) and choice.p == 1 and choice.weights is None
    assert [member.p for member in choice.transforms] == [1] * count
    assert {member.name.removeprefix("derm-") for member in choice.transforms} == FAMILIES[family]
    assert all(member.transforms == aw.recipe(member.name).transforms for member in choice.transforms)


def test_earth_observation_ops_come_in_the_sources_order():
    order = "HorizontalFlip VerticalFlip RandomRotate90 Rotate Affine RelativeCrop ElasticTransform GridDistortion"
    order += " RandomGain MeanContrast RandomGamma GaussNoise ChannelNoise ChannelShuffle ChannelDropout GaussianBlur"
    order += " CoarseDropout MixUp CutMix"
    for level, oversample in ("basic", None), ("advanced", None), ("aggressive", 1), ("extreme", 1):
        pipe = aw.recipe(f"eo-{level}")
        names = [type(member).__name__ for member in pipe.transforms]
        assert names == [name for name in order.split() if name in names]
        assert (pipe.oversample, pipe.frame) == (oversample, None)
    assert [member.alpha for member in pipe.transforms[-2:]] == [0.3, 1]


@pytest.mark.parametrize(("bands", "drops", "shuffles"), [(2, False, False), (3, True, False), (4, True, True)])
def test_band_ops_need_enough_bands(bands, drops, shuffles):
    logs = logs_of("eo-extreme", 32, bands, 100)
    assert (any(logs["ChannelDropout"]), any(logs["ChannelShuffle"])) == (drops, shuffles)


@pytest.mark.parametrize(
    ("name", "size"),
    [("center-crop", (30, 400)), ("random-sized-crop", (120, 400)), ("random-sized-crop-0.1", (30, 400))],
)
def test_strips(name, size):
    pipe, image = aw.recipe(f"derm-{name}", seed=0), np.zeros((300, 400), np.uint8)
    assert {pipe.draw(key=key, image=image).size for key in range(60)} == {size, (300, 400)}


@pytest.mark.parametrize(
    ("name", "zeroed"),
    [("eo-aggressive", False), *((f"derm-{name}", name != "advanced-augmentation") for name in COMPOSITES)],
)
def test_which_holes_zero_the_mask(name, zeroed):
    pipe = aw.recipe(name, seed=0).keeping(lambda member: member.family == "dropping")
    outs = [pipe(image=np.full((128, 128), 9, np.uint8), mask=np.ones((128, 128), np.uint8), key=k) for k in range(40)]
    assert any(not out["image"].all() for out in outs)
    assert all(np.array_equal(out["mask"], out["image"] > 0) if zeroed else out["mask"].all() for out in outs)


@pytest.mark.parametrize(
    "name", ["eo-extreme", "derm-medium", "derm-color-transform", "derm-comprehensive-augmentation"]
)
def test_mirrored_borders_invent_no_fill(name):
    pipe = aw.recipe(name, seed=0).per_sample.keeping(lambda member: member.family == "geometric")
    assert all((pipe(image=np.full((64, 64), 9, np.uint8), key=key)["image"] == 9).all() for key in range(60))


def test_lengths_scale_with_the_stated_frame():
    half = logs_of("derm-crop-80-comprehensive", 512, count=40)["CoarseDropout"]
    assert {side for log in half for side in log["hole_sides"]} == {16}
    assert {aw.recipe(name).frame for name in aw.recipes.names() if name.startswith("face-")} == {224}
