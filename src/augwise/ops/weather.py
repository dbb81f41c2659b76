"""Shadows and fog, on every band."""

from collections.abc import Sequence
from math import ceil, log, pi
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.keys import Stream
from augwise.engine.steps import Filter, Overlay, Paint, Step
from augwise.ops.arguments import Fractions, Probability, WholeRange, within
from augwise.ops.frame import Frame
from augwise.ops.noise import Noisy

_FOG_CELLS = 96  # along the shorter side of the grid that fog is drawn on


class RandomShadow(Noisy):
    """Darkens random polygons of `shadow_dimension` corners: u = u * (1 - intensity), and more where they overlap.

    The corners lie in `shadow_roi`, which is left, top, right and bottom as shares of the frame.
    """

    shadow_roi: tuple[Probability, Probability, Probability, Probability] = (0.0, 0.5, 1.0, 1.0)
    num_shadows_limit: Annotated[WholeRange, within(1, 1000)] = (1, 2)
    shadow_dimension: Annotated[int, Field(ge=3, le=1000)] = 5
    shadow_intensity_range: Fractions = (0.5, 0.5)

    def __post_init__(self) -> None:
        left, top, right, bottom = self.shadow_roi
        if left > right or top > bottom:
            raise self.refuse(f"shadow_roi={self.shadow_roi} must be left, top, right, bottom, in that order.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        left, top, right, bottom = self.shadow_roi
        across, down = (left * frame.width, right * frame.width), (top * frame.height, bottom * frame.height)
        polygons = [
            [(int(rng.uniform(across)), int(rng.uniform(down))) for _ in range(self.shadow_dimension)]
            for _ in range(rng.integer(self.num_shadows_limit, "num_shadows_limit"))
        ]
        intensities = rng.note("intensities", [rng.uniform(self.shadow_intensity_range) for _ in polygons])
        shade = np.zeros((frame.height, frame.width), np.float32)
        for polygon, intensity in zip(rng.note("polygons", polygons), intensities, strict=True):
            corners = np.array(polygon, np.int32)
            x, y, width, height = cv2.boundingRect(corners)
            if (part := shade[y : y + height, x : x + width]).size:
                part += (1 - part) * cv2.fillPoly(np.zeros_like(part), [corners], intensity, offset=(-x, -y))
        return [Overlay(shade, Paint(0.0, relative=True))]


class RandomFog(Noisy):
    """Scatters white puffs, thickest at the centre, and blurs by a thirtieth of the shorter side.

    For a strength s from `fog_coef_range`, a puff has opacity s * `alpha_coef` and a radius up to s / 10 of that side.
    """

    alpha_coef: Probability = 0.08
    fog_coef_range: Fractions = (0.3, 1.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        strength = rng.uniform(self.fog_coef_range, "fog_coef_range")
        if not strength:
            return []
        puffs = cv2.resize(_puffs(rng, frame, strength), (frame.width, frame.height))
        fog = 1 - np.exp(puffs * np.float32(np.log(max(1 - strength * self.alpha_coef, 1e-9))))
        blur = cv2.getGaussianKernel(max(min(frame.height, frame.width) // 30, 3) | 1, 0, cv2.CV_32F).ravel()
        return [Overlay(fog, Paint(1.0, relative=True)), Filter(blur)]


def _puffs(rng: Stream, frame: Frame, strength: float) -> np.ndarray:
    """How many puffs cover each cell of a coarse grid."""
    cell = max(min(frame.height, frame.width) / _FOG_CELLS, 1)
    rows, columns = ceil(frame.height / cell), ceil(frame.width / cell)
    # Up to ten centred rectangles, each 0.9 of the one before and none narrower than `spacing`, get puffs at one rate.
    shorter, spacing = min(frame.height, frame.width), max(int(frame.width // 3 * strength), 1)
    away = np.maximum.outer(*(np.abs((2 * np.arange(count) + 1) / count - 1) for count in (rows, columns)))
    most = min(max(ceil(log(spacing / shorter, 0.9)), 1), 10)
    layers = np.minimum(np.log(np.maximum(away, 0.1)) // log(0.9) + 1, most)
    centres = rng.generator().poisson(layers * (10 * strength * (cell / spacing) ** 2)).astype(np.float32)
    # Radii are whole pixels from half of `limit` to just under it, so the average puff fades linearly between the two.
    limit = max(int(shorter * strength / 10), 2)
    radii, reach = np.arange(limit // 2, limit), limit / cell
    offsets = np.arange(-int(reach), int(reach) + 1)
    puff = (2 - 2 * np.hypot.outer(offsets, offsets) / reach).clip(0, 1)
    puff *= (pi * np.mean(radii**2) + 1) / cell**2 / puff.sum()
    return np.maximum(cv2.filter2D(centres, -1, puff, borderType=cv2.BORDER_CONSTANT), 0)
