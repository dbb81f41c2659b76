"""Saves a pipeline of every shared op with the Albumentations that is installed, and measures each op's strength there.

Run it from the repository's root, once with each version: python -m tests.recipes.saved.make
"""

import inspect
import json
import warnings
from pathlib import Path

import numpy as np

from tests.pictures import smooth, speckled

IMAGE = (0.6 * smooth(60, 80) + 0.1 * speckled(60, 80) + 30).astype(np.uint8)

# For each op, its arguments under every name that they have had. A version is given those that it knows.
_FILL = dict.fromkeys(["value", "cval", "pad_val", "fill_value", "fill"], (200, 200, 200))
OPS = {
    **{name: {} for name in ["HorizontalFlip", "VerticalFlip", "Transpose", "Flip", "D4", "RandomRotate90", "NoOp"]},
    **{name: {} for name in ["InvertImg", "ToGray", "ToSepia", "ChannelShuffle", "Equalize", "AutoContrast", "CLAHE"]},
    **{name: {} for name in ["RandomBrightnessContrast", "RandomGamma", "HueSaturationValue", "RGBShift", "Sharpen"]},
    **{name: {} for name in ["Blur", "MedianBlur", "MotionBlur", "GaussianBlur", "Normalize", "ToFloat", "Posterize"]},
    **{name: {} for name in ["Rotate", "SafeRotate", "ShiftScaleRotate", "GridDistortion", "RandomToneCurve"]},
    **{name: {} for name in ["RandomBrightness", "RandomContrast", "SaltAndPepper", "PixelDropout", "Erasing"]},
    **{name: {} for name in ["ISONoise", "RandomFog", "RandomShadow", "RandomScale", "ColorJitter", "Perspective"]},
    **{
        name: {"height": 40, "width": 50} for name in ["Resize", "RandomCrop", "CenterCrop", "CropNonEmptyMaskIfExists"]
    },
    **{name: {"max_size": 40} for name in ["LongestMaxSize", "SmallestMaxSize"]},
    "RandomSizedBBoxSafeCrop": {"height": 40, "width": 50},
    "BBoxSafeRandomCrop": {},
    "ToRGB": {},
    "RandomResizedCrop": {"height": 40, "width": 50, "size": (40, 50)},
    "RandomSizedCrop": {"min_max_height": (30, 50), "height": 40, "width": 50, "size": (40, 50)},
    "Crop": {"x_min": 5, "y_min": 6, "x_max": 50, "y_max": 40},
    "Pad": {"padding": 7, **_FILL},
    "PadIfNeeded": {"min_height": None, "min_width": None, "pad_height_divisor": 32, "pad_width_divisor": 32},
    "CropAndPad": {"px": 6, "pad_cval": 200, "fill": 200},
    "Affine": {"rotate": (20, 25), "scale": (0.7, 0.8), **_FILL},
    "ElasticTransform": {"alpha": 120, "sigma": 6, "alpha_affine": 3.6},
    "OpticalDistortion": {"distort_limit": (0.6, 0.8)},
    "Solarize": {"threshold": 90, "threshold_range": (0.35, 0.35)},
    "GaussNoise": {},
    "MultiplicativeNoise": {"elementwise": True},
    "ImageCompression": {"quality_lower": 20, "quality_upper": 30, "quality_range": (20, 30)},
    "JpegCompression": {"quality_lower": 20, "quality_upper": 30},
    "Downscale": {
        "scale_min": 0.3,
        "scale_max": 0.4,
        "scale_range": (0.3, 0.4),
        "interpolation": 1,
        "interpolation_pair": {"downscale": 1, "upscale": 1},
    },
    "CoarseDropout": {"max_holes": 5, "min_holes": 3, "num_holes_range": (3, 5), **_FILL},
    "Cutout": {"num_holes": 3, "max_h_size": 12, "max_w_size": 16},
    "GridDropout": {"unit_size_min": 10, "unit_size_max": 20, "unit_size_range": (10, 20), **_FILL},
    "ChannelDropout": {"fill_value": 200, "fill": 200},
}


def strength(library, op, draws, **settings):
    """The mean change of a value away from the edges and its standard error, and the mean size of the result."""
    boxes = {"bboxes": [[20, 20, 40, 40, 0]]} if "BBox" in type(op).__name__ else {}
    pipe = library.Compose([op], bbox_params=library.BboxParams("pascal_voc") if boxes else None, **settings)
    changes, sizes = [], []
    for _ in range(draws):
        image = pipe(image=IMAGE, mask=(IMAGE[..., 0] > 150).astype(np.uint8), **boxes)["image"]
        height, width = np.minimum(image.shape, IMAGE.shape)[:2]
        before = IMAGE[:height, :width] * (image.dtype == np.uint8)
        changes.append(np.abs(image[:height, :width].astype(float) - before)[6:-6, 6:-6].mean())
        sizes.append(image.shape[:2])
    figures = [np.mean(changes), np.std(changes) / draws**0.5, *np.mean(sizes, axis=0)]
    return [round(float(figure), 4) for figure in figures]


def make(folder, draws):
    import albumentations as A

    pipes = {}
    for name, given in OPS.items():
        if hasattr(A, name):
            known = inspect.signature(getattr(A, name)).parameters
            pipes[name] = getattr(A, name)(**{key: value for key, value in given.items() if key in known}, p=1)
    invert, flip, nothing = A.InvertImg(p=0.2), A.HorizontalFlip(p=0.2), A.NoOp(p=0.8)
    pipes["OneOf"] = A.OneOf([invert, nothing], p=0.9)
    pipes["SomeOf"] = A.SomeOf([invert, flip], n=1)
    pipes["OneOrOther"] = A.OneOrOther(invert, nothing, p=0.8)
    pipes["Sequential"] = A.Sequential([A.InvertImg(p=1)], p=0.2)
    whole = A.Compose(list(pipes.values()), keypoint_params=A.KeypointParams("xy"), bbox_params=A.BboxParams("coco"))
    for kind in ("json", "yaml"):
        A.save(whole, str(folder / f"{A.__version__}.{kind}"), data_format=kind)
    rows = [f'"{name}": {json.dumps(strength(A, op, draws))}' for name, op in pipes.items()]
    (folder / f"{A.__version__}.strengths.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    make(Path(__file__).parent, draws=300)
