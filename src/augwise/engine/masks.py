"""What steps write into masks."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeGuard

import numpy as np

from augwise.engine.steps import Border, Holes, Move, Overlay, PerBand, Pixel
from augwise.errors import InputError


@lru_cache(maxsize=256)
def _label(value: PerBand, dtype: np.dtype, shape: tuple[int, ...], name: str) -> np.ndarray:
    """One pixel of a mask, refusing a value that the mask would store as another."""
    wanted = np.asarray(value)
    if wanted.size != 1 and wanted.shape != shape:
        raise InputError(f"{name} has {wanted.size} values, but each pixel of the mask has {int(np.prod(shape))}.")
    with np.errstate(invalid="ignore"):
        label = wanted.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(label, wanted):
        raise InputError(f"{name}={value} doesn't fit a {dtype} mask. Choose another value, or widen the mask's dtype.")
    return np.broadcast_to(label.squeeze(), shape)


def fills(mask: np.ndarray, moves: Sequence[Move], ignore_index: int | None) -> list[bytes]:
    """For each move, the bytes of a mask pixel that its border invents."""
    return [_fill(mask, move.border, ignore_index) for move in moves]


def _fill(mask: np.ndarray, border: Border | None, ignore_index: int | None) -> bytes:
    if border is None or border.mode != "constant":
        return bytes(mask.nbytes // (mask.shape[0] * mask.shape[1]))
    if border.fill_mask is None:
        return _label(ignore_index or 0, mask.dtype, mask.shape[2:], "ignore_index").tobytes()
    return _label(border.fill_mask, mask.dtype, mask.shape[2:], "fill_mask").tobytes()


def paints(step: Pixel) -> TypeGuard[Holes | Overlay]:
    return isinstance(step, (Holes, Overlay)) and step.fill_mask is not None


def paint(mask: np.ndarray, step: Pixel) -> None:
    """Writes a step's `fill_mask` in place, if it has one."""
    if not paints(step):
        return
    label = _label(step.fill_mask, mask.dtype, mask.shape[2:], "fill_mask")
    if isinstance(step, Overlay):
        mask[step.alpha >= 0.5] = label
    else:
        for left, top, right, bottom in step.rectangles:
            mask[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = label
