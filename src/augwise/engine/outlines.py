"""Compiled loops over points and polygons. Each takes about a microsecond where NumPy would take dozens.

Points are (n, 2) float64 x and y. Polygons share one such array: polygon i is `points[starts[i] : starts[i + 1]]`.
"""

from math import ceil, hypot

import numpy as np

from augwise.engine.compiling import jit

_SOLVED = 1e-6  # pixels


@jit
def project(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Multiplies points by nine numbers, row-major. What lies beyond the horizon lands far away."""
    moved = np.empty_like(points)
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        depth = max(matrix[6] * x + matrix[7] * y + matrix[8], 1e-9)
        moved[i, 0] = (matrix[0] * x + matrix[1] * y + matrix[2]) / depth
        moved[i, 1] = (matrix[3] * x + matrix[4] * y + matrix[5]) / depth
    return moved


@jit
def _shift(grid: np.ndarray, height: float, width: float, x: float, y: float, axis: int) -> tuple[float, float, float]:
    """One axis of a field between its knots, and its slopes along x and y. Beyond the frame it stays as at the edge."""
    per_y, per_x = (grid.shape[0] - 1) / height, (grid.shape[1] - 1) / width
    across, down = min(max(0.0, x), width) * per_x, min(max(0.0, y), height) * per_y
    column, row = min(int(across), grid.shape[1] - 2), min(int(down), grid.shape[0] - 2)
    across, down, corner = across - column, down - row, float(grid[row, column, axis])
    right, below = grid[row, column + 1, axis] - corner, grid[row + 1, column, axis] - corner
    twist = grid[row + 1, column + 1, axis] - corner - right - below
    slope_x = (right + twist * down) * per_x if 0 <= x <= width else 0.0
    slope_y = (below + twist * across) * per_y if 0 <= y <= height else 0.0
    return corner + right * across + below * down + twist * across * down, slope_x, slope_y


@jit
def displace(points: np.ndarray, grid: np.ndarray, height: float, width: float) -> np.ndarray:
    """p + shift(p)."""
    moved = np.empty_like(points)
    for i in range(len(points)):
        for axis in range(2):
            moved[i, axis] = points[i, axis] + _shift(grid, height, width, points[i, 0], points[i, 1], axis)[0]
    return moved


@jit
def _newton(
    grid: np.ndarray, height: float, width: float, goal_x: float, goal_y: float, x: float, y: float
) -> tuple[float, float, float]:
    """From (x, y), a p with p + shift(p) near the goal, and how far it misses. A step that doesn't help is halved."""
    best_x, best_y, least = x, y, np.inf
    for _ in range(30):
        shift_x, a, b = _shift(grid, height, width, x, y, 0)
        shift_y, d, e = _shift(grid, height, width, x, y, 1)
        miss_x, miss_y = x + shift_x - goal_x, y + shift_y - goal_y
        miss = abs(miss_x) + abs(miss_y)
        if not miss < least:
            x, y = (x + best_x) / 2, (y + best_y) / 2
            continue
        best_x, best_y, least = x, y, miss
        if miss < _SOLVED:
            break
        determinant = (1 + a) * (1 + e) - b * d
        determinant = determinant if abs(determinant) > 1e-3 else 1e-3
        x, y = x - ((1 + e) * miss_x - b * miss_y) / determinant, y - ((1 + a) * miss_y - d * miss_x) / determinant
    return best_x, best_y, least


@jit
def undo_displace(points: np.ndarray, grid: np.ndarray, height: float, width: float) -> np.ndarray:
    """Solves p + shift(p) = point. Where the field folds, and shows a point several times, this is one of them."""
    moved, reach = np.empty_like(points), 0.0
    for i in range(len(points)):
        goal_x, goal_y = points[i, 0], points[i, 1]
        best = _newton(grid, height, width, goal_x, goal_y, goal_x, goal_y)
        # A fold can trap the search. The answer lies within the largest shift, so start again from a lattice that wide.
        for start in range(81):
            if best[2] < 1e-3:
                break
            if not reach:
                for value in grid.flat:
                    reach = max(reach, abs(value))
            x, y = goal_x + reach * (start % 9 - 4) / 4, goal_y + reach * (start // 9 - 4) / 4
            found = _newton(grid, height, width, goal_x, goal_y, x, y)
            best = found if found[2] < best[2] else best
        moved[i, 0], moved[i, 1] = best[0], best[1]
    return moved


@jit
def keep_inside(points: np.ndarray, height: float, width: float, seen: np.ndarray) -> None:
    """Clears `seen` for the points outside a frame. Its edges count as inside."""
    for i in range(len(points)):
        if not (-1e-6 <= points[i, 0] <= width + 1e-6 and -1e-6 <= points[i, 1] <= height + 1e-6):
            seen[i] = False


@jit
def outline(boxes: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each box, the polygon `shape`, which is given in shares of the box's sides."""
    points, starts = np.empty((len(boxes) * len(shape), 2)), np.zeros(len(boxes) + 1, np.int64)
    for i in range(len(boxes)):
        starts[i + 1] = starts[i] + len(shape)
        for j in range(len(shape)):
            for axis in range(2):
                share = shape[j, axis]
                points[starts[i] + j, axis] = boxes[i, axis] * (1 - share) + boxes[i, axis + 2] * share
    return points, starts


@jit
def subdivide(points: np.ndarray, starts: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The same polygons with no edge longer than `spacing`, so that a field can bend them."""
    finer, ends = points, np.zeros(len(starts), np.int64)
    for writing in range(2):  # the first round counts
        count = 0
        for i in range(len(starts) - 1):
            for j in range(starts[i], starts[i + 1]):
                following = j + 1 if j + 1 < starts[i + 1] else starts[i]
                across, down = points[following, 0] - points[j, 0], points[following, 1] - points[j, 1]
                pieces = ceil(hypot(across, down) / spacing)
                for piece in range(pieces * writing):
                    finer[count + piece, 0] = points[j, 0] + across * piece / pieces
                    finer[count + piece, 1] = points[j, 1] + down * piece / pieces
                count += pieces
            ends[i + 1] = count
        if not writing:
            finer = np.empty((count, 2))
    return finer, ends


@jit
def _area(points: np.ndarray, start: int, end: int) -> float:
    total = 0.0
    for j in range(start + 1, end - 1):
        total += (points[j, 0] - points[start, 0]) * (points[j + 1, 1] - points[start, 1])
        total -= (points[j, 1] - points[start, 1]) * (points[j + 1, 0] - points[start, 0])
    return abs(total) / 2


@jit
def clip(
    points: np.ndarray, starts: np.ndarray, height: float, width: float, visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cuts polygons to a frame (Sutherland and Hodgman, 1974), and multiplies `visible` by the share of area left."""
    kept, ends = points, starts
    for side in range(4):
        axis = side % 2
        sign, edge = (1.0, 0.0) if side < 2 else (-1.0, height if axis else width)
        uncut, begins, count = kept, ends, 0
        kept, ends = np.empty((2 * len(uncut), 2)), np.zeros(len(starts), np.int64)
        for i in range(len(starts) - 1):
            for j in range(begins[i], begins[i + 1]):
                following = j + 1 if j + 1 < begins[i + 1] else begins[i]
                here, there = sign * (uncut[j, axis] - edge), sign * (uncut[following, axis] - edge)
                if here >= 0:
                    kept[count, 0], kept[count, 1] = uncut[j, 0], uncut[j, 1]
                    count += 1
                if here * there < 0:
                    other, run = uncut[j, 1 - axis], uncut[following, 1 - axis] - uncut[j, 1 - axis]
                    kept[count, axis], kept[count, 1 - axis] = edge, other + run * here / (here - there)
                    count += 1
            ends[i + 1] = count
        kept = kept[:count]
    for i in range(len(visible)):
        whole = _area(points, starts[i], starts[i + 1])
        visible[i] *= min(_area(kept, ends[i], ends[i + 1]) / whole, 1.0) if whole > 0 else 0.0
    return kept, ends


@jit
def bounds(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The left, top, right and bottom of each polygon; zeros for one with no points."""
    boxes = np.zeros((len(starts) - 1, 4))
    for i in range(len(boxes)):
        for j in range(starts[i], starts[i + 1]):
            for axis in range(2):
                value, first = points[j, axis], j == starts[i]
                boxes[i, axis] = value if first else min(boxes[i, axis], value)
                boxes[i, axis + 2] = value if first else max(boxes[i, axis + 2], value)
    return boxes
