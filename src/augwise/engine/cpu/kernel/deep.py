"""Reading pixels of many bands: the lanes hold one pixel's bands, which one load fetches, and are transposed after."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.bilinear import point_between
from augwise.engine.cpu.kernel.coordinates import point_at_nearest
from augwise.engine.cpu.kernel.fetch import fetch16
from augwise.engine.cpu.kernel.gather import blank
from augwise.engine.cpu.kernel.lanes import LANES, Floats, count_up, inline, kernel, spread, where
from augwise.engine.cpu.kernel.layout import Source
from augwise.engine.cpu.kernel.maths import lerp
from augwise.engine.cpu.kernel.memory import (
    float_at,
    int_at,
    item_bytes,
    load,
    prefetch,
    read,
    read_square,
    read_two,
    rest_as,
    store,
    transposed,
)


@inline
def _pairs_fit(source: Source) -> bool:
    """Whether one load holds a pixel's right neighbour too, so that it needs only the rows blended first."""
    return source.taps_x > 1 and 2 * source.bands <= LANES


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
    to_items = item_bytes(values) >> 1
    right, below, ahead = steps[0] >> to_items, steps[1] >> to_items, source.ahead >> to_items
    for i in range(0, size, LANES):
        if source.taps_x == 1:
            for lane in range(LANES):
                at = (int_at(work, L.OFFSETS, i + lane) >> to_items) + band
                prefetch(values, at + ahead)
                store(work, L.SPARE, lane * LANES, blank(read(values, at), nodata))
        elif _pairs_fit(source):
            for lane in range(LANES):
                at = int_at(work, L.OFFSETS, i + lane) >> to_items
                prefetch(values, at + ahead)
                a, b = read_two(values, at, below)
                v = lerp(a, b, float_at(work, L.DOWN, i + lane))
                store(work, L.SPARE, lane * LANES, where((a == nodata) | (b == nodata), np.nan, v))
        else:
            for lane in range(LANES):
                at = (int_at(work, L.OFFSETS, i + lane) >> to_items) + band
                prefetch(values, at + ahead)
                a, b, c, d = read_square(values, at, right, below)
                across, down = float_at(work, L.ACROSS, i + lane), float_at(work, L.DOWN, i + lane)
                v = lerp(lerp(a, b, across), lerp(c, d, across), down)
                if source.nodata_at:
                    v = where((a == nodata) | (b == nodata) | (c == nodata) | (d == nodata), np.nan, v)
                store(work, L.SPARE, lane * LANES, v)
        columns = transposed(work, L.SPARE, 0)
        if _pairs_fit(source):
            for k in range(LANES):
                store(work, L.SPARE, k * LANES, columns[k])
            for k in range(source.bands):
                left, beside = load(work, L.SPARE, k * LANES), load(work, L.SPARE, (k + right) * LANES)
                store(strip, k, i, lerp(left, beside, load(work, L.ACROSS, i)))
        else:
            for k in range(LANES):
                if band + k < source.bands:
                    store(strip, band + k, i, columns[k])


@inline
def _copy_floats(source: Source, image: np.ndarray, band: int, work: np.ndarray, strip: np.ndarray, size: int) -> None:
    for i in range(0, size, LANES):
        for lane in range(LANES):
            prefetch(image, int_at(work, L.OFFSETS, i + lane) + 4 * band + source.ahead)
        columns = fetch16(image, 4 * band, work, L.OFFSETS, i)
        for k in range(LANES):
            if band + k < source.bands:
                store(strip, band + k, i, columns[k])


@kernel
def read_deep(
    source: Source, values: np.ndarray, table: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    """Nearest or bilinear. As in `read_bilinear`, nodata spreads to its neighbours."""
    steps = (0, 0)
    if source.taps_x > 1:
        steps = source.pixel_bytes if source.width > 1 else 0, point_between(source, work, size, False)
    else:
        point_at_nearest(source, source.pixel_bytes, source.row_bytes, work, size)
    for band in range(0, source.bands, LANES):
        nodata = spread(np.nan)
        for k in range(LANES if source.nodata_at else 0):
            nodata = where(count_up() == k, table[source.nodata_at + (band + k) % source.bands], nodata)
        if item_bytes(values) == 4 and source.taps_x == 1 and not source.nodata_at:
            _copy_floats(source, rest_as(values, 0, np.uint8), band, work, strip, size)
        else:
            _read(values, source, band, nodata, steps, work, strip, size)
