"""Where each pixel of a tile comes from: its centre, sent backwards through the pass's moves."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch4_twice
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
from augwise.engine.cpu.kernel.layout import Source, Target, Tile
from augwise.engine.cpu.kernel.maths import clip, lerp
from augwise.engine.cpu.kernel.memory import int_at, load, load_ints, prefetch, rest, store

# Positions are rounded to 1/4096 of a pixel, so that a turn and its reverse land exactly on the pixels they left.
SUBPIXEL_BITS = 12
SUBPIXELS = 1 << SUBPIXEL_BITS
SLACK = 0.5 / SUBPIXELS  # a centre on a border's edge is inside, however it was rounded
_OUTSIDE = -1e-30  # the coverage of a pixel that shows nothing of the frame
NONE, SOME, ALL = range(3)


@kernel
def locate(tile: Tile, moves: np.ndarray, count: int, data: np.ndarray, work: np.ndarray) -> int:
    """Fills XS and YS with source coordinates inside the window, and each constant border's coverage row.

    Returns how much of the tile such borders take: NONE, SOME or ALL. With ALL, the coordinates mean nothing.
    """
    borders, lanes = NONE, count_up()
    corner_x = to_floats((lanes & 1) * (tile.pitch - 1) + tile.left) + 0.5
    corner_y = to_floats((lanes >> 1 & 1) * (tile.rows - 1) + tile.top) + 0.5
    # A matrix keeps a tile convex. So if its corners stay inside the frame, no pixel of it needs the border.
    pending, joined, frame = count, (1.0, 0.0, 0.0, 0.0, 1.0, 0.0), (np.inf, np.inf)
    while pending and moves[(pending - 1) * L.MOVE_SIZE] == L.AFFINE:
        move = rest(moves, (pending - 1) * L.MOVE_SIZE)
        x, y = _through(L.AFFINE, _matrix(move), corner_x, corner_y)
        if _strays(x, y, move):
            break
        pending, joined, frame, corner_x, corner_y = pending - 1, _then(joined, move), (move[2], move[3]), x, y
    _lay(tile, joined, frame, work)
    inside = True
    for index in range(pending - 1, -1, -1):
        move = rest(moves, index * L.MOVE_SIZE)
        kind, mode, height, width, matrix = int(move[0]), int(move[1]), move[2], move[3], _matrix(move)
        corner_x, corner_y = _through(kind, matrix, corner_x, corner_y)
        if inside and kind != L.FIELD and not _strays(corner_x, corner_y, move):
            for i in range(0, tile.size, LANES):
                x, y = _through(kind, matrix, load(work, L.XS, i), load(work, L.YS, i))
                store(work, L.XS, i, _confine(x, width))
                store(work, L.YS, i, _confine(y, height))
            continue
        for passed in range(index + 1, count if inside else 0):  # their coverage matters after all
            _set_row(work, L.COVERAGE + passed, tile.size, 1.0)
        if inside and kind == L.AFFINE and mode == L.CONSTANT and (_past(corner_x, width) or _past(corner_y, height)):
            for hidden in range(index + 1):
                _set_row(work, L.COVERAGE + hidden, tile.size, _OUTSIDE)
            return ALL
        inside = False
        if kind == L.FIELD:
            _displace(move, data, work, tile)
        for i in range(0, tile.size, LANES):
            x, y = _through(kind, matrix, load(work, L.XS, i), load(work, L.YS, i))
            u, v, coverage = _confine(x, width), _confine(y, height), spread(1.0)
            if mode != L.REPLICATE and any_of((u != x) | (v != y)):
                if mode == L.CONSTANT:
                    # Negative where the centre is outside, which is where masks take their fill.
                    within = (x >= -SLACK) & (x <= width + SLACK) & (y >= -SLACK) & (y <= height + SLACK)
                    coverage = _overlap(x, width) * _overlap(y, height)
                    coverage, borders = where(within, coverage, _OUTSIDE - coverage), SOME
                else:
                    u, v = _confine(_fold(x, width, mode), width), _confine(_fold(y, height, mode), height)
            if mode == L.CONSTANT:
                store(work, L.COVERAGE + index, i, coverage)
            store(work, L.XS, i, u)
            store(work, L.YS, i, v)
    return borders


@inline
def _matrix(move: np.ndarray) -> tuple[float, ...]:
    return move[4], move[5], move[6], move[7], move[8], move[9], move[10], move[11], move[12]


@inline
def _strays(x: Floats, y: Floats, move: np.ndarray) -> bool:
    return any_of((_confine(x, move[3]) != x) | (_confine(y, move[2]) != y))


@inline
def _then(first: tuple[float, ...], move: np.ndarray) -> tuple[float, float, float, float, float, float]:
    """One affine map for `first`, and then the move's."""
    a, b, c, d, e, f, _, _, _ = _matrix(move)
    g, h, i, j, k, m = first
    return a * g + b * j, a * h + b * k, a * i + b * m + c, d * g + e * j, d * h + e * k, d * i + e * m + f


@inline
def _lay(tile: Tile, matrix: tuple[float, ...], frame: tuple[float, float], work: np.ndarray) -> None:
    """Fills XS and YS with the tile's centres, sent through an affine map into a frame of that height and width."""
    a, b, c, d, e, f = matrix
    for column in range(0, tile.pitch, LANES):
        x, y = to_floats(count_up() + (tile.left + column)) + 0.5, spread(tile.top + 0.5)
        for row in range(tile.rows):
            store(work, L.XS, row * tile.pitch + column, _confine(x * a + (y * b + c), frame[1]))
            store(work, L.YS, row * tile.pitch + column, _confine(x * d + (y * e + f), frame[0]))
            y += 1.0


@inline
def _set_row(work: np.ndarray, row: int, size: int, value: float) -> None:
    for i in range(0, size, LANES):
        store(work, row, i, spread(value))


@inline
def _past(corners: Floats, size: float) -> bool:
    """Whether all are well beyond the same end of 0..size."""
    return not (any_of(corners > -1.0) and any_of(corners < size + 1.0))


@inline
def _through(kind: int, matrix: tuple[float, ...], x: Floats, y: Floats) -> tuple[Floats, Floats]:
    a, b, c, d, e, f, g, h, k = matrix
    if kind == L.FIELD:
        return x, y
    u, v = x * a + (y * b + c), x * d + (y * e + f)
    if kind == L.AFFINE:
        return u, v
    scale = 1.0 / maximum(x * g + (y * h + k), 1e-9)  # beyond the horizon is far outside
    return u * scale, v * scale


@inline
def _confine(x: Floats, size: float) -> Floats:
    """Between the frame's outermost pixel centres. In this order, NaN becomes 0.5."""
    return minimum(maximum(0.5, x), size - 0.5)


@inline
def _displace(move: np.ndarray, data: np.ndarray, work: np.ndarray, tile: Tile) -> None:
    """Goes down the tile's columns, since the lanes stay in the same cells of the grid for several rows."""
    grid, rows, columns = rest(data, int(move[4])), int(move[5]), int(move[6])
    per_y, per_x = (rows - 1) / move[2], (columns - 1) / move[3]
    for column in range(0, tile.pitch, LANES):
        held = spread(-1)
        corners = held, held, held, held, held, held, held, held
        for i in range(column, tile.size, tile.pitch):
            x, y = load(work, L.XS, i), load(work, L.YS, i)
            left, top = minimum(floor(x * per_x), columns - 2), minimum(floor(y * per_y), rows - 2)
            across, down, cells = x * per_x - left, y * per_y - top, to_ints(top) * columns + to_ints(left)
            if any_of(cells != held):
                store(work, L.OFFSETS, 0, cells << 3)
                corners, held = fetch4_twice(grid, 0, work, L.OFFSETS, 0, columns * 8), cells
            for axis in range(2):
                upper = lerp(from_bits(corners[axis]), from_bits(corners[axis + 2]), across)
                lower = lerp(from_bits(corners[axis + 4]), from_bits(corners[axis + 6]), across)
                store(work, L.XS + axis, i, (y if axis else x) + lerp(upper, lower, down))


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


@kernel
def point_at_mask(source: Source, target: Target, tile: Tile, y_step: int, work: np.ndarray) -> None:
    """Fills OFFSETS with the mask's nearest pixels. Going `by_rows`, the first tile's COLUMNS serve all the others."""
    if not target.by_rows:
        point_at_nearest(source, target.mask_bytes, target.mask_row_bytes, work, tile.size)
        return
    for i in range(0, 0 if tile.top else tile.pitch, LANES):
        store(work, L.COLUMNS, i, _nearest(load(work, L.XS, i), source.width) * target.mask_bytes)
    for row in range(tile.rows):
        start = _nearest(load(work, L.YS, row * y_step), source.height) * target.mask_row_bytes
        for i in range(0, tile.pitch, LANES):
            store(work, L.OFFSETS, row * tile.pitch + i, start + load_ints(work, L.COLUMNS, i))


@inline
def prefetch_tile_below(pixels: np.ndarray, ahead: int, work: np.ndarray, i: int) -> None:
    """The tile below reads about `ahead` bytes on from these OFFSETS. The CPU can't foresee a walk across rows.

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
