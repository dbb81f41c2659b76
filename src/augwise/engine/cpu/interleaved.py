"""Passes in which no pixel moves and the layout stays, so the bands need not be pulled apart and put back."""

import numpy as np
import stringzilla

from augwise.engine.cpu.launch import launch
from augwise.engine.plan import Pass
from augwise.engine.steps import Holes, Noise, Paint
from augwise.engine.units import Units

_LEVELS = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
_FEWEST_FOR_A_TABLE = 20_000  # values; under that, making the table costs more than it saves


def run_interleaved(job: Pass, image: np.ndarray, units: Units) -> np.ndarray | None:
    """The result, or None if the pass needs its bands apart."""
    window = job.cut(image)
    if units.has_nodata:
        return None
    if len(job.pixels) == 1 and isinstance(holes := job.pixels[0], Holes) and isinstance(holes.fill, Paint):
        return _paint_holes(holes, holes.fill, window, units) if len(holes.rectangles) <= 16 else None
    if not all(step.bandless for step in job.pixels) or len(set(units.ranges)) > 1:
        return None
    # All bands are treated alike, so they can stand as one band that is that many times wider.
    values, band = np.ascontiguousarray(window).reshape(len(window), -1, 1), units.select([0])
    by_table = image.dtype == np.uint8 and values.size >= _FEWEST_FOR_A_TABLE
    if by_table and not any(isinstance(step, Noise) for step in job.pixels):
        table, result = _run_on(job, _LEVELS, band), np.empty(window.shape, np.uint8)
        stringzilla.translate(values.ravel().data, table.tobytes(), out=result.ravel().data)
        return result
    return _run_on(job, values, band).reshape(window.shape)


def _run_on(job: Pass, values: np.ndarray, units: Units) -> np.ndarray:
    flat = Pass(values.shape[0], values.shape[1])
    flat.pixels = job.pixels
    return launch(flat, values, units)[0]


def _paint_holes(holes: Holes, fill: Paint, window: np.ndarray, units: Units) -> np.ndarray:
    result = np.array(window, order="C")
    row = np.tile(units.encode(np.array([[units.paint(fill)]], np.float32)), (1, result.shape[1], 1))
    for left, top, right, bottom in holes.rectangles:
        hole = result[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        gapped = hole.dtype.kind == "f" and np.isnan(hole.min(initial=0))
        np.copyto(hole, row[:, : hole.shape[1]], where=hole == hole if gapped else True)
    return result
