"""Hiding parts of the image. Masks keep their labels there unless `fill_mask` is given."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import cv2
import numpy as np
from pydantic import PlainValidator

from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Call, Holes, Paint, Rectangle, Step
from augwise.ops.arguments import MaskFill, Range, WholeRange, fill, paint, within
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
            planes = np.moveaxis(image, 2, 0).copy()
            return np.dstack([cv2.inpaint(plane, hidden, 3, _INPAINTING[self.fill]) for plane in planes])

        return [Holes(rectangles, Paint(0.5, relative=True), self.fill_mask), Call("inpainting", inpaint, "bytes")]


class CoarseDropout(Dropping):
    """Paints over rectangles that lie inside the frame. Sizes under 1 are shares of its sides; others are pixels."""

    num_holes_range: Annotated[WholeRange, within(0, 100_000)] = (1, 2)
    hole_height_range: Annotated[Range, within(0)] = (0.1, 0.2)
    hole_width_range: Annotated[Range, within(0)] = (0.1, 0.2)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        rectangles = []
        for _ in range(rng.integer(self.num_holes_range, "num_holes_range")):
            height = _side(rng, frame, self.hole_height_range, frame.height)
            width = _side(rng, frame, self.hole_width_range, frame.width)
            left, top = rng.integer((0, frame.width - width)), rng.integer((0, frame.height - height))
            rectangles.append((left, top, left + width, top + height))
        return self.holes(rng, frame, rectangles)


def _side(rng: Stream, frame: Frame, limits: Pair, most: int) -> int:
    if limits[1] < 1 or 0 < limits[0] < 1 == limits[1]:
        return int(most * rng.uniform(limits))
    return min(frame.pixels(rng.integer(limits)), most)
