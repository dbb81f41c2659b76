"""Synthetic hair for skin images."""

from collections.abc import Sequence
from math import tau
from typing import Annotated

import cv2
import numpy as np

from augwise.engine.keys import Stream
from augwise.engine.steps import Overlay, Paint, Step
from augwise.ops.arguments import Fractions, Range, WholeRange, within
from augwise.ops.bands import colour_values
from augwise.ops.frame import Frame
from augwise.ops.noise import Noisy

_BLACK, _BROWN = (0.09, 0.03, 0.05), (0.74, 0.38, 0.28)
_PIECES, _LINKS = 10, 4  # a strand is pieces of one width, each of straight links
_ALONG = np.linspace(0, 1, _PIECES * _LINKS + 1)
_TAPER = np.minimum(1, np.minimum(0.6 + 3 * _ALONG, 0.15 + 2 * (1 - _ALONG)))[_LINKS // 2 :: _LINKS]
_SHIFT = 4  # bits of a pixel in OpenCV's drawing coordinates


class Hair(Noisy):
    """Lays curved, tapering hairs over the image, some out of focus. Masks keep the labels of the skin beneath.

    Lengths and widths are shares of the shorter side. `curl` is about how far a strand turns, in radians. The hairs of
    one image lean the same way and share a shade, from 0 for black to 1 for light brown.
    """

    num_hairs_range: Annotated[WholeRange, within(0, 1000)] = (4, 30)
    length_range: Annotated[Range, within(0, 10)] = (0.3, 1.3)
    width_range: Annotated[Range, within(0, 0.05)] = (0.003, 0.008)
    curl_range: Annotated[Range, within(0, 20)] = (0.4, 1.6)
    shade_range: Fractions = (0.0, 0.45)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        count, shade = (
            rng.integer(self.num_hairs_range, "num_hairs_range"),
            rng.uniform(self.shade_range, "shade_range"),
        )
        curl, lean = rng.uniform(self.curl_range, "curl_range"), rng.uniform((0, tau))
        side = min(frame.height, frame.width)
        sharp, soft = np.zeros((2, frame.height, frame.width), np.uint8)
        # The faintest first, since a stroke replaces what it crosses.
        for opacity in sorted(rng.uniform((0.5, 0.95)) for _ in range(count)):
            path = _path(rng, lean, curl) * (rng.uniform(self.length_range) * side)
            path += (rng.uniform((0, frame.width)), rng.uniform((0, frame.height)))
            _stroke(soft if rng.chance(0.3) else sharp, path, rng.uniform(self.width_range) * side, opacity)
        focus = max(side * self.width_range[1] / 5, 0.3)
        near, far = cv2.GaussianBlur(sharp, (0, 0), focus), cv2.GaussianBlur(soft, (0, 0), 2.5 * focus)
        cover = cv2.max(near, far) * np.float32(1 / 255)
        colour = [dark + (light - dark) * shade for dark, light in zip(_BLACK, _BROWN, strict=True)]
        return [Overlay(cover, Paint(colour_values(frame, colour, sum(colour) / 3), relative=True))]


def _path(rng: Stream, lean: float, curl: float) -> np.ndarray:
    """The points of a strand of length 1 around the origin, whose heading is a steady bend plus a slow wave."""
    wave = np.sin(_ALONG * rng.uniform((3, 9)) + rng.uniform((0, tau))) * rng.uniform((0, 0.3))
    heading = lean + rng.uniform((-1, 1)) ** 3 * 1.8 + curl * ((_ALONG - 0.5) * rng.uniform((-1.5, 1.5)) + wave)
    points = np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(axis=0) / len(_ALONG)
    return points - points[len(points) // 2]


def _stroke(canvas: np.ndarray, path: np.ndarray, width: float, opacity: float) -> None:
    points = np.rint(path * 2**_SHIFT).astype(np.int32)
    for piece, wanted in enumerate((_TAPER * width).tolist()):
        # Smoothed lines come only in some widths, so a piece is drawn too wide and that much fainter.
        thickness = 1 if wanted <= 1.4 else 2 * max(round(wanted / 2 - 0.3), 1)
        ink = 255 * opacity * min(wanted / (thickness + (0.4 if thickness == 1 else 1.3)), 1)
        links = points[piece * _LINKS : (piece + 1) * _LINKS + 1]
        cv2.polylines(canvas, [links], False, ink, thickness, cv2.LINE_AA, _SHIFT)
