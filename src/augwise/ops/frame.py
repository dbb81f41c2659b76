"""What an op may know while it draws: the frame as the ops before it have left it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augwise.engine.cpu.executor import run_masks
from augwise.engine.points import move_boxes
from augwise.engine.steps import Measure, Move, Pick, Rescale, Step
from augwise.engine.units import Units
from augwise.errors import InputError
from augwise.ops.arguments import MOST_SIDE

MOST_PIXELS = 2**30


class Frame:
    """Collects the steps of one sample. No pixel of the image is read or written while it does."""

    # Set on an instance only where they differ, which keeps a frame cheap to make.
    tensor = False  # ToTensorV2 was reached
    transpose_mask = False
    always = False  # every op that can fire does, for `explain`
    source_masks: Sequence[np.ndarray] = ()
    source_boxes: np.ndarray | None = None
    ignore_index: int | None = None
    index = 0  # for mixing: this sample's place in its batch, the batch's size, and its masks
    batch_size = 1
    batch_masks: Sequence[np.ndarray] | None = None

    def __init__(self, height: int, width: int, units: Units) -> None:
        self.height, self.width, self.units = height, width, units
        self.steps: list[Step] = []
        self.scale: float = 1  # what to multiply lengths in pixels by, inside a recipe written for another frame size
        self.applied: list[tuple[str, dict[str, Any]]] | None = None  # a list, when drawn parameters are wanted

    @property
    def bands(self) -> int:
        return self.units.bands

    @property
    def rgb(self) -> tuple[int, int, int] | None:
        """Which bands are red, green and blue; None if the image has no colour."""
        return self.units.rgb

    def pixels(self, length: float) -> int:
        """A length from an op's arguments as whole pixels of this frame, at least one."""
        return round(length * self.scale) or 1

    def add(self, steps: Sequence[Step]) -> None:
        self.steps += steps
        for step in steps:
            if isinstance(step, Move):
                height, width = self.height, self.width = step.height, step.width
                if not (0 < height <= 2**15 >= width > 0):  # any such size is fine, and that is quicker to see
                    _check_size(height, width)
            elif isinstance(step, (Rescale, Pick)):
                self.units = self.units.after(step)
            elif isinstance(step, Measure) and step.rescales:
                self.units = self.units.as_standardised()

    def mask(self) -> np.ndarray | None:
        """The first mask as it is now. This runs the steps so far on it, so ask only when needed."""
        return run_masks(self.steps, self.source_masks[:1], self.ignore_index)[0] if self.source_masks else None

    def boxes(self) -> np.ndarray:
        """The boxes still in view, as (n, 4) left, top, right and bottom in this frame's pixels."""
        if self.source_boxes is None:
            return np.zeros((0, 4))
        boxes, visible = move_boxes(self.steps, self.source_boxes)
        return boxes[visible > 0]


def _check_size(height: int, width: int) -> None:
    if not (0 < height <= MOST_SIDE and 0 < width <= MOST_SIDE and height * width <= MOST_PIXELS):
        raise InputError(
            f"The pipeline would make a {height}x{width} image. The limits are 1 to {MOST_SIDE:,} pixels "
            f"a side, and {MOST_PIXELS:,} in all."
        )
