"""Matrices as plain tuples, which Python multiplies several times faster than NumPy does, and builders of `Warp`s."""

from functools import lru_cache
from math import hypot

import numpy as np

from augwise.engine.steps import Border, Interpolation, Matrix, Warp
from augwise.errors import InputError

IDENTITY: Matrix = (1, 0, 0, 0, 1, 0)


def as_array(matrix: Matrix) -> np.ndarray:
    return np.array(matrix if len(matrix) == 9 else (*matrix, 0, 0, 1), float).reshape(3, 3)


def multiply(left: Matrix, right: Matrix) -> Matrix:
    if len(left) == 9 or len(right) == 9:
        return tuple((as_array(left) @ as_array(right)).ravel().tolist())
    a, b, c, d, e, f = left
    g, h, i, j, k, m = right
    if not (b or d or h or j):  # as with most crops, flips and resizes
        return a * g, 0.0, a * i + c, 0.0, e * k, e * m + f
    return (a * g + b * j, a * h + b * k, a * i + b * m + c, d * g + e * j, d * h + e * k, d * i + e * m + f)


def invert(matrix: Matrix) -> Matrix:
    if len(matrix) == 9:
        return tuple(np.linalg.inv(as_array(matrix)).ravel().tolist())
    a, b, c, d, e, f = matrix
    det = a * e - b * d
    if abs(det) < 1e-12:
        raise InputError("The drawn transform flattens the image to a line. Narrow its scale or shear range.")
    return (e / det, -b / det, (b * f - c * e) / det, -d / det, a / det, (c * d - a * f) / det)


def linear_part(matrix: Matrix, height: int, width: int) -> tuple[float, float, float, float]:
    """The 2 by 2 derivative of the map, at the output's centre."""
    if len(matrix) == 6:
        return matrix[0], matrix[1], matrix[3], matrix[4]
    a, b, _, d, e, _, g, h, _ = matrix
    x, y, w = (as_array(matrix) @ (width / 2, height / 2, 1)).tolist()
    x, y = x / w, y / w
    return (a - g * x) / w, (b - h * x) / w, (d - g * y) / w, (e - h * y) / w


def shrink(linear: tuple[float, float, float, float]) -> tuple[float, float]:
    """How many input pixels one output pixel spans, along the input's x and y."""
    a, b, d, e = linear
    return hypot(a, b), hypot(d, e)


def is_exact(matrix: Matrix) -> bool:
    """Whether the matrix is a flip or quarter turn with a whole-pixel shift."""
    if len(matrix) == 9 or abs(matrix[2] - round(matrix[2])) + abs(matrix[5] - round(matrix[5])) > 1e-7:
        return False
    a, b, _, d, e, _ = map(abs, matrix)
    return abs(a - 1) + abs(e - 1) + b + d < 1e-11 or abs(b - 1) + abs(d - 1) + a + e < 1e-11


def warp(
    forward: Matrix, height: int, width: int, interpolation: Interpolation, border: Border, round_boxes: bool = False
) -> Warp:
    """Moves each point p of the input to `forward` @ p, in a frame of the given size."""
    matrix = invert(forward)
    if is_exact(matrix):
        return Warp(tuple(map(round, matrix)), height, width, None, border)
    return Warp(matrix, height, width, interpolation, border, round_boxes)


def crop(left: int, top: int, height: int, width: int, border: Border | None = None) -> Warp:
    """A window, which must lie inside the input unless it has a border. With one, this also pads."""
    return Warp((1.0, 0.0, float(left), 0.0, 1.0, float(top)), height, width, None, border)


def resize(height: int, width: int, new_height: int, new_width: int, interpolation: Interpolation = "linear") -> Warp:
    same = height == new_height and width == new_width
    matrix = (width / new_width, 0.0, 0.0, 0.0, height / new_height, 0.0)
    return Warp(matrix, new_height, new_width, None if same else interpolation)


@lru_cache(maxsize=256)
def orient(height: int, width: int, flip_x: bool = False, flip_y: bool = False, transpose: bool = False) -> Warp:
    """One of the square's eight symmetries: the flips, and then the transposition."""
    sign_x, left = (-1.0, float(width)) if flip_x else (1.0, 0.0)
    sign_y, top = (-1.0, float(height)) if flip_y else (1.0, 0.0)
    if transpose:
        return Warp((0.0, sign_x, left, sign_y, 0.0, top), width, height)
    return Warp((sign_x, 0.0, left, 0.0, sign_y, top), height, width)


def quarter_turns(height: int, width: int, turns: int) -> Warp:
    """Counter-clockwise, as `numpy.rot90`."""
    turns %= 4
    return orient(height, width, turns in (1, 2), turns in (2, 3), turns in (1, 3))
