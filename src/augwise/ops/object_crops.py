"""Crops that look at the mask or the boxes, so as to keep what is labelled."""

from collections.abc import Sequence
from functools import reduce
from math import ceil

import numpy as np

from augwise.engine.cpu.executor import run_masks
from augwise.engine.geometry import crop
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import Probability, Side
from augwise.ops.crops import Cropping
from augwise.ops.frame import Frame
from augwise.ops.moving import Geometric
from augwise.ops.zooms import Zooming, anywhere


class CropNonEmptyMaskIfExists(Cropping):
    """A `height` by `width` window that holds a random labelled pixel of the masks, or lies anywhere if they have none.

    0, the ignore index, `ignore_values` and the planes `ignore_channels` don't count as labels.
    """

    height: Side
    width: Side
    ignore_values: tuple[int, ...] | None = None
    ignore_channels: tuple[int, ...] | None = None

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if not frame.source_masks:
            raise self.refuse("it needs a mask: pipe(image=image, mask=mask). Without one, use RandomCrop.")
        height, width = frame.pixels(self.height), frame.pixels(self.width)
        first_left, first_top, most_height, most_width = self.room(rng, frame, height, width)
        last_left, last_top = first_left + most_width - width, first_top + most_height - height
        masks = run_masks(frame.steps, frame.source_masks, frame.ignore_index) if frame.steps else frame.source_masks
        labelled = np.flatnonzero(reduce(np.logical_or, [self._labelled(mask, frame) for mask in masks]))
        if len(labelled):
            y, x = divmod(int(labelled[rng.integer((0, len(labelled) - 1))]), frame.width)
            left = min(max(x - rng.integer((0, width - 1)), first_left), last_left)
            top = min(max(y - rng.integer((0, height - 1)), first_top), last_top)
        else:
            left, top = rng.integer((first_left, last_left)), rng.integer((first_top, last_top))
        rng.note("window", (left, top, left + width, top + height))
        return self.cut(frame, left, top, height, width)

    def _labelled(self, mask: np.ndarray, frame: Frame) -> np.ndarray:
        if mask.ndim == 3 and self.ignore_channels:
            mask = mask[..., [plane for plane in range(mask.shape[2]) if plane not in self.ignore_channels]]
        labelled = mask != 0
        for value in (frame.ignore_index, *(self.ignore_values or ())):
            if value:
                labelled &= mask != value
        return labelled.any(axis=2) if mask.ndim == 3 else labelled


def _around_boxes(rng: Stream, frame: Frame, erosion: float) -> tuple[int, int, int, int]:
    """The left, top, height and width of a random window around the boxes."""
    boxes = frame.boxes()
    if not len(boxes) or erosion == 1:
        height = rng.integer((int(frame.height * (1 - erosion)) or 1, frame.height))
        width = height * frame.width // frame.height or 1
        return *anywhere(rng, frame, height, width), height, width
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0).tolist(), boxes[:, 2:].max(axis=0).tolist()
    (left, width), (top, height) = (
        _around(rng, left, right, frame.width, erosion),
        _around(rng, top, bottom, frame.height, erosion),
    )
    return left, top, height, width


def _around(rng: Stream, low: float, high: float, side: int, erosion: float) -> tuple[int, int]:
    inset = (high - low) * erosion / 2 + 1e-4  # so that the rounding of a box's format can't change the draw
    start = rng.integer((0, min(int(low + inset), side - 1)))
    return start, rng.integer((max(ceil(high - inset), start + 1), side)) - start


class BBoxSafeRandomCrop(Geometric):
    """A window whose sides fall anywhere between the frame's and those of the rectangle around all boxes.

    `erosion_rate` first takes that share off the rectangle's width and height. Without boxes, the window keeps the
    frame's aspect, and at least 1 - `erosion_rate` of its sides.
    """

    erosion_rate: Probability = 0.0
    p: Probability = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        left, top, height, width = _around_boxes(rng, frame, self.erosion_rate)
        rng.note("window", (left, top, left + width, top + height))
        return [crop(left, top, height, width)]


class RandomSizedBBoxSafeCrop(Zooming):
    """The window of `BBoxSafeRandomCrop`, stretched to `height` by `width`."""

    height: Side
    width: Side
    erosion_rate: Probability = 0.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        size = frame.pixels(self.height), frame.pixels(self.width)
        return self.zoom(rng, *_around_boxes(rng, frame, self.erosion_rate), size)
