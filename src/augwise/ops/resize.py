"""Changing the frame's size. A shrink of more than 2x always averages, so that no source pixel is skipped."""

from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from augwise.engine.geometry import resize
from augwise.engine.keys import Stream
from augwise.engine.steps import Step, Warp
from augwise.ops.arguments import Probability, Side, Symmetric, within
from augwise.ops.base import Family
from augwise.ops.frame import Frame
from augwise.ops.moving import Resampling, Steady


class Resizing(Resampling, abstract=True):
    area_for_downscale: Literal["image", "image_mask"] | None = None
    p: Probability = 1.0

    def resize(self, height: int, width: int, new_height: int, new_width: int) -> Warp:
        averages = self.area_for_downscale and (new_height < height or new_width < width)
        return resize(height, width, new_height, new_width, "area" if averages else self.interpolation)


class Resize(Resizing, Steady):
    """Stretches to `height` by `width`."""

    family: ClassVar[Family] = "frame"

    height: Side
    width: Side

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [self.resize(frame.height, frame.width, frame.pixels(self.height), frame.pixels(self.width))]


class RandomScale(Resizing):
    """Resizes the frame by 1 + `scale_limit`, rounding its sides down. To zoom within the frame, use `Affine`."""

    scale_limit: Annotated[Symmetric, within(-1)] = (-0.1, 0.1)
    p: Probability = 0.5

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        scale = 1 + rng.uniform(self.scale_limit, "scale_limit")
        height, width = frame.height, frame.width
        return [self.resize(height, width, int(height * scale) or 1, int(width * scale) or 1)]


class LongestMaxSize(Resizing, Steady):
    """Keeps the aspect, and makes the longer side `max_size`, or one of a list of them.

    `max_size_hw` instead fits the frame inside a height and a width, either of which may be None.
    """

    family: ClassVar[Family] = "frame"
    _binding: ClassVar[Callable[[list[float]], float]] = min

    max_size: Side | Annotated[tuple[Side, ...], Field(min_length=1)] | None = None
    max_size_hw: tuple[Side | None, Side | None] | None = None

    def __post_init__(self) -> None:
        if (self.max_size is not None) == any(self.max_size_hw or ()):
            raise self.refuse("give either max_size, or max_size_hw with at least one side.")

    @property
    def steady(self) -> bool:
        return not isinstance(self.max_size, tuple)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        side = rng.choice(self.max_size, "max_size") if isinstance(self.max_size, tuple) else self.max_size
        height, width = frame.height, frame.width
        sides = zip((side, side) if side else self.max_size_hw or (), (height, width), strict=True)
        scale = type(self)._binding([frame.pixels(wanted) / now for wanted, now in sides if wanted])
        return [self.resize(height, width, round(height * scale) or 1, round(width * scale) or 1)]


class SmallestMaxSize(LongestMaxSize):
    """Keeps the aspect, and makes the shorter side `max_size`, or one of a list of them.

    `max_size_hw` instead makes the frame just cover a height and a width, either of which may be None.
    """

    _binding: ClassVar[Callable[[list[float]], float]] = max
