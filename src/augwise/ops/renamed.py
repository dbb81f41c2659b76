"""Names that Albumentations has or had, and what to use in their place."""

from collections.abc import Collection

# The same value under a new name.
RENAMED = {
    **dict.fromkeys(("value", "cval", "pad_val", "pad_cval", "fill_value"), "fill"),
    **dict.fromkeys(("mask_value", "cval_mask", "mask_pad_val", "pad_cval_mask", "mask_fill_value"), "fill_mask"),
    **dict.fromkeys(("mode", "pad_mode"), "border_mode"),
}
# Two values that are now one pair.
PAIRED = {
    "size": ("height", "width"),
    "num_holes_range": ("min_holes", "max_holes"),
    "hole_height_range": ("min_height", "max_height"),
    "hole_width_range": ("min_width", "max_width"),
    "unit_size_range": ("unit_size_min", "unit_size_max"),
    "holes_number_xy": ("holes_number_x", "holes_number_y"),
    "shift_xy": ("shift_x", "shift_y"),
    "quality_range": ("quality_lower", "quality_upper"),
    "scale_range": ("scale_min", "scale_max"),
    "num_shadows_limit": ("num_shadows_lower", "num_shadows_upper"),
    "fog_coef_range": ("fog_coef_lower", "fog_coef_upper"),
}
_SUCCESSORS = {
    **{old: (new, new) for old, new in RENAMED.items()},
    **{old: (new, f"{new}=({', '.join(olds)})") for new, olds in PAIRED.items() for old in olds},
    "always_apply": ("p", "p=1"),
    "var_limit": ("std_range", "std_range, which is sqrt(variance) / 255: (10, 50) becomes (0.0124, 0.0277)"),
    "mean": ("mean_range", "mean_range, which is mean / 255"),
    "threshold": ("threshold_range", "threshold_range, which is threshold / 255"),
    "interpolation": ("interpolation_pair", 'interpolation_pair={"downscale": ..., "upscale": ...}'),
}
_REPLACEMENTS = {
    "Flip": "OneOf with HorizontalFlip and VerticalFlip",
    "Cutout": "CoarseDropout(overhang=True)",
    "JpegCompression": "ImageCompression",
    "OneOrOther": "OneOf, with p and 1 - p as its members' own",
    "ToTensor": "ToTensorV2",
    **dict.fromkeys(("RandomBrightness", "RandomContrast"), "RandomBrightnessContrast"),
    **dict.fromkeys(("BasicTransform", "DualTransform", "ImageOnlyTransform"), "a subclass of Op, or Lambda"),
    **dict.fromkeys(("to_dict", "from_dict"), "save and load"),
    **dict.fromkeys(
        ("RandomRain", "RandomSnow", "RandomGravel", "RandomSunFlare", "RandomGridShuffle", "GlassBlur", "ZoomBlur"),
        "Lambda, or an op of your own",
    ),
}


def replacement(name: str) -> str:
    """A sentence for the error about an unknown name, if the nearest spelling would be a wrong guess."""
    return f" In place of Albumentations' {name}, use {_REPLACEMENTS[name]}." if name in _REPLACEMENTS else ""


def successor(name: str, arguments: Collection[str]) -> str:
    """A sentence for the error about an unknown argument, if it is the old name of one of `arguments`."""
    new, advice = _SUCCESSORS.get(name, ("", ""))
    return f" That is its name in Albumentations 1.x. Use {advice}." if new in arguments else ""
