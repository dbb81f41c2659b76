"""The catalogue. Each op draws its parameters and says which steps they mean; none writes a pixel itself."""

from augwise.ops.affine import Affine, Rotate, SafeRotate, ShiftScaleRotate
from augwise.ops.base import Op
from augwise.ops.blur import Blur, GaussianBlur, MedianBlur, MotionBlur, Sharpen
from augwise.ops.channels import ChannelShuffle, ToGray, ToRGB
from augwise.ops.clahe import CLAHE
from augwise.ops.colour import ColorJitter, HueSaturationValue, RGBShift, ToSepia
from augwise.ops.crops import CenterCrop, Crop, RandomCrop
from augwise.ops.distortions import GridDistortion, OpticalDistortion
from augwise.ops.dropout import CoarseDropout, Erasing, GridDropout, HideAndSeek
from augwise.ops.elastic import ElasticTransform
from augwise.ops.flips import D4, HorizontalFlip, RandomRotate90, Transpose, VerticalFlip
from augwise.ops.gaps import ChannelDropout, PixelDropout
from augwise.ops.hair import Hair
from augwise.ops.histogram import AutoContrast, Equalize
from augwise.ops.identity import NoOp
from augwise.ops.levels import InvertImg, Posterize, RandomToneCurve, Solarize
from augwise.ops.mixing import RICAP, CopyPaste, CutMix, MixUp, Mosaic, SamplePairing
from augwise.ops.noise import ChannelNoise, GaussNoise, ISONoise, MultiplicativeNoise, SaltAndPepper
from augwise.ops.object_crops import BBoxSafeRandomCrop, CropNonEmptyMaskIfExists, RandomSizedBBoxSafeCrop
from augwise.ops.output import Normalize, ToFloat, ToTensorV2
from augwise.ops.padding import CropAndPad, Pad, PadIfNeeded
from augwise.ops.perspective import Perspective
from augwise.ops.policies import AugMix, AutoAugment, ImgaugRandAugment, RandAugment, TrivialAugment
from augwise.ops.quality import Downscale, ImageCompression
from augwise.ops.resize import LongestMaxSize, RandomScale, Resize, SmallestMaxSize
from augwise.ops.tone import MeanContrast, RandomBrightnessContrast, RandomGain, RandomGamma
from augwise.ops.weather import RandomFog, RandomShadow
from augwise.ops.zooms import RandomResizedCrop, RandomSizedCrop, RelativeCrop

__all__ = [
    "CLAHE",
    "D4",
    "RICAP",
    "Affine",
    "AugMix",
    "AutoAugment",
    "AutoContrast",
    "BBoxSafeRandomCrop",
    "Blur",
    "CenterCrop",
    "ChannelDropout",
    "ChannelNoise",
    "ChannelShuffle",
    "CoarseDropout",
    "ColorJitter",
    "CopyPaste",
    "Crop",
    "CropAndPad",
    "CropNonEmptyMaskIfExists",
    "CutMix",
    "Downscale",
    "ElasticTransform",
    "Equalize",
    "Erasing",
    "GaussNoise",
    "GaussianBlur",
    "GridDistortion",
    "GridDropout",
    "Hair",
    "HideAndSeek",
    "HorizontalFlip",
    "HueSaturationValue",
    "ISONoise",
    "ImageCompression",
    "ImgaugRandAugment",
    "InvertImg",
    "LongestMaxSize",
    "MeanContrast",
    "MedianBlur",
    "MixUp",
    "Mosaic",
    "MotionBlur",
    "MultiplicativeNoise",
    "NoOp",
    "Normalize",
    "Op",
    "OpticalDistortion",
    "Pad",
    "PadIfNeeded",
    "Perspective",
    "PixelDropout",
    "Posterize",
    "RGBShift",
    "RandAugment",
    "RandomBrightnessContrast",
    "RandomCrop",
    "RandomFog",
    "RandomGain",
    "RandomGamma",
    "RandomResizedCrop",
    "RandomRotate90",
    "RandomScale",
    "RandomShadow",
    "RandomSizedBBoxSafeCrop",
    "RandomSizedCrop",
    "RandomToneCurve",
    "RelativeCrop",
    "Resize",
    "Rotate",
    "SafeRotate",
    "SaltAndPepper",
    "SamplePairing",
    "Sharpen",
    "ShiftScaleRotate",
    "SmallestMaxSize",
    "Solarize",
    "ToFloat",
    "ToGray",
    "ToRGB",
    "ToSepia",
    "ToTensorV2",
    "Transpose",
    "TrivialAugment",
    "VerticalFlip",
]
