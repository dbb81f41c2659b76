"""Carries out the pastes that mixing ops draw, on images, masks and class labels alike."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from augwise.engine.cpu.executor import run, run_masks
from augwise.engine.steps import Paste, Step
from augwise.engine.units import Units
from augwise.errors import InputError
from augwise.pipeline.batch import Batch, frame_of
from augwise.pipeline.sample import Members, draw_frame, move_soft_mask
from augwise.pipeline.settings import Settings
from augwise.pipeline.threads import for_each


def holds_probabilities(labels: np.ndarray, dimensions: int, classes: int | None) -> bool:
    """By shape and dtype alone. Class numbers have this many dimensions."""
    single = labels.dtype.kind == "f" and (classes or 1) == 1
    return labels.ndim == dimensions + 1 and (labels.shape[-1] > 1 or single)


def probabilities(
    labels: np.ndarray, dimensions: int, classes: int | None, ignore_index: int | None, name: str
) -> np.ndarray:
    """Class numbers with this many dimensions as one-hot float32, all zero where ignored. Probabilities stay."""
    if holds_probabilities(labels, dimensions, classes):
        # Float labels may be any measurement. Elsewhere, larger values are class numbers or colours, which don't blend.
        measured = dimensions == 1 and labels.dtype.kind == "f"
        if not measured and (labels.dtype.kind not in "biuf" or labels.min() < 0 or labels.max() > 1 + 1e-3):
            raise InputError(
                f"{name} of shape {labels.shape} are taken for class probabilities, but don't lie in 0..1. "
                "To be mixed, they must be those, or one class number each with num_classes. "
                "Other values go in soft_masks."
            )
        return labels.astype(np.float32)
    if classes is None:
        raise InputError(
            f"Mixing turns {name} into class probabilities, so give num_classes to batch or to the pipeline."
        )
    if labels.dtype.kind not in "biuf" or labels.ndim > dimensions + 1:
        raise InputError(f"To be mixed, {name} must be class numbers from 0, not {labels.dtype} in {labels.shape}.")
    labels = labels.reshape(labels.shape[:dimensions])
    hot = labels[..., None] == np.arange(classes)
    stray = ~hot.any(axis=-1)
    if ignore_index is not None:
        ignored = labels == ignore_index
        hot[ignored], stray = False, stray & ~ignored
    if stray.any():
        raise InputError(
            f"{name} hold {labels[stray][0]}, which is neither a class below num_classes={classes} nor ignore_index."
        )
    return hot.astype(np.float32)


def label_shares(steps: Sequence[Step], index: int, height: int, width: int) -> dict[int, float]:
    """How much of sample `index`'s frame each sample has after the pastes. Those that have none are left out."""
    pastes = [step for step in steps if isinstance(step, Paste) and not step.image_only]
    if not pastes:
        return {index: 1.0}
    windows = [_window(step, height, width) for step in pastes]
    # The windows' edges cut the frame into a few cells. Only a region needs one for each pixel.
    ys, xs = (
        range(side + 1)
        if any(step.region is not None for step in pastes)
        else sorted({0, side, *(edge for window in windows for edge in (window[axis].start, window[axis].stop))})
        for axis, side in enumerate((height, width))
    )
    left, areas = np.diff(ys)[:, None] * np.diff(xs).astype(float), defaultdict[int, float](float)
    for step, (down, across) in zip(pastes[::-1], windows[::-1], strict=True):
        cells = left[ys.index(down.start) : ys.index(down.stop), xs.index(across.start) : xs.index(across.stop)]
        taken = cells * (step.weight if step.region is None else step.weight * step.region)
        cells -= taken
        areas[step.other] += taken.sum()
    areas[index] += left.sum()
    return {sample: area / (height * width) for sample, area in areas.items() if area}


def _window(step: Paste, height: int, width: int) -> tuple[slice, slice]:
    height, width = (step.moves[-1].height, step.moves[-1].width) if step.moves else (height, width)
    return slice(step.top, step.top + height), slice(step.left, step.left + width)


def mix(pipe: Settings, members: Sequence[Members], batch: Batch, paths: list[bytes], threads: int | None) -> Batch:
    new = copy(batch)
    for name in ("images", "masks", "soft_masks", "blended_masks", "labels", "units"):
        setattr(new, name, copy(getattr(batch, name)))

    def work(index: int) -> None:
        frame, _ = frame_of(pipe, batch, index)
        frame.index, frame.batch_size, frame.batch_masks = index, len(paths), batch.masks
        size, units = (frame.height, frame.width), frame.units
        steps = draw_frame(pipe, members[index], frame, paths[index]).steps
        for step in steps:
            assert isinstance(step, Paste) and new.units is not None
            window, region = _window(step, *size), np.True_ if step.region is None else step.region
            theirs, other = frame_of(pipe, batch, step.other)
            other = run(step.moves, other, theirs.units)[0] if step.moves else other
            units = new.units[index] = units.joined(theirs.units)
            _paste_image(np.atleast_3d(new.images[index])[window], other, step.weight, region, units)
            if not step.image_only:
                _paste_labels(batch, new, index, step, window, region)
        if batch.labels is not None and list(shares := label_shares(steps, index, *size)) != [index]:
            new.labels[index] = sum(share * batch.labels[other] for other, share in shares.items())

    for_each(work, range(len(paths)), threads)
    return new


def _paste_image(image: np.ndarray, other: np.ndarray, weight: float, region: Any, units: Units) -> None:
    if weight != 1:
        own, theirs = units.decode(image), units.decode(other)
        # The partner's nodata adds nothing, and the sample's own stays nodata.
        other = units.encode(np.where(np.isnan(theirs), own, own + (theirs - own) * np.float32(weight)))
    np.copyto(image, other, where=region[..., None])


def _paste_labels(batch: Batch, new: Batch, index: int, step: Paste, window: Any, region: Any) -> None:
    if batch.masks is not None and new.masks is not None and step.weight > 0.5:
        other = run_masks(step.moves, [batch.masks[step.other]])[0]
        np.copyto(np.atleast_3d(new.masks[index])[window], np.atleast_3d(other), where=region[..., None])
    for name in ("soft_masks", "blended_masks"):
        if getattr(batch, name) is None:
            continue
        own = np.atleast_3d(getattr(new, name)[index])[window]
        other = np.atleast_3d(move_soft_mask(step.moves, getattr(batch, name)[step.other], name))
        if step.weight != 1:
            # With several classes, all zeros means ignored, and a pixel ignored in either sample stays so.
            known = own.any(axis=2, keepdims=True) & other.any(axis=2, keepdims=True) if own.shape[2] > 1 else True
            other = (own + (other - own) * step.weight) * known
        np.copyto(own, other, where=region[..., None])
