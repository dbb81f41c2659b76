"""The one compiled entry point: runs a pass, tile by tile. It is compiled once, for every dtype, and cached on disk."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
from numba import types

from augwise.engine.cpu import layout as L
from augwise.engine.cpu import paint, values
from augwise.engine.cpu.coordinates import find_outside, locate, point_at_nearest
from augwise.engine.cpu.gather import has_nan, read_bilinear, read_nearest, read_rows, read_taps
from augwise.engine.cpu.lanes import LANES, OPTIONS, inline
from augwise.engine.cpu.layout import Source, Target, Tile
from augwise.engine.cpu.memory import rest, rows_from
from augwise.engine.cpu.output import copy_pixels, write_strip
from augwise.engine.cpu.separable import read_separable, weigh_columns

Array = np.ndarray


def _entry(sources: str) -> Callable[..., None]:
    def run(
        source: Source,
        target: Target,
        table: Array,
        data: Array,
        image: Array,
        out: Array,
        mask: Array,
        fills: Array,
        mask_out: Array,
        work: Array,
        strips: Array,
        line: Array,
    ) -> None:
        sources  # noqa: B018 - Numba keys its cache on closures, but notices edits to this one file only
        moves, taps_row = rest(table, target.moves_at), L.COVERAGE + target.moves
        start = target.steps_at
        while True:  # once, and again after each mean
            first, end = start == target.steps_at, start
            while end < len(table) and table[end] != L.MEAN:
                end += int(table[end + 1])
            kept = 0
            for top in range(0, target.height, target.tile_height):
                for left in range(0, target.width, target.tile_width):
                    tile, strip = _tile(target, top, left), rows_from(strips, kept)
                    kept += target.kept_rows
                    if first:
                        if source.sampler != L.ROWS or target.mask_bytes:
                            locate(tile, moves, target.moves, data, work)
                        if target.mask_bytes:
                            point_at_nearest(source, target.mask_bytes, target.mask_row_bytes, work, tile.size)
                            bordered = find_outside(moves, target.moves, work, tile.size)
                            copy_pixels(mask, fills, mask_out, target, tile, work, bordered)
                        if source.sampler == L.NO_IMAGE:
                            continue

                        by_taps = source.sampler == L.TAPS
                        if source.sampler == L.ROWS:
                            read_rows(source.dtype, image, source, tile, strip)
                        elif source.sampler == L.NEAREST:
                            read_nearest(source, image, table, work, strip, tile.size)
                        elif not by_taps:
                            if source.sampler == L.BILINEAR:
                                read_bilinear(source, image, table, work, strip, tile.size)
                            else:
                                if top == 0:
                                    weigh_columns(source, table, work, taps_row, tile.pitch)
                                read_separable(source, image, table, tile, work, taps_row, line, strip)
                            if source.dtype == L.FLOAT32 or source.nodata_at:
                                by_taps = has_nan(strip, source.bands, tile.size)
                        if by_taps:
                            read_taps(source, image, table, work, strip, tile.size)

                    at = start
                    while at < end:
                        kind, step, units = (
                            int(table[at]),
                            rest(table, at + L.STEP_HEAD),
                            rest(table, int(table[at + 2])),
                        )
                        at += int(table[at + 1])
                        if kind == L.GAIN:
                            values.gain(step, units, strip, tile.size)
                        elif kind == L.GAMMA:
                            values.gamma(step, units, strip, tile.size)
                        elif kind == L.CURVE:
                            values.curve(step, units, data, work, strip, tile.size)
                        elif kind == L.MATRIX:
                            values.colour_matrix(step, units, strip, tile.size)
                        elif kind == L.HSV:
                            values.hsv(step, units, strip, tile.size)
                        elif kind == L.PICK:
                            values.pick(step, line, strip, tile.size)
                        elif kind == L.NOISE:
                            paint.noise(step, units, target, tile, strip)
                        elif kind == L.HOLES:
                            paint.holes(step, units, data, target, tile, strip)
                        elif kind == L.OVERLAY:
                            paint.overlay(step, data, target, tile, strip)
                        elif kind == L.FILL:
                            paint.fill(step, work, strip, tile.size)
                        elif kind == L.RESCALE:
                            values.rescale(step, strip, tile.size)
                        else:
                            values.encode(step, strip, tile.size)

                    if end < len(table):
                        values.add_to_mean(
                            rest(table, end + L.STEP_HEAD), rest(table, int(table[end + 2])), strip, tile
                        )
                    else:
                        write_strip(target.dtype, out, target, tile, strip, line)
            if end == len(table):
                return
            values.settle_mean(rest(table, end + L.STEP_HEAD), rest(table, int(table[end + 2])))
            start = end + int(table[end + 1])

    return run


@inline
def _tile(target: Target, top: int, left: int) -> Tile:
    rows, columns = min(target.tile_height, target.height - top), min(target.tile_width, target.width - left)
    pitch = (columns + LANES - 1) & -LANES
    return Tile(top, left, rows, columns, pitch, rows * pitch)


_lock = threading.Lock()
_compiled: list[Callable[..., None]] = []


def compiled() -> Callable[..., None]:
    """The kernel without Numba's dispatcher: it checks no types, so its arguments must match the signature exactly."""
    if not _compiled:
        with _lock:
            if not _compiled:
                _compiled.append(_compile())
    return _compiled[0]


def _compile() -> Callable[..., None]:
    digest = hashlib.sha256(b"checked" if numba.config.BOUNDSCHECK else b"")
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    raw, rows = types.uint8[::1], types.float32[:, ::1]
    records = [types.NamedUniTuple(types.int64, len(record._fields), record) for record in (Source, Target)]
    signature = types.none(*records, types.float64[::1], types.float32[::1], raw, raw, raw, raw, raw, rows, rows, raw)
    jit = numba.njit(signature, nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)
    return jit(_entry(digest.hexdigest())).get_overload(signature.args)
