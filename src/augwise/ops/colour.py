"""Hue, saturation and tint, which act on the rgb bands and leave any others alone."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import ColourMatrix, Gain, Hsv, Step
from augwise.ops.arguments import Symmetric, pair, within
from augwise.ops.bands import colour_values
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric

LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601


def saturate(factor: float) -> ColourMatrix:
    """Moves each colour away from its grey by `factor`."""
    red, green, blue = LUMA[0] * (1 - factor), LUMA[1] * (1 - factor), LUMA[2] * (1 - factor)
    return ColourMatrix((red + factor, green, blue, red, green + factor, blue, red, green, blue + factor))


def contrast(factor: float) -> Gain:
    """Moves colours away from the image's mean grey by `factor`, and other bands from their own mean."""
    return Gain(factor, pull=1 - factor, pool=LUMA)


def _factors(value: Any) -> Pair:
    low, high = pair(value, around=1)
    return (max(low, 0.0) if isinstance(value, (int, float)) else low), high


Factors = Annotated[Any, PlainValidator(_factors), within(0)]  # x stands for 1 - x to 1 + x


class ColorJitter(Photometric):
    """Multiplies brightness, contrast and saturation by factors and turns the hue, in random order.

    The formulas are torchvision's, and `hue` is in turns. Grey images get the brightness and contrast.
    """

    needs_colour: ClassVar[bool] = True

    brightness: Factors = (0.8, 1.2)
    contrast: Factors = (0.8, 1.2)
    saturation: Factors = (0.8, 1.2)
    hue: Annotated[Symmetric, within(-0.5, 0.5)] = (-0.5, 0.5)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        steps: list[Step] = [Gain(rng.uniform(self.brightness, "brightness"))]
        steps.append(contrast(rng.uniform(self.contrast, "contrast")))
        steps.append(Hsv(rng.uniform(self.hue, "hue")))
        if (factor := rng.uniform(self.saturation, "saturation")) != 1:
            steps.append(saturate(factor))
        return rng.sample(steps, len(steps))


class HueSaturationValue(Photometric):
    """Adds to hue, saturation and value in OpenCV's uint8 units, whatever the dtype: 180 to a turn, and 255 to full.

    Grey images get the value shift.
    """

    needs_colour: ClassVar[bool] = True

    hue_shift_limit: Symmetric = (-20.0, 20.0)
    sat_shift_limit: Symmetric = (-30.0, 30.0)
    val_shift_limit: Symmetric = (-20.0, 20.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        hue = rng.uniform(self.hue_shift_limit, "hue_shift_limit") / 180
        saturation = rng.uniform(self.sat_shift_limit, "sat_shift_limit") / 255
        value = rng.uniform(self.val_shift_limit, "val_shift_limit") / 255
        return [Hsv(hue, saturation, value) if frame.rgb else Gain(shift=value)]


class RGBShift(Photometric):
    """Adds a number to each of red, green and blue, in 255ths of the range. Limits within -1..1 are shares of it.

    Grey images get the shift in luma.
    """

    needs_colour: ClassVar[bool] = True

    r_shift_limit: Symmetric = (-20.0, 20.0)
    g_shift_limit: Symmetric = (-20.0, 20.0)
    b_shift_limit: Symmetric = (-20.0, 20.0)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        shifts = []
        for name in ("r_shift_limit", "g_shift_limit", "b_shift_limit"):
            low, high = limits = getattr(self, name)
            shifts.append(rng.uniform(limits, name) / (255 if low < -1 or high > 1 else 1))
        luma = 0.0 if frame.rgb else sum(weight * shift for weight, shift in zip(LUMA, shifts, strict=True))
        return [Gain(shift=colour_values(frame, shifts, luma))]


_SEPIA = ColourMatrix((0.393, 0.769, 0.189, 0.349, 0.686, 0.168, 0.272, 0.534, 0.131))


class ToSepia(Photometric):
    """Tints the rgb bands brown, by the matrix of CSS's sepia filter. Grey images stay as they are."""

    needs_colour: ClassVar[bool] = True

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [_SEPIA]
