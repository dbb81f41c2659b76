"""The actions that policies choose among, under torchvision's names, and the steps that each stands for."""

from collections.abc import Callable, Sequence
from math import ceil, cos, radians, sin
from typing import ClassVar

from augwise.engine.geometry import warp
from augwise.engine.keys import Stream
from augwise.engine.steps import Gain, Matrix, Step
from augwise.ops import blur, colour, histogram, levels, tone
from augwise.ops.arguments import Probability
from augwise.ops.base import Family
from augwise.ops.frame import Frame
from augwise.ops.moving import Bordered, Resampling

Action = tuple[str, float]  # a name, and its amount


def _turn(degrees: float, frame: Frame) -> Matrix:
    c, s, x, y = cos(radians(degrees)), sin(radians(degrees)), frame.width / 2, frame.height / 2
    return c, s, x - c * x - s * y, -s, c, y + s * x - c * y


# Shears are slopes about the top left corner, shifts are pixels, and turns are degrees counter-clockwise.
MOVES: dict[str, Callable[[float, Frame], Matrix]] = {
    "ShearX": lambda slope, _: (1, -slope, 0, 0, 1, 0),
    "ShearY": lambda slope, _: (1, 0, 0, -slope, 1, 0),
    "TranslateX": lambda pixels, _: (1, 0, int(pixels), 0, 1, 0),
    "TranslateY": lambda pixels, _: (1, 0, 0, 0, 1, int(pixels)),
    "Rotate": _turn,
}
# Pillow's enhancers, whose factor is 1 plus the amount.
ENHANCERS: dict[str, Callable[[float], Step]] = {
    "Brightness": Gain,
    "Color": colour.saturate,
    "Contrast": colour.contrast,
    "Sharpness": blur.sharpness,
}
_OTHERS: dict[str, Callable[[float], Step]] = {
    "Posterize": lambda bits: levels.posterize(int(bits)),
    "Solarize": lambda level: levels.solarize(ceil(level) / 255),
    "AutoContrast": lambda _: histogram.autocontrast(),
    "Equalize": lambda _: histogram.equalize(),
    "Invert": lambda _: tone.invert(),
    "Blur": lambda _: blur.pillow_blur(),
    "Smooth": lambda _: blur.pillow_smooth(),
}


def signed(rng: Stream, name: str, amount: float) -> Action:
    """Moves and enhancers go either way."""
    return name, -amount if (name in MOVES or name in ENHANCERS) and rng.chance(0.5) else amount


class Policy(Resampling, Bordered, abstract=True):
    family: ClassVar[Family] = "policy"
    needs_colour: ClassVar[bool] = True

    p: Probability = 1.0

    def steps(self, actions: Sequence[Action], frame: Frame) -> list[Step]:
        steps: list[Step] = []
        for name, amount in actions:
            if name in _OTHERS:
                steps.append(_OTHERS[name](amount))
            elif name in MOVES and amount:
                matrix = MOVES[name](amount, frame)
                steps.append(warp(matrix, frame.height, frame.width, self.interpolation, self.border))
            elif amount:
                steps.append(ENHANCERS[name](1 + amount))
        return steps
