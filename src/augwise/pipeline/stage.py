"""Runs ops that don't mix on a batch, each sample into its place in one stacked array."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from augwise.engine.cpu import blocks
from augwise.engine.cpu.crew import Crew, helped_by
from augwise.engine.cpu.executor import run
from augwise.engine.cpu.relay import Relay
from augwise.engine.points import mirrors
from augwise.engine.steps import Barrier, Call
from augwise.engine.units import UINT8, Units
from augwise.ops.frame import Frame
from augwise.pipeline.batch import Batch, check_alike, frame_of
from augwise.pipeline.mirror import swap_label, swap_planes, swap_values
from augwise.pipeline.sample import Members, draw_frame, move_soft_mask
from augwise.pipeline.settings import Settings
from augwise.pipeline.threads import cores, count_threads, for_each

Drawn = tuple[int, Frame, np.ndarray, Units]  # a sample's number, its frame once drawn, its HWC image and its units
SMALL_BYTES = 2**16  # of a sample that is nearly all Python, so that a second thread would only spin
LARGE_VALUES = 2**20  # in a result whose Python no longer counts
RUN = 32  # samples that are drawn before any is executed
FOLLOWERS = "masks", "soft_masks", "blended_masks"


def _effort(drawn: Drawn) -> int:
    """Roughly how long a sample takes. A barrier costs several other steps, and a function of the frame many."""
    return sum(16 if isinstance(step, Call) else 4 if isinstance(step, Barrier) else 1 for step in drawn[1].steps)


class Stage:
    """Each sample has its own `members`, since a pipeline with p under 1 skips some."""

    def __init__(
        self, pipe: Settings, members: Sequence[Members], batch: Batch, paths: list[bytes], last: bool
    ) -> None:
        self.pipe, self.members, self.batch, self.paths = pipe, members, batch, paths
        self.first = self.draw(0)  # it shows what to allocate
        count, frame = len(paths), self.first[1]
        tensor, transpose_mask = batch.tensor or frame.tensor, batch.transpose_mask or frame.transpose_mask
        self.planar, self.units = last and tensor, [frame.units] * count
        self.images = blocks.empty((count, *self.shape_of(frame)), frame.units.dtype)
        self.followers = {  # not pooled, where they would push out the images' blocks
            name: np.empty((count, frame.height, frame.width, *given[0].shape[2:]), given[0].dtype)
            for name in FOLLOWERS
            if (given := getattr(batch, name)) is not None
        }
        self.labels = batch.labels
        if pipe.mirror_classes and self.labels is not None and self.labels.dtype.kind == "U":
            # An array of text cuts off a name that is longer than those it holds.
            self.labels = self.labels.astype(np.result_type(self.labels, np.array(pipe.mirror_classes, str)))
        self.softens = batch.soft_masks is not None or batch.blended_masks is not None
        self.follows = self.softens or bool(pipe.mirror_classes)
        self.layout = {"planar": self.planar, "tensor": tensor, "transpose_mask": transpose_mask}

    def run(self, threads: int | None) -> Batch:
        image, result = self.first[2], self.images[0]
        wanted = 1 if threads is None and max(image.nbytes, result.nbytes) < SMALL_BYTES else count_threads(threads)
        helpers = min(wanted, cores(), len(self.paths)) - 1
        # The crew only launches, so it is no help where much of the work is to measure ranges or move soft masks.
        ready = (image.dtype == UINT8 or self.pipe.value_range) and not self.softens
        if result.size <= LARGE_VALUES and wanted == 1:
            for drawn in chain.from_iterable(self.in_runs(RUN)):
                self.execute(*drawn)
        elif result.size <= LARGE_VALUES and helpers and ready:
            with helped_by(helpers) as crew:
                if crew:
                    self.with_crew(crew, helpers, wanted)
                else:
                    self.on_threads([self.first], 1, wanted)
        else:
            self.on_threads([self.first], 1, wanted)
        flat = not self.planar and self.batch.images[0].ndim == 2 and self.images.shape[3] == 1
        fields: dict[str, Any] = self.followers | self.layout
        return Batch(self.images[..., 0] if flat else self.images, labels=self.labels, units=self.units, **fields)

    def in_runs(self, length: int) -> Iterator[list[Drawn]]:
        """Draws ahead, since the CPU predicts the interpreter far better on one job many times than on two in turn."""
        yield [self.first]
        start = 1
        while start < len(self.paths):
            yield list(map(self.draw, range(start, min(start + length, len(self.paths)))))
            start, length = start + length, min(2 * length, RUN)

    def on_threads(self, drawn: list[Drawn], start: int, threads: int) -> None:
        """Runs the samples that are drawn already, and those from `start` on."""

        def work(number: int) -> None:
            self.execute(*(drawn[number] if number < len(drawn) else self.draw(start + number - len(drawn))))

        for_each(work, range(len(drawn) + len(self.paths) - start), threads)

    def with_crew(self, crew: Crew, helpers: int, threads: int) -> None:
        """Relays the samples that are little but launches, until most are not. The others need Python threads."""
        posted: list[tuple[int, Frame]] = []
        others: list[Drawn] = []
        relay, seen = Relay(crew, helpers, self.planar), 0
        for drawn_run in self.in_runs(2):  # short runs at first, so that the crew starts soon
            for drawn in drawn_run:
                if not self.hand_over(relay, *drawn):
                    others.append(drawn)
                elif self.follows:
                    posted.append(drawn[:2])
            seen += len(drawn_run)
            drawn_run.clear()  # or its overlays would outlive the drawing of the next
            if 2 * len(others) > seen + 2:
                break
        relay.post_the_rest()
        others.sort(key=_effort, reverse=True)  # the longest first, so that no thread is left alone with one
        while others and crew.behind:
            self.execute(*others.pop(0))
        if others or seen < len(self.paths):
            crew.make_way()
            self.on_threads(others, seen, threads)
        crew.finish()
        for index, frame in posted:
            self.follow(index, frame)

    def draw(self, index: int) -> Drawn:
        frame, image = frame_of(self.pipe, self.batch, index)
        units = frame.units
        return index, draw_frame(self.pipe, self.members[index], frame, self.paths[index]), image, units

    def shape_of(self, frame: Frame) -> tuple[int, int, int]:
        bands = frame.units.bands
        return (bands, frame.height, frame.width) if self.planar else (frame.height, frame.width, bands)

    def places(self, index: int, frame: Frame) -> tuple[np.ndarray, np.ndarray | None]:
        """Where the sample's image and mask go, once it is seen that they fit."""
        out, first = self.images[index], self.first[1]
        if frame.units is not first.units or frame.height != first.height or frame.width != first.width:
            self.units[index] = frame.units
            check_alike("images", index, self.shape_of(frame), frame.units.dtype, out)
        if not self.followers:
            return out, None
        for name, stacked in self.followers.items():
            given = getattr(self.batch, name)[index]
            check_alike(name, index, (frame.height, frame.width, *given.shape[2:]), given.dtype, stacked[0])
        return out, self.followers["masks"][index] if frame.source_masks else None

    def execute(self, index: int, frame: Frame, image: np.ndarray, units: Units) -> None:
        out, mask_out = self.places(index, frame)
        masks = run(frame.steps, image, units, frame.source_masks, frame.ignore_index, self.planar, out)[1]
        if mask_out is not None:
            mask_out[...] = masks[0]
        if self.follows:
            self.follow(index, frame)

    def hand_over(self, relay: Relay, index: int, frame: Frame, image: np.ndarray, units: Units) -> bool:
        return relay.take(frame.steps, image, units, frame.source_masks, frame.ignore_index, *self.places(index, frame))

    def follow(self, index: int, frame: Frame) -> None:
        """Moves the soft masks, and lets mirrored classes trade places. The mask must be in its place."""
        swaps = self.pipe.mirror_classes if self.pipe.mirror_classes and mirrors(frame.steps) else ()
        if swaps and self.labels is not None:
            self.labels[index] = swap_label(self.labels[index], swaps)
        for name, stacked in self.followers.items():
            if name != "masks":
                soft = move_soft_mask(frame.steps, getattr(self.batch, name)[index], name)
                stacked[index] = swap_planes(soft, swaps) if swaps and soft.ndim == 3 else soft
            elif swaps:
                stacked[index] = swap_values(stacked[index], swaps)
