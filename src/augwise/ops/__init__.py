"""The catalogue. Each op draws its parameters and says which steps they mean; none writes a pixel itself."""

from augwise.ops.affine import Affine
from augwise.ops.base import Op
from augwise.ops.blur import GaussianBlur
from augwise.ops.colour import ColorJitter, HueSaturationValue
from augwise.ops.crops import CenterCrop, Crop, RandomCrop, RandomResizedCrop
from augwise.ops.dropout import CoarseDropout
from augwise.ops.elastic import ElasticTransform
from augwise.ops.flips import D4, HorizontalFlip, RandomRotate90, Transpose, VerticalFlip
from augwise.ops.mixing import RICAP, CopyPaste, CutMix, MixUp, Mosaic, SamplePairing
from augwise.ops.noise import GaussNoise
from augwise.ops.output import Normalize, ToTensorV2
from augwise.ops.resize import Resize
from augwise.ops.tone import RandomBrightnessContrast, RandomGamma

__all__ = [
    "D4",
    "RICAP",
    "Affine",
    "CenterCrop",
    "CoarseDropout",
    "ColorJitter",
    "CopyPaste",
    "Crop",
    "CutMix",
    "ElasticTransform",
    "GaussNoise",
    "GaussianBlur",
    "HorizontalFlip",
    "HueSaturationValue",
    "MixUp",
    "Mosaic",
    "Normalize",
    "Op",
    "RandomBrightnessContrast",
    "RandomCrop",
    "RandomGamma",
    "RandomResizedCrop",
    "RandomRotate90",
    "Resize",
    "SamplePairing",
    "ToTensorV2",
    "Transpose",
    "VerticalFlip",
]
