"""Filters, on every band."""

from collections.abc import Sequence
from dataclasses import field
from functools import lru_cache
from math import cos, radians, sin
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import Field, PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Call, Filter, Step
from augwise.ops.arguments import Fractions, Positive, Range, pair, within
from augwise.ops.bands import any_bands
from augwise.ops.frame import Frame
from augwise.ops.noise import Noisy
from augwise.ops.tone import up_to

UpTo = Annotated[Any, PlainValidator(lambda value: up_to(value, 0)), within(0, 1000)]

_SAME = np.pad(np.ones((1, 1), np.float32), 1)
_SMOOTH = (1 + 4 * _SAME) / 13
_RING = np.pad(np.zeros((3, 3), np.float32), 1, constant_values=1 / 16)


def pillow_blur() -> Step:
    """Pillow's `ImageFilter.BLUR`: the mean of the ring two pixels out. Unlike Pillow, these filter the border too."""
    return Filter(_RING)


def pillow_smooth() -> Step:
    """Pillow's `ImageFilter.SMOOTH`."""
    return Filter(_SMOOTH)


def sharpness(factor: float) -> Step:
    """Pillow's `ImageEnhance.Sharpness`: 0 gives the smoothed image, 1 the image itself, and more sharpens."""
    return Filter(_SMOOTH + np.float32(factor) * (_SAME - _SMOOTH))


class GaussianBlur(Noisy):
    """Smooths with a Gaussian whose deviation in pixels comes from `sigma_limit`.

    `blur_limit` is the kernel's width, made odd; at 0 the kernel reaches 3.5 deviations. With a `sigma_limit` of 0 the
    deviation follows from the width, as in OpenCV. One number x stands for 0 to x.
    """

    blur_limit: UpTo = (0.0, 0.0)
    sigma_limit: UpTo = (0.5, 3.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        sigma = rng.uniform(self.sigma_limit, "sigma_limit") * frame.scale
        width = rng.integer(self.blur_limit, "blur_limit")
        width = frame.pixels(width) | 1 if width else 2 * int(3.5 * sigma) + 1
        return [Filter(cv2.getGaussianKernel(width, sigma, cv2.CV_32F).ravel())] if width > 1 else []


def _odd_widths(value: Any) -> tuple[int, int]:
    low, high = pair((min(3, value), value) if isinstance(value, (int, float)) else value)
    return max(int(low) | 1, 3), max(int(high) | 1, 3)


OddWidths = Annotated[Any, PlainValidator(_odd_widths), within(3, 255)]  # x stands for 3 to x


def _width(rng: Stream, frame: Frame, limits: tuple[int, int]) -> int:
    return frame.pixels(rng.note("blur_limit", 2 * rng.integer((limits[0] // 2, limits[1] // 2)) + 1)) | 1


@lru_cache(maxsize=64)
def _box(width: int) -> Filter:
    return Filter(np.full(width, 1 / width, np.float32))


class Blur(Noisy):
    """Averages a square whose side is an odd number of pixels from `blur_limit`. One number x stands for 3 to x."""

    blur_limit: OddWidths = (3, 7)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        width = _width(rng, frame, self.blur_limit)
        return [_box(width)] if width > 1 else []


class MedianBlur(Noisy):
    """Takes the median of a square whose side is an odd number of pixels from `blur_limit`.

    On images deeper than uint8, a median of over 5 pixels a side is right to a 255th of the range.
    """

    blur_limit: OddWidths = (3, 7)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        width = min(_width(rng, frame, self.blur_limit), 255)  # OpenCV counts a square's values in 16 bits
        form: Literal["bytes", "unit"] = "bytes" if width > 5 or frame.units.dtype == np.uint8 else "unit"
        return [Call("median", any_bands(lambda image: cv2.medianBlur(image, width)), form)] if width > 1 else []


class MotionBlur(Noisy):
    """Averages along a line, an odd number of pixels from `blur_limit` long, at an angle in degrees.

    A direction of 0 reaches equally far both ways, 1 only forwards and -1 only backwards. `allow_shifted` also moves
    the line off centre by up to a quarter of its length. With `random_ends` the line instead joins two random pixels
    of a square that wide, as in Albumentations 1.3, and is centred unless `allow_shifted`.
    """

    blur_limit: OddWidths = (3, 7)
    allow_shifted: bool = True
    angle_range: Range = (0.0, 360.0)
    direction_range: Annotated[Range, within(-1, 1)] = (-1.0, 1.0)
    random_ends: bool = field(default=False, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        width = _width(rng, frame, self.blur_limit)
        if width == 1:
            return []
        kernel = (self._between_ends if self.random_ends else self._at_an_angle)(rng, width)
        return [Filter(kernel / np.float32(np.count_nonzero(kernel)))]

    def _between_ends(self, rng: Stream, width: int) -> np.ndarray:
        first = rng.integer((0, width**2 - 1))
        start, end = divmod(first, width), divmod((first + rng.integer((1, width**2 - 1))) % width**2, width)
        if not self.allow_shifted:
            middle, x, y = width // 2, int((end[0] - start[0]) / 2), int((end[1] - start[1]) / 2)
            start, end = (middle - x, middle - y), (middle + x, middle + y)
        return cv2.line(np.zeros((width, width), np.float32), rng.note("start", start), rng.note("end", end), 1)

    def _at_an_angle(self, rng: Stream, width: int) -> np.ndarray:
        angle, reach = radians(rng.uniform(self.angle_range, "angle_range")), width // 2
        direction = rng.uniform(self.direction_range, "direction_range")
        start, end = -reach * (1 - max(direction, 0)), reach * (1 + min(direction, 0))
        x, y = (reach + rng.uniform((-reach, reach)) / 2 if self.allow_shifted else reach for _ in "xy")
        kernel, last = np.zeros((width, width), np.float32), width - 1
        for point in range(width):
            along = start + (end - start) * point / last
            row, column = round(y + along * sin(angle)), round(x + along * cos(angle))
            kernel[min(max(row, 0), last), min(max(column, 0), last)] = 1
        return kernel


class Sharpen(Noisy):
    """Blends in a sharpened image by `alpha`.

    With the "kernel" method that is `lightness` times each pixel, plus its differences from its eight neighbours.
    With "gaussian" it is an unsharp mask: the pixel plus its difference from a blur of `kernel_size` and `sigma`.
    """

    alpha: Fractions = (0.2, 0.5)
    lightness: Annotated[Range, within(0)] = (0.5, 1.0)
    method: Literal["kernel", "gaussian"] = "kernel"
    kernel_size: Annotated[int, Field(ge=3, le=255)] = 5
    sigma: Positive = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        alpha = rng.uniform(self.alpha, "alpha")
        if self.method == "kernel":
            kernel = np.full((3, 3), -alpha, np.float32)
            kernel[1, 1] = 1 + alpha * (7 + rng.uniform(self.lightness, "lightness"))
        else:
            width = frame.pixels(self.kernel_size) | 1
            bell = cv2.getGaussianKernel(width, self.sigma * frame.scale, cv2.CV_32F)
            kernel = bell * bell.T * np.float32(-alpha)
            kernel[width // 2, width // 2] += 1 + alpha
        return [Filter(kernel)]
