"""Blending the four pixels around each point, for up to four bands. One read holds a pixel and its right neighbour."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.coordinates import SUBPIXEL_BITS, SUBPIXELS, prefetch_tile_below, subpixels
from augwise.engine.cpu.kernel.fetch import fetch1_twice, fetch2_twice, fetch4_twice
from augwise.engine.cpu.kernel.gather import Four, blank, byte, half
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    Ints,
    dot_halves,
    from_bits,
    inline,
    kernel,
    minimum,
    to_floats,
)
from augwise.engine.cpu.kernel.layout import Source
from augwise.engine.cpu.kernel.maths import lerp
from augwise.engine.cpu.kernel.memory import item_bytes, load, load_ints, rest_as, store

Words = tuple[Ints, Ints, Ints, Ints]


@inline
def between(x: Floats, size: int) -> tuple[Ints, Ints]:
    """The first of the two pixels around x, and how many subpixels on x lies."""
    fine = subpixels(x) - SUBPIXELS // 2
    first = minimum(fine >> SUBPIXEL_BITS, size - 2 if size > 1 else 0)
    return first, fine - (first << SUBPIXEL_BITS)


@inline
def share(beyond: Ints) -> Floats:
    return to_floats(beyond) * (1.0 / SUBPIXELS)


@inline
def both_weights(beyond: Ints) -> Ints:
    """The left pixel's weight in the low half, and the right one's in the high half."""
    return (SUBPIXELS - beyond) | (beyond << 16)


@inline
def point_between(source: Source, work: np.ndarray, size: int, whole: bool) -> int:
    """Fills OFFSETS with the first of the four pixels around each point, and ACROSS and DOWN with the others' weights.

    With `whole`, ACROSS gets `both_weights`. Returns how many bytes on the row below lies.
    """
    for i in range(0, size, LANES):
        x, across = between(load(work, L.XS, i), source.width)
        y, down = between(load(work, L.YS, i), source.height)
        store(work, L.OFFSETS, i, y * source.row_bytes + x * source.pixel_bytes)
        store(work, L.ACROSS, i, from_bits(both_weights(across)) if whole else share(across))
        store(work, L.DOWN, i, share(down))
    return source.row_bytes if source.height > 1 else 0


@inline
def paired(low: Ints, high: Ints, bands: int) -> tuple[Ints, Ints]:
    """From eight bytes that start with two pixels: bands 0 and 1 of the left and then the right, and bands 2 and 3."""
    right = (low >> 8 * bands) | (high << 32 - 8 * bands) if bands < 4 else high
    return (low & 0xFFFF) | (right << 16), (low >> 16) | (right & 0xFFFF0000)


@inline
def blend_across(pairs: tuple[Ints, Ints], band: int, weights: Ints) -> Floats:
    """One band of `paired` pixels, times SUBPIXELS. It is exact, and integers take a third of the instructions."""
    return to_floats(dot_halves(((pairs[0] if band < 2 else pairs[1]) >> 8 * (band & 1)) & 0x00FF00FF, weights))


@inline
def _store_bytes(
    upper: tuple[Ints, Ints], lower: tuple[Ints, Ints], bands: int, work: np.ndarray, strip: np.ndarray, i: int
) -> None:
    across, down = load_ints(work, L.ACROSS, i), load(work, L.DOWN, i)
    for band in range(4):
        if band < bands:
            v = lerp(blend_across(upper, band, across), blend_across(lower, band, across), down)
            store(strip, band, i, v * (1.0 / SUBPIXELS))


@inline
def _blend_bytes(
    source: Source, bands: int, image: np.ndarray, below: int, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    for i in range(0, size, LANES):
        prefetch_tile_below(image, source.ahead, work, i)
        if bands <= 2:
            a, c = fetch1_twice(image, 0, work, L.OFFSETS, i, below)
            b = d = a
        else:
            a, b, c, d = fetch2_twice(image, 0, work, L.OFFSETS, i, below)
        _store_bytes(paired(a, b, bands), paired(c, d, bands), bands, work, strip, i)


@kernel
def read_bilinear_bytes(source: Source, image: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int) -> None:
    below = point_between(source, work, size, True)
    # With a constant count of bands, the shifts become one shuffle.
    if source.bands == 1:
        _blend_bytes(source, 1, image, below, work, strip, size)
    elif source.bands == 3:
        _blend_bytes(source, 3, image, below, work, strip, size)
    else:
        _blend_bytes(source, source.bands, image, below, work, strip, size)


@inline
def _after(words: Words, count: int) -> Words:
    """Sixteen bytes without their first `count`, up to eight. What then comes after the eighth means nothing."""
    a, b, c, d = words
    if count >= 4:
        a, b, c = (b, c, d) if count < 8 else (c, d, d)
    bits = 8 * (count & 3)
    return ((a >> bits) | (b << 32 - bits), (b >> bits) | (c << 32 - bits), c, d) if bits else (a, b, c, d)


@inline
def _values(itemsize: int, sign: int, words: Words) -> Four:
    a, b, c, d = words
    if itemsize == 4:
        return from_bits(a), from_bits(b), from_bits(c), from_bits(d)
    if itemsize == 1:
        return byte(a, 0), byte(a, 8), byte(a, 16), byte(a, 24)
    return half(a, sign), half(a >> 16, sign), half(b, sign), half(b >> 16, sign)


@inline
def _blend(
    source: Source, band: int, table: np.ndarray, square: Four, work: np.ndarray, strip: np.ndarray, i: int
) -> None:
    p, q, r, s = square
    if source.nodata_at:
        nodata = table[source.nodata_at + band]
        p, q, r, s = blank(p, nodata), blank(q, nodata), blank(r, nodata), blank(s, nodata)
    across, down = load(work, L.ACROSS, i), load(work, L.DOWN, i)
    store(strip, band, i, lerp(lerp(p, q, across), lerp(r, s, across), down))


@kernel
def read_bilinear(
    source: Source, values: np.ndarray, table: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    """Nodata spreads to its neighbours here, so `read_taps` reads those again."""
    image, step, below = rest_as(values, 0, np.uint8), source.pixel_bytes, point_between(source, work, size, False)
    sign = 0x8000 if source.dtype == L.INT16 else 0
    for i in range(0, size, LANES):
        prefetch_tile_below(image, source.ahead, work, i)
        if source.bands == 1 and item_bytes(values) > 1:  # two pixels then take fewer words
            if item_bytes(values) == 2:
                upper, lower = fetch1_twice(image, 0, work, L.OFFSETS, i, below)
                words = upper, lower, upper, lower
            else:
                words = fetch2_twice(image, 0, work, L.OFFSETS, i, below)
            _blend(source, 0, table, _values(item_bytes(values), sign, words), work, strip, i)
            continue
        left = fetch4_twice(image, 0, work, L.OFFSETS, i, below)
        if item_bytes(values) == 4 and step > 8:
            right = fetch4_twice(image, step, work, L.OFFSETS, i, below + step)
        else:
            right = _after(left[:4], step) + _after(left[4:], step)
        a, b = _values(item_bytes(values), sign, left[:4]), _values(item_bytes(values), sign, right[:4])
        c, d = _values(item_bytes(values), sign, left[4:]), _values(item_bytes(values), sign, right[4:])
        for band in range(4):
            if band < source.bands:
                _blend(source, band, table, (a[band], b[band], c[band], d[band]), work, strip, i)
