"""The two places where Albumentations keeps ToTensorV2, so that ported imports work. Neither loads PyTorch."""

from augwise.pytorch.transforms import ToTensorV2

__all__ = ["ToTensorV2"]
