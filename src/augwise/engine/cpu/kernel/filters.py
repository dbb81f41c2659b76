"""The compiled entry point that correlates an HWC frame with a kernel, mirroring its border.

Bands stay interleaved: a row is one long run of values, in which the next pixel lies `bands` on. A kernel is a sum of
terms, each of which weighs whole rows into a line, and then that line's shifts. Missing values weigh nothing.
"""

from collections.abc import Callable

import numpy as np

from augwise.engine.cpu.kernel.buffers import as_rows
from augwise.engine.cpu.kernel.entry import SIGNATURE
from augwise.engine.cpu.kernel.gather import RUN, Four, add_run
from augwise.engine.cpu.kernel.lanes import LANES, Floats, any_of, inline, kernel, nearest, spread, where
from augwise.engine.cpu.kernel.layout import Request
from augwise.engine.cpu.kernel.loading import for_each_dtype
from augwise.engine.cpu.kernel.maths import clip, next_in
from augwise.engine.cpu.kernel.memory import (
    CACHE_LINE,
    item_bytes,
    load,
    prefetch,
    read,
    read_square,
    rest,
    rest_as,
    store,
    write,
)
from augwise.engine.cpu.kernel.turns import leave_python, wait_for_python

Array = np.ndarray

# Rows of scratch memory. The first four have a number for each value of sixteen pixels, which is one `period`.
# A LINE has its mirrored border on both sides.
FLOORS, CEILINGS, NODATA, BESIDE, LINE, LINE_WEIGHTS, SUMS, SUM_WEIGHTS = range(8)
ROWS = 8


@inline
def _mirrored(place: int, size: int) -> int:
    while size > 1 and not 0 <= place < size:
        place = -place if place < 0 else 2 * (size - 1) - place
    return place if size > 1 else 0


@inline
def _valid(v: Floats, rows: Array, k: int) -> Floats:
    return (v == v) & (v != load(rows, NODATA, k))


@inline
def _load_run(rows: Array, row: int, i: int) -> Four:
    return (
        load(rows, row, i),
        load(rows, row, i + LANES),
        load(rows, row, i + 2 * LANES),
        load(rows, row, i + 3 * LANES),
    )


@inline
def _store_run(rows: Array, row: int, i: int, v: Four) -> None:
    for k in range(4):
        store(rows, row, i + k * LANES, v[k])


@kernel
def _mark_gaps(values: Array, y: int, length: int, period: int, rows: Array, gaps: Array) -> None:
    found, k = spread(0.0) > 0.0, 0
    for i in range(0, length, LANES):
        prefetch(values, (y + 1) * length + i)
        v = read(values, y * length + i)
        found |= (v != v) | (v == load(rows, NODATA, k))
        k = next_in(period, k)
    gaps[y] = any_of(found)


@kernel
def _weigh_rows(values: Array, starts: Array, weights: Array, taps: int, length: int, rows: Array, margin: int) -> None:
    zero = spread(0.0)
    for i in range(0, length, RUN):
        sums = zero, zero, zero, zero
        for tap in range(taps):
            sums = add_run(sums, read_square(values, starts[tap] + i, LANES, 2 * LANES), weights[tap])
        _store_run(rows, LINE, margin + i, sums)


@kernel
def _weigh_valid(
    values: Array, starts: Array, weights: Array, taps: int, length: int, period: int, rows: Array, margin: int
) -> None:
    k = 0
    for i in range(0, length, LANES):
        sums = shares = spread(0.0)
        for tap in range(taps):
            v = read(values, starts[tap] + i)
            valid = _valid(v, rows, k)
            sums, shares = where(valid, sums + v * weights[tap], sums), where(valid, shares + weights[tap], shares)
        store(rows, LINE, margin + i, sums)
        store(rows, LINE_WEIGHTS, margin + i, shares)
        k = next_in(period, k)


@kernel
def _weigh_shifts(rows: Array, line: int, weights: Array, taps: int, width: int, bands: int, fresh: bool) -> None:
    """Mirrors the line into its margins, and adds its weighted shifts to the row of sums that goes with it."""
    reach, zero, sums_row = taps // 2, spread(0.0), line - LINE + SUMS
    for step in range(2 * reach):
        x = step - reach if step < reach else width + step - reach
        for band in range(bands):
            rows[line, (reach + x) * bands + band] = rows[line, (reach + _mirrored(x, width)) * bands + band]
    for i in range(0, width * bands, RUN):
        sums = (zero, zero, zero, zero) if fresh else _load_run(rows, sums_row, i)
        for tap in range(taps):
            if weights[tap]:
                sums = add_run(sums, _load_run(rows, line, i + tap * bands), weights[tap])
        _store_run(rows, sums_row, i, sums)


@kernel
def _write_row(
    values: Array, out: Array, start: int, length: int, period: int, rows: Array, declared: bool, total: float
) -> None:
    """`total` is the kernel's sum where values are missing, and otherwise 0."""
    whole, k = item_bytes(values) < 4, 0
    for i in range(0, length, LANES):
        v = own = load(rows, SUMS, i)
        if total:
            own, share = read(values, start + i), load(rows, SUM_WEIGHTS, i)
            v = where(share > 1e-4, v * total / share, own)
        v = clip(v, load(rows, FLOORS, k), load(rows, CEILINGS, k))
        if declared:
            v = where((nearest(v) if whole else v) == load(rows, NODATA, k), load(rows, BESIDE, k), v)
        write(out, start + i, where(_valid(own, rows, k), v, own) if total else v, length - i)
        k = next_in(period, k)


def _entry(dtype: type, sources: str) -> Callable[..., int]:
    def correlate(
        _request: Request,
        numbers: Array,
        floats: Array,
        raw: Array,
        raw_out: Array,
        _mask: Array,
        _fills: Array,
        _mask_out: Array,
        _scratch: Array,
        in_python: Array,
    ) -> int:
        """It has the arguments of a pass, so that the crew can run either.

        `numbers` are the frame's height, width and bands; the kernel's terms, height and width; and its sum, or 0 to
        promise that no value is missing. `floats` has each term's weights down, each one's across, and then the bands'
        numbers for each of the first four ROWS.
        """
        sources  # noqa: B018
        leave_python(in_python)
        height, width, bands = int(numbers[0]), int(numbers[1]), int(numbers[2])
        terms, tall, wide, total = int(numbers[3]), int(numbers[4]), int(numbers[5]), numbers[6]
        across, limits = rest(floats, terms * tall), rest(floats, terms * (tall + wide))
        image, out = rest_as(raw, 0, dtype), rest_as(raw_out, 0, dtype)
        length, margin, reach = width * bands, wide // 2 * bands, tall // 2
        pitch = (length + 2 * margin + 2 * RUN) & -LANES
        scratch, gaps = np.zeros(4 * ROWS * pitch + CACHE_LINE, np.uint8), np.zeros(height, np.uint8)
        starts, weights = np.zeros(tall, np.int64), np.zeros(tall, np.float32)
        rows = as_rows(scratch, ROWS, pitch)
        period = min(LANES * bands, pitch)
        for row in range(LINE):
            for k in range(period):
                rows[row, k] = limits[row * bands + k % bands]
        scanned, declared = 0, False
        for band in range(bands):
            declared |= limits[NODATA * bands + band] == limits[NODATA * bands + band]
        for y in range(height):
            while total and scanned < min(y + reach + 1, height):
                _mark_gaps(image, scanned, length, period, rows, gaps)
                scanned += 1
            gapped = False
            for near in range(max(y - reach, 0), scanned):
                gapped |= gaps[near] > 0
            for term in range(terms):
                taps, down = 0, rest(floats, term * tall)
                for tap in range(tall):
                    if down[tap]:
                        starts[taps], weights[taps] = _mirrored(y + tap - reach, height) * length, down[tap]
                        taps += 1
                if gapped:
                    _weigh_valid(image, starts, weights, taps, length, period, rows, margin)
                else:
                    _weigh_rows(image, starts, weights, taps, length, rows, margin)
                for line in range(LINE, LINE + 1 + gapped):
                    _weigh_shifts(rows, line, rest(across, term * wide), wide, width, bands, term == 0)
            _write_row(image, out, y * length, length, period, rows, declared, total if gapped else 0.0)
        wait_for_python(in_python)
        return 0

    return correlate


compiled = for_each_dtype(_entry, SIGNATURE)
