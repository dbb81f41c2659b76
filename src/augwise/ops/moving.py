"""The arguments that geometric ops share."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Border, Field, Paint, Step, Warp
from augwise.ops.arguments import BorderMode, Interpolation, MaskFill, MaskInterpolation, fill, paint
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame

BorderFill = Annotated[Any, PlainValidator(lambda value: fill(value, "random_uniform"))]
# For a warp that stays inside its input. A constant border would still tint the pixels that land near the edge.
INSIDE = Border("replicate")
_MOST_KNOWN = 64


class Geometric(Op, abstract=True):
    family: ClassVar[Family] = "geometric"


class Steady(Geometric, abstract=True):
    """For ops that mostly draw nothing. Their steps then depend on the frame's size alone, and are worked out once."""

    @property
    def steady(self) -> bool:
        """Whether it draws nothing, with these arguments."""
        return True

    @cached_property
    def _known(self) -> dict[tuple[int, int, float], tuple[list[Step], int, int]]:
        return {}

    def apply(self, frame: Frame, path: bytes) -> None:
        size = frame.height, frame.width, frame.scale
        if size in self._known and frame.applied is None:
            steps, frame.height, frame.width = self._known[size]
            frame.steps += steps
            return
        first = len(frame.steps)
        super().apply(frame, path)
        # A user's subclass may draw more.
        if len(self._known) < _MOST_KNOWN and self.steady and type(self).__module__.startswith("augwise."):
            self._known[size] = frame.steps[first:], frame.height, frame.width


class Resampling(Geometric, abstract=True):
    interpolation: Interpolation = "linear"
    mask_interpolation: MaskInterpolation = "nearest"


class Bordered(Geometric, abstract=True):
    """For ops that may look outside the frame. Unless `fill_mask` is given, masks get the ignore index there, or 0.

    `fill="random_uniform"` draws one colour for each sample.
    """

    border_mode: BorderMode = "constant"
    fill: BorderFill = 0
    fill_mask: MaskFill = None

    @cached_property
    def border(self) -> Border:
        return Border(self.border_mode, Paint() if self.fill == "random_uniform" else paint(self.fill), self.fill_mask)

    def apply(self, frame: Frame, path: bytes) -> None:
        first = len(frame.steps)
        Op.apply(self, frame, path)
        if self.fill == "random_uniform":
            # From a stream of its own, so that the number of bands can't change the geometry.
            _refill(Stream(path + b"fill", frame.applied[-1][1] if frame.applied else None), frame, first)


def _refill(rng: Stream, frame: Frame, first: int) -> None:
    """Gives the borders of the steps from `first` on one random colour."""
    colour = Paint(rng.note("fill", tuple(rng.random() for _ in range(frame.bands))), relative=True)
    for place, step in enumerate(frame.steps[first:], first):
        if isinstance(step, (Warp, Field)) and step.border:
            frame.steps[place] = replace(step, border=step.border._replace(fill=colour))
