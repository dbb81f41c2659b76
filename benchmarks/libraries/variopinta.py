"""variopinta: a compiled pipeline that writes tensors itself."""

from functools import partial
from typing import Any, ClassVar

import variopinta as vp

from benchmarks.libraries import Chosen, Library, Runner, Unsupported, factors, kernel_side, translate
from benchmarks.spec import AREA, Sample, Workload


def _table(side: int) -> dict[str, Any]:
    """Each entry gives a transform that still awaits its `p`."""
    same = (1.0, 1.0)
    return {
        "HorizontalFlip": lambda: vp.HorizontalFlip,
        "VerticalFlip": lambda: vp.VerticalFlip,
        # Always one quarter turn, as often as a draw of 0 to 3 turns at all.
        "RandomRotate90": lambda: (
            lambda p: vp.RandomRotation((90, 90), interpolation=vp.Interpolation.NEAREST, p=0.75 * p)
        ),
        "Resize": lambda height, width, interpolation=1: partial(
            vp.Resize, height, width, antialias=interpolation == AREA
        ),
        "CenterCrop": lambda height, width: partial(vp.CenterCrop, height, width),
        "RandomCrop": lambda height, width: partial(vp.RandomCrop, height, width),
        "RandomResizedCrop": lambda size, scale: partial(vp.RandomResizedCrop, *size, area_range=scale),
        "LongestMaxSize": lambda max_size: partial(vp.LongestMaxSize, max_size),
        "PadIfNeeded": lambda **same_names: partial(vp.PadIfNeeded, **same_names),
        "Perspective": lambda scale, fill: partial(vp.Perspective, distortion_scale_range=scale, fill=fill),
        "Affine": lambda scale, keep_ratio, rotate, translate_px=(0, 0): partial(
            vp.Affine, degrees_range=rotate, scale_range=scale, translate_max_fraction=(translate_px[1] / side,) * 2
        ),
        "Rotate": lambda limit, border_mode=0: partial(vp.RandomRotation, limit),
        "ColorJitter": lambda **ranges: partial(vp.ColorJitter, **{f"{k}_range": v for k, v in ranges.items()}),
        "RandomBrightnessContrast": lambda brightness_limit, contrast_limit: partial(
            vp.ColorJitter,
            brightness_range=factors(brightness_limit),
            contrast_range=factors(contrast_limit),
            saturation_range=same,
        ),
        "HueSaturationValue": lambda hue_shift_limit, sat_shift_limit, val_shift_limit: partial(
            vp.ColorJitter,
            brightness_range=factors(val_shift_limit, 128),
            contrast_range=same,
            saturation_range=factors(sat_shift_limit, 128),
            hue_range=(hue_shift_limit[0] / 180, hue_shift_limit[1] / 180),
        ),
        "GaussNoise": lambda std_range: partial(vp.GaussianNoise, std_range=tuple(255 * std for std in std_range)),
        "GaussianBlur": lambda sigma_limit: partial(
            vp.GaussianBlur, kernel_size=kernel_side(sigma_limit), sigma_range=sigma_limit
        ),
        "CoarseDropout": lambda **same_names: partial(
            vp.CoarseDropout, hole_height_unit="pixels", hole_width_unit="pixels", **same_names
        ),
    }


class Variopinta(Library):
    modules = ("variopinta",)
    settings: ClassVar = {"executor": ("compiled", "reference")}

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        source = workload.source
        if source.dtype != "uint8" or source.bands not in (1, 3):
            raise Unsupported("takes only grey or RGB uint8")
        if source.boxes or source.keypoints:
            raise Unsupported("has no boxes or keypoints")
        steps = [make(p=op.p) for op, make in translate(workload, _table(workload.side or source.width))]
        image = vp.Image(name="image", output_specs=vp.ReturnTensor(name="out"))
        mask = vp.Mask(name="mask", output_specs=vp.ReturnArray(name="out"))
        targets = [image, mask] if source.mask else [image]
        pipe = vp.Pipeline([*steps, vp.Normalize(**workload.statistics)], seed=0, targets=targets)
        if chosen["executor"] == "compiled":
            pipe = pipe.compile()

        def prepare(sample: Sample) -> dict[str, Any]:
            return {target.name: target.bind(getattr(sample, target.name)) for target in targets}

        def call(bound: dict[str, Any]) -> tuple[Any, Any]:
            result = pipe(**bound)
            return result.image.out, result.mask.out if source.mask else None

        return Runner(prepare, call)
