"""Bending the image by a stretched grid or a lens."""

from collections.abc import Sequence
from dataclasses import field
from functools import lru_cache
from itertools import accumulate
from math import ceil, sqrt
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from augwise.engine import steps
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import Symmetric, within
from augwise.ops.elastic import Distorting
from augwise.ops.frame import Frame
from augwise.ops.moving import INSIDE

_LENS_ERROR = 0.05  # pixels by which the interpolated lens may miss its formula


class GridDistortion(Distorting):
    """Cuts each axis into `num_steps` equal cells, each of which shows 1 + `distort_limit` times its length of source.

    `normalized` scales those lengths to add up to the side, so that the end knots stay and no border shows. Without it
    the top left corner stays and the far edges wander, as by default in Albumentations 1.x.
    """

    num_steps: Annotated[int, Field(ge=1, le=1000)] = 5
    distort_limit: Annotated[Symmetric, within(-1)] = (-0.3, 0.3)
    normalized: bool = field(default=True, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        shifts = np.empty((self.num_steps + 1, self.num_steps + 1, 2), np.float32)
        shifts[..., 0] = self._knots(rng, frame.width, "steps_x")
        shifts.T[1] = self._knots(rng, frame.height, "steps_y")
        border = INSIDE if self.normalized else self.border
        return [steps.Field(shifts, frame.height, frame.width, self.interpolation, border)]

    def _knots(self, rng: Stream, side: int, name: str) -> list[float]:
        """How far each knot looks from its own place."""
        lengths = rng.note(name, [max(1 + rng.uniform(self.distort_limit), 1e-3) for _ in range(self.num_steps)])
        cell = side / self.num_steps
        unit = side / sum(lengths) if self.normalized else cell
        return [reached * unit - knot * cell for knot, reached in enumerate(accumulate(lengths, initial=0.0))]


class OpticalDistortion(Distorting):
    """A lens: barrel distortion for a positive k, drawn from `distort_limit`, and pincushion for a negative one.

    Each pixel looks further from the centre by a factor. For "camera" that is OpenCV's 1 + k r^2 + k r^4, with x and y
    in shares of the sides; for "fisheye", 1 + k r^2, with r = 1 in the corners. `shift_limit`, from Albumentations 1.x,
    moves the camera along each axis by a number of pixels, rounded.
    """

    distort_limit: Annotated[Symmetric, within(-100, 100)] = (-0.05, 0.05)
    shift_limit: Symmetric = field(default=(0.0, 0.0), kw_only=True)
    mode: Literal["camera", "fisheye"] = field(default="camera", kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        k, height, width = rng.uniform(self.distort_limit, "distort_limit"), frame.height, frame.width
        # Interpolation misses by an eighth of the curvature times the squared cell: under 2 k side / cells^2 here.
        cells = 8 * ceil(sqrt(2 * abs(k) * max(height, width) / _LENS_ERROR) / 8) or 8
        shifts = _lens(height, width, min(cells, 512), self.mode) * np.float32(k)
        if self.shift_limit != (0.0, 0.0):
            x, y = rng.note("shift", [round(rng.uniform(self.shift_limit)) for _ in "xy"])
            if x or y:
                shifts += np.array((x * frame.scale, y * frame.scale), np.float32)
        return [self.displace(frame, shifts)]


@lru_cache(maxsize=32)
def _lens(height: int, width: int, cells: int, mode: str) -> np.ndarray:
    """The shifts for k = 1."""
    share = np.linspace(-0.5, 0.5, cells + 1, dtype=np.float32)
    x, y = share * width, share[:, None] * height
    if mode == "camera":
        squared = share**2 + share[:, None] ** 2
        factor = squared + squared**2
    else:
        factor = (x**2 + y**2) * (4 / (width**2 + height**2))
    return np.stack([x * factor, y * factor], axis=-1)
