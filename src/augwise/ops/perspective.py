"""Looking at the image from another point of view."""

from collections.abc import Sequence
from math import ceil, cos, dist, log, pi, sqrt
from typing import Annotated, Any

from pydantic import PlainValidator

from augwise.engine.geometry import invert
from augwise.engine.keys import Pair, Stream
from augwise.engine.steps import Matrix, Step, Warp
from augwise.ops.arguments import pair, within
from augwise.ops.frame import Frame
from augwise.ops.moving import INSIDE, Bordered, Resampling

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
_MOST_INSET = 0.32  # under a third of a side, the four corners always form a convex shape


def _half_normal(rng: Stream) -> float:
    """By Box and Muller's method."""
    return sqrt(-2 * log(1 - rng.random())) * cos(rng.random() * pi / 2)


def _from_zero(value: Any) -> Pair:
    return pair(value) if hasattr(value, "__len__") else (0.0, pair(value)[1])


class Perspective(Resampling, Bordered):
    """Moves each corner inwards by a half-normal share of the sides, and stretches what they enclose over the frame.

    `scale` is that distribution's deviation; one number x means (0, x). `fit_output` shows the whole image, not only
    what the corners enclose. Without `keep_size`, the result has about the source's resolution, not its size.
    """

    scale: Annotated[Any, PlainValidator(_from_zero), within(0)] = (0.05, 0.1)
    keep_size: bool = True
    fit_output: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        scale, height, width = rng.uniform(self.scale, "scale"), frame.height, frame.width
        insets = [scale * _half_normal(rng) % _MOST_INSET for _ in range(8)]
        corners = [
            (abs(x - across) * width, abs(y - down) * height)
            for (x, y), across, down in zip(_CORNERS, insets[::2], insets[1::2], strict=True)
        ]
        a, b, c, d, e, f, g, h, k = matrix = _square_onto(rng.note("corners", corners))
        left, top, across, down = _reach(matrix, height, width) if self.fit_output else (0, 0, 1, 1)
        if not self.keep_size:
            height = ceil(down * max(dist(corners[0], corners[3]), dist(corners[1], corners[2])) - 1e-6)
            width = ceil(across * max(dist(corners[0], corners[1]), dist(corners[3], corners[2])) - 1e-6)
        c, f, k = c + a * left + b * top, f + d * left + e * top, k + g * left + h * top
        x, y = across / width, down / height
        border = self.border if self.fit_output else INSIDE
        return [Warp((a * x, b * y, c, d * x, e * y, f, g * x, h * y, k), height, width, self.interpolation, border)]


def _square_onto(corners: Sequence[Pair]) -> Matrix:
    """The homography from the unit square to four corners, clockwise from the top left (Heckbert, 1989)."""
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
    skew_x, skew_y = x0 - x1 + x2 - x3, y0 - y1 + y2 - y3
    determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2)
    g = (skew_x * (y3 - y2) - skew_y * (x3 - x2)) / determinant
    h = (skew_y * (x1 - x2) - skew_x * (y1 - y2)) / determinant
    return (x1 - x0 + g * x1, x3 - x0 + h * x3, x0, y1 - y0 + g * y1, y3 - y0 + h * y3, y0, g, h, 1.0)


def _reach(matrix: Matrix, height: int, width: int) -> tuple[float, float, float, float]:
    """The left, top, width and height that the whole frame takes up around the unit square.

    A corner near the horizon would lie endlessly far out, so this stops two squares away.
    """
    a, b, c, d, e, f, g, h, k = invert(matrix)
    xs, ys = [], []
    for x, y in ((0, 0), (width, 0), (width, height), (0, height)):
        depth = max(g * x + h * y + k, 1e-9)
        xs.append(min(max((a * x + b * y + c) / depth, -2), 3))
        ys.append(min(max((d * x + e * y + f) / depth, -2), 3))
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
