"""Writing a finished strip, and a mask's pixels, into the arrays that the caller gets."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.coordinates import prefetch_tile_below
from augwise.engine.cpu.kernel.fetch import CAN_PICK, REACH, fetch1, pick, window
from augwise.engine.cpu.kernel.lanes import LANES, Floats, any_of, inline, kernel, where
from augwise.engine.cpu.kernel.layout import Target, Tile
from augwise.engine.cpu.kernel.memory import (
    copy_bytes,
    int_at,
    item_bytes,
    load,
    load_ints,
    prefetch,
    rest,
    rest_as,
    scatter4,
    scatter16,
    store,
    stream,
    write,
    write_triples,
)
from augwise.engine.cpu.kernel.values import rescaled, rescaling


@kernel
def write_strip(out: np.ndarray, target: Target, tile: Tile, strip: np.ndarray, raw_line: np.ndarray) -> None:
    bands = target.bands
    for row in range(tile.rows):
        at, pixel = row * tile.pitch, (tile.top + row) * target.width + tile.left
        if target.planar or bands == 1:
            for band in range(bands):
                start = band * target.height * target.width + pixel
                for i in range(0, tile.columns, LANES):
                    write(out, start + i, load(strip, band, at + i), tile.columns - i)
        elif bands == 3:
            for i in range(0, tile.columns, LANES):
                red, green, blue = load(strip, 0, at + i), load(strip, 1, at + i), load(strip, 2, at + i)
                write_triples(out, 3 * (pixel + i), red, green, blue, 3 * (tile.columns - i))
        else:
            # A pixel's last write spills into the next pixel, so go last bands first, and through the padded line.
            line = rest_as(raw_line, 0, out.dtype)
            for i in range(0, tile.columns, LANES):
                if bands <= 4:
                    scatter4(line, i * bands, bands, strip, 0, at + i)
                else:
                    for band in range((bands - 1) & -LANES, -1, -LANES):
                        scatter16(line, i * bands + band, bands, strip, band, at + i)
            copy_bytes(out, pixel * bands * item_bytes(out), line, 0, tile.columns * bands * item_bytes(out))


@inline
def write_plane(out: np.ndarray, target: Target, at: int, v: Floats, count: int) -> None:
    if target.streams:
        stream(out, at, v, count)
    else:
        write(out, at, v, count)


@kernel
def write_rescaled(step: np.ndarray, raw_out: np.ndarray, target: Target, tile: Tile, strip: np.ndarray) -> None:
    """Planar float32 through a last rescale, which is how nearly every training pipeline ends."""
    out = rest_as(raw_out, 0, np.float32)
    for band in range(target.bands):
        how = rescaling(step, band)
        for row in range(tile.rows):
            at, start = row * tile.pitch, (band * target.height + tile.top + row) * target.width + tile.left
            for i in range(0, tile.columns, LANES):
                write_plane(out, target, start + i, rescaled(load(strip, band, at + i), how), tile.columns - i)


@kernel
def copy_pixels(
    pixels: np.ndarray, fills: np.ndarray, out: np.ndarray, target: Target, tile: Tile, work: np.ndarray, bordered: bool
) -> None:
    """Copies the bytes of the pixel at each of OFFSETS, or of its fill if OUTSIDE. Exact for any dtype."""
    size = target.mask_bytes
    if size == 1:
        _copy_bytes_by_lanes(pixels, fills, out, target, tile, work, bordered)
        return
    for row in range(tile.rows):
        line = rest(out, ((tile.top + row) * target.width + tile.left) * size)
        # With a constant size each copy is one move instruction.
        if size == 3:
            _copy_row(pixels, fills, line, 3, work, row * tile.pitch, tile.columns, bordered)
        elif size == 4:
            _copy_row(pixels, fills, line, 4, work, row * tile.pitch, tile.columns, bordered)
        elif size == 8:
            _copy_row(pixels, fills, line, 8, work, row * tile.pitch, tile.columns, bordered)
        else:
            _copy_row(pixels, fills, line, size, work, row * tile.pitch, tile.columns, bordered)


@inline
def _copy_row(
    pixels: np.ndarray,
    fills: np.ndarray,
    line: np.ndarray,
    size: int,
    work: np.ndarray,
    at: int,
    count: int,
    bordered: bool,
) -> None:
    for i in range(count):
        move = int_at(work, L.OUTSIDE, at + i) if bordered else 0
        if move:
            copy_bytes(line, i * size, fills, (move - 1) * size, size)
        else:
            copy_bytes(line, i * size, pixels, int_at(work, L.OFFSETS, at + i), size)


@inline
def _copy_bytes_by_lanes(
    pixels: np.ndarray, fills: np.ndarray, out: np.ndarray, target: Target, tile: Tile, work: np.ndarray, bordered: bool
) -> None:
    """The labels take their OFFSETS' places. Only their lowest bytes count."""
    picked = 0
    while CAN_PICK and picked < tile.size:  # for as long as the lanes lie close together in one row
        offsets = load_ints(work, L.OFFSETS, picked)
        start = min(int_at(work, L.OFFSETS, picked), int_at(work, L.OFFSETS, picked + LANES - 1))
        if any_of((offsets - start) & -REACH != 0):
            break
        prefetch(pixels, start + target.mask_ahead)
        prefetch(pixels, start + target.mask_ahead + REACH)  # or each row's end would wait for memory
        store(work, L.OFFSETS, picked, pick(window(pixels, start), offsets - start))
        picked += LANES
    for i in range(picked, tile.size, LANES):
        prefetch_tile_below(pixels, target.mask_ahead, work, i)
        store(work, L.OFFSETS, i, fetch1(pixels, 0, work, L.OFFSETS, i)[0])
    for move in range(target.moves if bordered else 0):
        for i in range(0, tile.size, LANES):
            hidden = load_ints(work, L.OUTSIDE, i) == move + 1
            store(work, L.OFFSETS, i, where(hidden, fills[move], load_ints(work, L.OFFSETS, i)))
    for row in range(tile.rows):
        at, pixel = row * tile.pitch, (tile.top + row) * target.width + tile.left
        for i in range(0, tile.columns, LANES):
            write(out, pixel + i, load_ints(work, L.OFFSETS, at + i), tile.columns - i)
