"""Filters, on every band."""

from collections.abc import Sequence
from typing import Annotated, Any

import cv2
from pydantic import PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Filter, Step
from augwise.ops.arguments import pair, within
from augwise.ops.frame import Frame
from augwise.ops.noise import Noisy

UpTo = Annotated[Any, PlainValidator(lambda v: pair((0, v) if isinstance(v, (int, float)) else v)), within(0, 1000)]


class GaussianBlur(Noisy):
    """Smooths with a Gaussian whose deviation in pixels comes from `sigma_limit`.

    `blur_limit` is the kernel's width, made odd; at 0 the kernel reaches 3.5 deviations. One number x stands for 0 to x.
    """

    blur_limit: UpTo = (0.0, 0.0)
    sigma_limit: UpTo = (0.5, 3.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        sigma = rng.uniform(self.sigma_limit, "sigma_limit") * frame.scale
        width = rng.integer(self.blur_limit, "blur_limit")
        width = frame.pixels(width) | 1 if width else 2 * int(3.5 * sigma) + 1
        return [Filter(cv2.getGaussianKernel(width, sigma, cv2.CV_32F).ravel())] if width > 1 and sigma else []
