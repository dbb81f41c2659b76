"""One working example of every op, so that an op is tested by existing."""

import augwise as aw
from augwise.ops.base import Op
from augwise.ops.mixing import Mixing

# Ops whose defaults are missing, do nothing, or don't suit a tiny image. Their other arguments keep their defaults.
ARGUMENTS = {
    "Affine": {"scale": (0.7, 1.3), "rotate": (-40, 40), "shear": (-10, 10), "translate_percent": (-0.1, 0.1)},
    "BBoxSafeRandomCrop": {"erosion_rate": 0.5},
    "CenterCrop": {"height": 9, "width": 12, "pad_if_needed": True},
    "Crop": {"x_min": 1, "y_min": 2, "x_max": 11, "y_max": 9, "pad_if_needed": True},
    "CropAndPad": {"px": (-3, 3)},
    "CropNonEmptyMaskIfExists": {"height": 9, "width": 12, "pad_if_needed": True},
    "ElasticTransform": {"alpha": 60, "sigma": 4},
    "LongestMaxSize": {"max_size": 20},
    "Normalize": {"mean": 0.4, "std": 0.2},
    "OpticalDistortion": {"distort_limit": 0.5},
    "Pad": {"padding": (1, 2, 3, 4)},
    "PadIfNeeded": {"min_height": 40, "min_width": 45},
    "RandomCrop": {"height": 9, "width": 12, "pad_if_needed": True},
    "RandomResizedCrop": {"size": (14, 19)},
    "RandomSizedBBoxSafeCrop": {"height": 14, "width": 19, "erosion_rate": 0.3},
    "RandomSizedCrop": {"min_max_height": (4, 12), "size": (14, 19)},
    "RelativeCrop": {"height": (0.5, 0.9)},
    "Resize": {"height": 14, "width": 41},
    "SmallestMaxSize": {"max_size": 20},
}

OPS = [
    getattr(aw, name)(**ARGUMENTS.get(name, {}), p=1)
    for name in aw.ops.__all__
    if isinstance(getattr(aw, name), type) and issubclass(getattr(aw, name), Op) and name != "Op"
]
SINGLE = [op for op in OPS if not isinstance(op, Mixing)]


def name_of(op):
    return type(op).__name__
