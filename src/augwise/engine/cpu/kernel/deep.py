"""Reading pixels of many bands: the lanes hold one pixel's bands, which one load fetches, and are transposed after."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.coordinates import point_at_nearest
from augwise.engine.cpu.kernel.gather import point_between
from augwise.engine.cpu.kernel.lanes import LANES, Floats, count_up, inline, kernel, spread, where
from augwise.engine.cpu.kernel.layout import Source, for_each_dtype
from augwise.engine.cpu.kernel.maths import lerp
from augwise.engine.cpu.kernel.memory import float_at, int_at, prefetch, read, store, transposed


@inline
def _pixel(values: np.ndarray, at: int, nodata: Floats) -> Floats:
    v = read(values, at)
    return where(v == nodata, np.nan, v)


@for_each_dtype
@kernel
def _read(
    values: np.ndarray,
    source: Source,
    band: int,
    nodata: Floats,
    steps: tuple[int, int],
    work: np.ndarray,
    strip: np.ndarray,
    size: int,
) -> None:
    itemsize = values.itemsize
    right, below, ahead = steps[0] // itemsize, steps[1] // itemsize, source.ahead // itemsize
    for i in range(0, size, LANES):
        for lane in range(LANES):
            at = int_at(work, L.OFFSETS, i + lane) // itemsize + band
            prefetch(values, at + ahead)
            v = _pixel(values, at, nodata)
            if source.taps_x > 1:
                across = float_at(work, L.ACROSS, i + lane)
                lower = lerp(_pixel(values, at + below, nodata), _pixel(values, at + below + right, nodata), across)
                v = lerp(lerp(v, _pixel(values, at + right, nodata), across), lower, float_at(work, L.DOWN, i + lane))
            store(work, L.SPARE, lane * LANES, v)
        columns = transposed(work, L.SPARE, 0)
        for k in range(LANES):
            if band + k < source.bands:
                store(strip, band + k, i, columns[k])


@kernel
def read_deep(
    source: Source, image: np.ndarray, table: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    """Nearest or bilinear. As in `read_bilinear`, nodata spreads to its neighbours."""
    steps = (0, 0)
    if source.taps_x > 1:
        steps = point_between(source, work, size)
    else:
        point_at_nearest(source, source.pixel_bytes, source.row_bytes, work, size)
    for band in range(0, source.bands, LANES):
        nodata = spread(np.nan)
        for k in range(min(source.bands - band, LANES) if source.nodata_at else 0):
            nodata = where(count_up() == k, table[source.nodata_at + band + k], nodata)
        _read(source.dtype, image, source, band, nodata, steps, work, strip, size)
