"""As `separable`, for one band of bytes, which has no other bands to share a gather with. It needs CAN_PICK.

Taps are weighed in pairs, as the 16-bit halves of a lane. The line has such halves too, so that one window of it holds
a pair of taps for all the lanes, or for half of them in a strong shrink.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import REACH, pick, window
from augwise.engine.cpu.kernel.gather import RUN, tap
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Ints,
    count_up,
    dot_halves,
    inline,
    kernel,
    least,
    nearest,
    spread,
    to_floats,
    to_ints,
    total,
    where,
)
from augwise.engine.cpu.kernel.layout import Source, Tile
from augwise.engine.cpu.kernel.memory import int_at, load, load_ints, prefetch, rest_as, rows_from, store, write

_HALF = LANES // 2
# How many source pixels may lie from one lane to the next, for one window to reach all the lanes, or half of them.
_CLOSE, MOST_STEP = ((REACH // 2 - 3.01) / (lanes - 1) for lanes in (LANES, _HALF))
_WHOLE = 1 << 14  # what the weights of a value's taps add up to
_FINE = 1 << 6  # steps to a level in the line, which leaves room for a filter's overshoot
# Its own work rows, for each pair of taps: where the window starts, their places in it, and their weights.
START, PLACES, WEIGHTS, PAIR_ROWS = range(4)


@inline
def _weigh_columns(
    source: Source, footprint: float, close: bool, work: np.ndarray, own: np.ndarray, pitch: int
) -> None:
    """They serve every row."""
    low = count_up() < _HALF
    for i in range(0, pitch, LANES):
        x, whole, summed = load(work, L.XS, i), spread(0.0), spread(0.0)
        for number in range(source.taps_x):
            whole += tap(x, source.width, source.weights, footprint, source.taps_x, number)[1]
        start = given = places = weights = spread(0)
        for number in range(source.taps_x):
            pixel, weight = tap(x, source.width, source.weights, footprint, source.taps_x, number)
            if not number & 1:
                start = where(low, spread(least(where(low, pixel, 2**30))), least(where(low, 2**30, pixel)))
                start, places, weights = spread(least(start)) if close else start, spread(0), spread(0)
            summed += weight
            share = to_ints(nearest(summed / whole * _WHOLE)) - given  # so that no rounding is lost
            given += share
            places |= (pixel - start) * 0x0202 + 0x0100 << 16 * (number & 1)
            weights |= (share & 0xFFFF) << 16 * (number & 1)
            rows = rows_from(own, number // 2 * PAIR_ROWS)
            store(rows, START, i, start * 2)
            store(rows, PLACES, i, places)
            store(rows, WEIGHTS, i, weights)


@inline
def _weigh_rows(source: Source, footprint: float, tile: Tile, y_step: int, work: np.ndarray) -> None:
    """For each of the tile's rows, a run of lanes in OFFSETS gets its source rows, and one in DOWN their weights."""
    numbers, taps, halves = count_up(), source.taps_y, rest_as(rows_from(work, L.DOWN), 0, np.int16)
    for y in range(tile.rows):
        place = load(work, L.YS, y * y_step)
        rows, weights = tap(place, source.height, source.weights, footprint, taps, to_floats(numbers))
        weights = where(numbers < taps, weights, 0.0)
        shares = nearest(weights * (_WHOLE / total(weights)))
        shares = where(numbers == (taps - 1) // 2, shares + (_WHOLE - total(shares)), shares)
        store(work, L.OFFSETS, y * LANES, rows * source.row_bytes)
        write(halves, 2 * y * LANES, shares, LANES)


@inline
def _weighed(runs: tuple[Ints, Ints], first: int, weights: Ints) -> Ints:
    """Every other byte of two runs, from `first` on."""
    return dot_halves(pick(runs, count_up() * 0x020002 + (first * 0x010001 + (RUN << 16))) & 0x00FF00FF, weights)


@inline
def _as_halves(even: Ints, odd: Ints) -> Ints:
    """From sums that are _WHOLE to a level, to _FINE."""
    return (even >> 8 & 0xFFFF) | (odd << 8 & 0xFFFF0000)


@inline
def _blend_line(source: Source, image: np.ndarray, at: int, work: np.ndarray, line: np.ndarray) -> None:
    pairs = (source.taps_y + 1) // 2
    pairs -= int_at(work, L.DOWN, at + pairs - 1) == 0  # a box often spans one row fewer
    for i in range(0, source.width, RUN):
        a = b = c = d = spread(_WHOLE // _FINE // 2)
        for pair in range(pairs):
            upper, lower = int_at(work, L.OFFSETS, at + 2 * pair) + i, int_at(work, L.OFFSETS, at + 2 * pair + 1) + i
            prefetch(image, upper + source.ahead)
            prefetch(image, lower + source.ahead)
            runs, weights = (window(image, upper)[0], window(image, lower)[0]), spread(int_at(work, L.DOWN, at + pair))
            a, b = a + _weighed(runs, 0, weights), b + _weighed(runs, 1, weights)
            c, d = c + _weighed(runs, RUN // 2, weights), d + _weighed(runs, RUN // 2 + 1, weights)
        write(line, i >> 1, _as_halves(a, b), LANES)
        write(line, (i >> 1) + LANES, _as_halves(c, d), LANES)


@kernel
def read_grey(
    source: Source,
    image: np.ndarray,
    table: np.ndarray,
    tile: Tile,
    y_step: int,
    fresh: bool,
    work: np.ndarray,
    first_row: int,
    line: np.ndarray,
    strip: np.ndarray,
) -> None:
    """For up to LANES taps down, and columns that lie no more than MOST_STEP apart, so without a wrapped border."""
    own, close = rows_from(work, first_row), abs(table[2]) <= _CLOSE
    if fresh:
        _weigh_columns(source, table[0], close, work, own, tile.pitch)
    _weigh_rows(source, table[1], tile, y_step, work)
    for y in range(tile.rows):
        _blend_line(source, image, y * LANES, work, rest_as(line, 0, np.int32))
        for pair in range((source.taps_x + 1) // 2):
            rows, at = rows_from(own, pair * PAIR_ROWS), y * tile.pitch
            for i in range(0, tile.pitch, LANES):
                places = load_ints(rows, PLACES, i)
                taps = pick(window(line, int_at(rows, START, i)), places)
                if not close:
                    taps = where(count_up() < _HALF, taps, pick(window(line, int_at(rows, START, i + _HALF)), places))
                v = to_floats(dot_halves(taps, load_ints(rows, WEIGHTS, i))) * (1.0 / _WHOLE / _FINE)
                store(strip, 0, at + i, v + load(strip, 0, at + i) if pair else v)
