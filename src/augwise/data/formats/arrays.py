"""NumPy's .npy files."""

from pathlib import Path

import numpy as np

from augwise.data.formats.header import Header, Window
from augwise.data.formats.limits import check_file, check_read
from augwise.errors import InputError

SUFFIXES = frozenset({".npy"})


def header(path: Path) -> Header:
    array = _mapped(path)
    return Header(array.shape[:2], array.shape[2], "uint8" if array.dtype == bool else array.dtype.name)


def pixels(path: Path, window: Window | None) -> np.ndarray:
    """HWC, mapped and not yet read."""
    array = _mapped(path)[window.slices if window else ...]
    check_read(path, array.shape[0], array.shape[1], array.shape[2] * array.itemsize)
    return array


def _mapped(path: Path) -> np.ndarray:
    """HWC. The bands are the axis beside a square frame, or else the shorter end."""
    array: np.ndarray = np.lib.format.open_memmap(path, "r")  # unlike np.load, it takes neither pickles nor archives
    if array.ndim > 3:
        raise InputError(f"{path} is a volume of shape {array.shape}, and augwise works in 2D. Save each slice apart.")
    if array.ndim < 2 or array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"{path} holds {array.dtype} of shape {array.shape}, which is no image.")
    if array.ndim == 2:
        array = array[..., None]
    else:
        first, middle, last = array.shape
        array = np.moveaxis(array, 0, -1) if first != middle and (middle == last or first < last) else array
    check_file(path, *array.shape)
    return array
