"""Lets a function of bytes work on deeper values. Only its change is taken back, so they keep their finer levels."""

from collections.abc import Callable

import numpy as np

from augwise.engine.compiling import jit
from augwise.engine.units import Units


def on_bytes(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray, units: Units) -> np.ndarray:
    """Changes a contiguous float32 HWC image in place, and clips it. The bytes span each band's range."""
    ranges = np.array([(low, span / 255, floor, ceiling) for low, span, floor, ceiling in units.ranges], np.float32)
    lows, levels, floors, ceilings = np.tile(ranges.T.copy(), values.shape[1])
    rows = values.reshape(len(values), -1)
    old = np.empty(rows.shape, np.uint8)
    _round_to_bytes(rows, lows, levels, old)
    new = function(old.reshape(values.shape))
    _add_change(rows, old, np.ascontiguousarray(new).reshape(rows.shape), levels, floors, ceilings)
    return values


@jit
def _round_to_bytes(rows: np.ndarray, lows: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
    for y in range(len(rows)):
        for i in range(len(lows)):
            out[y, i] = np.int32(min(max(np.rint((rows[y, i] - lows[i]) / levels[i]), np.float32(0)), np.float32(255)))


@jit
def _add_change(
    rows: np.ndarray, old: np.ndarray, new: np.ndarray, levels: np.ndarray, floors: np.ndarray, ceilings: np.ndarray
) -> None:
    for y in range(len(rows)):
        for i in range(len(levels)):
            changed = rows[y, i] + (np.float32(new[y, i]) - np.float32(old[y, i])) * levels[i]
            rows[y, i] = min(max(changed, floors[i]), ceilings[i])
