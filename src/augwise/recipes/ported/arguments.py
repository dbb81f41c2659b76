"""One op's saved arguments, as today's arguments of the same strength."""

import dataclasses
from collections.abc import Callable
from math import sqrt
from typing import Any

from augwise.errors import InputError
from augwise.ops.arguments import pair
from augwise.ops.base import CATALOGUE
from augwise.ops.moving import Bordered
from augwise.ops.renamed import PAIRED, RENAMED

Arguments = dict[str, Any]
Version = tuple[int, ...]

# Saved, but without effect: most are a parent class's arguments.
_IDLE = {
    "PadIfNeeded": ("padding",),
    "RGBShift": ("approximation", "noise_params", "noise_type", "spatial_mode"),
    "RandomGamma": ("eps",),
    "SafeRotate": (
        "balanced_scale",
        "fit_output",
        "keep_ratio",
        "rotate",
        "scale",
        "shear",
        "translate_percent",
        "translate_px",
    ),
}
_MIRRORED = ("PadIfNeeded", "Rotate", "SafeRotate", "ShiftScaleRotate")
_MIRRORED_WARPS = ("ElasticTransform", "GridDistortion", "OpticalDistortion")


def translate_op(name: str, given: Arguments, version: Version) -> tuple[str, Arguments]:
    name, given = _successor(name, given)
    if name not in CATALOGUE:
        return name, given
    fields = {field.name: field for field in dataclasses.fields(CATALOGUE[name])}  # type: ignore[arg-type]
    given = {key: value for key, value in given.items() if key not in _IDLE.get(name, ())}
    if name in _MEANINGS:
        _MEANINGS[name](given, version)
    for old, new in RENAMED.items():
        if old in given and old not in fields and new in fields:
            given[new] = given.pop(old)
    for new, olds in PAIRED.items():
        if new in fields and given.keys() & olds and not fields.keys() & olds:
            low, high = (given.pop(old, None) for old in olds)
            if high is not None and given.get(new) is None:
                given[new] = [high if low is None else low, high]
    # For files that were trimmed by hand. The last releases of 1.4 gave the warps a black border and no argument.
    if (name in _MIRRORED and version < (2,)) or (name in _MIRRORED_WARPS and version < (1, 4, 22)):
        given.setdefault("border_mode", "reflect_101")
    # There 0 is only the default, and would overrule ignore_index. In a hole the default is None, so 0 was meant.
    if issubclass(CATALOGUE[name], Bordered) and given.get("fill_mask") == 0:
        del given["fill_mask"]
    return name, {key: value for key, value in given.items() if value is not None or _takes_none(fields.get(key))}


def _takes_none(field: "dataclasses.Field[Any] | None") -> bool:
    """Whether None means something other than "not given", as it does for PadIfNeeded's min_height."""
    return field is not None and type(None) in getattr(field.type, "__args__", ())


def _successor(name: str, given: Arguments) -> tuple[str, Arguments]:
    """The ops that 1.4 removed."""
    if name in ("RandomBrightness", "RandomContrast"):
        limits = {"brightness_limit": 0, "contrast_limit": 0, f"{name[6:].lower()}_limit": given.pop("limit", 0.2)}
        return "RandomBrightnessContrast", given | limits
    if name == "Cutout":
        olds = {"num_holes_range": "num_holes", "hole_height_range": "max_h_size", "hole_width_range": "max_w_size"}
        sizes = {new: given.pop(old, 8) for new, old in olds.items()}
        return "CoarseDropout", given | sizes | {"overhang": True}
    return "ImageCompression" if name == "JpegCompression" else name, given


def _gauss_noise(given: Arguments, version: Version) -> None:
    if "std_range" in given or (version >= (2,) and "var_limit" not in given):
        return
    limit = given.pop("var_limit", (10, 50))
    low, high = pair(limit if isinstance(limit, (list, tuple)) else (0, limit))
    top = 255 if high > 1 else 1  # it was in the image's own units, and so small a variance is for floats
    given |= {"std_range": [sqrt(low) / top, sqrt(high) / top], "mean_range": given.pop("mean", 0) / top}


def _solarize(given: Arguments, _: Version) -> None:
    if "threshold" in given:
        low, high = pair(given.pop("threshold"))
        given["threshold_range"] = [low / 255, min(high / 255, 1)] if high > 1 else [low, high]


def _elastic(given: Arguments, version: Version) -> None:
    if version < (2, 0, 3):
        # Simard's uniform noise, or normal noise not yet divided by its largest value: sqrt(3) times as strong.
        if given.get("noise_distribution") == "gaussian":
            given["alpha"] = given.get("alpha", 1) * sqrt(3)
        given["noise_distribution"] = "uniform"
    if (1, 4, 17) <= version < (2, 0, 6):  # these had the flag the wrong way round
        given["approximate"] = not given.get("approximate")


def _affine(given: Arguments, version: Version) -> None:
    if version < (1, 2, 1) and given.get("rotate") is not None:  # turned clockwise
        low, high = pair(given["rotate"])
        given["rotate"] = [-high, -low]


def _crop_and_pad(given: Arguments, _: Version) -> None:
    fills = [given.get(name) for name in ("fill", "fill_mask", "pad_cval", "pad_cval_mask")]
    if any(isinstance(fill, list) and len(fill) == 2 for fill in fills):
        raise InputError(
            "CropAndPad draws its fill from a range, which augwise can't. Give one value, or random_uniform."
        )


def _grid_distortion(given: Arguments, version: Version) -> None:
    if version < (1, 4):
        given.setdefault("normalized", False)


def _motion_blur(given: Arguments, version: Version) -> None:
    if version < (1, 4, 22):
        given["random_ends"] = True


def _fog(given: Arguments, version: Version) -> None:
    if version < (2, 0, 5):  # its puffs hardly piled up, which made the fog about a sixth as thick
        given["alpha_coef"] = round(given.get("alpha_coef", 0.08) / 6, 6)


def _multiplicative_noise(given: Arguments, version: Version) -> None:
    if (1, 4) <= version < (2,):  # the versions that don't save it drew for each band
        given.setdefault("per_channel", True)


def _compression(given: Arguments, _: Version) -> None:
    if isinstance(given.get("compression_type"), int):
        given["compression_type"] = ("jpeg", "webp")[given["compression_type"]]


def _downscale(given: Arguments, _: Version) -> None:
    if (way := given.pop("interpolation", None)) is not None:
        given["interpolation_pair"] = way if isinstance(way, dict) else {"downscale": way, "upscale": way}


def _equalize(given: Arguments, _: Version) -> None:
    if given.pop("mask", None) is not None or given.pop("mask_params", None):
        raise InputError("Equalize has a mask, and augwise's takes none. Remove it, or declare those pixels nodata.")


_MEANINGS: dict[str, Callable[[Arguments, Version], None]] = {
    "Affine": _affine,
    "CropAndPad": _crop_and_pad,
    "Downscale": _downscale,
    "ElasticTransform": _elastic,
    "Equalize": _equalize,
    "GaussNoise": _gauss_noise,
    "GridDistortion": _grid_distortion,
    "ImageCompression": _compression,
    "MotionBlur": _motion_blur,
    "MultiplicativeNoise": _multiplicative_noise,
    "RandomFog": _fog,
    "Solarize": _solarize,
}
