"""NumPy's .npy files."""

from pathlib import Path

import numpy as np

from augwise.data.formats.header import Header
from augwise.errors import InputError

SUFFIXES = frozenset({".npy"})


def header(path: Path) -> Header:
    array = pixels(path)
    return Header(array.shape[:2], array.shape[2], "uint8" if array.dtype == bool else array.dtype.name)


def pixels(path: Path) -> np.ndarray:
    """HWC, mapped and not yet read. The bands are the axis beside a square frame, or else the shorter end."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim > 3:
        raise InputError(f"{path} is a volume of shape {array.shape}, and augwise works in 2D. Save each slice apart.")
    if array.ndim < 2 or array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}, which is no image.")
    if array.ndim == 2:
        return array[..., None]
    first, middle, last = array.shape
    bands_first = first != middle and (middle == last or first < last)
    return np.moveaxis(array, 0, -1) if bands_first else array
