"""Cutting a window of a random size, and stretching it."""

from collections.abc import Sequence
from math import exp, log, sqrt
from typing import Annotated, Any, Literal

from pydantic import PlainValidator

from augwise.engine.geometry import crop
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import Fractions, Positive, Range, Side, WholeRange, pair, within
from augwise.ops.frame import Frame
from augwise.ops.resize import Resizing


class Zooming(Resizing, abstract=True):
    def zoom(self, rng: Stream, left: int, top: int, height: int, width: int, size: tuple[int, int]) -> Sequence[Step]:
        if rng.log is not None:
            rng.note("window", (left, top, left + width, top + height))
        return crop(left, top, height, width), self.resize(height, width, *size)


def anywhere(rng: Stream, frame: Frame, height: int, width: int) -> tuple[int, int]:
    """The left and top of a window of this size, at a random place inside the frame."""
    return rng.offset(frame.width - width), rng.offset(frame.height - height)


class RandomResizedCrop(Zooming):
    """A window with a random share `scale` of the area and a log-uniform aspect `ratio`, stretched to `size`.

    If ten tries don't fit, it takes the largest central window with an allowed aspect, as torchvision does.
    Without `size`, the window is stretched back to the frame's own.
    """

    size: tuple[Side, Side] | None = None
    scale: Fractions = (0.08, 1.0)
    ratio: Annotated[Range, within(1e-6)] = (0.75, 4 / 3)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        most_height, most_width = frame.height, frame.width
        log_ratio = log(self.ratio[0]), log(self.ratio[1])
        for _ in range(10):
            area, aspect = most_height * most_width * rng.uniform(self.scale), exp(rng.uniform(log_ratio))
            height, width = round(sqrt(area / aspect)), round(sqrt(area * aspect))
            if 0 < height <= most_height and 0 < width <= most_width:
                left, top = anywhere(rng, frame, height, width)
                break
        else:
            height = max(min(most_height, round(most_width / self.ratio[0])), 1)
            width = max(min(most_width, round(most_height * self.ratio[1])), 1)
            left, top = (most_width - width) // 2, (most_height - height) // 2
        size = (frame.pixels(self.size[0]), frame.pixels(self.size[1])) if self.size else (most_height, most_width)
        return self.zoom(rng, left, top, height, width, size)


class RandomSizedCrop(Zooming):
    """A window with a height in `min_max_height` pixels and a width of `w2h_ratio` times that, stretched to `size`.

    Heights that wouldn't fit the image are left out of the draw.
    """

    min_max_height: Annotated[WholeRange, within(1)]
    size: tuple[Side, Side]
    w2h_ratio: Positive = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        most = min(frame.height, int(frame.width / self.w2h_ratio) or 1)
        low, high = self.min_max_height
        height = rng.integer((min(frame.pixels(low), most), min(frame.pixels(high), most)))
        width = min(int(height * self.w2h_ratio) or 1, frame.width)
        size = frame.pixels(self.size[0]), frame.pixels(self.size[1])
        return self.zoom(rng, *anywhere(rng, frame, height, width), height, width, size)


def _width(value: Any) -> Any:
    if value is None or (isinstance(value, str) and value == "square"):
        return value
    if isinstance(value, str) or not 0 <= pair(value)[0] <= pair(value)[1] <= 1:
        raise ValueError("it must be a share from 0 to 1, a range of them, or 'square'")
    return pair(value)


class RelativeCrop(Zooming):
    """A window whose `height` and `width` are shares of the frame's, so that it suits an image of any size.

    Without `width` the frame's aspect is kept. With "square", heights that wouldn't fit are left out of the draw.
    `resize_to` stretches the window to those shares of the frame's height and width: (1, 1) keeps the frame's size.
    """

    height: Fractions
    width: Annotated[Any, PlainValidator(_width)] = None
    position: Literal["random", "center"] = "random"
    resize_to: tuple[Positive, Positive] | None = None

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if self.width == "square":
            most = frame.width / frame.height
            share = rng.uniform((min(self.height[0], most), min(self.height[1], most)))
            height = width = round(share * frame.height) or 1
        else:
            share = rng.uniform(self.height, "height")
            height = round(share * frame.height) or 1
            width = round((rng.uniform(self.width, "width") if self.width else share) * frame.width) or 1
        if self.position == "center":
            left, top = (frame.width - width) // 2, (frame.height - height) // 2
        else:
            left, top = anywhere(rng, frame, height, width)
        size = height, width
        if self.resize_to:
            size = round(self.resize_to[0] * frame.height) or 1, round(self.resize_to[1] * frame.width) or 1
        return self.zoom(rng, left, top, height, width, size)
