"""Hands samples to the crew, one launch at a time. While one sample's launch runs, Python goes on with the others."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from augwise.engine.cpu.crew import Crew
from augwise.engine.cpu.executor import Job, run_job, with_last_pass
from augwise.engine.cpu.kernel.layout import DTYPES
from augwise.engine.plan import Pass, plan
from augwise.engine.steps import Filter, Measure, Step
from augwise.engine.units import Units

_UNDER_WAY = 4  # samples for each thread
_MOST_BYTES = 2**19  # of a frame between launches. Larger ones do better on a thread that keeps them in its cache


def _only_launches(job: Job, planar: bool) -> bool:
    return isinstance(job, Pass) and bool(planar or job.interpolation) and not job.averages_first


def _place(masks: Sequence[np.ndarray], mask_out: np.ndarray | None) -> None:
    if mask_out is not None and masks[0] is not mask_out:
        mask_out[...] = masks[0]


class Relay:
    """For the samples of one batch. Each gives what `executor.run` does, once `finish` and the crew's have returned."""

    def __init__(self, crew: Crew, helpers: int, planar: bool) -> None:
        self._crew, self._planar, self._most_waiting = crew, planar, _UNDER_WAY * (helpers + 1)
        self._most_bytes = _MOST_BYTES // min(helpers, 3)  # this thread alone copies and measures frames, for all
        self._waiting: deque[tuple[int, Iterator[bool]]] = deque()  # each after the count of launches that it awaits

    def take(
        self,
        steps: Sequence[Step],
        image: np.ndarray,
        units: Units,
        masks: Sequence[np.ndarray],
        ignore_index: int | None,
        out: np.ndarray,
        mask_out: np.ndarray | None,
    ) -> bool:
        """Starts a sample with at most one mask, or says that it would leave too much of its work to this thread."""
        if image.dtype not in DTYPES or not (image.flags.c_contiguous and (not masks or masks[0].flags.c_contiguous)):
            return False  # copies would pile up
        jobs, planar, post = plan(steps, image.shape[0], image.shape[1]), self._planar, self._crew.post
        if len(jobs) == 1 and _only_launches(jobs[0], planar):
            _place(run_job(jobs[0], image, units, masks, ignore_index, planar, out, mask_out, post)[2], mask_out)
            return True
        if not self._suits(with_last_pass(jobs, image, planar), image):
            return False
        self._advance(self._turns(jobs, image, units, masks, ignore_index, out, mask_out))
        if len(self._waiting) > self._most_waiting:
            self.finish(self._most_waiting)
        return True

    def finish(self, but: int = 0) -> None:
        """Takes the oldest samples on to their last launch, until no more than `but` are left."""
        while len(self._waiting) > but:
            count, turns = self._waiting.popleft()
            self._crew.finish(count)
            self._advance(turns)

    def _advance(self, turns: Iterator[bool]) -> None:
        if next(turns, False):
            self._waiting.append((self._crew.count, turns))

    def _suits(self, jobs: list[Job], image: np.ndarray) -> bool:
        """Whether the frames are small, some pass is a launch, and no barrier may take long."""
        height, width, bands = image.shape
        for job in jobs:
            if isinstance(job, Pass) and not job.averages_first:
                height, width = job.height, job.width
            elif not isinstance(job, (Filter, Measure)):
                return False
            if height * width * bands * image.itemsize >= self._most_bytes:
                return False
        return any(_only_launches(job, self._planar) for job in jobs)

    def _turns(
        self,
        jobs: list[Job],
        image: np.ndarray,
        units: Units,
        masks: Sequence[np.ndarray],
        ignore_index: int | None,
        out: np.ndarray,
        mask_out: np.ndarray | None,
    ) -> Iterator[bool]:
        """Yields wherever it must wait for what it has posted."""
        post = self._crew.post
        for job in jobs[:-1]:
            image, units, masks = run_job(job, image, units, masks, ignore_index, call=post)
            yield True
        image, _, masks = run_job(jobs[-1], image, units, masks, ignore_index, self._planar, out, mask_out, post)
        _place(masks, mask_out)
        if image is not out:
            yield True
            out[...] = image
