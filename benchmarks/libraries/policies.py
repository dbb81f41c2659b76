"""RandAugment and `derm-all` as plain ops, for the libraries that lack them.

Where 2.0.8 has no exact match, the peer gets the cheaper reading.
"""

from collections.abc import Callable
from typing import Any

from benchmarks.spec import Op, Workload

MIRROR, NEAREST = 4, 0  # OpenCV's numbers


def rand_augment(workload: Workload, num_ops: int, magnitude: int) -> Op:
    """torchvision's fourteen ops at its scales. Brightness and contrast become single table look-ups."""
    level = magnitude / 30

    def within(limit: float) -> tuple[float, float]:
        return -limit * level, limit * level

    still = (0.0, 0.0)
    moves: list[dict[str, Any]] = [
        *({"shear": {"x": still, "y": still} | {axis: within(17)}} for axis in "xy"),
        *({"translate_percent": {"x": still, "y": still} | {axis: within(150 / 331)}} for axis in "xy"),
        {"rotate": within(30)},
    ]
    unchanged: dict[str, Any] = {"brightness": (1, 1), "contrast": (1, 1), "hue": still}
    return Op(
        "SomeOf",
        Op("NoOp"),
        *(Op("Affine", interpolation=NEAREST, **move) for move in moves),
        Op("RandomBrightnessContrast", brightness_limit=still, contrast_limit=within(0.9)),
        Op("RandomBrightnessContrast", brightness_limit=within(0.45), contrast_limit=within(0.9)),
        Op("ColorJitter", saturation=(1 - 0.9 * level, 1 + 0.9 * level), **unchanged),
        Op("Sharpen", alpha=(0.0, 0.9 * level), lightness=(1.0, 1.0)),
        Op("Posterize", num_bits=(8 - round(4 * level),) * 2),
        Op("Solarize", threshold_range=(1 - level, 1 - level)),
        Op("AutoContrast"),
        Op("Equalize"),
        n=num_ops,
        replace=True,
    )


def derm_all(workload: Workload) -> Op:
    """One of the twenty operators, or nothing. Elastic's affine jitter and the lens's shift are left out."""
    height, width = workload.source.height, workload.source.width

    def one(p: float, *members: Op) -> Op:
        return Op("OneOf", *members, p=p)

    def chain(*members: Op) -> Op:
        return Op("Sequential", *members)

    def grid(limit: float, p: float = 1.0) -> Op:
        return Op("GridDistortion", distort_limit=(-limit, limit), border_mode=MIRROR, p=p)

    def lens(limit: float, p: float = 1.0) -> Op:
        return Op("OpticalDistortion", distort_limit=(-limit, limit), border_mode=MIRROR, p=p)

    def square(least: float, share: float, p: float) -> Op:
        sides = int(least * height), height
        return Op("RandomSizedCrop", min_max_height=sides, size=(int(share * height), width), p=p)

    def noise(low: float, high: float) -> Op:
        return Op("GaussNoise", std_range=(low**0.5 / 255, high**0.5 / 255))

    def hsv(hue: int, sat: int, val: int, p: float = 1.0) -> Op:
        limits = {"hue_shift_limit": (-hue, hue), "sat_shift_limit": (-sat, sat), "val_shift_limit": (-val, val)}
        return Op("HueSaturationValue", p=p, **limits)

    def rgb_shift(limit: int, p: float = 1.0) -> Op:
        return Op("RGBShift", p=p, **{f"{band}_shift_limit": (-limit, limit) for band in "rgb"})

    def holes(tall: int, wide: int, p: float, **mask: int) -> Op:
        sizes = {"hole_height_range": (tall, tall), "hole_width_range": (wide, wide)}
        return Op("CoarseDropout", num_holes_range=(1, 8), p=p, **sizes, **mask)

    def comprehensive(tall: int, wide: int) -> tuple[Op, ...]:
        soft_elastic = Op("ElasticTransform", alpha=50, sigma=25, border_mode=MIRROR)
        return (
            *symmetries,
            one(0.3, grid(0.3), lens(0.5), soft_elastic),
            one(0.3, clahe, gamma),
            one(0.5, Op("GaussianBlur", blur_limit=(3, 5)), noise(20, 70)),
            holes(tall, wide, 0.4, fill_mask=0),
        )

    across, down, turn = Op("HorizontalFlip"), Op("VerticalFlip"), Op("RandomRotate90")
    symmetries = across.at(0.5), down.at(0.5), turn.at(0.5)
    elastic = Op("ElasticTransform", alpha=120, sigma=6, border_mode=MIRROR)
    shift = Op("ShiftScaleRotate", rotate_limit=(-20, 20))
    tone, gamma, clahe = Op("RandomBrightnessContrast"), Op("RandomGamma"), Op("CLAHE", clip_limit=(1, 2))
    advanced = chain(
        one(0.7, turn.at(0.6), Op("Rotate", limit=(-30, 30), p=0.6), across.at(0.5), down.at(0.3), shift.at(0.6)),
        one(0.5, lens(0.1, 0.6), grid(0.2, 0.6), elastic.at(0.5)),
        one(0.6, tone.at(0.7), clahe.at(0.5), hsv(10, 20, 10, 0.5), gamma.at(0.5)),
        one(
            0.4,
            Op("GaussianBlur", blur_limit=(3, 3), p=0.4),
            Op("MotionBlur", blur_limit=(3, 3), p=0.4),
            Op("Sharpen", alpha=(0.1, 0.3), lightness=(0.7, 1.0), p=0.5),
        ),
        one(0.4, noise(10, 30), Op("ISONoise"), Op("MultiplicativeNoise", multiplier=(0.95, 1.05))),
        one(0.3, holes(8, 8, 0.5), Op("GridDropout", ratio=0.1, unit_size_range=(8, 16), p=0.4)),
        one(0.4, rgb_shift(10, 0.5), Op("ChannelShuffle", p=0.3), Op("ToSepia", p=0.3)),
    )
    advanced_2 = chain(
        one(0.8, shift, elastic, grid(0.2), lens(0.2)),
        *(across.at(0.5), down.at(0.3)),
        one(0.7, tone, clahe, gamma),
        one(0.4, noise(10, 50), Op("ISONoise"), Op("MultiplicativeNoise")),
        holes(8, 8, 0.3, fill_mask=0),
    )
    non_spatial = chain(
        one(0.7, tone, hsv(20, 30, 20), rgb_shift(15)),
        one(0.5, noise(10, 50), Op("MultiplicativeNoise"), Op("ImageCompression", quality_range=(75, 100))),
    )
    colour = (
        Op("RandomResizedCrop", size=(height, width), scale=(0.8, 1.0)),
        *(across, Op("Rotate", limit=(-20, 20), border_mode=MIRROR), Op("CLAHE"), hsv(15, 20, 15), gamma),
    )
    operators = (
        *(Op("NoOp"), Op("NoOp")),  # the untouched image, and padding to its own size
        *(across, down, turn, Op("Transpose", p=0.9), grid(0.3), lens(0.2, 0.9), noise(10, 50)),
        # Elastic at alpha 1 and sigma 50 moves nothing: only its 50 px jitter shows.
        Op("Affine", translate_px=(-50, 50), rotate=(-5, 5), shear=(-5, 5), border_mode=MIRROR),
        Op("CenterCrop", height=height // 10, width=width, p=0.9),
        *(square(0.4, 0.4, 0.9), square(0.1, 0.1, 0.9)),
        chain(square(0.5, 1.0, 0.5), *symmetries[1:], one(0.8, elastic.at(0.5), grid(0.3, 0.5), lens(1.0))),
        chain(*symmetries, *(op.at(0.5) for op in (shift, elastic, grid(0.2), lens(0.2)))),
        *(non_spatial, advanced, advanced_2, chain(*comprehensive(height // 20, width // 20))),
        chain(Op("RandomCrop", height=int(0.8 * height), width=int(0.8 * width)), *comprehensive(32, 32)),
        chain(*(op.at(0.5) for op in colour)),
    )
    # OneOf reads a member's p as its weight, so a chain keeps the weights equal.
    return one(1.0, *(operator if operator.p == 1 else chain(operator) for operator in operators))


POLICIES: dict[str, Callable[..., Op]] = {"RandAugment": rand_augment, "derm-all": derm_all}
