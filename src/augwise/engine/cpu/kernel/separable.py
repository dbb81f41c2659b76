"""Resizing without turning. Every row samples the same columns, so the two axes can be done one after the other.

Tiles span the frame's width here. Only the first has all its coordinates; the others have one y every `y_step` values.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch4
from augwise.engine.cpu.kernel.gather import RUN, add_run, tap
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    count_up,
    from_bits,
    inline,
    kernel,
    spread,
    to_floats,
    total,
    where,
)
from augwise.engine.cpu.kernel.layout import Source, Tile, for_each_dtype
from augwise.engine.cpu.kernel.memory import (
    CACHE_LINE,
    float_at,
    int_at,
    load,
    prefetch,
    read_square,
    rest_as,
    store,
    write,
)


@inline
def _weigh_columns(source: Source, table: np.ndarray, work: np.ndarray, first_row: int, pitch: int) -> None:
    """Fills two work rows for each tap along x: byte offsets into a blended line, and weights. They serve every row."""
    for i in range(0, pitch, LANES):
        whole = spread(0.0)
        for number in range(source.taps_x):
            column, weight = tap(load(work, L.XS, i), source.width, source.weights, table[0], source.taps_x, number)
            store(work, first_row + 2 * number, i, column * (4 * source.bands))
            store(work, first_row + 2 * number + 1, i, weight)
            whole += weight
        for row in range(first_row + 1, first_row + 2 * source.taps_x, 2):
            store(work, row, i, load(work, row, i) / whole)


@for_each_dtype
@kernel
def _add_rows(values: np.ndarray, source: Source, work: np.ndarray, count: int, line: np.ndarray, fresh: bool) -> None:
    """Weighs `count` source rows, which start at OFFSETS, by DOWN."""
    to_items, zero = values.itemsize >> 1, spread(0.0)
    for i in range(0, source.width * source.bands, RUN):
        sums = (zero, zero, zero, zero) if fresh else read_square(line, i, LANES, 2 * LANES)
        for number in range(count):
            weight = float_at(work, L.DOWN, number)
            if weight != 0.0:
                at = (int_at(work, L.OFFSETS, number) >> to_items) + i
                for ahead in range(source.ahead, source.ahead + RUN * values.itemsize, CACHE_LINE):
                    prefetch(values, at + (ahead >> to_items))
                sums = add_run(sums, read_square(values, at, LANES, 2 * LANES), weight)
        for k in range(4):
            write(line, i + k * LANES, sums[k], LANES)


@inline
def _blend_line(
    source: Source, image: np.ndarray, table: np.ndarray, y: Floats, work: np.ndarray, line: np.ndarray
) -> float:
    """Fills the line with the weighted source rows around y, and returns the sum of their weights."""
    whole = 0.0
    for first in range(0, source.taps_y, LANES):  # a tap in each lane
        numbers, count = to_floats(count_up() + first), min(source.taps_y - first, LANES)
        rows, weights = tap(y, source.height, source.weights, table[1], source.taps_y, numbers)
        store(work, L.OFFSETS, 0, rows * source.row_bytes)
        store(work, L.DOWN, 0, weights)
        _add_rows(source.dtype, image, source, work, count, line, first == 0)
        whole += total(where(count_up() < count, weights, 0.0))
    return whole


@kernel
def read_separable(
    source: Source,
    image: np.ndarray,
    table: np.ndarray,
    tile: Tile,
    y_step: int,
    work: np.ndarray,
    first_row: int,
    raw_line: np.ndarray,
    strip: np.ndarray,
) -> None:
    """Any filter: blends whole source rows, which are contiguous, and then gathers along x."""
    line = rest_as(raw_line, 0, np.float32)
    if tile.top == 0:
        _weigh_columns(source, table, work, first_row, tile.pitch)
    for y in range(tile.rows):
        at, scale = y * tile.pitch, 1.0 / _blend_line(source, image, table, load(work, L.YS, y * y_step), work, line)
        for band in range(0, source.bands, 4):
            for i in range(0, tile.pitch, LANES):
                a = b = c = d = spread(0.0)
                for row in range(first_row, first_row + 2 * source.taps_x, 2):
                    words, weight = fetch4(line, 4 * band, work, row, i), load(work, row + 1, i)
                    a, b = a + from_bits(words[0]) * weight, b + from_bits(words[1]) * weight
                    c, d = c + from_bits(words[2]) * weight, d + from_bits(words[3]) * weight
                store(strip, band, at + i, a * scale)
                store(strip, band + 1, at + i, b * scale)
                store(strip, band + 2, at + i, c * scale)
                store(strip, band + 3, at + i, d * scale)
