"""Passes in which no pixel moves and the layout stays, so the bands need not be pulled apart and put back."""

import cv2
import numpy as np
import stringzilla

from augwise.engine.cpu.kernel.lanes import LANES
from augwise.engine.cpu.launch import launch
from augwise.engine.plan import Pass
from augwise.engine.steps import Curve, Gain, Gamma, Holes, Paint, Pixel
from augwise.engine.units import FLOAT32, Units

_LEVELS = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
_FEWEST_FOR_A_TABLE = 20_000  # values; under that, making the table costs more than it saves


def run_interleaved(job: Pass, image: np.ndarray, units: Units) -> np.ndarray | None:
    """The result, or None if the pass needs its bands apart."""
    window = job.cut(image)
    if units.has_nodata:
        return None
    if len(job.pixels) == 1 and isinstance(holes := job.pixels[0], Holes) and isinstance(holes.fill, Paint):
        return _paint_holes(holes, holes.fill, window, units) if len(holes.rectangles) <= 16 else None
    if image.dtype == np.uint8 and window.size >= _FEWEST_FOR_A_TABLE and all(map(_by_value, job.pixels)):
        if (band := _as_one_band(job, units)) is not None:
            return _look_up(np.ascontiguousarray(window), _run_on(job, _LEVELS, band))
        if 1 < units.bands <= 4 and any(isinstance(step, Curve) for step in job.pixels):  # other steps are as quick
            tables = _run_on(job, _LEVELS.repeat(units.bands, axis=2), units)
            return cv2.merge([_look_up(plane, tables[..., i]) for i, plane in enumerate(cv2.split(window))])
    # The kernel leaves the bands interleaved by itself for a lone gain on floats.
    direct = image.dtype == FLOAT32 and units.bands <= LANES and list(map(type, job.pixels)) == [Gain]
    if direct or (band := _as_one_band(job, units)) is None:
        return None
    return _run_on(job, np.ascontiguousarray(window).reshape(len(window), -1, 1), band).reshape(window.shape)


def _by_value(step: Pixel) -> bool:
    """Whether a result depends on one value and its band alone."""
    return isinstance(step, (Gamma, Curve)) or (isinstance(step, Gain) and not step.pull)


def _as_one_band(job: Pass, units: Units) -> Units | None:
    """Bands that are all treated alike can stand as one band that is that many times wider."""
    return units.common if all(step.bandless for step in job.pixels) else None


def _look_up(values: np.ndarray, table: np.ndarray) -> np.ndarray:
    result = np.empty(values.shape, np.uint8)
    stringzilla.translate(values.ravel().data, table.tobytes(), out=result.ravel().data)
    return result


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
