"""Adding a border around the frame."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PlainValidator

from augwise.engine.geometry import crop, resize
from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import MOST_SIDE, Probability, Side, pair
from augwise.ops.base import Family
from augwise.ops.frame import Frame
from augwise.ops.moving import Bordered, Resampling, Steady

Position = Literal["center", "top_left", "top_right", "bottom_left", "bottom_right", "random"]


def pad_to(rng: Stream, frame: Frame, height: int, width: int, position: Position) -> tuple[int, int, int, int]:
    """The left, top, height and width of a window of at least this size that holds the frame at `position`."""
    down, across = max(height - frame.height, 0), max(width - frame.width, 0)
    if position == "center":
        left, top = across // 2, down // 2
    elif position == "random":
        left, top = rng.integer((0, across)), rng.integer((0, down))
    else:
        left, top = across * position.endswith("right"), down * position.startswith("bottom")
    return -left, -top, frame.height + down, frame.width + across


Margin = Annotated[int, Field(ge=0, le=MOST_SIDE)]


class Pad(Steady, Bordered):
    """Adds `padding` pixels: one number, (left and right, top and bottom), or (left, top, right, bottom)."""

    family: ClassVar[Family] = "frame"

    padding: Margin | tuple[Margin, Margin] | tuple[Margin, Margin, Margin, Margin] = 0
    p: Probability = 1.0

    @property
    def steady(self) -> bool:
        return self.fill != "random_uniform"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        sides = (self.padding,) if isinstance(self.padding, int) else self.padding
        left, top, right, bottom = [round(side * frame.scale) for side in sides] * (4 // len(sides))
        return [crop(-left, -top, frame.height + top + bottom, frame.width + left + right, self.border)]


class PadIfNeeded(Steady, Bordered):
    """Pads to at least `min_height` by `min_width`, with the image at `position`.

    To pad a side to the next multiple of a number instead, give its divisor, and None as its minimum.
    """

    family: ClassVar[Family] = "frame"

    min_height: Side | None = 1024
    min_width: Side | None = 1024
    pad_height_divisor: Side | None = None
    pad_width_divisor: Side | None = None
    position: Position = "center"
    p: Probability = 1.0

    def __post_init__(self) -> None:
        for side in ("height", "width"):
            if (getattr(self, f"min_{side}") is None) == (getattr(self, f"pad_{side}_divisor") is None):
                raise self.refuse(f"give either min_{side}, or pad_{side}_divisor with min_{side}=None.")

    @property
    def steady(self) -> bool:
        return self.fill != "random_uniform" and self.position != "random"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        height = _padded(frame, frame.height, self.min_height, self.pad_height_divisor)
        width = _padded(frame, frame.width, self.min_width, self.pad_width_divisor)
        if height <= frame.height and width <= frame.width:
            return []
        left, top, height, width = pad_to(rng, frame, height, width, self.position)
        rng.note("window", (left, top, left + width, top + height))
        return [crop(left, top, height, width, self.border)]


def _padded(frame: Frame, side: int, least: int | None, divisor: int | None) -> int:
    return side + -side % divisor if divisor else frame.pixels(least or 1)


def _four_sides(value: Any, most: int) -> Pair | tuple[Pair, ...] | None:
    if value is None:
        return None
    apart = isinstance(value, (tuple, list)) and len(value) == 4
    ranges = tuple(map(pair, value if apart else [value]))
    if any(low < -most or high > most for low, high in ranges):
        raise ValueError(f"it must lie from -{most:,} to {most:,}")
    if most > 1 and any(low % 1 or high % 1 for low, high in ranges):
        raise ValueError("it must be whole pixels. For a share of the side, use percent")
    return ranges if apart else ranges[0]


class CropAndPad(Resampling, Bordered):
    """Moves each side outwards by `px` pixels, or by the share `percent`. Negative amounts crop, down to one pixel.

    Give a number, a range, or four of either: top, right, bottom, left. One range is drawn for each side apart, unless
    `sample_independently` is off. `keep_size` stretches the result back to the frame.
    """

    px: Annotated[Any, PlainValidator(partial(_four_sides, most=MOST_SIDE))] = None
    percent: Annotated[Any, PlainValidator(partial(_four_sides, most=1))] = None
    keep_size: bool = True
    sample_independently: bool = True
    p: Probability = 1.0

    def __post_init__(self) -> None:
        if (self.px is None) == (self.percent is None):
            raise self.refuse("give either px or percent.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        limits, draw = (self.px, rng.integer) if self.px else (self.percent, rng.uniform)
        if len(limits) == 4:
            amounts = [draw(side) for side in limits]
        else:
            amounts = [draw(limits) for _ in range(4)] if self.sample_independently else [draw(limits)] * 4
        height, width = frame.height, frame.width
        if self.px:
            top, right, bottom, left = (round(amount * frame.scale) for amount in amounts)
        else:
            top, right, bottom, left = (int(a * side) for a, side in zip(amounts, (height, width) * 2, strict=True))
        rng.note("sides", (top, right, bottom, left))
        (x, kept_width), (y, kept_height) = _inner(width, -left, -right), _inner(height, -top, -bottom)
        steps = [crop(x, y, kept_height, kept_width)]
        top, right, bottom, left = max(top, 0), max(right, 0), max(bottom, 0), max(left, 0)
        new_height, new_width = kept_height + top + bottom, kept_width + left + right
        if top or right or bottom or left:
            steps.append(crop(-left, -top, new_height, new_width, self.border))
        if self.keep_size:
            steps.append(resize(new_height, new_width, height, width, self.interpolation))
        return steps


def _inner(side: int, before: int, after: int) -> tuple[int, int]:
    """The start and length of what cuts from both ends leave. Cuts that would meet leave the pixel between them."""
    before, after = max(before, 0), max(after, 0)
    if before + after < side:
        return before, side - before - after
    return min(side * before // (before + after), side - 1), 1
