"""Sends points and boxes forwards through the steps that images follow backwards, and reverses those steps."""

from collections.abc import Sequence

import numpy as np

from augwise.engine import outlines
from augwise.engine.geometry import invert, linear_part
from augwise.engine.steps import Border, Field, Holes, Matrix, Move, Step, Warp

# A box's outline, in shares of its sides.
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
_AROUND = np.linspace(0, 2 * np.pi, 64, endpoint=False)  # its width is off by 0.12% at most
_ELLIPSE = 0.5 + 0.5 * np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


def _project(points: np.ndarray, matrix: Matrix) -> np.ndarray:
    return outlines.project(points, np.array(matrix if len(matrix) == 9 else (*matrix, 0, 0, 1), float))


def _grid(field: Field) -> tuple[np.ndarray, float, float]:
    return np.ascontiguousarray(field.shifts), float(field.height), float(field.width)


def _forward(move: Move, points: np.ndarray) -> np.ndarray:
    if isinstance(move, Field):
        return outlines.undo_displace(points, *_grid(move))
    assert isinstance(move, Warp)
    return _project(points, invert(move.matrix))


def _rectangles(holes: Holes) -> np.ndarray:
    return np.asarray(holes.rectangles, float).reshape(-1, 4)


def move_points(steps: Sequence[Step], points: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where (n, 2) points of a frame of this size land, and which stayed in every frame and out of every hole.

    Borders never duplicate them.
    """
    points, seen = np.array(points, float, order="C"), np.ones(len(points), bool)
    outlines.keep_inside(points, float(height), float(width), seen)
    for step in steps:
        if isinstance(step, Move):
            points = _forward(step, points)
            outlines.keep_inside(points, float(step.height), float(step.width), seen)
        elif isinstance(step, Holes):
            holes = _rectangles(step)
            x, y = points[:, :1], points[:, 1:]
            seen &= ~np.any((x >= holes[:, 0]) & (y >= holes[:, 1]) & (x < holes[:, 2]) & (y < holes[:, 3]), axis=1)
    return points, seen


def trace_back(steps: Sequence[Step], points: np.ndarray) -> np.ndarray:
    """Where in the source (n, 2) points of the result lie."""
    points = np.array(points, float, order="C")
    for step in reversed(steps):
        if isinstance(step, Warp):
            points = _project(points, step.matrix)
        elif isinstance(step, Field):
            points = outlines.displace(points, *_grid(step))
    return points


def move_boxes(steps: Sequence[Step], boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The boxes around what stays in view of (n, 4) boxes, and the share of each that no edge or hole has hidden.

    Outlines are carried through the whole chain and boxed once, so that a turn and its reverse leave a box as it was.
    """
    rounded = any(isinstance(step, Warp) and step.round_boxes for step in steps)
    points, starts = outlines.outline(np.array(boxes, float, order="C"), _ELLIPSE if rounded else _CORNERS)
    visible = np.ones(len(boxes))
    for step in steps:
        if isinstance(step, Field):
            rows, columns, _ = step.shifts.shape
            points, starts = outlines.subdivide(
                points, starts, max(min(step.height / rows, step.width / columns) / 3, 1.0)
            )
        if isinstance(step, Move):
            points, starts = outlines.clip(
                _forward(step, points), starts, float(step.height), float(step.width), visible
            )
        elif isinstance(step, Holes):
            visible *= _outside_holes(outlines.bounds(points, starts), _rectangles(step))
    return outlines.bounds(points, starts), visible


def _outside_holes(boxes: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The share of each box that no hole covers."""
    sides = np.minimum(boxes[:, None, 2:], holes[:, 2:]) - np.maximum(boxes[:, None, :2], holes[:, :2])
    overlaps = np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)
    shares = 1 - overlaps.sum(axis=1) / np.maximum((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]), 1e-12)
    for i in np.flatnonzero((overlaps > 0).sum(axis=1) > 1):
        shares[i] = _uncovered(boxes[i], holes[overlaps[i] > 0])
    return shares


def _uncovered(box: np.ndarray, holes: np.ndarray) -> float:
    """The share of a box outside all holes, which may overlap. Their edges cut it into cells that are in or out."""
    holes = holes.clip(np.tile(box[:2], 2), np.tile(box[2:], 2))
    xs, ys = np.unique([*box[::2], *holes[:, ::2].ravel()]), np.unique([*box[1::2], *holes[:, 1::2].ravel()])
    cells = np.outer(np.diff(ys), np.diff(xs))
    whole = cells.sum()
    for (left, right), (top, bottom) in zip(
        xs.searchsorted(holes[:, ::2]), ys.searchsorted(holes[:, 1::2]), strict=True
    ):
        cells[top:bottom, left:right] = 0
    return float(cells.sum() / whole) if whole else 0.0


def mirrors(steps: Sequence[Step]) -> bool:
    """Whether the steps turn a left hand into a right one."""
    mirrored = False
    for step in steps:
        if isinstance(step, Warp):
            a, b, d, e = linear_part(step.matrix, step.height, step.width)
            mirrored ^= a * e < b * d
    return mirrored


def reverse(steps: Sequence[Step], height: int, width: int, border: Border) -> list[Step]:
    """The moves that bring a result back to its `height` by `width` source frame, with `border` where it is blind."""
    backwards: list[Step] = []
    for step in steps:
        if isinstance(step, Warp):
            exact = step.interpolation is None
            matrix = tuple(map(round, invert(step.matrix))) if exact else invert(step.matrix)
            # A resize loses nothing at the edge, and must not fade into the fill there.
            whole = step.border is None and not exact
            backwards.append(Warp(matrix, height, width, None if exact else "linear", None if whole else border))
        elif isinstance(step, Field):
            xs, ys = (np.linspace(0, side, min(side // 2, 512) + 2) for side in (width, height))
            knots = np.stack(np.meshgrid(xs, ys), axis=-1)
            shifts = _forward(step, knots.reshape(-1, 2)).reshape(knots.shape) - knots
            backwards.append(Field(shifts.astype(np.float32), height, width, "linear", border))
        if isinstance(step, Move):
            height, width = step.height, step.width
    return backwards[::-1]
