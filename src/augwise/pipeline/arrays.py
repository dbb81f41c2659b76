"""Between what callers hold (arrays, PIL images, tensors) and the HWC arrays that the engine reads."""

import sys
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from augwise.errors import InputError
from augwise.ops.arguments import MOST_SIDE

MOST_BANDS = 4096


def _is_a(value: Any, module: str, name: str) -> bool:
    # Nothing can be of a class whose module isn't loaded. Another thread may be halfway through loading it.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: Any) -> bool:
    return _is_a(value, "torch", "Tensor")


@cache
def load_torch() -> ModuleType:
    try:
        import torch
    except ModuleNotFoundError:
        raise InputError("ToTensorV2 needs PyTorch. Install it with: pip install torch") from None
    return torch


def _array(value: Any, name: str, labels: bool) -> np.ndarray:
    if is_tensor(value):
        if str(value.dtype) == "torch.bfloat16":
            raise InputError(f"{name} is a bfloat16 tensor, which is not supported. Convert it with .float().")
        return value.numpy(force=True)
    if _is_a(value, "PIL.Image", "Image"):
        if not labels and value.mode in ("P", "PA", "1", "CMYK", "YCbCr", "HSV", "LAB"):
            value = value.convert("L" if value.mode == "1" else "RGB")
        value = np.asarray(value)
        return value.view(np.uint8) > 0 if value.dtype == bool else value
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray):
        advice = " Fill it, and give that value as nodata." if isinstance(value, np.ndarray) else ""
        raise InputError(f"{name} must be a NumPy array, a tensor or a PIL image, not {type(value).__name__}.{advice}")
    return np.asarray(value)


def as_image(value: Any, name: str) -> np.ndarray:
    """HW or HWC, in this machine's byte order. Tensors are CHW."""
    image = value
    if type(value) is not np.ndarray:
        image = _array(value, name, labels=False)
        image = image.transpose(1, 2, 0) if image.ndim == 3 and is_tensor(value) else image
    shape = image.shape
    if not (2 <= len(shape) <= 3 and image.size):
        raise InputError(f"{name} must be HW or HWC and not empty, but its shape is {shape}. For many, use batch.")
    if shape[0] > MOST_SIDE or shape[1] > MOST_SIDE or (len(shape) == 3 and shape[2] > MOST_BANDS):
        raise InputError(
            f"{name} has shape {shape}. The limits are {MOST_SIDE:,} pixels a side and {MOST_BANDS} bands."
        )
    return image if image.dtype.isnative else image.astype(image.dtype.newbyteorder("="))


def as_mask(value: Any, name: str, size: tuple[int, ...]) -> np.ndarray:
    """HW or HWC, of the image's size. Tensors are HW or CHW."""
    mask = value if type(value) is np.ndarray else _array(value, name, labels=True)
    if mask is not value and mask.ndim == 3 and is_tensor(value):
        mask = mask.transpose(1, 2, 0)
    if mask.shape[:2] != size or mask.ndim > 3 or not mask.size:
        raise InputError(
            f"{name} has shape {mask.shape}, but the image is {size[0]}x{size[1]}. They must be one size, "
            "and arrays must have their bands last."
        )
    if mask.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers or booleans, not {mask.dtype}.")
    return mask if mask.dtype.isnative else mask.astype(mask.dtype.newbyteorder("="))


def check_many(value: Any, name: str) -> None:
    """Refuses what is no sequence of images, and above all one image, whose rows or bands would be taken for them."""
    if not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list of arrays, one NHWC array or one NCHW tensor.")
    if getattr(value, "ndim", 0) == 3 and (is_tensor(value) or value.shape[2] <= 4):
        raise InputError(
            f"{name} has shape {tuple(value.shape)}, which may be a single image. "
            "Give a list of images, one NHWC array or one NCHW tensor."
        )


def to_tensor(array: np.ndarray, like: Any = None) -> Any:
    """Without a copy, unless `like` is a tensor on another device."""
    tensor = load_torch().from_numpy(array)
    return tensor if like is None or type(like) is np.ndarray or not is_tensor(like) else tensor.to(like.device)


def channels_first(array: np.ndarray, axis: int = 0) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(array, -1, axis))
