from augwise.ops import ToTensorV2

__all__ = ["ToTensorV2"]
