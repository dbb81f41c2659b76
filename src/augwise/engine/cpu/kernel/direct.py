"""Passes of one cheap step, in which no pixel moves and the layout stays. A strip would take longer than the step."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.lanes import LANES, inline, kernel, where
from augwise.engine.cpu.kernel.layout import Request, Source
from augwise.engine.cpu.kernel.maths import clip, next_in
from augwise.engine.cpu.kernel.memory import load, prefetch, read, read_triples, rest_as, write, write_triples
from augwise.engine.cpu.kernel.values import colours, gaining, mixed, mixing, rescaling

AHEAD = 1024  # values to prefetch by
FACTORS, OFFSETS, FLOORS, CEILINGS = range(4)  # work rows, each with the numbers for the values of sixteen pixels


@inline
def is_direct(asked: Request, table: np.ndarray, steps: int, last: int) -> bool:
    """For a pass without a mask. `steps` counts those that change pixels, and `last` says where the last is."""
    if steps != 1 or asked.moves or asked.planar or asked.nodata_at:
        return False
    if table[last] == L.MATRIX:
        units = int(table[last + 2])
        return asked.dtype == L.UINT8 and asked.bands == 3 and table[units + 1] == 0 and table[units + 2] == 1
    return asked.dtype == L.FLOAT32 and asked.bands <= LANES and (table[last] == L.GAIN or table[last] == L.RESCALE)


@inline
def _mix_bytes(source: Source, step: np.ndarray, units: np.ndarray, image: np.ndarray, out: np.ndarray) -> None:
    how, length = mixing(step, colours(units)[1]), 3 * source.width
    for y in range(source.height):
        for i in range(0, length, 3 * LANES):
            prefetch(image, y * source.row_bytes + i + AHEAD)
            old = read_triples(image, y * source.row_bytes + i)
            write_triples(out, y * length + i, mixed(old, how[0]), mixed(old, how[1]), mixed(old, how[2]), length - i)


@inline
def _scale_floats(source: Source, values: np.ndarray, out: np.ndarray, work: np.ndarray, blank: float) -> None:
    length, period = source.width * source.bands, LANES * source.bands
    for y in range(source.height):
        start, k = y * (source.row_bytes >> 2), 0
        for i in range(0, length, LANES):
            prefetch(values, start + i + AHEAD)
            v = read(values, start + i)
            scaled = v * load(work, FACTORS, k) + load(work, OFFSETS, k)
            scaled = clip(scaled, load(work, FLOORS, k), load(work, CEILINGS, k))
            write(out, y * length + i, where(v == v, scaled, blank), length - i)
            k = next_in(period, k)


@kernel
def run_direct(
    source: Source,
    kind: int,
    step: np.ndarray,
    units: np.ndarray,
    image: np.ndarray,
    out: np.ndarray,
    work: np.ndarray,
) -> None:
    if kind == L.MATRIX:
        _mix_bytes(source, step, units, image, out)
        return
    blank = np.nan
    for band in range(source.bands):
        if kind == L.GAIN:
            factor, offset, least, most = gaining(step, units, band)
        else:
            (factor, offset, blank), least, most = rescaling(step, band), -np.inf, np.inf
        for k in range(band, LANES * source.bands, source.bands):
            work[FACTORS, k], work[OFFSETS, k], work[FLOORS, k], work[CEILINGS, k] = factor, offset, least, most
    _scale_floats(source, rest_as(image, 0, np.float32), rest_as(out, 0, np.float32), work, blank)
