"""Random changes to each value, sized for each band's range."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.keys import Stream
from augwise.engine.steps import Call, Noise, Step
from augwise.ops.arguments import Fractions, Range, within
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame


class Noisy(Op, abstract=True):
    family: ClassVar[Family] = "noise"


class GaussNoise(Noisy):
    """Adds normal noise. Its deviation and mean are shares of the value range.

    Without `per_channel` a pixel's bands get the same noise. A `noise_scale_factor` under 1 draws it that much coarser.
    """

    std_range: Fractions = (0.2, 0.44)
    mean_range: Annotated[Range, within(-1, 1)] = (0.0, 0.0)
    per_channel: bool = True
    noise_scale_factor: Annotated[float, Field(gt=0, le=1)] = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        deviation, mean = rng.uniform(self.std_range, "std_range"), rng.uniform(self.mean_range, "mean_range")
        seed = rng.word()
        if self.noise_scale_factor == 1:
            return [Noise("normal", mean, deviation, seed, shared=not self.per_channel)]

        def add_coarse(image: np.ndarray) -> np.ndarray:
            height, width, bands = image.shape
            size = (max(int(height * self.noise_scale_factor), 1), max(int(width * self.noise_scale_factor), 1))
            planes = np.random.default_rng(seed).standard_normal((bands if self.per_channel else 1, *size), np.float32)
            return image + (np.dstack([cv2.resize(plane, (width, height)) for plane in planes]) * deviation + mean)

        return [Call("coarse noise", add_coarse, "unit")]
