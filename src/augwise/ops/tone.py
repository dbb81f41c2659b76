"""Brightness, contrast and gamma, on every band."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Gain, Gamma, Step
from augwise.ops.arguments import Symmetric, pair, within
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame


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
    """u = u ** (gamma / 100), where u is a value's share of its range."""

    gamma_limit: Annotated[
        Any, PlainValidator(lambda v: pair((1, v) if isinstance(v, (int, float)) else v)), within(1)
    ] = (80.0, 120.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [Gamma(rng.uniform(self.gamma_limit, "gamma_limit") / 100)]
