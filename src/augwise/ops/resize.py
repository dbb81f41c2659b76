"""Changing the frame's size. A shrink of more than 2x always averages, so that no source pixel is skipped."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from augwise.engine.geometry import resize
from augwise.engine.keys import Stream
from augwise.engine.steps import Step, Warp
from augwise.ops.arguments import Probability, Side
from augwise.ops.base import Family
from augwise.ops.frame import Frame
from augwise.ops.moving import Resampling


class Resizing(Resampling, abstract=True):
    area_for_downscale: Literal["image", "image_mask"] | None = None
    p: Probability = 1.0

    def resize(self, height: int, width: int, new_height: int, new_width: int) -> Warp:
        averages = self.area_for_downscale and (new_height < height or new_width < width)
        return resize(height, width, new_height, new_width, "area" if averages else self.interpolation)


class Resize(Resizing):
    """Stretches to `height` by `width`."""

    family: ClassVar[Family] = "frame"

    height: Side
    width: Side

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [self.resize(frame.height, frame.width, frame.pixels(self.height), frame.pixels(self.width))]
