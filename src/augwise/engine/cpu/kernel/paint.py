"""The pixel steps that depend on where a pixel is: noise, holes, overlays and border fill."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.lanes import LANES, Ints, absolute, any_of, count_up, inline, kernel, where
from augwise.engine.cpu.kernel.layout import Target, Tile
from augwise.engine.cpu.kernel.maths import clip, lerp, normal, rarity, scramble, uniform
from augwise.engine.cpu.kernel.memory import load, read, rest, store
from augwise.engine.cpu.kernel.values import range_of


@inline
def _counters(seed: float, band: int, bands: int, target: Target, tile: Tile, row: int) -> Ints:
    """Numbers the first values of a tile's row by their place in an HWC frame, so that tiling can't change noise."""
    return count_up() * bands + (int(seed) + ((tile.top + row) * target.width + tile.left) * bands + band)


@kernel
def noise(step: np.ndarray, units: np.ndarray, target: Target, tile: Tile, work: np.ndarray, strip: np.ndarray) -> None:
    """step: kind, a, b, seed, shared, the first band and the one after the last."""
    kind, a, b, bands = int(step[0]), step[1], step[2], int(units[0])
    for band in range(int(step[5]), int(step[6])):
        low, span, least, most = range_of(units, band)
        if band == step[5] or not step[4]:
            for row in range(tile.rows):
                counters = _counters(step[3], 0 if step[4] else band, bands, target, tile, row)
                for i in range(0, tile.pitch, LANES):
                    store(work, L.ACROSS, row * tile.pitch + i, uniform(scramble(counters + i * bands)))
            for i in range(0, tile.size if kind == L.NORMAL else 0, LANES):
                store(work, L.DOWN, i, rarity(load(work, L.ACROSS, i)))
        for i in range(0, tile.size, LANES):
            v, chance = load(strip, band, i), load(work, L.ACROSS, i)
            if kind == L.NORMAL:
                v = v + a * span + normal(chance, load(work, L.DOWN, i)) * (b * span)
            elif kind == L.FACTOR:
                v = v * (chance * (b - a) + a)
            else:
                v = where(v == v, where(chance < a, low, where(chance > 1.0 - b, low + span, v)), v)
            store(strip, band, i, clip(v, least, most))


@kernel
def holes(step: np.ndarray, units: np.ndarray, data: np.ndarray, target: Target, tile: Tile, strip: np.ndarray) -> None:
    """step: the rectangles' place in `data` and count, a seed or -1, the bands, the step between paints, the paints."""
    seed, bands = step[2], int(step[3])
    for hole in range(int(step[1])):
        box, paint = rest(data, int(step[0]) + 4 * hole), rest(step, 5 + hole * int(step[4]))
        left, top = int(box[0]) - tile.left, int(box[1]) - tile.top
        right, bottom = int(box[2]) - tile.left, int(box[3]) - tile.top
        if bottom <= 0 or top >= tile.rows or right <= 0 or left >= tile.columns:
            continue
        for band in range(bands):
            for row in range(top if top > 0 else 0, bottom if bottom < tile.rows else tile.rows):
                for i in range(
                    left & -LANES if left > 0 else 0, right if right < tile.columns else tile.columns, LANES
                ):
                    v, column = load(strip, band, row * tile.pitch + i), count_up() + i
                    hit = (column >= left) & (column < right) & (v == v)
                    if seed >= 0:
                        low, span, least, most = range_of(units, band)
                        chance = uniform(scramble(_counters(seed, band, bands, target, tile, row) + i * bands))
                        v = where(hit, clip(chance * span + low, least, most), v)
                    else:
                        v = where(hit, paint[band], v)
                    store(strip, band, row * tile.pitch + i, v)


@kernel
def overlay(step: np.ndarray, data: np.ndarray, target: Target, tile: Tile, strip: np.ndarray) -> None:
    """step: where the alpha map is in `data`, the band count, each band's paint."""
    for band in range(int(step[1])):
        paint = step[2 + band]
        for row in range(tile.rows):
            start = int(step[0]) + (tile.top + row) * target.width + tile.left
            for i in range(0, tile.pitch, LANES):
                v, alpha = load(strip, band, row * tile.pitch + i), read(data, start + i)
                painted = where(alpha < 1.0, lerp(v, paint, alpha), paint)
                store(strip, band, row * tile.pitch + i, where((alpha > 0.0) & (v == v), painted, v))


@kernel
def fill(step: np.ndarray, work: np.ndarray, strip: np.ndarray, size: int) -> None:
    """step: the move, the band count, each band's fill. Nodata on either side makes the edge hard."""
    coverage_row = L.COVERAGE + int(step[0])
    for i in range(0, size, LANES):
        coverage = load(work, coverage_row, i)
        if any_of(coverage < 1.0):
            for band in range(int(step[1])):
                v, paint = load(strip, band, i), step[2 + band]
                mixed = lerp(v, paint, 1.0 - absolute(coverage))
                blends = (mixed == mixed) & (absolute(coverage) > 1e-6)
                store(strip, band, i, where(blends, mixed, where(coverage < 0.0, paint, v)))
