"""The catalogue. Each op draws its parameters and says which steps they mean; none writes a pixel itself."""

from augwise.ops.affine import Affine, Rotate, SafeRotate, ShiftScaleRotate
from augwise.ops.base import Op
from augwise.ops.blur import GaussianBlur
from augwise.ops.colour import ColorJitter, HueSaturationValue
from augwise.ops.crops import CenterCrop, Crop, RandomCrop
from augwise.ops.distortions import GridDistortion, OpticalDistortion
from augwise.ops.dropout import CoarseDropout
from augwise.ops.elastic import ElasticTransform
from augwise.ops.flips import D4, HorizontalFlip, RandomRotate90, Transpose, VerticalFlip
from augwise.ops.mixing import RICAP, CopyPaste, CutMix, MixUp, Mosaic, SamplePairing
from augwise.ops.noise import GaussNoise
from augwise.ops.object_crops import BBoxSafeRandomCrop, CropNonEmptyMaskIfExists, RandomSizedBBoxSafeCrop
from augwise.ops.output import Normalize, ToTensorV2
from augwise.ops.padding import CropAndPad, Pad, PadIfNeeded
from augwise.ops.perspective import Perspective
from augwise.ops.resize import LongestMaxSize, RandomScale, Resize, SmallestMaxSize
from augwise.ops.tone import RandomBrightnessContrast, RandomGamma
from augwise.ops.zooms import RandomResizedCrop, RandomSizedCrop, RelativeCrop

__all__ = [
    "D4",
    "RICAP",
    "Affine",
    "BBoxSafeRandomCrop",
    "CenterCrop",
    "CoarseDropout",
    "ColorJitter",
    "CopyPaste",
    "Crop",
    "CropAndPad",
    "CropNonEmptyMaskIfExists",
    "CutMix",
    "ElasticTransform",
    "GaussNoise",
    "GaussianBlur",
    "GridDistortion",
    "HorizontalFlip",
    "HueSaturationValue",
    "LongestMaxSize",
    "MixUp",
    "Mosaic",
    "Normalize",
    "Op",
    "OpticalDistortion",
    "Pad",
    "PadIfNeeded",
    "Perspective",
    "RandomBrightnessContrast",
    "RandomCrop",
    "RandomGamma",
    "RandomResizedCrop",
    "RandomRotate90",
    "RandomScale",
    "RandomSizedBBoxSafeCrop",
    "RandomSizedCrop",
    "RelativeCrop",
    "Resize",
    "Rotate",
    "SafeRotate",
    "SamplePairing",
    "ShiftScaleRotate",
    "SmallestMaxSize",
    "ToTensorV2",
    "Transpose",
    "VerticalFlip",
]
