"""Groups a list of steps into as few passes over the pixels as their meaning allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from augwise.engine.geometry import IDENTITY, linear_part, multiply, resize, shrink
from augwise.engine.steps import Barrier, Border, Interpolation, Matrix, Move, Pixel, Step, Warp

# Beyond this shrink, interpolating between neighbours would skip source pixels.
MOST_SHRINK = 2.0 + 1e-9
PLAIN = (1.0, 1.0)  # the footprint of plain interpolation


@dataclass(slots=True)
class Fill(Pixel):
    """Paints what the pass's move number `move` saw outside its frame. Its place among the pixel steps is its op's."""

    move: int
    border: Border
    smooth: ClassVar[bool] = True


class Pass:
    """One trip over the pixels: `moves` choose where to sample a window of the input, once, and `pixels` follow."""

    __slots__ = ("height", "interpolation", "linear", "moves", "pixels", "upright", "width", "window")

    def __init__(self, height: int, width: int) -> None:
        self.window = (0, 0, height, width)  # left, top, height, width
        self.height = height
        self.width = width
        self.moves: list[Move] = []
        self.pixels: list[Pixel] = []
        self.interpolation: Interpolation | None = None  # None while the pass is an exact copy
        self.linear = (1.0, 0.0, 0.0, 1.0)  # the derivative of all the moves together
        self.upright = True  # source x depends on output x alone, and y on y

    @property
    def footprint(self) -> tuple[float, float]:
        """The width and height of the source box that an output pixel averages."""
        if self.interpolation is None or self.interpolation == "nearest":
            return PLAIN
        x, y = shrink(self.linear)
        limit = 1.0 + 1e-9 if self.interpolation == "area" else MOST_SHRINK
        return PLAIN if x <= limit >= y else ((x if x > limit else 1.0), (y if y > limit else 1.0))

    @property
    def averages_first(self) -> bool:
        """Whether it must run as the two passes of `averaging_first`."""
        return not self.upright and self.footprint != PLAIN

    def cut(self, array: np.ndarray) -> np.ndarray:
        """A view of the window that the pass reads."""
        left, top, height, width = self.window
        return array[top : top + height, left : left + width]

    def averaging_first(self) -> tuple["Pass", "Pass"]:
        """This pass as an area resize of its window, and then the rest, which no longer shrinks.

        Only rows and columns can be averaged exactly and fast, so a pass that also turns shrinks this way.
        """
        _, _, height, width = self.window
        x, y = shrink(self.linear)
        if min(x, y) > 1.4 and max(x, y) < 2.8 and height % 2 == width % 2 == 0:
            x = y = 2  # halving is the fastest average, and leaves little enough that no turn skips a pixel
        x, y = max(x, 1), max(y, 1)
        small = max(round(height / y), 1), max(round(width / x), 1)
        first, second = Pass(height, width), Pass(*small)
        first.window = self.window
        first.add(resize(height, width, *small, "area"))
        back, rest = resize(*small, height, width), self.moves
        if isinstance(rest[0], Warp) and rest[0].border is None:
            back, rest = _merged(back, rest[0]), rest[1:]
        second.moves = rest if _does_nothing(back, *small) else [back, *rest]
        later = len(second.moves) - len(self.moves)
        second.pixels = [Fill(s.move + later, s.border) if isinstance(s, Fill) else s for s in self.pixels]
        second.height, second.width, second.upright = self.height, self.width, False
        second.interpolation = self.interpolation
        a, b, d, e = self.linear
        second.linear = (a / x, b / x, d / y, e / y)
        return first, second

    def accepts(self, move: Move) -> bool:
        """Whether fusing the move would change nothing but blur and rounding."""
        for step in self.pixels:
            if not step.smooth:
                return False
        if move.interpolation is None or self.interpolation is None:
            return True
        if move.interpolation != self.interpolation:
            return False
        if max(shrink(self.linear)) <= MOST_SHRINK:
            return True
        # Detail that a strong shrink took must not come back; and rows and columns average far faster on their own.
        enlarges = isinstance(move, Warp) and min(shrink(linear_part(move.matrix, move.height, move.width))) < 0.999
        return not (enlarges or self.upright)

    def add(self, move: Move) -> None:
        moves, border = self.moves, move.border
        self.height, self.width = move.height, move.width
        if not isinstance(move, Warp):
            self.upright = False
        else:
            turn = self._take_turn() if moves and self.interpolation is None and moves[0].border is None else None
            matrix = move.matrix if turn is None else multiply(turn.matrix, move.matrix)
            if move.interpolation is None and border is None and not moves:
                self._narrow(matrix)
                return
            if len(matrix) == 6:
                g, h, _, j, k, _ = matrix
            else:
                (g, h, j, k), self.upright = linear_part(matrix, move.height, move.width), False
            if h or j:
                self.upright = False
            linear = g, h, j, k
            if moves:
                a, b, d, e = self.linear
                linear = (a * g + b * j, a * h + b * k, d * g + e * j, d * h + e * k)
                # An enlargement looks past its input's outermost centres. Merged, it would see the border there.
                if border is None and abs(g) + abs(h) >= 1.0 <= abs(j) + abs(k) and type(last := moves[-1]) is Warp:
                    moves[-1], self.linear = _merged(last, move), linear
                    self.interpolation = self.interpolation or move.interpolation
                    return
            elif turn:
                move = Warp(matrix, move.height, move.width, move.interpolation, border)
            self.linear = linear
        moves.append(move)
        self.interpolation = self.interpolation or move.interpolation
        if border is not None and border.mode == "constant":
            self.pixels.append(Fill(len(moves) - 1, border))

    def _take_turn(self) -> Warp | None:
        """Removes and returns an exact pass's flip or quarter turn, if that is its only move."""
        first = self.moves[0]
        if len(self.moves) == 1 and isinstance(first, Warp):
            self.moves.clear()
            return first
        return None

    def _narrow(self, matrix: Matrix) -> None:
        """Splits leading crops, flips and turns into a window, whose edge no later move can see past, and one turn."""
        a, b, c, d, e, f = matrix
        height, width, (left, top, _, _) = self.height, self.width, self.window
        self.linear, self.upright = (a, b, d, e), not b
        if a == 1.0 == e:
            self.window = (left + int(c), top + int(f), height, width)
            return
        across, down = a * width + b * height, d * width + e * height
        x, y = (c + across if across < 0 else c), (f + down if down < 0 else f)
        self.window = (left + int(x), top + int(y), int(abs(down)), int(abs(across)))
        self.moves.append(Warp((a, b, c - x, d, e, f - y), height, width))


def _merged(first: Warp, then: Warp) -> Warp:
    """`then` has no border, so it shows nothing that `first` doesn't, and one matrix does for both."""
    interpolation = first.interpolation or then.interpolation
    return Warp(multiply(first.matrix, then.matrix), then.height, then.width, interpolation, first.border)


def _does_nothing(move: Move, height: int, width: int) -> bool:
    return isinstance(move, Warp) and move.matrix == IDENTITY and move.height == height and move.width == width


def plan(steps: Sequence[Step], height: int, width: int) -> list[Pass | Barrier]:
    """The passes and barriers that carry out `steps` on a frame of the given size."""
    passes: list[Pass | Barrier] = []
    current = None
    for step in steps:
        if isinstance(step, Move):
            if step.width == width and _does_nothing(step, height, width):
                continue
            # Nearly always the quick test decides: there is nothing to resample twice, and no pixel step to cross.
            if current is None or (
                (current.pixels or (current.interpolation and step.interpolation)) and not current.accepts(step)
            ):
                passes.append(current := Pass(height, width))
            current.add(step)
            height, width = step.height, step.width
        elif isinstance(step, Pixel):
            if current is None:
                passes.append(current := Pass(height, width))
            current.pixels.append(step)
        elif isinstance(step, Barrier):
            passes.append(step)
            current = None
    return passes
