"""Flips and quarter turns, which copy pixels exactly."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated

from augwise.engine.geometry import orient, quarter_turns
from augwise.engine.keys import Stream
from augwise.engine.steps import Step
from augwise.ops.arguments import Probability, WholeRange, within
from augwise.ops.frame import Frame
from augwise.ops.moving import Geometric, Steady


class HorizontalFlip(Steady):
    """Mirrors left and right."""

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [orient(frame.height, frame.width, True)]


class VerticalFlip(Steady):
    """Mirrors top and bottom."""

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [orient(frame.height, frame.width, False, True)]


class Transpose(Steady):
    """Swaps rows and columns."""

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [orient(frame.height, frame.width, False, False, True)]


class RandomRotate90(Geometric):
    """Turns counter-clockwise by a number of quarter turns. `turns=(1, 3)` leaves out the turn by nothing."""

    turns: Annotated[WholeRange, within(0, 3)] = field(default=(0, 3), kw_only=True)
    p: Probability = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [quarter_turns(frame.height, frame.width, rng.integer(self.turns, "turns"))]


class D4(Geometric):
    """One of the square's eight symmetries, each as likely: a quarter turn, mirrored or not."""

    p: Probability = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        flip_x, flip_y, transpose = (rng.note(name, rng.chance(0.5)) for name in ("flip_x", "flip_y", "transpose"))
        return [orient(frame.height, frame.width, flip_x, flip_y, transpose)]
