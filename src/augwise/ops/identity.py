"""The op that does nothing."""

from collections.abc import Sequence
from typing import ClassVar

from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame


class NoOp(Op):
    """Changes nothing. In a `OneOf` it stands for the untouched image."""

    family: ClassVar[Family] = "frame"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return ()
