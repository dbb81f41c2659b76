"""Turning, scaling, shearing and shifting about the frame's centre."""

from collections.abc import Sequence
from dataclasses import field, replace
from math import ceil, cos, radians, sin, tan
from typing import Annotated, Any

from pydantic import PlainValidator

from augwise.engine.geometry import warp
from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Step, Warp
from augwise.ops.arguments import PerAxis, Range, RotateMethod, Symmetric, axes, per_axis, within
from augwise.ops.frame import Frame
from augwise.ops.moving import INSIDE, Bordered, Resampling


class Centred(Resampling, Bordered, abstract=True):
    rotate_method: RotateMethod = "largest_box"

    def about_centre(
        self,
        frame: Frame,
        degrees: float = 0.0,
        scale: Pair = (1.0, 1.0),
        shift: Pair = (0.0, 0.0),
        shear: Pair = (0.0, 0.0),
        size: tuple[int, int] | None = None,
        fit: bool = False,
    ) -> Warp:
        """Scales, turns counter-clockwise, shears (in degrees) and shifts. Pairs are (x, y); `size` is the output's."""
        cosine, sine = cos(radians(degrees)), sin(radians(degrees))
        a, b, d, e = cosine * scale[0], sine * scale[1], -sine * scale[0], cosine * scale[1]
        if shear != (0.0, 0.0):
            lean_x, lean_y = tan(radians(-shear[0])), tan(radians(-shear[1]))
            a, b, d, e = a + lean_x * d, b + lean_x * e, d + lean_y * a, e + lean_y * b
        height, width = size or (frame.height, frame.width)
        if fit:
            height = ceil(abs(d) * frame.width + abs(e) * frame.height - 1e-6)
            width = ceil(abs(a) * frame.width + abs(b) * frame.height - 1e-6)
            shift = (0.0, 0.0)
        return self.centred(frame, (a, b, d, e), height, width, shift)

    def centred(self, frame: Frame, linear: Sequence[float], height: int, width: int, shift: Pair = (0.0, 0.0)) -> Warp:
        """The row-major 2 by 2 map `linear`, from the frame's centre to that of a frame of this size, and a shift."""
        a, b, d, e = linear
        c = (width - a * frame.width - b * frame.height) / 2 + shift[0]
        f = (height - d * frame.width - e * frame.height) / 2 + shift[1]
        return warp((a, b, c, d, e, f), height, width, self.interpolation, self.border, self.rotate_method == "ellipse")


class Affine(Centred):
    """Scales, turns counter-clockwise by `rotate` degrees, shears by `shear` degrees and shifts by whole pixels.

    A range is drawn for each axis apart, or given as {"x": range, "y": range}. `keep_ratio` draws one scale for both;
    `balanced_scale` shrinks as often as it enlarges; `fit_output` makes the frame just hold the result.
    """

    scale: Annotated[Any, PlainValidator(lambda value: per_axis(value, absent=1)), within(1e-6)] = (1.0, 1.0)
    translate_percent: PerAxis | None = None
    translate_px: PerAxis | None = None
    rotate: Range = (0.0, 0.0)
    shear: PerAxis = (0.0, 0.0)
    fit_output: bool = field(default=False, kw_only=True)
    keep_ratio: bool = field(default=False, kw_only=True)
    balanced_scale: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.translate_percent is not None and self.translate_px is not None:
            raise self.refuse("give translate_percent or translate_px, not both.")
        if self.keep_ratio and len(set(axes(self.scale))) > 1:
            raise self.refuse("keep_ratio needs the same scale range for x and y.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        along_x, along_y = axes(self.scale)
        scale_x = self._scale(rng, along_x)
        scale = rng.note("scale", (scale_x, scale_x if self.keep_ratio else self._scale(rng, along_y)))
        shift = shear = (0.0, 0.0)
        if self.translate_px is not None:
            along_x, along_y = axes(self.translate_px)
            x, y = rng.note("translate_px", (rng.integer(along_x), rng.integer(along_y)))
            shift = round(x * frame.scale), round(y * frame.scale)
        elif self.translate_percent is not None:
            along_x, along_y = axes(self.translate_percent)
            share_x, share_y = rng.note("translate_percent", (rng.uniform(along_x), rng.uniform(along_y)))
            shift = int(share_x * frame.width), int(share_y * frame.height)
        if self.shear != (0.0, 0.0):
            along_x, along_y = axes(self.shear)
            shear = rng.note("shear", (rng.uniform(along_x), rng.uniform(along_y)))
        return [self.about_centre(frame, rng.uniform(self.rotate, "rotate"), scale, shift, shear, fit=self.fit_output)]

    def _scale(self, rng: Stream, limits: Pair) -> float:
        if self.balanced_scale and limits[0] < 1 < limits[1]:
            limits = (limits[0], 1.0) if rng.chance(0.5) else (1.0, limits[1])
        return rng.uniform(limits)


class ShiftScaleRotate(Centred):
    """Scales both axes by 1 + `scale_limit`, turns by `rotate_limit` degrees, and shifts by a share of each side.

    The shift is in whole pixels. `shift_limit_x` and `shift_limit_y` replace `shift_limit` for their axis.
    """

    shift_limit: Annotated[Symmetric, within(-1, 1)] = (-0.0625, 0.0625)
    scale_limit: Annotated[Symmetric, within(-0.999)] = (-0.1, 0.1)
    rotate_limit: Symmetric = (-45.0, 45.0)
    shift_limit_x: Annotated[Symmetric, within(-1, 1)] | None = field(default=None, kw_only=True)
    shift_limit_y: Annotated[Symmetric, within(-1, 1)] | None = field(default=None, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        scale = 1 + rng.uniform(self.scale_limit, "scale_limit")
        across = rng.uniform(self.shift_limit_x or self.shift_limit, "shift_x")
        down = rng.uniform(self.shift_limit_y or self.shift_limit, "shift_y")
        shift = int(across * frame.width), int(down * frame.height)
        return [self.about_centre(frame, rng.uniform(self.rotate_limit, "rotate_limit"), (scale, scale), shift)]


class Rotate(Centred):
    """Turns counter-clockwise by `limit` degrees. `crop_border` keeps the largest window that shows no border."""

    limit: Symmetric = (-90.0, 90.0)
    crop_border: bool = field(default=False, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        degrees = rng.uniform(self.limit, "limit")
        if not self.crop_border:
            return [self.about_centre(frame, degrees)]
        turn = self.about_centre(frame, degrees, size=_inscribed(frame.height, frame.width, degrees))
        return [replace(turn, border=INSIDE)]


def _inscribed(height: int, width: int, degrees: float) -> tuple[int, int]:
    """The size of the largest upright rectangle inside a turned frame."""
    cosine, sine = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    if min(height, width) <= 2 * sine * cosine * max(height, width) + 1e-9:
        # Two opposite corners touch the long sides, and the short sides are out of reach.
        down, across = (height / cosine, height / sine) if width >= height else (width / sine, width / cosine)
        down, across = down / 2, across / 2
    else:
        determinant = cosine**2 - sine**2
        down, across = (height * cosine - width * sine) / determinant, (width * cosine - height * sine) / determinant
    return int(down + 1e-6) or 1, int(across + 1e-6) or 1


class SafeRotate(Centred):
    """Turns counter-clockwise by `limit` degrees, then squeezes each axis to keep the whole image in the frame."""

    limit: Symmetric = (-90.0, 90.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        angle, height, width = radians(rng.uniform(self.limit, "limit")), frame.height, frame.width
        cosine, sine = cos(angle), sin(angle)
        across = width / (abs(cosine) * width + abs(sine) * height)
        down = height / (abs(sine) * width + abs(cosine) * height)
        return [self.centred(frame, (across * cosine, across * sine, -down * sine, down * cosine), height, width)]
