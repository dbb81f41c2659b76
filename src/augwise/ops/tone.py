"""Brightness, contrast and gamma, on every band."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Gain, Gamma, Step
from augwise.ops.arguments import Range, Symmetric, pair, within
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame


def invert() -> Step:
    """u = 1 - u."""
    return Gain(-1.0, 1.0)


def up_to(value: Any, start: float) -> Pair:
    """(low, high), where one number x stands for (start, x)."""
    return pair((start, value) if isinstance(value, (int, float)) else value)


def gains(rng: Stream, frame: Frame, limits: Pair, per_channel: bool, name: str) -> Gain:
    """Multiplies the stored values by one factor from `limits`, or by one for each band."""
    if per_channel:
        return Gain(rng.note(name, [rng.uniform(limits) for _ in range(frame.bands)]), about_zero=True)
    return Gain(rng.uniform(limits, name), about_zero=True)


class Photometric(Op, abstract=True):
    family: ClassVar[Family] = "photometric"


class RandomBrightnessContrast(Photometric):
    """u = (1 + contrast) * u + brightness, where u is a value's share of its range.

    Without `brightness_by_max`, brightness is a share of the image's mean. `ensure_safe_range` lowers both until
    nothing clips.
    """

    brightness_limit: Annotated[Symmetric, within(-1, 1)] = (-0.2, 0.2)
    contrast_limit: Annotated[Symmetric, within(-1, 1)] = (-0.2, 0.2)
    brightness_by_max: bool = True
    ensure_safe_range: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        gain = 1 + rng.uniform(self.contrast_limit, "contrast_limit")
        shift = rng.uniform(self.brightness_limit, "brightness_limit")
        if self.ensure_safe_range:
            shift = max(shift, 0.0)
            gain = min(gain, 1 - shift)
        return [Gain(gain, shift) if self.brightness_by_max else Gain(gain, pull=shift, pool=(1, 1, 1))]


class RandomGamma(Photometric):
    """u = u ** (gamma / 100), where u is a value's share of its range.

    With `invert` the curve is applied to the negative, as nnU-Net does: u = 1 - (1 - u) ** (gamma / 100).
    """

    gamma_limit: Annotated[Any, PlainValidator(lambda value: up_to(value, 1)), within(1)] = (80.0, 120.0)
    invert: bool = field(default=False, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        gamma = Gamma(rng.uniform(self.gamma_limit, "gamma_limit") / 100)
        return [invert(), gamma, invert()] if self.invert else [gamma]


class RandomGain(Photometric):
    """Multiplies the stored values by a factor, as more light or a sensor's gain would: one, or one `per_channel`."""

    gain_range: Annotated[Range, within(0)] = (0.85, 1.15)
    per_channel: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [gains(rng, frame, self.gain_range, self.per_channel, "gain_range")]


class MeanContrast(Photometric):
    """v = mean + factor * (v - mean), with one factor, and each band's own mean over its valid values."""

    factor_range: Annotated[Range, within(0)] = (0.85, 1.15)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        factor = rng.uniform(self.factor_range, "factor_range")
        return [Gain(factor, pull=1 - factor)]
