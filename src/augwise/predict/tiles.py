"""Prediction in overlapping tiles, one row of them at a time, so that memory doesn't grow with a scene's height."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from augwise.models import Model
from augwise.models.card import Views
from augwise.predict.views import averaged, batch_size

ReadRows = Callable[[int, int], np.ndarray]
"""Gives the rows from `top` up to `bottom` as HWC."""

_OVERLAP = 0.25
# Files are stored in blocks taller than a tile. Reading many rows at once decodes each block only once or twice.
_VALUES_IN_A_READ = 1 << 25


@dataclass(frozen=True)
class Strip:
    """Finished rows of a prediction."""

    top: int
    image: np.ndarray
    probabilities: np.ndarray
    """(classes, rows, width)."""


def strips(model: Model, read: ReadRows, shape: tuple[int, int], views: Views | None = None) -> Iterator[Strip]:
    """Each pixel is the mean of the tiles that cover it, weighted to favour those that have it near their centre."""
    (height, width), side = shape, model.card.size
    tops, lefts = _starts(height, side), _starts(width, side)
    down, across = _shares(tops, side, height), _shares(lefts, side, width)
    sums = np.zeros((len(model.card.classes), min(side, height), width), np.float32)
    rows_of_tiles = _rows(read, tops, min(side, height), shape, model.card.images.bands)
    for top, next_top, row_share, rows in zip(tops, [*tops[1:], height], down, rows_of_tiles, strict=True):
        tiles = _predicted(model, [rows[:, left : left + side] for left in lefts], views)
        for left, column_share, tile in zip(lefts, across, tiles, strict=True):
            share = np.outer(row_share, column_share)
            sums[:, :, left : left + side] += share * tile[:, : share.shape[0], : share.shape[1]]
        finished = next_top - top
        yield Strip(top, rows[:finished], sums[:, :finished].copy())
        sums = np.concatenate([sums[:, finished:], np.zeros_like(sums[:, :finished])], axis=1)


def _starts(length: int, side: int) -> list[int]:
    """Evenly spaced, with the last tile ending on the edge."""
    spare = max(0, length - side)
    return np.linspace(0, spare, math.ceil(spare / (side * (1 - _OVERLAP))) + 1).round().astype(int).tolist()


def _shares(starts: list[int], side: int, length: int) -> list[np.ndarray]:
    """Each tile's weights along one axis. They sum to 1 at every pixel, so no division is left to do."""
    bump = np.sin(np.pi * (np.arange(side) + 0.5) / side)[:length] ** 2
    total = np.zeros(length)
    for start in starts:
        total[start : start + side] += bump
    return [(bump / total[start : start + side]).astype(np.float32) for start in starts]


def _rows(read: ReadRows, tops: list[int], rows: int, shape: tuple[int, int], bands: int) -> Iterator[np.ndarray]:
    at_once = max(rows, _VALUES_IN_A_READ // (shape[1] * bands))
    first, held = 0, np.empty((0,))
    for top in tops:
        if top + rows > first + len(held):
            first, held = top, read(top, min(top + at_once, shape[0]))
        yield held[top - first : top - first + rows]


def _predicted(model: Model, tiles: list[np.ndarray], views: Views | None) -> Iterator[np.ndarray]:
    side, step = model.card.size, batch_size(model)
    for start in range(0, len(tiles), step):
        yield from averaged(
            model, [model.preprocess(_filled(tile, side)) for tile in tiles[start : start + step]], views
        )


def _filled(tile: np.ndarray, side: int) -> np.ndarray:
    """An image smaller than a tile is mirrored out to one: resizing it would change its resolution."""
    if tile.shape[:2] == (side, side):
        return tile
    return np.pad(tile, [(0, side - tile.shape[0]), (0, side - tile.shape[1]), (0, 0)], mode="symmetric")
