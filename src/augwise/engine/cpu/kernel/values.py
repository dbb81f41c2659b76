"""The pixel steps that depend on values alone. Each rewrites a strip in place; `step` is its numbers in the table.

Long sums are cut into several loops. A CPU overlaps only so many instructions, and more rounds of a short loop fit.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.fetch import fetch2
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    absolute,
    count_up,
    floor,
    from_bits,
    inline,
    kernel,
    maximum,
    minimum,
    nearest,
    spread,
    to_ints,
    total,
    where,
)
from augwise.engine.cpu.kernel.layout import Tile
from augwise.engine.cpu.kernel.maths import clip, exp2, log2
from augwise.engine.cpu.kernel.memory import load, read, rest, rest_as, store, write

Range = tuple[float, float, float, float]  # low, span, floor, ceiling
Mixture = tuple[float, float, float, float, float, float]  # shares of red, green and blue, offset, floor, ceiling
HUE, VALUE, CHROMA = L.ACROSS, L.DOWN, L.SPARE  # work rows that are free once the pixels are read


@inline
def range_of(units: np.ndarray, band: int) -> Range:
    numbers = rest(units, L.UNITS_HEAD + 4 * band)
    return numbers[0], numbers[1], numbers[2], numbers[3]


@inline
def _to_unit(v: Floats, band: Range) -> Floats:
    return (v - band[0]) * (1.0 / band[1])


@inline
def _from_unit(u: Floats, band: Range) -> Floats:
    return clip(u * band[1] + band[0], band[2], band[3])


@inline
def gaining(step: np.ndarray, units: np.ndarray, band: int) -> tuple[float, float, float, float]:
    """A band's factor, offset, floor and ceiling. step: about zero, each band's gain, each band's shift."""
    low, span, least, most = range_of(units, band)
    factor = step[1 + band]
    return factor, step[1 + int(units[0]) + band] * span + (0.0 if step[0] else low * (1.0 - factor)), least, most


@kernel
def gain(step: np.ndarray, units: np.ndarray, strip: np.ndarray, size: int) -> None:
    for band in range(int(units[0])):
        factor, offset, least, most = gaining(step, units, band)
        for i in range(0, size, LANES):
            store(strip, band, i, clip(load(strip, band, i) * factor + offset, least, most))


@kernel
def add_to_mean(step: np.ndarray, units: np.ndarray, strip: np.ndarray, tile: Tile) -> None:
    """step: pull, three rgb weights (0 if unpooled), and room for each band's sum of unit values and their count."""
    for band in range(int(units[0])):
        limits = range_of(units, band)
        sums = counts = spread(0.0)
        for at in range(0, tile.size, tile.pitch):
            for i in range(0, tile.pitch, LANES):
                u = _to_unit(load(strip, band, at + i), limits)
                valid = (absolute(u) < np.inf) & (count_up() < tile.columns - i)
                sums, counts = where(valid, sums + u, sums), where(valid, counts + 1.0, counts)
        step[4 + 2 * band] += total(sums)
        step[5 + 2 * band] += total(counts)


@kernel
def settle_mean(step: np.ndarray, units: np.ndarray) -> None:
    """Adds the pull towards each mean to the shifts of the gain step that follows in the table."""
    bands = int(units[0])
    shifts = rest(step, 4 + 2 * bands + L.STEP_HEAD + 1 + bands)
    pooled = weight = 0.0
    for k in range(3):
        at = 4 + 2 * int(units[1 + k])
        if step[1 + k] and step[at + 1]:
            pooled, weight = pooled + step[1 + k] * step[at] / step[at + 1], weight + step[1 + k]
    for band in range(bands):
        if weight and (band == units[1] or band == units[2] or band == units[3]):
            shifts[band] += step[0] * pooled / weight
        elif step[5 + 2 * band]:
            shifts[band] += step[0] * step[4 + 2 * band] / step[5 + 2 * band]


@kernel
def gamma(step: np.ndarray, units: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int) -> None:
    power = step[0]
    for band in range(int(units[0])):
        limits = range_of(units, band)
        for i in range(0, size, LANES):
            store(strip, band, i, _to_unit(load(strip, band, i), limits))
        for i in range(0, size, LANES):
            store(work, L.SPARE, i, log2(absolute(load(strip, band, i))) * power)
        for i in range(0, size, LANES):
            store(work, L.SPARE, i, exp2(load(work, L.SPARE, i)))
        for i in range(0, size, LANES):
            u, raised = load(strip, band, i), load(work, L.SPARE, i)
            store(strip, band, i, _from_unit(where(u > 0.0, raised, where(u < 0.0, 0.0 - raised, u)), limits))


@kernel
def curve(
    step: np.ndarray, units: np.ndarray, data: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    """step: where the (level, slope) pairs are in `data`, how many there are, and how far apart the bands' lie."""
    last = step[1] - 1.0
    for band in range(int(units[0])):
        limits, pairs = range_of(units, band), rest(data, int(step[0] + band * step[2]))
        for i in range(0, size, LANES):
            fine = _to_unit(load(strip, band, i), limits) * last
            entry = minimum(maximum(0.0, nearest(fine)), last)
            store(work, L.OFFSETS, i, to_ints(entry) << 3)
            store(work, L.ACROSS, i, (fine - entry) * (1.0 / last))
        for i in range(0, size, LANES):
            level, slope = fetch2(pairs, 0, work, L.OFFSETS, i)
            store(strip, band, i, _from_unit(from_bits(level) + from_bits(slope) * load(work, L.ACROSS, i), limits))


@inline
def colours(units: np.ndarray) -> tuple[tuple[int, int, int], tuple[Range, Range, Range]]:
    """The rgb bands and their ranges. In the steps on them, a pixel that lacks one colour keeps the others."""
    rgb = int(units[1]), int(units[2]), int(units[3])
    return rgb, (range_of(units, rgb[0]), range_of(units, rgb[1]), range_of(units, rgb[2]))


@inline
def _mixture(step: np.ndarray, k: int, ranges: tuple[Range, Range, Range]) -> Mixture:
    low, span, least, most = ranges[k]
    row = rest(step, 3 * k)
    a, b, c = row[0] * span / ranges[0][1], row[1] * span / ranges[1][1], row[2] * span / ranges[2][1]
    return a, b, c, low - a * ranges[0][0] - b * ranges[1][0] - c * ranges[2][0], least, most


@inline
def mixing(step: np.ndarray, ranges: tuple[Range, Range, Range]) -> tuple[Mixture, Mixture, Mixture]:
    """The rows of a matrix for unit values, made to act on stored ones."""
    return _mixture(step, 0, ranges), _mixture(step, 1, ranges), _mixture(step, 2, ranges)


@inline
def mixed(rgb: tuple[Floats, Floats, Floats], how: Mixture) -> Floats:
    return clip(rgb[0] * how[0] + how[3] + rgb[1] * how[1] + rgb[2] * how[2], how[4], how[5])


@kernel
def colour_matrix(step: np.ndarray, units: np.ndarray, strip: np.ndarray, size: int) -> None:
    rgb, ranges = colours(units)
    how = mixing(step, ranges)
    for i in range(0, size, LANES):
        old = load(strip, rgb[0], i), load(strip, rgb[1], i), load(strip, rgb[2], i)
        for k in range(3):
            v = mixed(old, how[k])
            store(strip, rgb[k], i, where(v == v, v, old[k]))


@kernel
def hsv(step: np.ndarray, units: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int) -> None:
    rgb, ranges = colours(units)
    turn, saturation, lift = 6.0 * step[0], step[1], step[2]
    least, most = (ranges[0][2] - ranges[0][0]) / ranges[0][1], (ranges[0][3] - ranges[0][0]) / ranges[0][1]
    for i in range(0, size, LANES):
        red, green = _to_unit(load(strip, rgb[0], i), ranges[0]), _to_unit(load(strip, rgb[1], i), ranges[1])
        blue = _to_unit(load(strip, rgb[2], i), ranges[2])
        value, whole = maximum(maximum(red, green), blue), red + green + blue
        chroma = value - minimum(minimum(red, green), blue)
        lean = where(value == red, green - blue, where(value == green, blue - red, red - green))
        sixths = lean / maximum(chroma, 1e-20) + turn
        store(work, HUE, i, where(value == red, sixths, where(value == green, sixths + 2.0, sixths + 4.0)))
        store(work, VALUE, i, where(whole == whole, value, whole))
        store(work, CHROMA, i, chroma)
    for i in range(0, size if saturation or lift else 0, LANES):
        value, chroma = load(work, VALUE, i), load(work, CHROMA, i)
        top = maximum(value, chroma)  # the value itself, unless a colour lies below the range
        share = where(chroma > 1e-6, clip(chroma / top + saturation, 0.0, 1.0), 0.0)
        raised = clip(value + lift, least, most)
        store(work, VALUE, i, raised)
        store(work, CHROMA, i, share * maximum(top + (raised - value), 0.0))
    for i in range(0, size, LANES):
        sixths, value, chroma = load(work, HUE, i), load(work, VALUE, i), load(work, CHROMA, i)
        sixths -= 6.0 * floor(sixths * (1.0 / 6.0))
        # A colour is full within one sixth of a turn from its own hue, and absent beyond two.
        lacks = 2.0 - absolute(sixths - 3.0), absolute(sixths - 2.0) - 1.0, absolute(sixths - 4.0) - 1.0
        for k in range(3):
            v = _from_unit(value - chroma * clip(lacks[k], 0.0, 1.0), ranges[k])
            store(strip, rgb[k], i, where(value == value, v, load(strip, rgb[k], i)))


@inline
def picking(step: np.ndarray, band: int) -> tuple[int, float, float, float, float]:
    """step: the new band count, and for each new band its source, factor, offset, floor and ceiling."""
    how = rest(step, 1 + 5 * band)
    return int(how[0]), how[1], how[2], how[3], how[4]


@kernel
def pick(step: np.ndarray, raw_line: np.ndarray, strip: np.ndarray, size: int) -> None:
    line, bands = rest_as(raw_line, 0, np.float32), int(step[0])
    for band in range(bands):
        source, factor, offset, least, most = picking(step, band)
        for i in range(0, size, LANES):
            write(line, band * size + i, clip(load(strip, source, i) * factor + offset, least, most), LANES)
    for band in range(bands):
        for i in range(0, size, LANES):
            store(strip, band, i, read(line, band * size + i))


@inline
def rescaling(step: np.ndarray, band: int) -> tuple[float, float, float]:
    """step: the band count, what nodata becomes, each band's gain, each band's offset."""
    return step[2 + band], step[2 + int(step[0]) + band], step[1]


@inline
def rescaled(v: Floats, how: tuple[float, float, float]) -> Floats:
    return where(v == v, v * how[0] + how[1], how[2])


@kernel
def rescale(step: np.ndarray, strip: np.ndarray, size: int) -> None:
    for band in range(int(step[0])):
        how = rescaling(step, band)
        for i in range(0, size, LANES):
            store(strip, band, i, rescaled(load(strip, band, i), how))


@kernel
def encode(step: np.ndarray, strip: np.ndarray, size: int) -> None:
    """Writes NaN as nodata, and moves valid values off it. step: bands, whether to round, (nodata, neighbour) pairs."""
    whole = step[1]
    for band in range(int(step[0])):
        nodata, neighbour = step[2 + 2 * band], step[3 + 2 * band]
        for i in range(0, size, LANES):
            v = nearest(load(strip, band, i)) if whole else load(strip, band, i)
            store(strip, band, i, where(v == v, where(v == nodata, neighbour, v), nodata))
