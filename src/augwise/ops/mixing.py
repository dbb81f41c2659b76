"""Ops that combine the samples of a batch. A sample's partners are always others, unless it is alone."""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from augwise.engine.geometry import crop, resize
from augwise.engine.keys import Stream
from augwise.engine.steps import Paste, Step
from augwise.ops.arguments import Fractions, Positive
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame


class Mixing(Op, abstract=True):
    family: ClassVar[Family] = "mixing"
    shares_labels: ClassVar[bool] = True  # class labels become probabilities
    blends_masks: ClassVar[bool] = False  # masks do too

    def partners(self, rng: Stream, frame: Frame, count: int = 1) -> list[int]:
        others = [i for i in range(frame.batch_size) if i != frame.index] or [frame.index]
        chosen = rng.sample(others, min(count, len(others)))
        return rng.note("partners", [chosen[i % len(chosen)] for i in range(count)])


class MixUp(Mixing):
    """Blends with another sample, keeping a Beta(alpha, alpha) share. Labels and masks blend as class probabilities.

    Zhang et al., 2018.
    """

    blends_masks: ClassVar[bool] = True

    alpha: Positive = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        kept = rng.note("kept", float(rng.generator().beta(self.alpha, self.alpha)))
        return [Paste(self.partners(rng, frame)[0], 1 - kept)]


class SamplePairing(Mixing):
    """Averages the image with another. Its own label and mask stay as they are. Inoue, 2018."""

    shares_labels: ClassVar[bool] = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        return [Paste(self.partners(rng, frame)[0], 0.5, image_only=True)]


class CutMix(Mixing):
    """Takes a rectangle, and its part of the mask, from another sample. Labels are shared by area. Yun et al., 2019.

    The rectangle is centred anywhere, and covers a Beta(alpha, alpha) share of the frame before the edges cut it.
    """

    alpha: Positive = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        half = sqrt(rng.generator().beta(self.alpha, self.alpha)) / 2
        x, y = rng.random(), rng.random()
        left, right = (round(min(max(edge, 0), 1) * frame.width) for edge in (x - half, x + half))
        top, bottom = (round(min(max(edge, 0), 1) * frame.height) for edge in (y - half, y + half))
        rng.note("window", (left, top, right, bottom))
        if left == right or top == bottom:
            return []
        return [Paste(self.partners(rng, frame)[0], 1.0, left, top, [crop(left, top, bottom - top, right - left)])]


class RICAP(Mixing):
    """Patches four random crops together, one of them the sample's own. Labels are shared by area.

    They meet at a point drawn from Beta(beta, beta) along each axis. Takahashi et al., 2018.
    """

    beta: Positive = 0.3

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        x, y = rng.note("centre", tuple(rng.generator().beta(self.beta, self.beta, 2).tolist()))
        sources, steps = [frame.index, *self.partners(rng, frame, 3)], []
        for source, (left, top, height, width) in zip(sources, _cells(frame, [x], [y]), strict=True):
            if height and width:
                window = crop(
                    rng.integer((0, frame.width - width)), rng.integer((0, frame.height - height)), height, width
                )
                steps.append(Paste(source, 1.0, left, top, [window]))
        return steps


class Mosaic(Mixing):
    """Tiles the frame with the sample and others from its batch. Labels are shared by area. Bochkovskiy et al., 2020.

    Each is shrunk until it just covers its cell. With two cells along an axis, `center_range` says where they meet;
    with more, each line moves by as much, relative to a cell.
    """

    grid_yx: tuple[Annotated[int, Field(ge=1, le=16)], Annotated[int, Field(ge=1, le=16)]] = (2, 2)
    center_range: Fractions = (0.3, 0.7)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        ys, xs = (
            sorted((line + 2 * rng.uniform(self.center_range, "center_range")) / count for line in range(count - 1))
            for count in self.grid_yx
        )
        cells = _cells(frame, xs, ys)
        sources = rng.sample([frame.index, *self.partners(rng, frame, len(cells) - 1)], len(cells))
        steps = []
        for source, (left, top, height, width) in zip(sources, cells, strict=True):
            if height and width:
                zoom = min(frame.height / height, frame.width / width)
                seen_height, seen_width = round(height * zoom), round(width * zoom)
                seen_left, seen_top = (
                    rng.integer((0, frame.width - seen_width)),
                    rng.integer((0, frame.height - seen_height)),
                )
                moves = [
                    crop(seen_left, seen_top, seen_height, seen_width),
                    resize(seen_height, seen_width, height, width),
                ]
                steps.append(Paste(source, 1.0, left, top, moves))
        return steps


def _cells(frame: Frame, xs: Sequence[float], ys: Sequence[float]) -> list[tuple[int, int, int, int]]:
    """The left, top, height and width of the cells between lines at these shares of the frame."""
    columns = [0, *(round(x * frame.width) for x in xs), frame.width]
    rows = [0, *(round(y * frame.height) for y in ys), frame.height]
    return [
        (left, top, bottom - top, right - left) for top, bottom in pairwise(rows) for left, right in pairwise(columns)
    ]


class CopyPaste(Mixing):
    """Pastes the labelled regions of another sample, with their labels, where they lay. Ghiasi et al., 2021.

    `classes` are the mask values to take; by default all but 0 and the ignore index. Class labels are shared by area.
    """

    classes: tuple[int, ...] | None = None

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if frame.batch_masks is None:
            raise self.refuse("it pastes the regions of masks, so the batch needs masks.")
        other = self.partners(rng, frame)[0]
        mask = frame.batch_masks[other]
        region = np.isin(mask, self.classes or [0, frame.ignore_index or 0], invert=not self.classes)
        return [Paste(other, region=np.asarray(np.atleast_3d(region).any(axis=2)))]
