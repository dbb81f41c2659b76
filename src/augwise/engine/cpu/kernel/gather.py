"""Reading source pixels into a tile's strip, as float32 with NaN for nodata.

A pixel's bands lie side by side, so each read takes four. The strip has spare rows for those past the last band.
"""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.coordinates import (
    SUBPIXELS,
    nearest_offsets,
    point_at_nearest,
    prefetch_tile_below,
    subpixels,
)
from augwise.engine.cpu.kernel.fetch import fetch1, fetch2, fetch4
from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    Ints,
    absolute,
    any_of,
    floor,
    from_bits,
    inline,
    kernel,
    maximum,
    spread,
    to_floats,
    to_ints,
    where,
)
from augwise.engine.cpu.kernel.layout import Source, Tile
from augwise.engine.cpu.kernel.maths import clip, sin_pi
from augwise.engine.cpu.kernel.memory import item_bytes, load, prefetch, read, read_triples, rest, store

Four = tuple[Floats, Floats, Floats, Floats]
RUN = 4 * LANES  # values summed at once, so that no sum waits for its last addition


@inline
def add_run(sums: Four, v: Four, weight: float) -> Four:
    return sums[0] + v[0] * weight, sums[1] + v[1] * weight, sums[2] + v[2] * weight, sums[3] + v[3] * weight


@inline
def byte(word: Ints, shift: int) -> Floats:
    return to_floats((word >> shift) & 0xFF)


@inline
def half(word: Ints, sign: int) -> Floats:
    return to_floats(((word & 0xFFFF) ^ sign) - sign)


@inline
def blank(v: Floats, nodata: float) -> Floats:
    return where(v == nodata, np.nan, v)


@inline
def _four_bands(
    source: Source, image: np.ndarray, table: np.ndarray, band: int, shift: int, work: np.ndarray, i: int
) -> Four:
    """Bands `band` to `band` + 3 of the pixels at OFFSETS + `shift`."""
    if source.dtype == L.UINT8:
        word = fetch1(image, shift + band, work, L.OFFSETS, i)[0]
        a, b, c, d = byte(word, 0), byte(word, 8), byte(word, 16), byte(word, 24)
    elif source.dtype == L.FLOAT32:
        words = fetch4(image, shift + 4 * band, work, L.OFFSETS, i)
        a, b, c, d = from_bits(words[0]), from_bits(words[1]), from_bits(words[2]), from_bits(words[3])
    else:
        low, high = fetch2(image, shift + 2 * band, work, L.OFFSETS, i)
        sign = 0x8000 if source.dtype == L.INT16 else 0
        a, b, c, d = half(low, sign), half(low >> 16, sign), half(high, sign), half(high >> 16, sign)
    if source.nodata_at:
        nodata = rest(table, source.nodata_at + band)
        return blank(a, nodata[0]), blank(b, nodata[1]), blank(c, nodata[2]), blank(d, nodata[3])
    return a, b, c, d


@kernel
def read_rows(values: np.ndarray, source: Source, tile: Tile, strip: np.ndarray) -> None:
    """For one or three bands that don't move."""
    for row in range(tile.rows):
        start = (tile.top + row) * (source.row_bytes // item_bytes(values)) + tile.left * source.bands
        at = row * tile.pitch
        for i in range(0, tile.pitch, LANES):
            prefetch(values, start + i * source.bands + source.ahead // item_bytes(values))
            if source.bands == 1:
                store(strip, 0, at + i, read(values, start + i))
            else:
                red, green, blue = read_triples(values, start + 3 * i)
                store(strip, 0, at + i, red)
                store(strip, 1, at + i, green)
                store(strip, 2, at + i, blue)


@kernel
def read_nearest(
    source: Source, image: np.ndarray, table: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    point_at_nearest(source, source.pixel_bytes, source.row_bytes, work, size)
    for i in range(0, size, LANES):
        prefetch_tile_below(image, source.ahead, work, i)
        for band in range(0, source.bands, 4):
            values = _four_bands(source, image, table, band, 0, work, i)
            for k in range(4):
                store(strip, band + k, i, values[k])


@inline
def _any_nan(strip: np.ndarray, first_band: int, end_band: int, start: int, end: int) -> bool:
    found = spread(0.0) > 0.0
    for band in range(first_band, end_band):
        for i in range(start, end, LANES):
            v = load(strip, band, i)
            found |= v != v
    return any_of(found)


@kernel
def has_nan(strip: np.ndarray, bands: int, size: int) -> bool:
    return _any_nan(strip, 0, bands, 0, size)


@inline
def _rounded(x: Floats) -> Floats:
    return to_floats(subpixels(x)) * (1.0 / SUBPIXELS)


@inline
def first_tap(x: Floats, weights: int, footprint: float, taps: int) -> Floats:
    """Its pixel, which may lie outside the frame."""
    return floor(_rounded(x) - (0.5 * footprint if weights == L.BOX else 0.5 * taps - 0.5))


@kernel
def tap(x: Floats, size: int, weights: int, footprint: float, taps: int, number: Floats | int) -> tuple[Ints, Floats]:
    """The pixel and weight of one of the `taps` around x, along one axis. Weights add up to 1, or nearly."""
    pixel = first_tap(x, weights, footprint, taps) + number
    distance = absolute(pixel + 0.5 - _rounded(x))
    if weights == L.BOX:  # the share of the footprint that the pixel covers; for a footprint of 1 that is linear
        weight = clip(0.5 * footprint + 0.5 - distance, 0.0, 1.0) * (1.0 / footprint)
    elif weights == L.CUBIC:  # Keys's, with OpenCV's a = -0.75
        near = (distance * 1.25 - 2.25) * distance * distance + 1.0
        weight = where(distance < 1.0, near, ((distance * -0.75 + 3.75) * distance - 6.0) * distance + 3.0)
    else:
        distance = maximum(distance, 1e-6)
        weight = sin_pi(distance) * sin_pi(distance * 0.25) * (4.0 / np.pi**2) / (distance * distance)
    return to_ints(clip(pixel, 0.0, size - 1.0)), weight


@kernel
def read_taps(
    source: Source, image: np.ndarray, table: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int
) -> None:
    """Any filter, with nodata: a value is nodata if its nearest source is, and otherwise blends the valid ones.

    After another sampler, it replaces only the NaNs that that one left.
    """
    zero = spread(0.0)
    for i in range(0, size, LANES):
        x, y = load(work, L.XS, i), load(work, L.YS, i)
        for band in range(0, source.bands, 4):
            if source.sampler != L.TAPS and not _any_nan(strip, band, min(band + 4, source.bands), i, i + LANES):
                continue
            # Summing differences from the nearest value keeps a flat image exactly flat, and carries its NaN through.
            store(work, L.OFFSETS, i, nearest_offsets(source, source.pixel_bytes, source.row_bytes, x, y))
            centre = _four_bands(source, image, table, band, 0, work, i)
            a = b = c = d = (zero, zero)
            some = centre[0] == centre[0]
            for k in range(1, 4):
                some |= (centre[k] == centre[k]) & (spread(band + k) < source.bands)
            for down in range(source.taps_y if any_of(some) else 0):
                row, row_weight = tap(y, source.height, source.weights, table[1], source.taps_y, down)
                for across in range(source.taps_x):
                    column, weight = tap(x, source.width, source.weights, table[0], source.taps_x, across)
                    store(work, L.OFFSETS, i, row * source.row_bytes + column * source.pixel_bytes)
                    values = _four_bands(source, image, table, band, 0, work, i)
                    weight *= row_weight
                    a, b = _add(a, values[0] - centre[0], weight), _add(b, values[1] - centre[1], weight)
                    c, d = _add(c, values[2] - centre[2], weight), _add(d, values[3] - centre[3], weight)
            means = a[0] / a[1], b[0] / b[1], c[0] / c[1], d[0] / d[1]
            for k in range(4):
                v, old = where(means[k] == means[k], centre[k] + means[k], centre[k]), load(strip, band + k, i)
                store(strip, band + k, i, v if source.sampler == L.TAPS else where(old == old, old, v))


@inline
def _add(sums: tuple[Floats, Floats], value: Floats, weight: Floats) -> tuple[Floats, Floats]:
    valid = absolute(value) < np.inf
    return where(valid, sums[0] + value * weight, sums[0]), where(valid, sums[1] + weight, sums[1])
