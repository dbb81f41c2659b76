"""Carries out a list of steps on NumPy arrays."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from augwise.engine import masks as labels
from augwise.engine.cpu import barriers
from augwise.engine.cpu.launch import launch
from augwise.engine.cpu.layout import DTYPES
from augwise.engine.plan import Pass, plan
from augwise.engine.steps import Blend, Border, Call, Field, Filter, Measure, OnBands, Rescale, Step, Warp
from augwise.engine.units import Units, units_of

_NO_UNITS = units_of(np.zeros((1, 1, 1), np.uint8))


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
    given, moved = image, list(masks)
    for job in jobs:
        if isinstance(job, Measure):
            measured, job = job, Pass(*image.shape[:2])
            job.pixels += measured.function(image, units)
            if measured is jobs[-1]:
                jobs[-1] = job
        if not isinstance(job, Pass):
            image = _run_barrier(job, image, units)
            moved = [barriers.call_on_mask(job, mask) for mask in moved]
            continue
        last = job is jobs[-1]
        if not job.pixels and job.interpolation is None and not (last and planar):
            image, moved = _move(job, image, None), [_move(job, mask, ignore_index) for mask in moved]
            continue
        shared = moved[0] if moved and job.moves else None
        image, first, units = launch(job, image, units, shared, ignore_index, planar and last, out if last else None)
        if moved:
            done = [] if shared is None else [first]
            moved = done + [_move(job, mask, ignore_index) for mask in moved[len(done) :]]
            _paint(job, moved)
        if last:
            return image, moved
    if planar:
        image = launch(Pass(*image.shape[:2]), image, units, planar=True, out=out)[0]
    elif out is not None:
        out[...] = image
        image = out
    elif image is given:
        image = image.copy()
    return image, [new.copy() if new is old else new for new, old in zip(moved, masks, strict=True)]


def run_masks(steps: Sequence[Step], masks: Sequence[np.ndarray], ignore_index: int | None = None) -> list[np.ndarray]:
    """The masks after the steps, without an image."""
    moved = list(masks)
    for job in plan(steps, *masks[0].shape[:2]) if masks else ():
        if isinstance(job, Pass):
            moved = [_move(job, mask, ignore_index) for mask in moved]
            _paint(job, moved)
        else:
            moved = [barriers.call_on_mask(job, mask) for mask in moved]
    return [new.copy() if new is old else new for new, old in zip(moved, masks, strict=True)]


def _move(job: Pass, pixels: np.ndarray, ignore_index: int | None) -> np.ndarray:
    """Whole pixels of any dtype through the pass's moves, into a new array."""
    if job.moves:
        return launch(job, None, _NO_UNITS, pixels, ignore_index)[1]
    left, top, height, width = job.window
    return np.array(pixels[top : top + height, left : left + width], order="C")


def _paint(job: Pass, masks: list[np.ndarray]) -> None:
    for step in job.pixels:
        for mask in masks:
            labels.paint(mask, step)


def _run_barrier(step: Step, image: np.ndarray, units: Units) -> np.ndarray:
    if isinstance(step, Filter):
        return barriers.correlate(image, units, step.kernel)
    if isinstance(step, Call):
        return barriers.call(step, image, units)
    if isinstance(step, OnBands):
        bands = list(step.bands)
        result = image.copy()
        result[..., bands] = run(step.steps, image[..., bands], units.select(bands))[0]
        return result
    assert isinstance(step, Blend)
    values, working = units.decode(image), units.as_float32()
    mixed = sum(
        np.float32(weight) * run(branch, values, working)[0]
        for branch, weight in zip(step.branches, step.weights, strict=True)
    )
    return units.encode(units.clip(np.asarray(mixed)))


def _run_converted(
    steps: Sequence[Step], image: np.ndarray, units: Units, planar: bool, out: np.ndarray | None
) -> np.ndarray:
    """float16 and float64 are worked on as float32. Values that come through unchanged keep their full precision."""
    values, working = units.decode(image), units.as_float32()
    if any(isinstance(step, Rescale) or (isinstance(step, Measure) and step.rescales) for step in steps):
        return run(steps, values, working, planar=planar, out=out)[0]
    result, final = run(steps, values, working)[0], units
    for step in steps:
        final = final.after(step)
    stored = final.encode(result)
    moves = [step for step in steps if isinstance(step, (Warp, Field))]
    if all(move.interpolation is None for move in moves) and final is units:
        unfilled = [replace(move, border=move.border and Border(move.border.mode)) for move in moves]
        original = run_masks(unfilled, [image])[0]
        before = units.decode(original)
        np.copyto(stored, original, where=(before == result) | (np.isnan(before) & np.isnan(result)))
    if planar:
        stored = stored.transpose(2, 0, 1)
    if out is None:
        return np.ascontiguousarray(stored)
    out[...] = stored
    return out
