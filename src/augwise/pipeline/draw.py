"""One sample's draw, for reading back and for undoing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from augwise.engine.cpu.executor import run, run_masks
from augwise.engine.keys import Key
from augwise.engine.points import mirrors, move_boxes, reverse, trace_back
from augwise.engine.steps import Border, Paint, Step
from augwise.engine.units import units_of
from augwise.errors import InputError
from augwise.pipeline.arrays import as_mask, channels_first, is_tensor, to_tensor
from augwise.pipeline.mirror import Pairs, swap_planes, swap_values
from augwise.pipeline.shapes import read_table


@dataclass(frozen=True)
class Draw:
    """`applied` lists each op that fired, in order, with what it drew. Passing `key` again repeats the sample."""

    key: Key
    applied: list[tuple[str, dict[str, Any]]]
    steps: list[Step]
    source_size: tuple[int, int]
    size: tuple[int, int]
    mirror_classes: Pairs = ()
    ignore_index: int | None = None

    @property
    def mirrored(self) -> bool:
        return mirrors(self.steps)

    def invert(self, prediction: Any, fill: float | None = None) -> Any:
        """Maps a prediction on the augmented image back to the source frame.

        Floats (HW, HWC or a CHW tensor) are interpolated, and anything else is taken for labels. Where the augmented
        image showed nothing of the source, floats get NaN, and labels the ignore index or 0, unless `fill` is given.
        """
        array = as_mask(prediction, "The prediction", self.size)
        if array.dtype.kind == "f":
            steps = reverse(self.steps, *self.source_size, Border(fill=Paint(np.nan), fill_mask=0))
            planes = np.atleast_3d(array)
            # NaN is the one fill that never blends into its neighbours, so any other is written afterwards.
            result, seen = run(steps, planes, units_of(planes), [] if fill is None else [np.ones(self.size, bool)])
            if fill is not None:
                result[~seen[0]] = fill
            result = swap_planes(result, self.mirror_classes) if self.mirrored else result
            result = result.reshape(*self.source_size, *array.shape[2:])
        else:
            result = run_masks(
                reverse(self.steps, *self.source_size, Border(fill_mask=fill)), [array], self.ignore_index
            )[0]
            result = swap_values(result, self.mirror_classes) if self.mirrored else result
        if is_tensor(prediction):
            return to_tensor(channels_first(result) if result.ndim == 3 else result, prediction)
        return result

    def invert_points(self, points: Any) -> np.ndarray:
        """Maps (n, 2) x and y on the augmented image back to the source frame."""
        return trace_back(self.steps, _coordinates(points, 2, "points"))

    def invert_boxes(self, boxes: Any) -> np.ndarray:
        """Maps (n, 4) pascal_voc boxes back, and cuts them to the source frame. One wholly outside it becomes zeros."""
        height, width = self.size
        corners = _coordinates(boxes, 4, "boxes").clip(0, (width, height) * 2)
        return move_boxes(reverse(self.steps, *self.source_size, Border()), corners)[0]


def _coordinates(rows: Any, columns: int, name: str) -> np.ndarray:
    table = read_table(rows, columns, name)
    if not np.isfinite(table).all():
        raise InputError(f"The {name} to invert must be finite.")
    return table
