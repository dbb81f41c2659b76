"""Boxes and keypoints: their formats, and the filters that follow the geometry."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeInt

from augwise.engine.points import mirrors, move_boxes, move_points
from augwise.engine.steps import Step
from augwise.errors import InputError
from augwise.ops.arguments import NonNegative, Probability
from augwise.ops.base import Record

_ROUNDING = 1e-3  # how far past the frame, as a share of it, a box may reach before that counts as an error


def checked_pairs(pairs: tuple[tuple[Any, Any], ...]) -> tuple[tuple[Any, Any], ...]:
    if len({member for pair in pairs for member in pair}) < 2 * len(pairs):
        raise ValueError("each may be in only one pair")
    return pairs


class _Params(Record, abstract=True):
    @classmethod
    def coerce(cls, value: Any) -> Self:
        if isinstance(value, dict):
            return cls(**value)
        if not isinstance(value, cls):
            raise ValueError(f"it must be augwise's {cls.__name__}, or a dictionary of its arguments")
        return value


def _table(rows: Any, columns: int, name: str) -> np.ndarray:
    """The coordinates of each row. Whatever follows them in a row, such as a label, is left with the row."""
    try:
        if isinstance(rows, (list, tuple)):
            table = np.array([row[:columns] for row in rows], float)
        else:
            table = np.asarray(rows, float)[..., :columns]
    except (TypeError, ValueError, IndexError):
        table = np.zeros(1)
    if table.size and table.shape[1:] != (columns,):
        raise InputError(f"{name} must be a list or array of rows that each start with {columns} numbers.")
    return table.reshape(-1, columns)


def _rows_like(given: Any, table: np.ndarray, kept: np.ndarray) -> Any:
    """The kept rows with new coordinates, in the container that they came in."""
    columns = table.shape[1]
    if isinstance(given, (list, tuple)):
        return [[*table[i].tolist(), *given[i][columns:]] for i in kept]
    rows = np.asarray(given)
    rows = rows.astype(rows.dtype if rows.dtype.kind == "f" else np.float32)
    rows = (rows if rows.ndim == 2 else rows.reshape(0, columns))[kept]
    rows[:, :columns] = table[kept]
    return rows if isinstance(given, np.ndarray) else sys.modules["torch"].from_numpy(rows)


class BboxParams(_Params):
    """How boxes are written, and which are dropped afterwards. Those that leave the frame always are.

    Formats: pascal_voc (left, top, right, bottom in pixels), coco (left, top, width, height in pixels), yolo (centre,
    width and height in shares of the frame) and albumentations (as pascal_voc, in shares). `min_visibility` is the share
    of a box that edges and holes must leave. A box far outside the image is an error, unless `clip` cuts it to fit, and
    so is an empty one, unless `filter_invalid_bboxes` drops it. Each of `label_fields` names a list with an item per box.
    """

    format: Literal["pascal_voc", "coco", "yolo", "albumentations"]
    label_fields: tuple[str, ...] | None = None
    min_area: NonNegative = 0.0
    min_visibility: Probability = 0.0
    min_width: NonNegative = 0.0
    min_height: NonNegative = 0.0
    check_each_transform: bool = True  # accepted for ported code: what any frame cut off stays cut off
    clip: bool = False
    filter_invalid_bboxes: bool = False
    max_accept_ratio: Annotated[float, Field(ge=1)] | None = None

    def read(self, given: Any, name: str, height: int, width: int) -> np.ndarray:
        """(n, 4) left, top, right and bottom, in pixels."""
        boxes, size = _table(given, 4, name).copy(), np.array([width, height] * 2)
        if self.format == "yolo":
            boxes[:, :2] -= boxes[:, 2:] / 2
        if self.format in ("yolo", "coco"):
            boxes[:, 2:] += boxes[:, :2]
        if self.format in ("yolo", "albumentations"):
            boxes *= size
        outside = ~((boxes >= -_ROUNDING * size) & (boxes <= (1 + _ROUNDING) * size)).all(axis=1) & (not self.clip)
        empty = ~(boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        if not self.filter_invalid_bboxes and (outside | empty).any():
            first = int((outside | empty).argmax())
            fault = "has no area" if empty[first] else f"lies outside the {height}x{width} image"
            cure = "filter_invalid_bboxes=True drops" if empty[first] else "clip=True cuts"
            raise InputError(
                f"{name}[{first}] = {_table(given, 4, name)[first].tolist()}, read as {self.format}, {fault}. "
                f"Check the format; {cure} such boxes."
            )
        return np.where(empty[:, None], 0, boxes.clip(0, size))

    def follow(
        self, steps: Sequence[Step], given: Any, boxes: np.ndarray, height: int, width: int
    ) -> tuple[Any, np.ndarray]:
        """The boxes that remain in the final frame, of this size, and their indices among those given."""
        boxes, visible = move_boxes(steps, boxes)
        across, down = (boxes[:, 2:] - boxes[:, :2]).T
        keep = (across > 1e-6) & (down > 1e-6) & (visible > 0) & (visible >= self.min_visibility - 1e-9)
        keep &= (across * down >= self.min_area) & (across >= self.min_width) & (down >= self.min_height)
        if self.max_accept_ratio:
            keep &= np.maximum(across, down) <= self.max_accept_ratio * np.minimum(across, down)
        boxes = boxes / ([width, height] * 2 if self.format in ("yolo", "albumentations") else 1)
        if self.format in ("yolo", "coco"):
            boxes[:, 2:] -= boxes[:, :2]
        if self.format == "yolo":
            boxes[:, :2] += boxes[:, 2:] / 2
        kept = np.flatnonzero(keep)
        return _rows_like(given, boxes, kept), kept


class KeypointParams(_Params):
    """How keypoints are written: x and y in pixels, with the first pixel's centre at 0.5; `a` an angle; `s` a scale.

    Angles run counter-clockwise from the x axis. `remove_invisible` drops points that left a frame or fell in a hole.
    `mirror_pairs` are pairs of rows, such as the two eyes, that trade coordinates when the image is mirrored. With
    several instances, rows repeat every `per_instance`. Each of `label_fields` names a list with an item per point.
    """

    format: Literal["xy", "yx", "xya", "xys", "xyas", "xysa", "xyz"]
    label_fields: tuple[str, ...] | None = None
    remove_invisible: bool = True
    angle_in_degrees: bool = True
    check_each_transform: bool = True  # accepted for ported code
    mirror_pairs: Annotated[tuple[tuple[NonNegativeInt, NonNegativeInt], ...], AfterValidator(checked_pairs)] = ()
    per_instance: Annotated[int, Field(ge=1)] | None = None

    def follow(self, steps: Sequence[Step], given: Any, name: str, height: int, width: int) -> tuple[Any, np.ndarray]:
        """The keypoints that remain, from a source frame of this size, and their indices among those given."""
        table = _table(given, len(self.format), name).copy()
        if not np.isfinite(table).all():
            raise InputError(f"{name}[{int(np.isfinite(table).all(axis=1).argmin())}] is not finite.")
        xy = [self.format.index("x"), self.format.index("y")]
        start = table[:, xy]
        points, seen = move_points(steps, start)
        seen &= ((start >= 0) & (start <= (width, height))).all(axis=1)
        table[:, xy] = points
        if {"a", "s"} & set(self.format):
            self._turn_and_scale(table, *((move_points(steps, start + d / 20)[0] - points) * 20 for d in np.eye(2)))
        if self.mirror_pairs and len(table):
            partners = self._partners(len(table), name)
            if mirrors(steps):
                table, seen = table[partners], seen[partners]
                given = given[partners] if not isinstance(given, (list, tuple)) else [given[i] for i in partners]
        kept = np.flatnonzero(seen | (not self.remove_invisible))
        return _rows_like(given, table, kept), kept

    def _turn_and_scale(self, table: np.ndarray, along_x: np.ndarray, along_y: np.ndarray) -> None:
        if "a" in self.format:
            column, turn = self.format.index("a"), 360 if self.angle_in_degrees else 2 * np.pi
            angle = table[:, column, None] * (2 * np.pi / turn)
            x, y = (np.cos(angle) * along_x - np.sin(angle) * along_y).T
            table[:, column] = np.round(np.arctan2(-y, x) * (turn / (2 * np.pi)), 9) % turn
        if "s" in self.format:
            table[:, self.format.index("s")] *= np.maximum(np.hypot(*along_x.T), np.hypot(*along_y.T))

    def _partners(self, count: int, name: str) -> np.ndarray:
        size = self.per_instance or count
        if count % size or max(map(max, self.mirror_pairs)) >= size:
            raise InputError(f"{name} has {count} rows, which doesn't fit mirror_pairs and per_instance={size}.")
        partners = np.arange(count).reshape(-1, size)
        for left, right in self.mirror_pairs:
            partners[:, [left, right]] = partners[:, [right, left]]
        return partners.ravel()
