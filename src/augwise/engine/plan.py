"""Groups a list of steps into as few passes over the pixels as their meaning allows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augwise.engine.geometry import IDENTITY, linear_part, multiply, resize, shrink
from augwise.engine.steps import Barrier, Border, Interpolation, Move, Pixel, Step, Warp

# Beyond this shrink, interpolating between neighbours would skip source pixels.
MOST_SHRINK = 2.0 + 1e-9


@dataclass(slots=True)
class Fill(Pixel):
    """Paints what the pass's move number `move` saw outside its frame. Its place among the pixel steps is its op's."""

    move: int
    border: Border

    @property
    def smooth(self) -> bool:
        return True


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
        """The width and height of the source box that an output pixel averages. 1 by 1 is plain interpolation."""
        if self.interpolation is None or self.interpolation == "nearest":
            return 1.0, 1.0
        x, y = shrink(self.linear)
        limit = 1.0 + 1e-9 if self.interpolation == "area" else MOST_SHRINK
        return (x if x > limit else 1.0), (y if y > limit else 1.0)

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
        second.moves = [resize(*small, height, width), *self.moves]
        second.pixels = [Fill(step.move + 1, step.border) if isinstance(step, Fill) else step for step in self.pixels]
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
        if isinstance(move, Warp):
            self._add_warp(move)
        else:
            self.upright = False
            self.moves.append(move)
        self.height, self.width = move.height, move.width
        self.interpolation = self.interpolation or move.interpolation
        if move.border is not None and move.border.mode == "constant":
            self.pixels.append(Fill(len(self.moves) - 1, move.border))

    def _add_warp(self, move: Warp) -> None:
        moves, matrix = self.moves, move.matrix
        copies = move.interpolation is None and move.border is None
        if copies and not moves and matrix[0] == 1 == matrix[4]:  # a crop
            self.window = (self.window[0] + int(matrix[2]), self.window[1] + int(matrix[5]), move.height, move.width)
            return
        if copies and (not moves or self._only_turns()):
            self._narrow(move)
            return
        a, b, d, e = self.linear
        g, h, j, k = linear_part(matrix, move.height, move.width)
        self.linear = (a * g + b * j, a * h + b * k, d * g + e * j, d * h + e * k)
        if h or j or len(matrix) == 9:
            self.upright = False
        last = moves[-1] if moves else None
        if isinstance(last, Warp) and (copies or self._only_turns()):
            kept = last if copies else move
            moves[-1] = Warp(multiply(last.matrix, matrix), move.height, move.width, kept.interpolation, kept.border)
        else:
            moves.append(move)

    def _only_turns(self) -> bool:
        return len(self.moves) == 1 and self.interpolation is None and self.moves[0].border is None

    def _narrow(self, move: Warp) -> None:
        """Splits leading crops, flips and turns into a window, whose edge no later move can see past, and one turn."""
        turn = self.moves.pop() if self.moves else None
        a, b, c, d, e, f = multiply(turn.matrix, move.matrix) if isinstance(turn, Warp) else move.matrix
        across, down = a * move.width + b * move.height, d * move.width + e * move.height
        left, top = (c + across if across < 0 else c), (f + down if down < 0 else f)
        self.window = (self.window[0] + int(left), self.window[1] + int(top), int(abs(down)), int(abs(across)))
        self.linear = (a, b, d, e)
        self.upright = not b
        if a != 1 or e != 1:
            self.moves.append(Warp((a, b, c - left, d, e, f - top), move.height, move.width))


def plan(steps: Sequence[Step], height: int, width: int) -> list[Pass | Barrier]:
    """The passes and barriers that carry out `steps` on a frame of the given size."""
    passes: list[Pass | Barrier] = []
    current = None
    for step in steps:
        if isinstance(step, Barrier):
            passes.append(step)
            current = None
            continue
        if isinstance(step, Move):
            if isinstance(step, Warp) and step.matrix == IDENTITY and step.height == height and step.width == width:
                continue
            if current is None or not current.accepts(step):
                passes.append(current := Pass(height, width))
            current.add(step)
            height, width = step.height, step.width
        elif isinstance(step, Pixel):
            if current is None:
                passes.append(current := Pass(height, width))
            current.pixels.append(step)
    return passes
