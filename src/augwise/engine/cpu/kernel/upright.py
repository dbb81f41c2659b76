"""Bilinear resizing, flips and shifts of up to four bytes a pixel, which is how most photos are read.

It blends along x first, and keeps the last two source rows for the next output row to share. Tiles are as in
`separable`.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.bilinear import between, blend_across, both_weights, paired, share
from augwise.engine.cpu.kernel.coordinates import SUBPIXELS
from augwise.engine.cpu.kernel.fetch import CAN_PICK, REACH, fetch2, pick, window
from augwise.engine.cpu.kernel.lanes import LANES, any_of, first_of, inline, kernel, least, spread
from augwise.engine.cpu.kernel.layout import Source, Target, Tile
from augwise.engine.cpu.kernel.memory import CACHE_LINE, int_at, load, load_ints, prefetch, rest_as, rows_from, store
from augwise.engine.cpu.kernel.output import write_plane
from augwise.engine.cpu.kernel.values import rescaling

# Its own work rows. The two source rows take four each, an even one and then an odd one.
OFFSETS, WEIGHTS, STARTS, PLACES, EVEN, ODD, KEPT = range(7)
UPRIGHT_ROWS = KEPT + 8


@inline
def _prepare_columns(source: Source, work: np.ndarray, own: np.ndarray, pitch: int) -> None:
    for i in range(0, pitch, LANES):
        x, across = between(load(work, L.XS, i), source.width)
        offsets = x * source.bands
        store(own, OFFSETS, i, offsets)
        store(own, WEIGHTS, i, both_weights(across))
        # Where the lanes' pixels lie close enough to be picked: from which byte on, and their places in `paired` order.
        start = min(least(offsets), max(source.width * source.bands - REACH, 0))  # no line that isn't prefetched
        far = any_of(offsets > start + REACH - 2 * source.bands)
        store(own, STARTS, i, spread(-1 if far else start))
        store(own, PLACES, i, (offsets - start) * 0x01010101 + (0x01000100 + source.bands * 0x01010000))
    store(own, EVEN, 0, spread(-1))
    store(own, ODD, 0, spread(-1))


@inline
def _blend_row(source: Source, bands: int, image: np.ndarray, row: int, own: np.ndarray, pitch: int) -> None:
    start, slot = min(row, source.height - 1) * source.row_bytes, KEPT + 4 * (row & 1)
    for i in range(0, source.width * bands + CACHE_LINE, CACHE_LINE):
        prefetch(image, start + source.ahead + i)
    for i in range(0, pitch, LANES):
        first, places = int_at(own, STARTS, i), load_ints(own, PLACES, i)
        if CAN_PICK and first >= 0:
            held = window(image, start + first)
            pairs = pick(held, places), pick(held, places + 0x02020202)
        else:
            low, high = fetch2(image, start, own, OFFSETS, i)
            pairs = paired(low, high, bands)
        weights = load_ints(own, WEIGHTS, i)
        for band in range(4):
            if band < bands:
                store(own, slot + band, i, blend_across(pairs, band, weights))


@inline
def _blend_rows(
    source: Source,
    bands: int,
    image: np.ndarray,
    target: Target,
    tile: Tile,
    y_step: int,
    work: np.ndarray,
    strip: np.ndarray,
    closing: np.ndarray,
    out: np.ndarray,
) -> None:
    own = rows_from(work, L.COVERAGE + target.moves)
    for y in range(tile.rows):
        upper, beyond = between(load(work, L.YS, y * y_step), source.height)
        top, down = first_of(upper), share(beyond) * (1.0 / SUBPIXELS)  # the kept rows are SUBPIXELS times too large
        up = 1.0 / SUBPIXELS - down
        for row in range(top, top + 2):
            if int_at(own, EVEN + (row & 1), 0) != row:
                store(own, EVEN + (row & 1), 0, spread(row))
                _blend_row(source, bands, image, row, own, tile.pitch)
        for band in range(bands):
            above, below = KEPT + 4 * (top & 1) + band, KEPT + 4 * (~top & 1) + band
            if target.unstripped:
                factor, offset, _ = rescaling(closing, band)
                first, second, start = up * factor, down * factor, (band * target.height + tile.top + y) * target.width
                for i in range(0, tile.pitch, LANES):
                    v = load(own, above, i) * first + (load(own, below, i) * second + offset)
                    write_plane(out, target, start + i, v, tile.columns - i)
            else:
                for i in range(0, tile.pitch, LANES):
                    store(strip, band, y * tile.pitch + i, load(own, above, i) * up + load(own, below, i) * down)


@kernel
def read_upright_bytes(
    source: Source,
    image: np.ndarray,
    target: Target,
    tile: Tile,
    y_step: int,
    fresh: bool,
    work: np.ndarray,
    strip: np.ndarray,
    closing: np.ndarray,
    raw_out: np.ndarray,
) -> None:
    """Fills the strip. If the target is `unstripped`, it writes the result instead, through the `closing` rescale.

    Those writes then drain while the next row is blended.
    """
    out = rest_as(raw_out, 0, np.float32)
    if fresh:
        _prepare_columns(source, work, rows_from(work, L.COVERAGE + target.moves), tile.pitch)
    if source.bands == 3:
        _blend_rows(source, 3, image, target, tile, y_step, work, strip, closing, out)
    elif source.bands == 1:
        _blend_rows(source, 1, image, target, tile, y_step, work, strip, closing, out)
    else:
        _blend_rows(source, source.bands, image, target, tile, y_step, work, strip, closing, out)
