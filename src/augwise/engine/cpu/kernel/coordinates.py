"""Where each pixel of a tile comes from: its centre, sent backwards through the pass's moves."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch4
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    Ints,
    any_of,
    count_up,
    floor,
    from_bits,
    inline,
    kernel,
    maximum,
    minimum,
    spread,
    to_floats,
    to_ints,
    where,
)
from augwise.engine.cpu.kernel.layout import Source, Tile
from augwise.engine.cpu.kernel.maths import clip, lerp
from augwise.engine.cpu.kernel.memory import int_at, load, prefetch, rest, store

# Positions are rounded to 1/4096 of a pixel, so that a turn and its reverse land exactly on the pixels they left.
SUBPIXEL_BITS = 12
SUBPIXELS = 1 << SUBPIXEL_BITS


@kernel
def locate(tile: Tile, moves: np.ndarray, count: int, data: np.ndarray, work: np.ndarray) -> bool:
    """Fills XS and YS with source coordinates inside the window, and each constant border's coverage row.

    Returns whether any such border shows in the tile.
    """
    bordered = False
    columns = to_floats(count_up()) + (tile.left + 0.5)
    for row in range(tile.rows):
        for i in range(0, tile.pitch, LANES):
            store(work, L.XS, row * tile.pitch + i, columns + i)
            store(work, L.YS, row * tile.pitch + i, spread(tile.top + row + 0.5))
    for index in range(count - 1, -1, -1):
        move = rest(moves, index * L.MOVE_SIZE)
        kind, mode, height, width = int(move[0]), int(move[1]), move[2], move[3]
        a, b, c, d, e, f, g, h, k = move[4], move[5], move[6], move[7], move[8], move[9], move[10], move[11], move[12]
        if kind == L.FIELD:
            _displace(move, data, work, tile.size)
        for i in range(0, tile.size, LANES):
            x, y = load(work, L.XS, i), load(work, L.YS, i)
            if kind == L.AFFINE:
                x, y = x * a + (y * b + c), x * d + (y * e + f)
            elif kind == L.PERSPECTIVE:
                scale = 1.0 / maximum(x * g + (y * h + k), 1e-9)  # beyond the horizon is far outside
                x, y = (x * a + (y * b + c)) * scale, (x * d + (y * e + f)) * scale
            u, v, coverage = _confine(x, width), _confine(y, height), spread(1.0)
            if mode != L.REPLICATE and any_of((u != x) | (v != y)):
                if mode == L.CONSTANT:
                    # Negative where the centre is outside, which is where masks take their fill.
                    inside = (x >= 0.0) & (x <= width) & (y >= 0.0) & (y <= height)
                    coverage = _overlap(x, width) * _overlap(y, height)
                    coverage, bordered = where(inside, coverage, -1e-30 - coverage), True
                else:
                    u, v = _confine(_fold(x, width, mode), width), _confine(_fold(y, height, mode), height)
            if mode == L.CONSTANT:
                store(work, L.COVERAGE + index, i, coverage)
            store(work, L.XS, i, u)
            store(work, L.YS, i, v)
    return bordered


@inline
def _confine(x: Floats, size: float) -> Floats:
    """Between the frame's outermost pixel centres. In this order, NaN becomes 0.5."""
    return minimum(maximum(0.5, x), size - 0.5)


@inline
def _displace(move: np.ndarray, data: np.ndarray, work: np.ndarray, size: int) -> None:
    grid, rows, columns = rest(data, int(move[4])), int(move[5]), int(move[6])
    per_y, per_x = (rows - 1) / move[2], (columns - 1) / move[3]
    for i in range(0, size, LANES):
        x, y = load(work, L.XS, i) * per_x, load(work, L.YS, i) * per_y
        left, top = minimum(floor(x), columns - 2), minimum(floor(y), rows - 2)
        store(work, L.OFFSETS, i, (to_ints(top) * columns + to_ints(left)) << 3)
        store(work, L.ACROSS, i, x - left)
        store(work, L.DOWN, i, y - top)
    for i in range(0, size, LANES):
        above, below = fetch4(grid, 0, work, L.OFFSETS, i), fetch4(grid, columns * 8, work, L.OFFSETS, i)
        across, down = load(work, L.ACROSS, i), load(work, L.DOWN, i)
        for axis in range(2):
            upper = lerp(from_bits(above[axis]), from_bits(above[axis + 2]), across)
            lower = lerp(from_bits(below[axis]), from_bits(below[axis + 2]), across)
            store(work, L.XS + axis, i, load(work, L.XS + axis, i) + lerp(upper, lower, down))


@inline
def _overlap(x: Floats, size: float) -> Floats:
    """How much of a pixel centred on x lies inside 0..size. Nearly all or none counts as all or none."""
    return clip((minimum(x, size - x) + 0.5) * 1.0005 - 0.00025, 0.0, 1.0)


@inline
def _fold(x: Floats, size: float, mode: int) -> Floats:
    inset = 0.5 if mode == L.REFLECT_101 else 0.0  # that mirror stands on the last pixel's centre, not on its edge
    period = size if mode == L.WRAP else 2.0 * (size - 2.0 * inset) + 1e-9
    x = x - inset
    x = x - floor(x * (1.0 / period)) * period
    return (x if mode == L.WRAP else minimum(x, period - x)) + inset


@inline
def subpixels(x: Floats) -> Ints:
    return to_ints(x * float(SUBPIXELS) + 0.5)


@inline
def _nearest(x: Floats, size: int) -> Ints:
    """The pixel that holds x. A tie goes towards the middle, so that resizing and flipping commute."""
    fine = subpixels(x)
    return where(fine > size * (SUBPIXELS // 2), fine - 1, fine) >> SUBPIXEL_BITS


@inline
def nearest_offsets(source: Source, pixel_bytes: int, row_bytes: int, x: Floats, y: Floats) -> Ints:
    """The byte offset of each coordinate's pixel, in an array with the given strides."""
    return _nearest(y, source.height) * row_bytes + _nearest(x, source.width) * pixel_bytes


@kernel
def point_at_nearest(source: Source, pixel_bytes: int, row_bytes: int, work: np.ndarray, size: int) -> None:
    for i in range(0, size, LANES):
        x, y = load(work, L.XS, i), load(work, L.YS, i)
        store(work, L.OFFSETS, i, nearest_offsets(source, pixel_bytes, row_bytes, x, y))


@inline
def prefetch_next_tile(pixels: np.ndarray, ahead: int, work: np.ndarray, i: int) -> None:
    """The next tile reads about `ahead` bytes on from these OFFSETS. The CPU can't foresee a walk across rows.

    Lanes are taken in turn, since neighbouring rows of a tile mostly share their cache lines.
    """
    for k in range(4):
        prefetch(pixels, int_at(work, L.OFFSETS, i + 4 * k + (i >> 6 & 3)) + ahead)


@kernel
def find_outside(moves: np.ndarray, count: int, work: np.ndarray, size: int) -> None:
    """Fills OUTSIDE with one more than the last move whose constant border hides each pixel, or 0."""
    for i in range(0, size, LANES):
        last = spread(0)
        for index in range(count):
            if moves[index * L.MOVE_SIZE + 1] == L.CONSTANT:
                last = where(load(work, L.COVERAGE + index, i) < 0.0, index + 1, last)
        store(work, L.OUTSIDE, i, last)
