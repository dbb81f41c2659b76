"""Sends points and boxes forwards through the steps that images follow backwards, and reverses those steps."""

from collections.abc import Sequence

import numpy as np

from augwise.engine.geometry import as_array, invert, linear_part
from augwise.engine.steps import Border, Field, Holes, Move, Step, Warp

_ALONG_EDGE = np.linspace(0, 1, 32, endpoint=False)
# A box's outline in shares of its sides: its corners, points along its edges for warps that bend them, and its ellipse.
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
_EDGES = np.concatenate(
    [a + (b - a) * _ALONG_EDGE[:, None] for a, b in zip(_CORNERS, np.roll(_CORNERS, -1, 0), strict=True)]
)
_ELLIPSE = 0.5 + 0.5 * np.column_stack([np.cos(np.radians(np.arange(360))), np.sin(np.radians(np.arange(360)))])


def _shift_at(field: Field, points: np.ndarray) -> np.ndarray:
    """The field between its grid points. Beyond the frame it stays as at the edge."""
    cells = np.array(field.shifts.shape[1::-1]) - 1
    at = (points * cells / (field.width, field.height)).clip(0, cells)
    first = np.minimum(at.astype(int), cells - 1)
    (x, y), (across, down), grid = first.T, (at - first).T[..., None], field.shifts
    upper = grid[y, x] * (1 - across) + grid[y, x + 1] * across
    return upper * (1 - down) + (grid[y + 1, x] * (1 - across) + grid[y + 1, x + 1] * across) * down


def _undo_field(field: Field, points: np.ndarray) -> np.ndarray:
    """Solves p + shift(p) = point by Newton's method, halving a step that doesn't help, as happens near a fold."""
    guess, stride = points.copy(), np.ones((len(points), 1))
    shift = _shift_at(field, guess)
    for _ in range(50):
        miss = guess + shift - points
        if not len(points) or np.abs(miss).max() < 1e-4:
            break
        (a, d), (b, e) = ((_shift_at(field, guess + nudge) - shift + nudge).T * 100 for nudge in np.eye(2) / 100)
        determinant = a * e - b * d
        newton = np.column_stack([e * miss[:, 0] - b * miss[:, 1], a * miss[:, 1] - d * miss[:, 0]])
        trial = guess - stride * newton / np.where(np.abs(determinant) < 0.01, 0.01, determinant)[:, None]
        trial_shift = _shift_at(field, trial)
        better = (np.hypot(*(trial + trial_shift - points).T) < np.hypot(*miss.T))[:, None]
        guess, shift = np.where(better, trial, guess), np.where(better, trial_shift, shift)
        stride = np.where(better, 1.0, stride / 2)
    return guess


def _forward(move: Move, points: np.ndarray) -> np.ndarray:
    if isinstance(move, Field):
        return _undo_field(move, points.reshape(-1, 2)).reshape(points.shape)
    assert isinstance(move, Warp)
    matrix = as_array(invert(move.matrix))
    moved = points @ matrix[:2, :2].T + matrix[:2, 2]
    return (
        moved if len(move.matrix) == 6 else moved / np.maximum(points @ matrix[2, :2] + matrix[2, 2], 1e-9)[..., None]
    )


def move_points(steps: Sequence[Step], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where (n, 2) points land, and which stayed in every frame and out of every hole. Borders never duplicate them."""
    seen = np.ones(len(points), bool)
    for step in steps:
        if isinstance(step, Move):
            points = _forward(step, points)
            seen &= ((points >= -1e-6) & (points <= (step.width + 1e-6, step.height + 1e-6))).all(axis=1)
        elif isinstance(step, Holes):
            holes = np.asarray(step.rectangles)
            seen &= ~((points[:, None] >= holes[:, :2]) & (points[:, None] < holes[:, 2:])).all(axis=2).any(axis=1)
    return points, seen


def _areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def move_boxes(steps: Sequence[Step], boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where (n, 4) boxes land, clipped to the frame, and the share of each that no edge or hole has hidden.

    Outlines are carried through the whole chain and boxed once, so that a turn and its reverse leave a box as it was.
    """
    shape = _CORNERS
    if any(isinstance(step, Warp) and step.round_boxes for step in steps):
        shape = _ELLIPSE
    elif any(isinstance(step, Move) and step.interpolation and not _stays_upright(step) for step in steps):
        shape = _EDGES
    outlines = boxes[:, None, :2] + shape * (boxes[:, None, 2:] - boxes[:, None, :2])
    visible = np.ones(len(boxes))
    for step in steps:
        if isinstance(step, Move):
            outlines = _forward(step, outlines)
            whole = np.concatenate([outlines.min(axis=1), outlines.max(axis=1)], axis=1)
            boxes = whole.clip(0, (step.width, step.height) * 2)
            outlines = outlines.clip(0, (step.width, step.height))
            visible *= _areas(boxes) / np.maximum(_areas(whole), 1e-12)
        elif isinstance(step, Holes):
            visible *= [_uncovered(box, np.asarray(step.rectangles)) for box in boxes]
    return boxes, visible


def _stays_upright(move: Move) -> bool:
    return isinstance(move, Warp) and len(move.matrix) == 6 and not (move.matrix[1] or move.matrix[3])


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
    """The moves that bring a result back to the `height` by `width` frame it came from, with `border` where it is blind."""
    backwards: list[Step] = []
    for step in steps:
        if isinstance(step, Warp):
            exact = step.interpolation is None
            matrix = tuple(map(round, invert(step.matrix))) if exact else invert(step.matrix)
            # A resize loses nothing at the edge, and must not fade into the fill there.
            whole = step.border is None and not exact
            backwards.append(Warp(matrix, height, width, None if exact else "linear", None if whole else border))
        elif isinstance(step, Field):
            rows, columns = max(2 * step.shifts.shape[0], 65), max(2 * step.shifts.shape[1], 65)
            grid = np.stack(np.meshgrid(np.linspace(0, width, columns), np.linspace(0, height, rows)), axis=-1)
            backwards.append(Field((_forward(step, grid) - grid).astype(np.float32), height, width, "linear", border))
        if isinstance(step, Move):
            height, width = step.height, step.width
    return backwards[::-1]
