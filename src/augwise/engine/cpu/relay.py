"""Hands samples to the crew, one launch at a time. While one sample's launch runs, Python goes on with the others."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from augwise.engine.cpu.barriers import may_fill_in
from augwise.engine.cpu.crew import Crew
from augwise.engine.cpu.executor import Job, run_job, with_last_pass
from augwise.engine.cpu.kernel.layout import DTYPES
from augwise.engine.plan import Pass, plan
from augwise.engine.steps import Filter, Measure, Step
from augwise.engine.units import Units

_UNDER_WAY = 4  # samples for each thread
_SMALL_FRAME = 2**19  # bytes. Between two jobs, a larger one does better on a thread that keeps it in its cache


def _surely_launches(job: Job, planar: bool) -> bool:
    """Whether all of the job is one launch. A pass that neither resamples nor changes layout may be a plain copy."""
    return isinstance(job, Pass) and bool(planar or job.interpolation) and not job.averages_first


def _is_quick(job: Job, units: Units) -> bool:
    """Whether the job leaves this thread little to do on a small frame, which it doesn't widen to floats unseen."""
    if isinstance(job, Pass):
        return not job.averages_first
    if isinstance(job, Filter):
        return not may_fill_in(job.kernel, units)
    return isinstance(job, Measure) and not job.rescales


def _place(masks: Sequence[np.ndarray], mask_out: np.ndarray | None) -> None:
    if mask_out is not None and masks[0] is not mask_out:
        mask_out[...] = masks[0]


class Relay:
    """For the samples of one batch. Each gives what `executor.run` does, after `post_the_rest` and `Crew.finish`."""

    def __init__(self, crew: Crew, helpers: int, planar: bool) -> None:
        self._crew, self._planar, self._most_waiting = crew, planar, _UNDER_WAY * (helpers + 1)
        self._small = _SMALL_FRAME // min(helpers, 3)  # this thread alone copies and measures frames, for all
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
        if len(jobs) == 1 and _surely_launches(jobs[0], planar):
            _place(run_job(jobs[0], image, units, masks, ignore_index, planar, out, mask_out, post)[2], mask_out)
            return True
        jobs = with_last_pass(jobs, image, planar)
        if not self._suits(jobs, image, units, masks[0][0, 0].nbytes if masks else 0):
            return False
        self._advance(self._legs(jobs, image, units, masks, ignore_index, out, mask_out))
        while len(self._waiting) > self._most_waiting:
            self._resume_oldest()
        return True

    def post_the_rest(self) -> None:
        while self._waiting:
            self._resume_oldest()

    def _resume_oldest(self) -> None:
        count, legs = self._waiting.popleft()
        self._crew.wait_for(count)
        self._advance(legs)

    def _advance(self, legs: Iterator[bool]) -> None:
        if next(legs, False):
            self._waiting.append((self._crew.launches, legs))

    def _suits(self, jobs: list[Job], image: np.ndarray, units: Units, mask_pixel_bytes: int) -> bool:
        """Whether some job is a launch, none takes this thread long, and the frames between them are small."""
        pixels = image.shape[0] * image.shape[1]
        for job in jobs[:-1]:
            if not _is_quick(job, units):
                return False
            if isinstance(job, Pass):
                pixels, units = job.height * job.width, reduce(Units.after, job.pixels, units)
            if pixels * max(units.bands * units.dtype.itemsize, mask_pixel_bytes) >= self._small:
                return False
        return _is_quick(jobs[-1], units) and any(_surely_launches(job, self._planar) for job in jobs)

    def _legs(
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
