"""Carries out a list of steps on NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from augwise.engine import masks as labels
from augwise.engine.cpu import barriers
from augwise.engine.cpu.averages import average
from augwise.engine.cpu.copies import copy_through, take_bands, with_bands
from augwise.engine.cpu.interleaved import run_interleaved
from augwise.engine.cpu.kernel.layout import DTYPES
from augwise.engine.cpu.launch import Launcher, call_kernel, launch
from augwise.engine.plan import Fill, Pass, plan
from augwise.engine.steps import (
    Barrier,
    Blend,
    Border,
    Call,
    Field,
    Filter,
    Measure,
    OnBands,
    Paint,
    Rescale,
    Step,
    Warp,
)
from augwise.engine.units import LIMITS, Units

Job = Pass | Barrier


def run(
    steps: Sequence[Step],
    image: np.ndarray,
    units: Units,
    masks: Sequence[np.ndarray] = (),
    ignore_index: int | None = None,
    planar: bool = False,
    out: np.ndarray | None = None,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The HWC image (CHW if `planar`) and the masks after the steps, in new arrays. `out` may hold the image."""
    if image.dtype not in DTYPES:
        return _run_converted(steps, image, units, planar, out), run_masks(steps, masks, ignore_index)
    jobs = plan(steps, image.shape[0], image.shape[1])
    if len(jobs) == 1 and isinstance(jobs[0], Pass):
        result, _, moved = run_job(jobs[0], image, units, masks, ignore_index, planar, out)
    else:
        jobs, result, moved = with_last_pass(jobs, image, planar), image, list(masks)
        for job in jobs:
            how = (planar, out) if job is jobs[-1] else (False, None)
            result, units, moved = run_job(job, result, units, moved, ignore_index, *how)
        result, moved = result.copy() if result is image else result, _unshared(moved, masks)
    if out is not None and result is not out:
        out[...] = result
    return result, moved


def with_last_pass(jobs: list[Job], image: np.ndarray, planar: bool) -> list[Job]:
    """The jobs, and a further pass if one is needed to write the result."""
    if jobs and (not planar or isinstance(jobs[-1], Pass)):
        return jobs
    sized = [job for job in jobs if isinstance(job, Pass)]
    return [*jobs, Pass(sized[-1].height, sized[-1].width) if sized else Pass(*image.shape[:2])]


def run_masks(steps: Sequence[Step], masks: Sequence[np.ndarray], ignore_index: int | None = None) -> list[np.ndarray]:
    """The masks after the steps, without an image."""
    moved = list(masks)
    for job in plan(steps, *masks[0].shape[:2]) if masks else ():
        if isinstance(job, Pass):
            moved = _follow(job, [], moved, ignore_index)
        else:
            moved = [barriers.call_on_mask(job, mask) for mask in moved]
    return _unshared(moved, masks)


def _unshared(results: list[np.ndarray], given: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [new.copy() if new is old else new for new, old in zip(results, given, strict=True)]


def run_job(
    job: Job,
    image: np.ndarray,
    units: Units,
    masks: Sequence[np.ndarray] = (),
    ignore_index: int | None = None,
    planar: bool = False,
    out: np.ndarray | None = None,
    mask_out: np.ndarray | None = None,
    call: Launcher = call_kernel,
) -> tuple[np.ndarray, Units, list[np.ndarray]]:
    """It may use `out` and `mask_out`. A launch that ends the job may go to `call`, which may put it off."""
    if not isinstance(job, Pass):
        return *_run_barrier(job, image, units, call), [barriers.call_on_mask(job, mask) for mask in masks]
    done = []
    if not planar and job.interpolation is None and all(type(step) is Fill for step in job.pixels):
        image = copy_through(job, image, [_fill_of(units, move.border) for move in job.moves])
    elif not (planar or job.moves) and (result := run_interleaved(job, image, units)) is not None:
        image = result
    elif job.averages_first:
        averaging, rest = job.averaging_first()
        image, _, units = launch(rest, average(averaging, image, units), units, planar=planar, out=out, call=call)
    elif masks and job.interpolation and (call is call_kernel or not any(map(labels.paints, job.pixels))):
        # The first mask shares the image's coordinates, unless it must be there at once to be painted.
        fills = labels.fills(masks[0], job.moves, ignore_index)
        image, mask, units = launch(job, image, units, masks[0], fills, planar, out, mask_out, call)
        done.append(mask)
    else:
        image, _, units = launch(job, image, units, None, (), planar, out, None, call)
    return image, units, _follow(job, done, masks[len(done) :], ignore_index) if masks else done


def _fill_of(units: Units, border: Border | None) -> bytes:
    if border is None or border.mode != "constant":
        return bytes(units.bands * units.dtype.itemsize)
    return units.encode(np.array([[units.border_fill(border.fill)]], np.float32)).tobytes()


def _follow(
    job: Pass, moved: list[np.ndarray], waiting: Sequence[np.ndarray], ignore_index: int | None
) -> list[np.ndarray]:
    """Moves the masks that are still waiting, and paints them all."""
    moved = moved + [copy_through(job, mask, labels.fills(mask, job.moves, ignore_index)) for mask in waiting]
    for step in job.pixels:
        for mask in moved:
            labels.paint(mask, step)
    return moved


def _run_barrier(step: Step, image: np.ndarray, units: Units, call: Launcher) -> tuple[np.ndarray, Units]:
    if isinstance(step, Filter):
        return barriers.correlate(image, units, step.kernel, call), units
    if isinstance(step, Call):
        return barriers.call(step, image, units), units
    if isinstance(step, Measure):
        job = Pass(*image.shape[:2])
        job.pixels += step.function(image, units)
        return run_job(job, image, units, call=call)[:2]
    if isinstance(step, OnBands):
        part = run(step.steps, take_bands(image, step.bands), units.select(list(step.bands)))[0]
        return with_bands(image, step.bands, part), units
    assert isinstance(step, Blend)
    values, working = units.decode(image), units.as_float32()
    mixed = np.zeros_like(values)
    for branch, weight in zip(step.branches, step.weights, strict=True):
        mixed += np.float32(weight) * run(branch, values, working)[0]
    return units.encode(units.clip(mixed)), units


def _run_converted(
    steps: Sequence[Step], image: np.ndarray, units: Units, planar: bool, out: np.ndarray | None
) -> np.ndarray:
    """float16 and float64 are worked on as float32. Values that come through unchanged keep their full precision."""
    copies = list(takewhile(_crops_or_flips, steps))
    if copies:  # first, so that only a crop is converted
        image, steps = run_masks(copies, [image])[0], steps[len(copies) :]
    values, working = units.decode(image), units.as_float32()
    steps = [_nodata_fill_as_nan(step, units) for step in steps] if units.has_nodata else steps
    if any(isinstance(step, Rescale) or (isinstance(step, Measure) and step.rescales) for step in steps):
        return run(steps, values, working, planar=planar, out=out)[0]
    result, final = run(steps, values, working)[0], units
    for step in steps:
        final = final.after(step)
    stored = final.encode(result.clip(*LIMITS[final.dtype]))
    moves = [step for step in steps if isinstance(step, (Warp, Field))]
    if all(move.interpolation is None for move in moves) and final is units:
        original = run_masks(
            [replace(move, border=move.border and Border(move.border.mode)) for move in moves], [image]
        )[0]
        before = units.decode(original)
        np.copyto(stored, original, where=(before == result) | (np.isnan(before) & np.isnan(result)))
    if planar:
        stored = stored.transpose(2, 0, 1)
    if out is None:
        return np.ascontiguousarray(stored)
    out[...] = stored
    return out


def _crops_or_flips(step: Step) -> bool:
    return isinstance(step, Warp) and not (step.interpolation or step.border or step.matrix[1])


def _nodata_fill_as_nan(step: Step, units: Units) -> Step:
    if (
        isinstance(step, (Warp, Field))
        and step.border is not None
        and np.size(step.border.fill.value) in (1, units.bands)
    ):
        fill = tuple(units.paint(step.border.fill, invents=True))
        if np.isnan(fill).any():
            return replace(step, border=step.border._replace(fill=Paint(fill[0] if np.isnan(fill).all() else fill)))
    return step
