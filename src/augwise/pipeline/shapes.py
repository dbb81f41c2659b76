"""Boxes and keypoints: their formats, and the filters that follow the geometry."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeInt

from augwise.engine.points import mirrors, move_boxes, move_points
from augwise.engine.steps import Step
from augwise.errors import InputError
from augwise.ops.arguments import NonNegative, Probability
from augwise.ops.base import Record
from augwise.pipeline.arrays import is_tensor, to_tensor

_ROUNDING = 1e-3  # how far past the frame, as a share of it, a box may reach before that counts as an error
_SLACK = 1e-9  # so that rounding never drops a box that meets a limit exactly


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


def read_table(rows: Any, columns: int, name: str) -> np.ndarray:
    """The coordinates of each row. Whatever follows them in a row, such as a label, is left with the row."""
    try:
        if isinstance(rows, (list, tuple)):
            table = np.array([row[:columns] for row in rows], float)
        else:
            array = rows.numpy(force=True) if is_tensor(rows) else np.asarray(rows)
            table = array[..., :columns].astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError, IndexError):
        table = np.zeros(1)
    if len(table) and table.shape[1:] != (columns,):
        raise InputError(f"{name} must be a list or array of rows that each start with {columns} numbers.")
    return table.reshape(-1, columns)


def _rows_like(given: Any, table: np.ndarray, kept: np.ndarray) -> Any:
    """The kept rows with new coordinates, in the container that they came in."""
    columns = table.shape[1]
    if isinstance(given, (list, tuple)):
        moved = table.tolist()
        return [[*moved[i], *given[i][columns:]] for i in kept.tolist()]
    rows = given.numpy(force=True) if is_tensor(given) else np.asarray(given)
    rows = (rows if rows.ndim == 2 else rows.reshape(0, columns)).take(kept, axis=0)
    if rows.dtype.kind in "biu":  # in a float that holds every such integer, since further columns may be ids
        rows = rows.astype(np.promote_types(rows.dtype, np.float32))
    rows[:, :columns] = table.take(kept, axis=0)
    return to_tensor(rows, given) if is_tensor(given) else rows


@lru_cache(maxsize=256)
def _conversions(format: str, height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix from rows in a format to corners in pixels, the one back, and the whole frame's far corner, twice."""
    size = np.array([width, height] * 2, float)
    layout = np.array({"coco": [1, 1, 0, 1], "yolo": [1, 1, -0.5, 0.5]}.get(format, [1, 0, 0, 1]), float).reshape(2, 2)
    corners = np.kron(layout, np.diag(size[:2]) if format in ("yolo", "albumentations") else np.eye(2))
    return corners, np.linalg.inv(corners), size


class BboxParams(_Params):
    """How boxes are written, and which are dropped afterwards. Those that leave the frame always are.

    Formats: pascal_voc (left, top, right, bottom in pixels), coco (left, top, width, height in pixels), yolo (centre,
    width and height in shares of the frame) and albumentations (as pascal_voc, in shares). `min_visibility` is the
    share of a box's area that edges and holes must leave. A box that reaches far outside the image is an error, unless
    `clip` cuts it to fit. So is an empty one, unless `filter_invalid_bboxes`, which also clips, drops it. Each of
    `label_fields` names a list with an item per box.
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
        table, (corners, _, size) = read_table(given, 4, name), _conversions(self.format, height, width)
        with np.errstate(invalid="ignore"):  # infinities become NaN, and are refused below
            boxes = table.dot(corners)
        if not len(boxes) or (boxes.min() >= 0 and (boxes <= size).all() and (boxes[:, 2:] > boxes[:, :2]).all()):
            return boxes
        outside = ~((boxes >= -_ROUNDING * size) & (boxes <= (1 + _ROUNDING) * size)).all(axis=1) & (not self.clip)
        empty = ~(boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        if not self.filter_invalid_bboxes and (outside | empty).any():
            first = int((outside | empty).argmax())
            fault = "has no area" if empty[first] else f"lies outside the {height}x{width} image"
            cure = "filter_invalid_bboxes=True drops" if empty[first] else "clip=True cuts"
            raise InputError(
                f"{name}[{first}] = {table[first].tolist()}, read as {self.format}, {fault}. "
                f"Check the format; {cure} such boxes."
            )
        return np.where(empty[:, None], 0, boxes.clip(0, size))

    def follow(
        self, steps: Sequence[Step], given: Any, boxes: np.ndarray, height: int, width: int
    ) -> tuple[Any, np.ndarray]:
        """The boxes that remain in the final frame, of this size, and their indices among those given."""
        boxes, visible = move_boxes(steps, boxes)
        across, down = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
        keep = (visible >= max(self.min_visibility - _SLACK, _SLACK)) & (np.minimum(across, down) > 1e-6)
        if self.min_area or self.min_width or self.min_height:
            across, down = across + _SLACK, down + _SLACK
            keep &= (across * down >= self.min_area) & (across >= self.min_width) & (down >= self.min_height)
        if self.max_accept_ratio:
            keep &= np.maximum(across, down) <= self.max_accept_ratio * np.minimum(across, down) + _SLACK
        kept, (_, back, _) = keep.nonzero()[0], _conversions(self.format, height, width)
        rows = boxes.dot(back)
        if self.format in ("yolo", "albumentations"):
            np.minimum(rows, 1.0, out=rows)  # rounding must not make a share that other tools refuse
        return _rows_like(given, rows, kept), kept


class KeypointParams(_Params):
    """How keypoints are written: x and y in pixels, with the first pixel's centre at 0.5; `a` an angle; `s` a scale.

    Angles run counter-clockwise from the x axis. `remove_invisible` drops points that left a frame or fell in a hole.
    `mirror_pairs` are pairs of rows, such as the two eyes, that trade coordinates when the image is mirrored. With
    several instances, rows repeat every `per_instance`. Each of `label_fields` names a list with an item per point.
    Under a mirror, the `naming_fields` among them stay in place, and the others travel with their points. By default
    a field is naming if it holds text, or numbers the four or more rows of each instance in order.
    """

    format: Literal["xy", "yx", "xya", "xys", "xyas", "xysa", "xyz"]
    label_fields: tuple[str, ...] | None = None
    remove_invisible: bool = True
    angle_in_degrees: bool = True
    check_each_transform: bool = True  # accepted for ported code
    mirror_pairs: Annotated[tuple[tuple[NonNegativeInt, NonNegativeInt], ...], AfterValidator(checked_pairs)] = ()
    per_instance: Annotated[int, Field(ge=1)] | None = None
    naming_fields: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name in set(self.naming_fields or ()) - set(self.label_fields or ()):
            raise self.refuse(f"naming_fields holds {name!r}, which is not among the label_fields.")

    def names_rows(self, field: str, labels: Any) -> bool:
        """Whether a label field says which landmark each row is, rather than something about the point in it."""
        if self.naming_fields is not None:
            return field in self.naming_fields
        values = labels.tolist() if hasattr(labels, "tolist") else list(labels)
        if not values or not isinstance(values[0], (int, np.integer)):
            return all(isinstance(value, str) for value in values)
        size = self.per_instance or len(values)  # three flags of visibility could count by chance
        return size > 3 and all(value == values[0] + place % size for place, value in enumerate(values))

    def follow(
        self, steps: Sequence[Step], given: Any, name: str, height: int, width: int
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """The keypoints that remain from a source frame of this size, their rows, and the rows that they came from."""
        table = read_table(given, len(self.format), name)
        if not np.isfinite(table).all():
            raise InputError(f"{name}[{int(np.isfinite(table).all(axis=1).argmin())}] is not finite.")
        xy = table[:, 1::-1] if self.format == "yx" else table[:, :2]
        points, seen = move_points(steps, xy, height, width)
        if "a" in self.format or "s" in self.format:
            nudged = (move_points(steps, xy + nudge, height, width)[0] for nudge in ((1 / 64, 0), (0, 1 / 64)))
            self._turn_and_scale(table, *((ends - points) * 64 for ends in nudged))
        xy[:] = points
        sources = np.arange(len(table))
        if self.mirror_pairs and len(table):
            partners = self._partners(len(table), name)
            sources = partners if mirrors(steps) else sources
        kept = seen[sources].nonzero()[0] if self.remove_invisible else np.arange(len(seen))
        return _rows_like(given, table, sources[kept]), kept, sources[kept]

    def _turn_and_scale(self, table: np.ndarray, along_x: np.ndarray, along_y: np.ndarray) -> None:
        if "a" in self.format:
            column, turn = self.format.index("a"), 360 if self.angle_in_degrees else 2 * np.pi
            angle = table[:, column, None] * (2 * np.pi / turn)
            x, y = (np.cos(angle) * along_x - np.sin(angle) * along_y).T
            table[:, column] = np.round(np.arctan2(-y, x) * (turn / (2 * np.pi)), 9) % turn
        if "s" in self.format:
            table[:, self.format.index("s")] *= np.maximum(np.hypot(*along_x.T), np.hypot(*along_y.T)).round(9)

    def _partners(self, count: int, name: str) -> np.ndarray:
        size = self.per_instance or count
        if count % size or max(map(max, self.mirror_pairs)) >= size:
            raise InputError(f"{name} has {count} rows, which doesn't fit mirror_pairs and per_instance={size}.")
        partners = np.arange(count).reshape(-1, size)
        for left, right in self.mirror_pairs:
            partners[:, [left, right]] = partners[:, [right, left]]
        return partners.ravel()
