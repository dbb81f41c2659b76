"""Resizing without turning. Every row samples the same columns, so the two axes can be done one after the other.

Tiles span the frame's width here. Only the first has all its coordinates; the others have one y every `y_step` values.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch4
from augwise.engine.cpu.kernel.gather import tap
from augwise.engine.cpu.kernel.lanes import LANES, Floats, from_bits, inline, kernel, spread
from augwise.engine.cpu.kernel.layout import Source, Tile, for_each_dtype
from augwise.engine.cpu.kernel.memory import int_at, load, prefetch, read, rest_as, store, write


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
def _add_rows(
    values: np.ndarray,
    line: np.ndarray,
    length: int,
    rows: tuple[int, int, int],
    weights: tuple[Floats, Floats],
    fresh: bool,
) -> None:
    """Two source rows at a time, which halves the trips over the line. `rows` ends with how far ahead to prefetch."""
    first, second, ahead = rows[0] // values.itemsize, rows[1] // values.itemsize, rows[2] // values.itemsize
    for i in range(0, length, LANES):
        v = read(values, first + i) * weights[0] + read(values, second + i) * weights[1]
        prefetch(values, first + i + ahead)
        prefetch(values, second + i + ahead)
        write(line, i, v if fresh else v + read(line, i), LANES)


@inline
def _blend_line(
    source: Source, image: np.ndarray, table: np.ndarray, y: Floats, work: np.ndarray, line: np.ndarray
) -> Floats:
    """Fills the line with the weighted source rows around y, and returns the sum of their weights."""
    whole = spread(0.0)
    for number in range(0, source.taps_y, 2):
        upper, upper_weight = tap(y, source.height, source.weights, table[1], source.taps_y, number)
        lower, lower_weight = tap(y, source.height, source.weights, table[1], source.taps_y, number + 1)
        store(work, L.OFFSETS, 0, upper * source.row_bytes)
        store(work, L.SPARE, 0, lower * source.row_bytes)
        rows = int_at(work, L.OFFSETS, 0), int_at(work, L.SPARE, 0), source.ahead
        _add_rows(
            source.dtype, image, line, source.width * source.bands, rows, (upper_weight, lower_weight), number == 0
        )
        whole += upper_weight + lower_weight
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
