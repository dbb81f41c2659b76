"""The compiled entry point that runs a pass, tile by tile. It is compiled once for a dtype, and cached on disk."""

from collections.abc import Callable

import numpy as np
from numba import types

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel import paint, values
from augwise.engine.cpu.kernel.bilinear import read_bilinear, read_bilinear_bytes
from augwise.engine.cpu.kernel.buffers import Memory, as_rows
from augwise.engine.cpu.kernel.choices import choose, scratch_sizes
from augwise.engine.cpu.kernel.coordinates import ALL, NONE, find_outside, locate, point_at_mask
from augwise.engine.cpu.kernel.deep import read_deep
from augwise.engine.cpu.kernel.direct import run_direct
from augwise.engine.cpu.kernel.fetch import CAN_PICK
from augwise.engine.cpu.kernel.gather import has_nan, read_nearest, read_rows, read_taps
from augwise.engine.cpu.kernel.grey import read_grey
from augwise.engine.cpu.kernel.lanes import LANES, OPTIONS, inline, pasted
from augwise.engine.cpu.kernel.layout import Request, Source, Target, Tile
from augwise.engine.cpu.kernel.loading import for_each_dtype
from augwise.engine.cpu.kernel.memory import CACHE_LINE, fence, rest, rest_as, rows_from
from augwise.engine.cpu.kernel.output import copy_pixels, write_rescaled, write_strip
from augwise.engine.cpu.kernel.separable import read_separable
from augwise.engine.cpu.kernel.turns import leave_python, wait_for_python
from augwise.engine.cpu.kernel.upright import read_upright_bytes

Array = np.ndarray


def _entry(dtype: type, sources: str) -> Callable[..., int]:
    of_bytes = dtype is np.uint8

    def run(
        asked: Request,
        numbers: Array,
        floats: Array,
        whole_image: Array,
        raw_out: Array,
        whole_mask: Array,
        fills: Array,
        mask_out: Array,
        scratch: Array,
        in_python: Array,
    ) -> int:
        """Returns 0. If `scratch` is too small it does nothing, and returns how many bytes it needs."""
        sources  # noqa: B018
        table, data, out = rest(numbers, 0), rest(floats, 0), rest(raw_out, 0)
        source, target = choose(asked, table, len(whole_image), len(whole_mask))
        length, work_rows, strip_rows, line_length = scratch_sizes(asked, source, target)
        line_at = CACHE_LINE + 4 * length * (work_rows + strip_rows)
        if len(scratch) < line_at + 4 * line_length:
            return line_at + 4 * line_length
        work, line = as_rows(scratch, work_rows, length), rest(scratch, line_at)
        strips = rows_from(as_rows(scratch, work_rows + strip_rows, length), work_rows)
        image = rest(whole_image, asked.image_top * source.row_bytes + asked.image_left * source.pixel_bytes)
        typed = rest_as(image, 0, dtype)
        mask = rest(whole_mask, asked.mask_top * target.mask_row_bytes + asked.mask_left * target.mask_bytes)

        leave_python(in_python)
        moves, start, stop = rest(table, L.MOVES_AT), target.steps_at, target.closing_at or len(table)
        if source.sampler == L.DIRECT:
            step, units = _step_at(table, stop)
            run_direct(source, int(table[stop]), step, units, image, out, work)
            wait_for_python(in_python)
            return 0
        while True:  # once, and again after each mean
            end = start
            while end < stop and table[end] != L.MEAN:
                end += int(table[end + 1])
            kept, fresh = 0, True
            for top in range(0, target.height, target.tile_height):
                for left in range(0, target.width, target.tile_width):
                    tile, strip, borders = _tile(target, top, left), rows_from(strips, kept), NONE
                    kept += target.kept_rows
                    if start == target.steps_at:
                        borders, y_step = _locate(source, target, tile, moves, data, work)
                        if target.mask_bytes:
                            _copy_mask(source, target, tile, y_step, borders, moves, mask, fills, mask_out, work)
                        # Where a border takes all, its fill replaces whatever the strip holds.
                        if source.sampler != L.NO_IMAGE and borders != ALL:
                            if not _read(
                                of_bytes, source, typed, table, target, tile, y_step, fresh, work, line, strip, out
                            ):
                                if y_step != tile.pitch:
                                    locate(tile, moves, target.moves, data, work)
                                read_taps(source, image, table, work, strip, tile.size)
                            fresh = False
                        if source.sampler == L.NO_IMAGE or target.unstripped:
                            continue
                    _run_steps(table, start, end, data, target, tile, borders != NONE, work, line, strip)
                    if end < stop:
                        mean, units = _step_at(table, end)
                        values.add_to_mean(mean, units, strip, tile)
                    elif target.closing_at:
                        write_rescaled(_step_at(table, stop)[0], out, target, tile, strip)
                    elif target.dtype == L.FLOAT32:
                        write_strip(rest_as(out, 0, np.float32), target, tile, strip, line)
                    else:  # only a rescale changes the dtype
                        write_strip(rest_as(out, 0, dtype), target, tile, strip, line)
            if end == stop:
                fence()
                wait_for_python(in_python)
                return 0
            values.settle_mean(*_step_at(table, end))
            start = end + int(table[end + 1])

    return run


@pasted
def _locate(source: Source, target: Target, tile: Tile, moves: Array, data: Array, work: Array) -> tuple[int, int]:
    """As `locate`, for no more of the tile than is needed. Also gives how far apart its rows' coordinates are."""
    if target.by_rows and tile.top:
        tile = Tile(tile.top, 0, tile.rows, 1, LANES, tile.rows * LANES)
    return NONE if source.sampler == L.ROWS else locate(tile, moves, target.moves, data, work), tile.pitch


@pasted
def _copy_mask(
    source: Source,
    target: Target,
    tile: Tile,
    y_step: int,
    borders: int,
    moves: Array,
    mask: Array,
    fills: Array,
    out: Array,
    work: Array,
) -> None:
    point_at_mask(source, target, tile, y_step, work)
    if borders != NONE:
        find_outside(moves, target.moves, work, tile.size)
    copy_pixels(mask, fills, out, target, tile, work, borders != NONE)


@pasted
def _read(
    of_bytes: bool,
    source: Source,
    typed: Array,
    table: Array,
    target: Target,
    tile: Tile,
    y_step: int,
    fresh: bool,
    work: Array,
    line: Array,
    strip: Array,
    out: Array,
) -> bool:
    """Fills the strip the fast way. False if only `read_taps` can. `fresh` says that no tile was read before."""
    image, own = rest_as(typed, 0, np.uint8), L.COVERAGE + target.moves
    if of_bytes:  # a constant, so that other dtypes are spared compiling these
        if source.sampler == L.UPRIGHT_BYTES:
            closing = rest(table, target.closing_at + L.STEP_HEAD)
            read_upright_bytes(source, image, target, tile, y_step, fresh, work, strip, closing, out)
            return True
        if source.sampler == L.BILINEAR_BYTES:
            read_bilinear_bytes(source, image, work, strip, tile.size)
            return True
        if CAN_PICK and source.sampler == L.GREY:
            read_grey(source, image, table, tile, y_step, fresh, work, own, line, strip)
            return True
    if source.sampler == L.ROWS:
        read_rows(typed, source, tile, strip)
    elif source.sampler == L.NEAREST:
        read_nearest(source, image, table, work, strip, tile.size)
    elif source.sampler == L.TAPS:
        return False
    else:
        if source.sampler == L.BILINEAR:
            read_bilinear(source, typed, table, work, strip, tile.size)
        elif source.sampler == L.DEEP:
            read_deep(source, typed, table, work, strip, tile.size)
        else:
            read_separable(source, typed, table, tile, y_step, fresh, work, own, line, strip)
        if source.taps_x > 1 and (source.dtype == L.FLOAT32 or source.nodata_at):
            return not has_nan(strip, source.bands, tile.size)
    return True


@pasted
def _run_steps(
    table: Array,
    start: int,
    end: int,
    data: Array,
    target: Target,
    tile: Tile,
    bordered: bool,
    work: Array,
    line: Array,
    strip: Array,
) -> None:
    at = start
    while at < end:
        kind, (step, units) = int(table[at]), _step_at(table, at)
        at += int(table[at + 1])
        if kind == L.GAIN:
            values.gain(step, units, strip, tile.size)
        elif kind == L.GAMMA:
            values.gamma(step, units, work, strip, tile.size)
        elif kind == L.CURVE:
            values.curve(step, units, data, work, strip, tile.size)
        elif kind == L.MATRIX:
            values.colour_matrix(step, units, strip, tile.size)
        elif kind == L.HSV:
            values.hsv(step, units, work, strip, tile.size)
        elif kind == L.PICK:
            values.pick(step, line, strip, tile.size)
        elif kind == L.NOISE:
            paint.noise(step, units, target, tile, work, strip)
        elif kind == L.HOLES:
            paint.holes(step, units, data, target, tile, strip)
        elif kind == L.OVERLAY:
            paint.overlay(step, data, target, tile, strip)
        elif kind == L.RESCALE:
            values.rescale(step, strip, tile.size)
        elif kind == L.ENCODE:
            values.encode(step, strip, tile.size)
        elif kind == L.FILL and bordered:
            paint.fill(step, work, strip, tile.size)


@inline
def _step_at(table: Array, at: int) -> tuple[Array, Array]:
    """A step's own numbers, and its units."""
    return rest(table, at + L.STEP_HEAD), rest(table, int(table[at + 2]))


@inline
def _tile(target: Target, top: int, left: int) -> Tile:
    rows, columns = min(target.tile_height, target.height - top), min(target.tile_width, target.width - left)
    pitch = (columns + LANES - 1) & -LANES
    return Tile(top, left, rows, columns, pitch, rows * pitch)


_ASKED = types.NamedUniTuple(types.int64, len(Request._fields), Request)
SIGNATURE = types.int64(_ASKED, Memory(types.float64), Memory(types.float32), *[Memory(types.uint8)] * 7)
compiled = for_each_dtype(_entry, SIGNATURE, **OPTIONS)
