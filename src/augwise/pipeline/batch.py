"""Many samples at once: what `batch` was given, read and checked, and what it returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from augwise.engine.units import Units
from augwise.errors import InputError
from augwise.ops.frame import Frame
from augwise.pipeline.arrays import as_image, as_mask, channels_first, is_tensor, to_tensor
from augwise.pipeline.sample import new_frame
from augwise.pipeline.settings import Settings

Arrays = Any  # a list of arrays, or one stacked array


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


def check_alike(name: str, index: int, shape: tuple[int, ...], dtype: np.dtype, first: np.ndarray) -> None:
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
