"""Ops that merge, repeat or reorder bands."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.keys import Stream
from augwise.engine.steps import Call, ColourMatrix, Gain, Hsv, Measure, Pick, Pixel, Step
from augwise.engine.units import Units
from augwise.ops.arguments import Probability
from augwise.ops.bands import by_colour
from augwise.ops.base import Family, Op
from augwise.ops.colour import saturate
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric

BandCount = Annotated[int, Field(ge=1, le=1024)]


class ChannelShuffle(Photometric):
    """Puts the bands in random order, each scaled to the range of its new place.

    Images with fewer than `min_channels` bands stay as they are.
    """

    min_channels: BandCount = field(default=2, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [Pick(rng.sample(range(frame.bands), frame.bands, "order"))] if frame.bands >= self.min_channels else []


def _lightness(image: np.ndarray) -> np.ndarray:
    return cv2.merge([cv2.cvtColor(image, cv2.COLOR_RGB2LAB)[..., 0] / np.float32(100)] * 3)


def _midrange(image: np.ndarray) -> np.ndarray:
    planes = np.moveaxis(image, 2, 0).copy()
    return cv2.merge([(planes.max(axis=0) + planes.min(axis=0)) / 2] * 3)


def _principal(image: np.ndarray, units: Units) -> list[Pixel]:
    lows, spans = np.array(units.ranges).T[:2]
    colours = (units.decode(image).reshape(-1, 3) - lows) / spans
    colours = colours[np.isfinite(colours).all(axis=1)]
    if not len(colours) or not np.ptp(colours, axis=0).any():
        return [saturate(0)]
    axis = np.linalg.eigh(np.cov(colours.T))[1][:, -1]
    axis /= np.abs(axis).sum() * (1 if axis.sum() >= 0 else -1)
    # Bands with a negative weight are inverted first, so that no step on the way leaves the range and clips.
    against = axis < 0
    greys = colours @ axis - axis[against].sum()
    low, spread = float(greys.min()), float(np.ptp(greys))
    return [
        Gain((1.0 - 2 * against).tolist(), (1.0 * against).tolist()),
        ColourMatrix(np.abs(axis).tolist() * 3),
        Gain(1 / spread, -low / spread),
    ]


_FUSED_GREYS = {"weighted_average": saturate(0), "average": ColourMatrix((1 / 3,) * 9), "max": Hsv(saturation=-1.0)}
_WHOLE_GREYS = {
    "from_lab": Call("Lab lightness", _lightness, "unit"),
    "desaturation": Call("desaturation", _midrange, "unit"),
    "pca": Measure("principal component", _principal),
}


class ToGray(Photometric):
    """Replaces the rgb bands by `num_output_channels` copies of their grey. With other than 3, these come first.

    The grey is their BT.601 luma ("weighted_average"), Lab lightness, the middle of their extremes ("desaturation"),
    their average, their maximum, or their first principal component spread over the range.
    """

    needs_colour: ClassVar[bool] = True

    num_output_channels: BandCount = 3
    method: Literal["weighted_average", "from_lab", "desaturation", "average", "max", "pca"] = "weighted_average"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if frame.rgb is None:
            return []
        fused = _FUSED_GREYS.get(self.method)
        steps = [fused] if fused else by_colour(frame, [_WHOLE_GREYS[self.method]])
        if self.num_output_channels == 3:
            return steps
        rest = [band for band in range(frame.bands) if band not in frame.rgb]
        return [*steps, Pick([frame.rgb[0]] * self.num_output_channels + rest)]


class ToRGB(Op):
    """Repeats a grey image's band `num_output_channels` times. Other images stay as they are."""

    family: ClassVar[Family] = "frame"

    num_output_channels: BandCount = 3
    p: Probability = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [Pick([0] * self.num_output_channels)] if frame.bands == 1 else []
