"""Hiding parts of the image. Masks keep their labels there unless `fill_mask` is given."""

from collections.abc import Sequence
from dataclasses import field
from math import sqrt
from typing import Annotated, Any, ClassVar

import cv2
import numpy as np
from pydantic import Field, PlainValidator

from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Call, Holes, Paint, Rectangle, Step
from augwise.ops.arguments import Fractions, MaskFill, Probability, Range, Side, WholeRange, fill, paint, within
from augwise.ops.bands import each_band
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame

_INPAINTING = {"inpaint_telea": cv2.INPAINT_TELEA, "inpaint_ns": cv2.INPAINT_NS}
HoleFill = Annotated[Any, PlainValidator(lambda v: fill(v, "random", "random_uniform", "random_grey", *_INPAINTING))]


class Dropping(Op, abstract=True):
    """`fill` may also be "random" (noise), "random_uniform" or "random_grey" (one colour a hole), or an inpainting."""

    family: ClassVar[Family] = "dropping"

    fill: HoleFill = 0
    fill_mask: MaskFill = None

    def holes(self, rng: Stream, frame: Frame, rectangles: Sequence[Rectangle] | np.ndarray) -> Sequence[Step]:
        rng.note("holes", rectangles)
        if not len(rectangles):
            return []
        if self.fill == "random":
            return [Holes(rectangles, None, self.fill_mask, rng.word())]
        if self.fill in ("random_uniform", "random_grey"):
            bands = range(frame.bands if self.fill == "random_uniform" else 1)
            paints = [Paint([rng.random() for _ in bands], relative=True) for _ in rectangles]
            return [Holes(rectangles, paints, self.fill_mask)]
        if self.fill not in _INPAINTING:
            return [Holes(rectangles, paint(self.fill), self.fill_mask)]

        def inpaint(image: np.ndarray) -> np.ndarray:
            hidden = np.zeros(image.shape[:2], np.uint8)
            for left, top, right, bottom in rectangles:
                hidden[top:bottom, left:right] = 1
            return each_band(lambda plane: cv2.inpaint(plane, hidden, 3, _INPAINTING[self.fill]))(image)

        return [Holes(rectangles, Paint(0.5, relative=True), self.fill_mask), Call("inpainting", inpaint, "bytes")]


class CoarseDropout(Dropping):
    """Paints over rectangles. Sizes under 1 are shares of the frame's sides; others are pixels.

    They lie inside the frame, or with `overhang` are centred anywhere in it, as in Cutout (DeVries and Taylor, 2017).
    """

    num_holes_range: Annotated[WholeRange, within(0, 100_000)] = (1, 2)
    hole_height_range: Annotated[Range, within(0)] = (0.1, 0.2)
    hole_width_range: Annotated[Range, within(0)] = (0.1, 0.2)
    overhang: bool = field(default=False, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        rectangles = []
        for _ in range(rng.integer(self.num_holes_range, "num_holes_range")):
            height = _side(rng, frame, self.hole_height_range, frame.height)
            width = _side(rng, frame, self.hole_width_range, frame.width)
            rectangles.append((_centred if self.overhang else _inside)(rng, frame, height, width))
        return self.holes(rng, frame, rectangles)


def _side(rng: Stream, frame: Frame, limits: Pair, most: int) -> int:
    if limits[1] < 1 or 0 < limits[0] < 1 == limits[1]:
        return int(most * rng.uniform(limits))
    return min(frame.pixels(rng.integer(limits)), most)


def _inside(rng: Stream, frame: Frame, height: int, width: int) -> Rectangle:
    left, top = rng.integer((0, frame.width - width)), rng.integer((0, frame.height - height))
    return left, top, left + width, top + height


def _centred(rng: Stream, frame: Frame, height: int, width: int) -> Rectangle:
    left, top = round(rng.random() * frame.width - width / 2), round(rng.random() * frame.height - height / 2)
    return max(left, 0), max(top, 0), min(left + width, frame.width), min(top + height, frame.height)


class Erasing(Dropping):
    """Paints over one rectangle, whose area is a share `scale` of the frame (Zhong et al., 2020).

    `ratio` is its width over its height. A frame that can hold no such rectangle stays as it is.
    """

    scale: Fractions = (0.02, 0.33)
    ratio: Annotated[Range, within(1e-6)] = (0.3, 3.3)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        height, width, (tallest, widest) = frame.height, frame.width, self.ratio
        most = min(self.scale[1], widest * height / width, width / (tallest * height))
        if most < self.scale[0] or not (area := rng.uniform((self.scale[0], most), "scale") * height * width):
            return []
        ratio = rng.uniform((max(tallest, area / height**2), min(widest, width**2 / area)), "ratio")
        return self.holes(rng, frame, [_inside(rng, frame, round(sqrt(area / ratio)), round(sqrt(area * ratio)))])


def _cells(frame: Frame, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The corners and sizes, as x and y, of the cells of an even grid. None is under a pixel."""
    rows, columns = min(max(rows, 1), frame.height), min(max(columns, 1), frame.width)
    edges = np.empty((rows + 1, columns + 1, 2), np.int64)
    edges[..., 0] = np.arange(columns + 1) * frame.width // columns
    edges[..., 1] = np.arange(rows + 1)[:, None] * frame.height // rows
    return edges[:-1, :-1].reshape(-1, 2), (edges[1:, 1:] - edges[:-1, :-1]).reshape(-1, 2)


class GridDropout(Dropping):
    """Paints a hole in each cell of a grid, `ratio` of the cell on each side: GridMask (Chen et al., 2020).

    The grid has `holes_number_xy` cells, or cells of about `unit_size_range` pixels, or else ten a side. A hole lies
    anywhere in its cell, or without `random_offset` at `shift_xy` pixels from the cell's corner.
    """

    ratio: Annotated[float, Field(gt=0, le=1)] = 0.5
    random_offset: bool = True
    unit_size_range: Annotated[WholeRange, within(2)] | None = None
    holes_number_xy: tuple[Side, Side] | None = None
    shift_xy: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0)]] = (0, 0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        corners, cells = _cells(frame, *self._grid(rng, frame))
        holes = np.minimum(np.maximum((cells * self.ratio).astype(np.int64), 1), cells - 1)
        size = (frame.width, frame.height)
        if self.random_offset:
            corners = corners + (rng.generator().random(cells.shape) * (cells - holes + 1)).astype(np.int64)
        else:
            corners = np.minimum(corners + [round(shift * frame.scale) for shift in self.shift_xy], size - holes)
        return self.holes(rng, frame, np.concatenate([corners, corners + holes], axis=1))

    def _grid(self, rng: Stream, frame: Frame) -> tuple[int, int]:
        if self.holes_number_xy:
            return self.holes_number_xy[1], self.holes_number_xy[0]
        if self.unit_size_range is None:
            return frame.height // max(frame.height // 10, 2), frame.width // max(frame.width // 10, 2)
        unit = rng.integer(self.unit_size_range, "unit_size_range")
        # A hole is at least a pixel, so in a smaller frame the cells stop shrinking with it, or more would be hidden.
        unit = max(frame.pixels(unit), round(unit / max(int(unit * self.ratio), 1)), 2)
        return frame.height // unit, frame.width // unit


class HideAndSeek(Dropping):
    """Cuts the frame into `grid` cells a side, and hides each with probability `hide_prob` (Singh and Lee, 2017)."""

    grid: Annotated[WholeRange, within(1, 256)] = (4, 4)
    hide_prob: Probability = 0.5

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        count = rng.integer(self.grid, "grid")
        corners, cells = _cells(frame, count, count)
        hidden = rng.generator().random(len(cells)) < self.hide_prob
        return self.holes(rng, frame, np.concatenate([corners, corners + cells], axis=1)[hidden])
