"""Resizing without turning. Every row samples the same columns, so the two axes can be done one after the other.

Tiles span the frame's width here. Each of a tile's rows has its y every `y_step` values. The first that is read has
all its coordinates.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch4, fetch16
from augwise.engine.cpu.kernel.gather import RUN, Four, add_run, blank, first_tap, tap
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    Ints,
    count_up,
    from_bits,
    inline,
    kernel,
    spread,
    to_floats,
    to_ints,
    total,
    where,
)
from augwise.engine.cpu.kernel.layout import Source, Tile
from augwise.engine.cpu.kernel.memory import (
    CACHE_LINE,
    float_at,
    int_at,
    item_bytes,
    load,
    prefetch,
    read,
    read_square,
    rest,
    rest_as,
    rows_from,
    store,
    transposed,
    write,
)

STARTS, WEIGHTS = range(2)  # its own work rows: where each pixel's first tap is in the line, and a row for each tap


@inline
def _weigh_columns(source: Source, table: np.ndarray, work: np.ndarray, own: np.ndarray, pitch: int) -> None:
    """They serve every row. The line repeats its outermost pixels `taps_x` times, so a pixel's taps lie in one run."""
    taps = source.taps_x
    for i in range(0, pitch, LANES):
        x, whole = load(work, L.XS, i), spread(0.0)
        store(own, STARTS, i, to_ints(first_tap(x, source.weights, table[0], taps) + taps) * (4 * source.bands))
        for number in range(taps):
            weight = tap(x, source.width, source.weights, table[0], taps, number)[1]
            store(own, WEIGHTS + number, i, weight)
            whole += weight
        for number in range(taps):
            store(own, WEIGHTS + number, i, load(own, WEIGHTS + number, i) / whole)


@kernel
def _add_rows(
    values: np.ndarray, source: Source, nodata: float, work: np.ndarray, count: int, line: np.ndarray, fresh: bool
) -> None:
    """Weighs `count` source rows, which start at OFFSETS, by DOWN."""
    to_items, zero, ahead = item_bytes(values) >> 1, spread(0.0), source.ahead >> (item_bytes(values) >> 1)
    for i in range(0, source.width * source.bands, RUN):
        sums = (zero, zero, zero, zero) if fresh else read_square(line, i, LANES, 2 * LANES)
        for number in range(count):
            at, weight = (int_at(work, L.OFFSETS, number) >> to_items) + i, float_at(work, L.DOWN, number)
            if item_bytes(values) == 4 and weight == 0.0:  # or an infinity would become NaN
                continue
            for further in range(0, RUN, CACHE_LINE >> to_items):
                prefetch(values, at + ahead + further)
            a, b, c, d = read_square(values, at, LANES, 2 * LANES)
            if source.nodata_at:
                a, b, c, d = blank(a, nodata), blank(b, nodata), blank(c, nodata), blank(d, nodata)
            sums = add_run(sums, (a, b, c, d), weight)
        for k in range(4):
            write(line, i + k * LANES, sums[k], LANES)


@inline
def _blend_line(
    source: Source, image: np.ndarray, table: np.ndarray, y: Floats, work: np.ndarray, line: np.ndarray
) -> float:
    """Fills the line with the weighted source rows around y, and returns the sum of their weights."""
    whole, margin, length = 0.0, source.taps_x * source.bands, source.width * source.bands
    for first in range(0, source.taps_y, LANES):  # a tap in each lane
        numbers, count = to_floats(count_up() + first), min(source.taps_y - first, LANES)
        rows, weights = tap(y, source.height, source.weights, table[1], source.taps_y, numbers)
        store(work, L.OFFSETS, 0, rows * source.row_bytes)
        store(work, L.DOWN, 0, weights)
        count -= float_at(work, L.DOWN, count - 1) == 0.0  # a box often spans one row fewer
        _add_rows(image, source, table[source.nodata_at], work, count, rest(line, margin), first == 0)
        whole += total(where(count_up() < count, weights, 0.0))
    for i in range(margin):
        line[margin - 1 - i] = line[margin - 1 - i + source.bands]
        line[margin + length + i] = line[margin + length + i - source.bands]
    return whole


@inline
def _add_taps(
    line: np.ndarray,
    own: np.ndarray,
    first: int,
    count: int,
    bands: int,
    scale: float,
    strip: np.ndarray,
    at: int,
    pitch: int,
) -> None:
    """Adds the taps that one read holds to a row of the strip: four of one band, or sixteen values of up to four.

    They start at number `first`, from which `count` are left.
    """
    zero = spread(0.0)
    for i in range(0, pitch, LANES):
        sums = zero, zero, zero, zero
        if bands == 1:
            few = fetch4(line, 0, own, STARTS, i)
            for k in range(4):
                if k < count:
                    sums = add_run(sums, _floats(few + few, k), load(own, WEIGHTS + first + k, i))
        else:
            many = fetch16(line, 0, own, STARTS, i)
            for k in range(LANES // bands):
                if k < count:
                    sums = add_run(sums, _floats(many + many[:2], bands * k), load(own, WEIGHTS + first + k, i))
        for band in range(4):
            if band < bands:
                store(strip, band, at + i, sums[band] * scale + (load(strip, band, at + i) if first else zero))


@inline
def _add_deep_taps(
    source: Source,
    line: np.ndarray,
    own: np.ndarray,
    scale: float,
    work: np.ndarray,
    strip: np.ndarray,
    at: int,
    pitch: int,
) -> None:
    """As in `deep`, the lanes hold one pixel's bands, and are transposed after."""
    for band in range(0, source.bands, LANES):
        for i in range(0, pitch, LANES):
            for tap_number in range(source.taps_x):
                run = rest(line, tap_number * source.bands + band)
                for lane in range(LANES):
                    v = read(run, int_at(own, STARTS, i + lane) >> 2) * float_at(own, WEIGHTS + tap_number, i + lane)
                    store(work, L.SPARE, lane * LANES, v + load(work, L.SPARE, lane * LANES) if tap_number else v)
            columns = transposed(work, L.SPARE, 0)
            for k in range(LANES):
                if band + k < source.bands:
                    store(strip, band + k, at + i, columns[k] * scale)


@inline
def _floats(words: tuple[Ints, ...], k: int) -> Four:
    return from_bits(words[k]), from_bits(words[k + 1]), from_bits(words[k + 2]), from_bits(words[k + 3])


@kernel
def read_separable(
    source: Source,
    image: np.ndarray,
    table: np.ndarray,
    tile: Tile,
    y_step: int,
    fresh: bool,
    work: np.ndarray,
    first_row: int,
    raw_line: np.ndarray,
    strip: np.ndarray,
) -> None:
    """Any filter: blends whole source rows, which are contiguous, and then gathers along x.

    All bands must have the same nodata. It spreads to its neighbours here, as in `read_bilinear`.
    """
    line, own = rest_as(raw_line, 0, np.float32), rows_from(work, first_row)
    if fresh:
        _weigh_columns(source, table, work, own, tile.pitch)
    for y in range(tile.rows):
        at, scale = y * tile.pitch, 1.0 / _blend_line(source, image, table, load(work, L.YS, y * y_step), work, line)
        taps, bands = source.taps_x, source.bands
        if bands > 4:
            _add_deep_taps(source, line, own, scale, work, strip, at, tile.pitch)
            continue
        for first in range(0, taps, 4 if bands == 1 else LANES // bands):
            run = rest(line, first * bands)
            if bands == 1:  # with a constant count of bands, the taps stay in registers
                _add_taps(run, own, first, taps - first, 1, scale, strip, at, tile.pitch)
            elif bands == 2:
                _add_taps(run, own, first, taps - first, 2, scale, strip, at, tile.pitch)
            elif bands == 3:
                _add_taps(run, own, first, taps - first, 3, scale, strip, at, tile.pitch)
            else:
                _add_taps(run, own, first, taps - first, 4, scale, strip, at, tile.pitch)
