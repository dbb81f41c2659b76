"""Runs a pipeline on many samples at once, each into its place in one stacked array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from augwise.engine.cpu import blocks
from augwise.engine.cpu.executor import run
from augwise.engine.points import mirrors
from augwise.engine.units import Units
from augwise.errors import InputError
from augwise.ops.frame import Frame
from augwise.pipeline.arrays import as_image, as_mask, channels_first, is_tensor, to_tensor
from augwise.pipeline.mirror import swap_label, swap_planes, swap_values
from augwise.pipeline.sample import Members, draw_frame, move_soft_mask, new_frame
from augwise.pipeline.settings import Settings
from augwise.pipeline.threads import for_each

Arrays = Any  # a list of arrays, or one stacked array
SMALL = 2**16  # bytes of a sample that is nearly all Python, so that threads would only queue for the GIL
LARGE = 2**20  # bytes of one whose Python no longer counts
RUN = 64  # samples that a lone thread draws before it executes any


@dataclass
class Batch:
    """Samples between the stages of a pipeline. Images are HW or HWC, or CHW once `planar`."""

    images: Arrays
    masks: Arrays | None = None
    soft_masks: Arrays | None = None
    labels: Any = None
    units: list[Units] | None = None  # kept from stage to stage, so that ranges are measured once, on the input
    blended_masks: Arrays | None = None  # the masks as class probabilities, in a pipeline that blends them
    planar: bool = False
    tensor: bool = False
    transpose_mask: bool = False

    @classmethod
    def read(cls, images: Any, masks: Any, soft_masks: Any, labels: Any) -> "Batch":
        if isinstance(images, (str, bytes, dict)) or not hasattr(images, "__len__") or not len(images):
            raise InputError("images must be a list of arrays, one NHWC array or one NCHW tensor, and not empty.")
        batch = cls([as_image(image, f"images[{i}]") for i, image in enumerate(images)], tensor=is_tensor(images[0]))
        for name, given in ("masks", masks), ("soft_masks", soft_masks), ("labels", labels):
            if given is None:
                continue
            if not hasattr(given, "__len__") or len(given) != len(images):
                raise InputError(f"There are {len(images)} images, so {name} must have as many items.")
            if name == "labels":
                batch.labels = _stacked_labels(given)
            else:
                sizes = [image.shape[:2] for image in batch.images]
                setattr(batch, name, [as_mask(one, f"{name}[{i}]", sizes[i]) for i, one in enumerate(given)])
        batch.transpose_mask = masks is not None and is_tensor(masks[0])
        return batch

    def finish(self, like: Any) -> dict[str, Any]:
        masks = self.masks if self.blended_masks is None else self.blended_masks
        result = {"images": self.images, "masks": masks, "soft_masks": self.soft_masks, "labels": self.labels}
        result = {name: stacked for name, stacked in result.items() if stacked is not None}
        if self.tensor:
            planar = {"soft_masks": True, "masks": self.transpose_mask or self.blended_masks is not None}
            for name, stacked in result.items():
                if stacked.dtype.kind in "biuf":  # class names stay as they are
                    turn = planar.get(name) and stacked.ndim == 4
                    result[name] = to_tensor(channels_first(stacked, 1) if turn else stacked, like)
        return result


def torch_device(images: Any, executor: str | None) -> Any:
    """Where the PyTorch executor is to run, or None for Numba's, which is faster on a CPU and keeps float64 exact."""
    if executor not in (None, "numba", "torch"):
        raise InputError(f"executor must be 'numba' or 'torch', not {executor!r}.")
    first = images[0] if (is_tensor(images) or isinstance(images, (list, tuple))) and len(images) else None
    if first is None or not is_tensor(first):
        return "cpu" if executor == "torch" else None
    chosen = executor == "torch" if executor else first.device.type != "cpu" and str(first.dtype) != "torch.float64"
    return first.device if chosen else None


def _stacked_labels(given: Any) -> np.ndarray:
    try:
        return given.numpy(force=True).copy() if is_tensor(given) else np.array(given)
    except ValueError:
        raise InputError("labels must be one class for each image, or one vector each, all of one length.") from None


def stack(arrays: Sequence[np.ndarray], name: str) -> np.ndarray:
    for index, array in enumerate(arrays):
        _check_alike(name, index, array.shape, array.dtype, arrays[0])
    return np.stack(arrays)


def _check_alike(name: str, index: int, shape: tuple[int, ...], dtype: np.dtype, first: np.ndarray) -> None:
    if shape != first.shape or dtype != first.dtype:
        raise InputError(
            f"A batch's {name} must come out alike, but number {index} is {shape} {dtype} and number 0 is "
            f"{first.shape} {first.dtype}. Give them one dtype, and end the pipeline with a resize or a crop."
        )


def frame_of(pipe: Settings, batch: Batch, index: int) -> tuple[Frame, np.ndarray]:
    frame, image = new_frame(pipe, batch.images[index])
    if batch.units is not None:
        frame.units = batch.units[index]
    if batch.masks is not None:
        frame.source_masks = [batch.masks[index]]
    return frame, image


def run_stage(
    pipe: Settings, members: Sequence[Members], batch: Batch, paths: list[bytes], threads: int | None, last: bool
) -> Batch:
    """Runs ops that don't mix. Each sample has its own `members`, since a pipeline with p under 1 skips some."""
    count = len(paths)
    new = Batch(None, labels=batch.labels, units=[], tensor=batch.tensor, transpose_mask=batch.transpose_mask)
    if pipe.mirror_classes and new.labels is not None and new.labels.dtype.kind == "U":
        # An array of text cuts off a name that is longer than those it holds.
        new.labels = new.labels.astype(np.result_type(new.labels, np.array(pipe.mirror_classes, str)))
    units: list[Any] = [None] * count
    followers: dict[str, list[Any]] = {
        name: [None] * count for name in ("masks", "soft_masks", "blended_masks") if getattr(batch, name) is not None
    }

    def draw(index: int) -> tuple[int, Frame, np.ndarray, Units]:
        frame, image = frame_of(pipe, batch, index)
        before = frame.units
        return index, draw_frame(pipe, members[index], frame, paths[index]), image, before

    def shape_of(frame: Frame) -> tuple[int, int, int]:
        bands = frame.units.bands
        return (bands, frame.height, frame.width) if new.planar else (frame.height, frame.width, bands)

    def execute(index: int, frame: Frame, image: np.ndarray, before: Units) -> None:
        out, units[index] = new.images[index], frame.units
        _check_alike("images", index, shape_of(frame), frame.units.dtype, out)
        masks = run(frame.steps, image, before, frame.source_masks, pipe.ignore_index, new.planar, out)[1]
        if followers or pipe.mirror_classes:
            follow(index, frame, masks)

    def follow(index: int, frame: Frame, masks: list[np.ndarray]) -> None:
        swaps = pipe.mirror_classes if pipe.mirror_classes and mirrors(frame.steps) else ()
        if swaps and new.labels is not None:
            new.labels[index] = swap_label(new.labels[index], swaps)
        for name, results in followers.items():
            if name == "masks":
                results[index] = swap_values(masks[0], swaps) if swaps else masks[0]
            else:
                soft = move_soft_mask(frame.steps, getattr(batch, name)[index], name)
                results[index] = swap_planes(soft, swaps) if swaps and soft.ndim == 3 else soft

    drawn = _, first, image, _ = draw(0)  # it shows what to allocate
    new.tensor |= first.tensor
    new.transpose_mask |= first.transpose_mask
    new.planar = last and new.tensor
    new.images = blocks.empty((count, *shape_of(first)), first.units.dtype)
    size = max(image.nbytes, new.images[0].nbytes)
    if (threads is None and size < SMALL) or (threads == 1 and size < LARGE):
        execute(*drawn)
        # The CPU predicts the interpreter far better when it does one job many times than two in turn.
        for start in range(1, count, RUN):
            for drawn in list(map(draw, range(start, min(start + RUN, count)))):
                execute(*drawn)
    else:
        for_each(lambda index: execute(*(draw(index) if index else drawn)), range(count), threads)
    if not new.planar and batch.images[0].ndim == 2 and new.images.shape[3] == 1:
        new.images = new.images[..., 0]
    new.units = units
    for name, results in followers.items():
        setattr(new, name, stack(results, name))
    return new
