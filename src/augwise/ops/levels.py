"""Fixed curves from each level to another, on every band. A level is a 255th of the value range, in any dtype."""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import ceil, cos, log, sqrt, tau
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Curve, Step
from augwise.ops.arguments import Fractions, Probability, pair
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric, invert

_LEVELS = np.arange(256)
_U = (_LEVELS / 255).astype(np.float32)
# A cubic Bézier curve from 0 to 1 is a weighted sum of these rows, and its slope of those.
_BEZIER = np.array([3 * (1 - _U) ** 2 * _U, 3 * (1 - _U) * _U**2, _U**3])
_BEZIER_SLOPES = np.array([3 * (1 - _U) * (1 - 3 * _U), 3 * _U * (2 - 3 * _U), 3 * _U**2])


def solarize(threshold: float) -> Step:
    """Inverts the levels at or above `threshold`, a share of the range."""
    return _solarize(ceil(threshold * 255 - 1e-9))


@lru_cache(maxsize=512)
def _solarize(first: int) -> Curve:
    inverted = first <= _LEVELS
    return Curve(np.where(inverted, 1 - _U, _U), np.where(inverted, np.float32(-1), np.float32(1)))


@cache
def posterize(bits: int) -> Curve:
    """Keeps the highest `bits` of each level's eight."""
    return Curve(_U[_LEVELS >> (8 - bits) << (8 - bits)], np.zeros_like(_U))


class InvertImg(Photometric):
    """u = 1 - u, where u is a value's share of its range."""

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [invert()]


class Solarize(Photometric):
    """Inverts the values at or above a threshold, which is a share of the value range."""

    threshold_range: Fractions = (0.5, 0.5)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [solarize(rng.uniform(self.threshold_range, "threshold_range"))]


def _bits(value: Any) -> Any:
    each = isinstance(value, (tuple, list)) and (len(value) > 2 or any(isinstance(v, (tuple, list)) for v in value))
    ranges = [pair(limits) for limits in (value if each else [value])]
    if any(bits not in range(1, 9) for limits in ranges for bits in limits):
        raise ValueError("it must be whole numbers from 1 to 8")
    whole = tuple((int(low), int(high)) for low, high in ranges)
    return whole if len(whole) > 1 else whole[0]


class Posterize(Photometric):
    """Rounds values down to 2 ** `num_bits` steps of the range. Give a number, a range, or a list of one per band."""

    num_bits: Annotated[Any, PlainValidator(_bits)] = (4, 4)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if isinstance(self.num_bits[0], int):
            return [posterize(rng.integer(self.num_bits, "num_bits"))]
        if len(self.num_bits) != frame.bands:
            raise self.refuse(f"num_bits lists {len(self.num_bits)} bands, but the image has {frame.bands}.")
        bits = rng.note("num_bits", [rng.integer(limits) for limits in self.num_bits])
        levels = np.array([posterize(count).levels for count in bits])
        return [Curve(levels, np.zeros_like(levels))]


class RandomToneCurve(Photometric):
    """Bends the tones along a cubic Bézier curve that keeps black and white.

    Its inner control points are normal around 0.25 and 0.75 of the range, with deviation `scale`.
    """

    scale: Probability = 0.1
    per_channel: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        curves = range(frame.bands if self.per_channel else 1)
        points = rng.note("points", [(self._near(rng, 0.25), self._near(rng, 0.75), 1.0) for _ in curves])
        weights = np.array(points if self.per_channel else points[0], np.float32)
        return [Curve(weights @ _BEZIER, weights @ _BEZIER_SLOPES)]

    def _near(self, rng: Stream, centre: float) -> float:
        normal = sqrt(-2 * log(1 - rng.random())) * cos(tau * rng.random())  # Box and Muller
        return min(max(centre + self.scale * normal, 0.0), 1.0)
