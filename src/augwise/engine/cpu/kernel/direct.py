"""Passes of one cheap step, in which no pixel moves and the layout stays. A strip would take longer than the step."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import CAN_PICK, pick, window
from augwise.engine.cpu.kernel.lanes import LANES, Floats, any_of, from_bits, inline, kernel, where
from augwise.engine.cpu.kernel.layout import Request, Source
from augwise.engine.cpu.kernel.maths import clip, next_in
from augwise.engine.cpu.kernel.memory import (
    load,
    load_ints,
    prefetch,
    read,
    read_triples,
    rest_as,
    write,
    write_triples,
)
from augwise.engine.cpu.kernel.values import colours, gaining, mixed, mixing, picking, rescaling

AHEAD = 4096  # values to prefetch by
# Work rows, each with the numbers for the values of seventeen pixels, which every row has room for.
# PLACES is for `pick`.
FACTORS, OFFSETS, FLOORS, CEILINGS, PLACES = range(5)


@inline
def is_direct(asked: Request, table: np.ndarray, steps: int, last: int) -> bool:
    """For a pass without a mask. `steps` counts those that change pixels, and `last` says where the last is."""
    if steps != 1 or asked.moves or asked.planar or asked.nodata_at:
        return False
    if table[last] == L.MATRIX:
        units = int(table[last + 2])
        return asked.dtype == L.UINT8 and asked.bands == 3 and table[units + 1] == 0 and table[units + 2] == 1
    linear = table[last] == L.GAIN or table[last] == L.RESCALE or (table[last] == L.PICK and CAN_PICK)
    return linear and asked.dtype == L.FLOAT32 and asked.out_bands == asked.bands <= LANES


@inline
def _mix_bytes(source: Source, step: np.ndarray, units: np.ndarray, image: np.ndarray, out: np.ndarray) -> None:
    how, length = mixing(step, colours(units)[1]), 3 * source.width
    for y in range(source.height):
        for i in range(0, length, 3 * LANES):
            prefetch(image, y * source.row_bytes + i + AHEAD)
            old = read_triples(image, y * source.row_bytes + i)
            write_triples(out, y * length + i, mixed(old, how[0]), mixed(old, how[1]), mixed(old, how[2]), length - i)


@inline
def _numbers(work: np.ndarray, k: int) -> tuple[Floats, Floats, Floats, Floats]:
    return load(work, FACTORS, k), load(work, OFFSETS, k), load(work, FLOORS, k), load(work, CEILINGS, k)


@inline
def _scale_floats(
    source: Source, values: np.ndarray, out: np.ndarray, work: np.ndarray, blank: float, picks: bool, steady: bool
) -> None:
    """`steady` says that every round takes the same numbers, which then stay in registers."""
    length, period, first = source.width * source.bands, LANES * source.bands, _numbers(work, 0)
    # A pick takes whole pixels at a time. The next round writes over the spare lanes.
    stride = LANES - LANES % source.bands if picks else LANES
    for y in range(source.height):
        start, k = y * (source.row_bytes >> 2), 0
        for i in range(0, length, stride):
            prefetch(values, start + i + AHEAD)
            if CAN_PICK and picks:
                v = from_bits(pick(window(rest_as(values, 0, np.uint8), 4 * (start + i)), load_ints(work, PLACES, 0)))
            else:
                v = read(values, start + i)
            factor, offset, least, most = first if steady else _numbers(work, k)
            write(out, y * length + i, where(v == v, clip(v * factor + offset, least, most), blank), length - i)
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
    blank, places = np.nan, rest_as(work[PLACES], 0, np.int32)
    for band in range(source.bands):
        taken, least, most = band, -np.inf, np.inf
        if kind == L.GAIN:
            factor, offset, least, most = gaining(step, units, band)
        elif kind == L.PICK:
            taken, factor, offset, least, most = picking(step, band)
        else:
            factor, offset, blank = rescaling(step, band)
        for k in range(band, LANES * (source.bands + 1), source.bands):
            work[FACTORS, k], work[OFFSETS, k], work[FLOORS, k], work[CEILINGS, k] = factor, offset, least, most
            places[k] = (k - band + taken) % LANES * 0x04040404 + 0x03020100
    floats = rest_as(image, 0, np.float32), rest_as(out, 0, np.float32)
    varies = False  # if the second round takes the numbers of the first, all do
    for row in range(PLACES):
        varies |= any_of(load(work, row, 0) != load(work, row, LANES))
    if kind == L.PICK:  # each gets a loop of its own
        _scale_floats(source, floats[0], floats[1], work, blank, True, True)
    elif varies:
        _scale_floats(source, floats[0], floats[1], work, blank, False, False)
    else:
        _scale_floats(source, floats[0], floats[1], work, blank, False, True)
