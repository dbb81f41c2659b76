"""A smooth random displacement."""

from collections.abc import Sequence
from dataclasses import field
from functools import lru_cache
from math import ceil, log, sqrt
from typing import Annotated, Literal

import cv2
import numpy as np
import pydantic

from augwise.engine.geometry import warp
from augwise.engine.keys import Stream
from augwise.engine.steps import Field, Step, Warp
from augwise.ops.arguments import NonNegative
from augwise.ops.frame import Frame
from augwise.ops.moving import Bordered, Resampling


class Distorting(Resampling, Bordered, abstract=True):
    # Accepted for ported code. Keypoints always follow the exact inverse of the warp, whichever is named.
    keypoint_remapping_method: Literal["mask", "direct"] = "mask"

    def displace(self, frame: Frame, shifts: np.ndarray) -> Field:
        return Field(shifts.astype(np.float32, copy=False), frame.height, frame.width, self.interpolation, self.border)


class ElasticTransform(Distorting):
    """Shifts each pixel by white noise, smoothed with a Gaussian of `sigma` pixels and multiplied by `alpha`.

    "uniform" noise in -1..1 is Simard's (2003): the RMS shift per axis is 0.163 * alpha / sigma pixels. "gaussian"
    noise is first divided by its largest value, which gives about 0.06 * alpha / sigma. `approximate` cuts the Gaussian
    to 17 pixels. `alpha_affine` first moves three central points by up to that many pixels, and the image with them.
    """

    alpha: NonNegative = 1.0
    sigma: Annotated[float, pydantic.Field(ge=1, le=1e5)] = 50.0
    approximate: bool = field(default=False, kw_only=True)
    same_dxdy: bool = field(default=False, kw_only=True)
    noise_distribution: Literal["gaussian", "uniform"] = field(default="gaussian", kw_only=True)
    alpha_affine: NonNegative = field(default=0.0, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        generator = rng.generator()
        steps: list[Step] = [self._jitter(rng, frame)] if self.alpha_affine else []
        if not self.alpha:
            return steps
        reach, attenuation = _smoothing(self.sigma, self.approximate)
        if self.noise_distribution == "uniform":
            deviation = sqrt(1 / 3)
        else:
            count = frame.height * frame.width * (1 if self.same_dxdy else 2) / frame.scale**2
            deviation = 1 / _largest_normal(count)
        rms = rng.note("rms", self.alpha * deviation * attenuation * frame.scale)
        shifts = _smooth_noise(generator, frame.height, frame.width, reach * frame.scale, rms)
        if self.same_dxdy:
            shifts[..., 1] = shifts[..., 0]
        return [*steps, self.displace(frame, shifts)]

    def _jitter(self, rng: Stream, frame: Frame) -> Warp:
        corners = np.array([[1, 1], [1, -1], [-1, -1]]) * (min(frame.height, frame.width) / 3)
        corners += (frame.width / 2, frame.height / 2)
        # Any further, and the three points could fall on one line.
        most = min(self.alpha_affine * frame.scale, min(frame.height, frame.width) / 7)
        moved = corners + [[rng.uniform((-most, most)) for _ in "xy"] for _ in corners]
        forward = np.linalg.solve(np.column_stack([corners, np.ones(3)]), moved).T
        return warp(tuple(forward.ravel().tolist()), frame.height, frame.width, self.interpolation, self.border)


@lru_cache(maxsize=64)
def _smoothing(sigma: float, approximate: bool) -> tuple[float, float]:
    """The smoothing kernel's own deviation in pixels, and what it multiplies the noise's RMS by."""
    radius = 8 if approximate else round(4 * sigma)
    offsets = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (offsets / sigma) ** 2)
    kernel /= kernel.sum()
    return sqrt(kernel @ offsets**2), float(kernel @ kernel)


def _largest_normal(count: float) -> float:
    """The expected largest magnitude among that many standard normal numbers, by the Gumbel limit."""
    root = sqrt(2 * log(2 * max(count, 2)))
    return root - (log(2 * np.pi * root**2) / 2 - np.euler_gamma) / root


@lru_cache(maxsize=64)
def _grid_kernel(sigma: float) -> tuple[np.ndarray, float]:
    """A Gaussian in grid cells, and the variance that unit noise has after it and after linear interpolation."""
    kernel = cv2.getGaussianKernel(2 * ceil(3 * sigma) + 1, sigma, cv2.CV_32F).ravel()
    return kernel, float(2 * kernel @ kernel + kernel[1:] @ kernel[:-1]) / 3


def _smooth_noise(generator: np.random.Generator, height: int, width: int, sigma: float, rms: float) -> np.ndarray:
    """Smoothed noise on a grid with a cell of about 0.6 sigma, which carries the same RMS and correlation length."""
    cell = max(0.6 * sigma, 1.0)
    rows, columns = ceil(height / cell) + 1, ceil(width / cell) + 1
    # A frame far smaller than sigma has one cell an axis, and sees only how alike its two ends are.
    down, down_variance = _grid_kernel(min(sigma * (rows - 1) / height, 16))
    across, across_variance = _grid_kernel(min(sigma * (columns - 1) / width, 16))
    top, left = len(down) // 2, len(across) // 2
    noise = generator.random((rows + 2 * top, columns + 2 * left, 2), np.float32)
    gain = rms * sqrt(12 / (down_variance * across_variance))
    smooth = cv2.sepFilter2D(noise, -1, across * np.float32(gain), down, delta=-0.5 * gain)
    return np.ascontiguousarray(smooth[top : top + rows, left : left + columns])
