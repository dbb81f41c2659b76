"""Cutting a window out of the frame."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from augwise.engine.geometry import crop
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import Probability, Side
from augwise.ops.base import Family
from augwise.ops.frame import Frame
from augwise.ops.moving import Bordered
from augwise.ops.padding import Position, pad_to


class Cropping(Bordered, abstract=True):
    pad_if_needed: bool = False
    pad_position: Position = "center"
    p: Probability = 1.0

    def room(self, rng: Stream, frame: Frame, height: int, width: int) -> tuple[int, int, int, int]:
        """The left, top, height and width of what there is to crop from."""
        if height <= frame.height and width <= frame.width:
            return 0, 0, frame.height, frame.width
        if not self.pad_if_needed:
            raise self.refuse(
                f"the crop needs {height}x{width} pixels, but the image is {frame.height}x{frame.width}. "
                "Crop less, or set pad_if_needed=True."
            )
        return pad_to(rng, frame, height, width, self.pad_position)

    def cut(self, frame: Frame, left: int, top: int, height: int, width: int) -> Sequence[Step]:
        inside = left >= 0 and top >= 0 and left + width <= frame.width and top + height <= frame.height
        return [crop(left, top, height, width, None if inside else self.border)]


class RandomCrop(Cropping):
    """A `height` by `width` window, anywhere."""

    height: Side
    width: Side

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        height, width = frame.pixels(self.height), frame.pixels(self.width)
        left, top, most_height, most_width = self.room(rng, frame, height, width)
        left += rng.offset(most_width - width, "left")
        top += rng.offset(most_height - height, "top")
        return self.cut(frame, left, top, height, width)


class CenterCrop(Cropping):
    """The central `height` by `width` window."""

    family: ClassVar[Family] = "frame"

    height: Side
    width: Side

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        height, width = frame.pixels(self.height), frame.pixels(self.width)
        left, top, most_height, most_width = self.room(rng, frame, height, width)
        return self.cut(frame, left + (most_width - width) // 2, top + (most_height - height) // 2, height, width)


class Crop(Cropping):
    """The window from (`x_min`, `y_min`) up to, but not including, (`x_max`, `y_max`)."""

    family: ClassVar[Family] = "frame"

    x_min: Annotated[int, Field(ge=0)] = 0
    y_min: Annotated[int, Field(ge=0)] = 0
    x_max: Side = 1024
    y_max: Side = 1024

    def __post_init__(self) -> None:
        if self.x_max <= self.x_min or self.y_max <= self.y_min:
            raise self.refuse("x_max and y_max must be greater than x_min and y_min.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        right, bottom = frame.pixels(self.x_max), frame.pixels(self.y_max)
        width, height = (
            min(frame.pixels(self.x_max - self.x_min), right),
            min(frame.pixels(self.y_max - self.y_min), bottom),
        )
        left, top, _, _ = self.room(rng, frame, bottom, right)
        return self.cut(frame, left + right - width, top + bottom - height, height, width)
