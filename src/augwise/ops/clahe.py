"""Contrast-limited adaptive histogram equalisation."""

from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field, PlainValidator

from augwise.engine.cpu.histograms import equalise_tiles
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import within
from augwise.ops.bands import by_colour, call_with_valid
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric, up_to

Tiles = Annotated[int, Field(ge=1, le=256)]


class CLAHE(Photometric):
    """Equalises tile by tile, with the gain in contrast held to `clip_limit` (Zuiderveld, 1994).

    One number x stands for 1 to x. It acts on the Lab lightness of the rgb bands, and on each other band by itself.
    """

    clip_limit: Annotated[Any, PlainValidator(lambda value: up_to(value, 1)), within(1)] = (1.0, 4.0)
    tile_grid_size: tuple[Tiles, Tiles] = (8, 8)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        limit = rng.uniform(self.clip_limit, "clip_limit")

        def on_plane(plane: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
            if valid is None or valid.all():
                return equalise_tiles(plane, limit, *self.tile_grid_size)
            return _around_nodata(plane, valid.astype(bool), limit, *self.tile_grid_size)

        def on_lightness(image: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
            lab = cv2.cvtColor(image, cv2.COLOR_RGB2LAB)
            cv2.insertChannel(on_plane(cv2.extractChannel(lab, 0), valid), lab, 0)
            return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)

        return by_colour(frame, call_with_valid("CLAHE", on_lightness), call_with_valid("CLAHE", on_plane, apart=True))


def _around_nodata(plane: np.ndarray, valid: np.ndarray, limit: float, columns: int, rows: int) -> np.ndarray:
    """CLAHE from the valid pixels alone, which OpenCV can't do. A tile has a say in proportion to how many it holds."""
    height, width = plane.shape
    y, x = (np.arange(height)[:, None] + 0.5) * rows / height, (np.arange(width) + 0.5) * columns / width
    places = (y.astype(int) * columns + x.astype(int)) * 256 + plane
    counts = np.bincount(places[valid], minlength=rows * columns * 256).reshape(rows, columns, 256)
    sizes = counts.sum(axis=2)
    kept = np.minimum(counts, np.maximum(limit * sizes // 256, 1)[..., None])
    running = (kept + ((sizes - kept.sum(axis=2)) / 256)[..., None]).cumsum(axis=2)
    below, total = np.zeros((2, height, width))
    for (row, down), (column, across) in product(_neighbours(y, rows), _neighbours(x, columns)):
        below += down * across * running[row, column, plane]
        total += down * across * sizes[row, column]
    return np.rint(255 * below / np.maximum(total, 1e-9)).astype(np.uint8)


def _neighbours(place: np.ndarray, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The tiles whose centres lie on either side of each place, with their weights."""
    before, share = np.divmod(place - 0.5, 1)
    tile = before.astype(int)
    return [(np.maximum(tile, 0), 1 - share), (np.minimum(tile + 1, count - 1), share)]
