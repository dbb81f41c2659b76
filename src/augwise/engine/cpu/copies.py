"""Passes that only move whole pixels. They copy bytes, so they are exact for any dtype."""

from collections.abc import Sequence

import cv2
import numpy as np

from augwise.engine.compiling import jit
from augwise.engine.cpu import blocks
from augwise.engine.cpu.launch import launch
from augwise.engine.plan import Pass
from augwise.engine.steps import Warp
from augwise.engine.units import units_of

_NO_UNITS = units_of(np.zeros((1, 1, 1), np.uint8))
_OPENCV_PIXEL_BYTES = (1, 2, 3, 4, 6, 8, 12, 16)  # the sizes that its flip and transpose have fast code for


def copy_through(job: Pass, pixels: np.ndarray, fills: Sequence[bytes]) -> np.ndarray:
    """A new array of the nearest pixels. `fills` holds a pixel for each move, which its constant border shows."""
    window = job.cut(pixels)
    if not job.moves:
        return np.array(window, order="C")
    move, raw = job.moves[0], None
    if len(job.moves) == 1 and job.interpolation is None and isinstance(move, Warp) and pixels.flags.c_contiguous:
        raw = window.reshape(*window.shape[:2], -1).view(np.uint8)
        raw = _turn(raw, move) if move.border is None else _shift(raw, move, fills[0])
    if raw is None:
        return launch(job, None, _NO_UNITS, pixels, fills)[1]
    return raw.reshape(job.height, -1).view(pixels.dtype).reshape(job.height, job.width, *pixels.shape[2:])


def take_bands(image: np.ndarray, bands: Sequence[int]) -> np.ndarray:
    """image[..., bands], which NumPy is slow at."""
    part = np.empty((*image.shape[:2], len(bands)), image.dtype)
    _copy_bands(np.ascontiguousarray(image), part, np.array([bands, range(len(bands))], np.uint64))
    return part


def with_bands(image: np.ndarray, bands: Sequence[int], part: np.ndarray) -> np.ndarray:
    """A copy of the image, in which `part` has the places of these bands."""
    result = blocks.empty(image.shape, image.dtype)
    result[...] = image
    _copy_bands(np.ascontiguousarray(part), result, np.array([range(len(bands)), bands], np.uint64))
    return result


@jit
def _copy_bands(source: np.ndarray, target: np.ndarray, pairs: np.ndarray) -> None:
    """Unsigned indices spare Numba's test for negative ones."""
    old_step, new_step = np.uint64(source.shape[2]), np.uint64(target.shape[2])
    for y in range(len(source)):
        old, new = source[y].reshape(-1), target[y].reshape(-1)
        for k in range(pairs.shape[1]):
            taken, place = pairs[0, k], pairs[1, k]
            for _ in range(source.shape[1]):
                new[place] = old[taken]
                taken, place = taken + old_step, place + new_step


def _turn(raw: np.ndarray, move: Warp) -> np.ndarray | None:
    a, b, _, d, e, _ = move.matrix
    if a == 1:
        return raw[::-1].copy()
    if raw.shape[2] not in _OPENCV_PIXEL_BYTES:
        return None
    if not b:
        return cv2.flip(raw, 1 if e > 0 else -1)
    raw = cv2.transpose(raw)
    return raw if d > 0 and b > 0 else cv2.flip(raw, 0 if d > 0 else 1 if b > 0 else -1, dst=raw)


def _shift(raw: np.ndarray, move: Warp, fill: bytes) -> np.ndarray | None:
    a, _, x, _, e, y = map(int, move.matrix)
    height, width, size = raw.shape
    left, top, right, bottom = max(-x, 0), max(-y, 0), min(width - x, move.width), min(height - y, move.height)
    if a != 1 or e != 1 or left >= right or top >= bottom or (move.border and move.border.mode != "constant"):
        return None
    out = np.empty((move.height, move.width, size), np.uint8)
    row = np.frombuffer(fill * move.width, np.uint8).reshape(-1, size)
    out[:top] = out[bottom:] = row
    out[top:bottom, :left], out[top:bottom, right:] = row[:left], row[right:]
    out[top:bottom, left:right] = raw[top + y : bottom + y, left + x : right + x]
    return out
