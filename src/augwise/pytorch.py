"""Where Albumentations keeps ToTensorV2, so that ported imports work. Importing it loads no PyTorch."""

from augwise.ops import ToTensorV2

__all__ = ["ToTensorV2"]
