"""Runs a batch on a device. Samples are checked and drawn on the host, as for the CPU, and only their steps differ."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from augwise.engine.keys import Key
from augwise.engine.points import mirrors
from augwise.engine.steps import Paste, Step, Warp
from augwise.engine.torch import executor
from augwise.engine.torch.pictures import (
    Downloads,
    Picture,
    arrive,
    numpy_type,
    rows_of,
    send,
    stacked,
    staged,
    torch_type,
    upload,
)
from augwise.engine.torch.pixels import taking
from augwise.engine.torch.schedule import Work, together
from augwise.engine.torch.values import decode, decoding
from augwise.engine.units import LIMITS, Range, Units, units_of
from augwise.errors import InputError
from augwise.ops.frame import Frame
from augwise.pipeline.arrays import as_image
from augwise.pipeline.batch import Batch, check_alike
from augwise.pipeline.mirror import Pairs, swap_label, swap_planes, swap_values
from augwise.pipeline.mixer import holds_probabilities, label_shares
from augwise.pipeline.sample import draw_frame, soft_steps

if TYPE_CHECKING:
    from augwise.pipeline.compose import Compose

Targets = dict[str, Picture]  # one sample's, by their names in `Batch`. A label is a picture of one pixel.
_SOFT = ("soft_masks", "blended_masks")


def numbered(device: torch.device | str) -> torch.device:
    """With its index, as tensors have it."""
    return torch.empty(0, device=device).device


def uploading(tensors: dict[str, Tensor], device: torch.device) -> Callable[[], dict[str, Tensor]]:
    """Pins the tensors now, and returns what sends them."""
    pinned = {name: staged([tensor.numpy()], device)[0].view(tensor.dtype) for name, tensor in tensors.items()}
    return lambda: {name: send(host, device) for name, host in pinned.items()}


class DeviceBatch:
    """Making one is the host's part, which any thread may do ahead: it checks, draws, and pins what is not yet on the
    device. `run` queues the work there.
    """

    def __init__(self, pipe: "Compose", device: torch.device | str, key: Key | None, **given: Any) -> None:
        self.pipe, self.device = pipe, numbered(device)
        self.there = {name: value for name, value in given.items() if self._is_there(value)}
        seen = given | {name: _stand_in(value, name) for name, value in self.there.items()}
        self.host = host = Batch.read(*map(seen.get, ("images", "masks", "soft_masks", "labels")))
        host.transpose_mask |= "masks" in self.there
        if host.soft_masks is not None and any(soft.dtype.kind != "f" for soft in host.soft_masks):
            raise InputError("soft_masks must hold floats, such as class probabilities. Labels go in masks.")
        path = pipe._start(key)[1]
        self.paths = [path + b"%d," % index for index in range(len(host.images))]
        self.arrays = {
            name: [array if array.ndim == 3 else array[..., None] for array in getattr(host, name)]
            for name in ("images", "masks", "soft_masks")
            if getattr(host, name) is not None
        }
        self.units = [self._units(index, image) for index, image in enumerate(self.arrays["images"])]
        masks = Downloads(_pictures(self.there["masks"])) if "masks" in self.there else host.masks
        self.frames = self._draw(0, [image.shape for image in self.arrays["images"]], masks)
        if not self.there:
            self._crop_first()
        if host.labels is not None and host.labels.dtype.kind in "biuf":
            self.arrays["labels"] = list(host.labels.reshape(len(host.labels), 1, 1, -1))
        self.pinned = {
            name: [(staged(run, self.device), run) for run in _runs(arrays)]
            for name, arrays in self.arrays.items()
            if name not in self.there
        }

    def run(self, classes: int | None = None) -> dict[str, Any]:
        """What `Compose.batch` returns, as tensors on the device."""
        with torch.no_grad(), _without_autocast(self.device):
            return self._run(classes)

    def _run(self, classes: int | None) -> dict[str, Any]:
        pipe, frames = self.pipe, self.frames
        columns = {name: _pictures(value, name == "labels") for name, value in self.there.items()}
        for name, runs in self.pinned.items():
            columns[name] = [picture for host, run in runs for picture in arrive(host, run, self.device)]
        given = {item.untyped_storage() for value in self.there.values() for item in _items(value)}
        for stage in range(len(pipe._stages)):
            if stage:
                masks = Downloads(columns["masks"]) if "masks" in columns else None
                frames = self._draw(stage, [image[2:4] for image in columns["images"]], masks)
            samples = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            if stage % 2:
                units = list(self.units)
                works = [self._mix(i, frame.steps, samples, units) for i, frame in enumerate(frames)]
            else:
                works = [self._augment(i, frame, samples[i]) for i, frame in enumerate(frames)]
            samples = together(works, executor.KERNELS)
            columns = {name: _alike(name, [sample[name] for sample in samples]) for name in columns}
            if stage % 2 and "labels" in columns:
                columns["labels"] = _shared(columns["labels"], frames)
            if stage == 0 and pipe.mixes:
                self._soften(columns, classes or pipe.num_classes)
        if "blended_masks" in columns:
            columns["masks"] = columns.pop("blended_masks")
        result = {name: self._shaped(name, column, given) for name, column in columns.items()}
        result = result if self.host.labels is None else {"labels": self.host.labels} | result  # class names stay
        return {name: result[name] for name in ("images", "masks", "soft_masks", "labels") if name in result}

    def _is_there(self, value: Any) -> bool:
        """Whether it is on the device, with one dtype and band count. Anything else goes by way of the host."""
        items = _items(value)
        there = all(isinstance(item, Tensor) and item.device == self.device for item in items)
        return there and len({(item.dtype, item.shape[:-2]) for item in items}) == 1

    def _units(self, index: int, image: np.ndarray) -> Units:
        declared = self.pipe.value_range, self.pipe.nodata, self.pipe.rgb
        units = units_of(image, *declared)
        if "images" not in self.there or self.pipe.value_range or image.dtype == np.uint8:
            return units
        if index == 0:  # these refer to the images and not to the batch, or a cycle would keep its memory
            images, device = self.there["images"], self.device
            self._extremes = cache(lambda: _extremes(_pictures(images), units, device))
        extremes = self._extremes
        return Units(units.dtype, units.nodata, units.rgb, lambda: units_of(extremes()[index], *declared).ranges)

    def _draw(self, stage: int, sizes: Sequence[Sequence[int]], masks: Sequence[np.ndarray] | None) -> list[Frame]:
        frames = []
        for index, (size, path) in enumerate(zip(sizes, self.paths, strict=True)):
            frame = Frame(size[0], size[1], self.units[index])
            frame.source_masks = masks[index : index + 1] if masks else ()
            if stage % 2:
                frame.index, frame.batch_size, frame.batch_masks = index, len(sizes), masks
            frames.append(draw_frame(self.pipe, self.pipe._chosen(stage, path), frame, path))
        self.host.transpose_mask |= frames[0].transpose_mask
        return frames

    def _crop_first(self) -> None:
        """Cuts leading crops on the host, so that a chip of a scene doesn't upload the scene."""
        for index, frame in enumerate(self.frames):
            step = frame.steps[0] if frame.steps else None
            if (
                isinstance(step, Warp)
                and not (step.interpolation or step.border)
                and step.matrix[0] == 1 == step.matrix[4]
            ):
                left, top, frame.steps = int(step.matrix[2]), int(step.matrix[5]), frame.steps[1:]
                for arrays in self.arrays.values():
                    arrays[index] = arrays[index][top : top + step.height, left : left + step.width]

    def _augment(self, index: int, frame: Frame, own: Targets) -> Work[Targets]:
        pipe, new, steps = self.pipe, dict(own), frame.steps
        units, self.units[index] = self.units[index], frame.units
        new["images"], mask = yield from executor.run(steps, own["images"], units, own.get("masks"), pipe.ignore_index)
        if mask:
            new["masks"] = mask
        for name in _SOFT:
            if name in own:
                new[name], _ = yield from executor.run(soft_steps(steps), own[name], _unbounded(own[name]))
        if pipe.mirror_classes and mirrors(steps):
            if self.host.labels is not None and "labels" not in own:
                names = self.host.labels.tolist()  # an array of text would cut off a longer name
                names[index] = swap_label(names[index], pipe.mirror_classes)
                self.host.labels = np.array(names)
            for name, target in new.items():
                if name in _SOFT or (name == "labels" and target.bands > 1):
                    new[name] = yield taking(swap_planes(np.arange(target.bands), pipe.mirror_classes).tolist(), target)
                elif name != "images":
                    new[name] = yield from executor.relabel(target, *_swaps(pipe.mirror_classes, target.dtype))
        return new

    def _mix(self, index: int, steps: Sequence[Step], samples: list[Targets], units: list[Units]) -> Work[Targets]:
        new = dict(samples[index])
        for step in steps:
            assert isinstance(step, Paste)
            other, self.units[index] = samples[step.other], self.units[index].joined(units[step.other])
            new["images"] = yield from executor.paste(step, new["images"], other["images"], self.units[index])
            for name in () if step.image_only else new:
                if name == "masks":
                    new[name] = yield from executor.paste_mask(step, new[name], other[name])
                elif name in _SOFT:
                    new[name] = yield from executor.paste(step, new[name], other[name], _unbounded(new[name]), True)
        return new

    def _soften(self, columns: dict[str, list[Picture]], classes: int | None) -> None:
        """The host says, from a corner of what it sees, which targets become probabilities."""
        host, ignored = self.host, self.pipe.ignore_index
        corner = None if host.masks is None else np.zeros((1, 1, 1, *host.masks[0].shape[2:]), host.masks[0].dtype)
        probe = Batch(None, corner, labels=host.labels)
        self.pipe._soften(probe, classes)
        if probe.labels is not host.labels:
            columns["labels"] = _probabilities(columns["labels"], host.labels, 1, classes, ignored, "labels")
            host.labels = probe.labels
        if corner is not None and probe.blended_masks is not None:
            columns["blended_masks"] = _probabilities(columns["masks"], corner, 3, classes, ignored, "masks")

    def _shaped(self, name: str, column: list[Picture], given: set[torch.UntypedStorage]) -> Tensor:
        stack, host = stacked(column), self.host
        # Detaching also drops the marks for torch.compile, which a compiled model would otherwise heed.
        stack = (stack.clone() if stack.untyped_storage() in given else stack.detach()).view(
            torch_type(column[0].dtype)
        )
        if name == "labels":
            return stack.reshape(host.labels.shape)
        if name == "images" or (name == "masks" and self.pipe.blends):
            return stack
        if getattr(host, name)[0].ndim == 2:
            return stack[:, 0]
        return stack if name == "soft_masks" or host.transpose_mask else stack.permute(0, 2, 3, 1).contiguous()


def _without_autocast(device: torch.device) -> AbstractContextManager[Any]:
    """Under a caller's, filters would lose their precision, and stacking float16 could fail."""
    return torch.autocast(device.type, enabled=False) if torch.amp.is_autocast_available(device.type) else nullcontext()


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, (list, tuple)) and value else [value]


def _stand_in(value: Any, name: str) -> Any:
    """Arrays with the shapes and dtypes that the tensors would have on the host, and no memory."""
    if not isinstance(value, Tensor):
        return [_stand_in(item[None], name)[0] for item in value]
    if value.dtype == torch.bfloat16:
        as_image(value, name)  # refuses it
    array = np.broadcast_to(np.zeros((), numpy_type(value.dtype)), value.shape)
    return np.moveaxis(array, 1, 3) if array.ndim == 4 and name != "labels" else array


def _pictures(value: Any, labels: bool = False) -> list[Picture]:
    if not isinstance(value, Tensor):
        return [_pictures(item[None], labels)[0] for item in value]
    return rows_of(value.reshape(len(value), -1, *((1, 1) if labels else value.shape[-2:])))


def _runs(arrays: list[np.ndarray]) -> list[list[np.ndarray]]:
    """Neighbours that can share an upload."""
    return [list(run) for _, run in groupby(arrays, lambda array: (array.dtype, array.shape[2]))]


def _alike(name: str, column: list[Picture]) -> list[Picture]:
    first = column[0]
    for index, picture in enumerate(column):
        if picture[2:] != first[2:]:
            check_alike(name, index, picture[2:5], picture.dtype, np.broadcast_to(first.dtype.type(0), first[2:5]))
    return column


def _extremes(images: list[Picture], units: Units, device: torch.device) -> np.ndarray:
    """Each image as two pixels that have its range. A batch whose steps need a range waits once for this."""
    with _without_autocast(device):
        values = decode(stacked(images), upload(np.array([decoding(units)], np.float32), device)).nan_to_num(0, 0, 0)
    return torch.stack(values.flatten(2).aminmax(dim=2), 1)[:, None].numpy(force=True).astype(units.dtype)


def _shared(column: list[Picture], frames: list[Frame]) -> list[Picture]:
    """Each sample's label, summed over its own few partners and no others, whose NaN would spread."""
    shares = [label_shares(frame.steps, frame.index, frame.height, frame.width) for frame in frames]
    if all(list(own) == [index] for index, own in enumerate(shares)):
        return column
    labels, most = stacked(column), max(map(len, shares))
    table = np.array([[*own.items(), *[(min(own), 0)] * (most - len(own))] for own in shares], np.float32)
    partners, weights = upload(table, labels.device).unbind(2)
    return rows_of((labels[partners.long()] * weights[:, :, None, None, None]).sum(1))


def _unbounded(soft: Picture) -> Units:
    """The units of soft masks, which are only interpolated and so need no range."""
    ranges = [Range(0, 1, *LIMITS[soft.dtype])] * soft.bands
    return Units(soft.dtype, [np.nan] * soft.bands, None, lambda: ranges)


@cache
def _swaps(pairs: Pairs, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    named = np.array([value for pair in pairs for value in pair if not isinstance(value, str)], np.int64)
    old = named.astype(dtype)[named.astype(dtype) == named]
    return old, swap_values(old, pairs)


def _probabilities(
    column: list[Picture], like: np.ndarray, dimensions: int, classes: int | None, ignored: int | None, name: str
) -> list[Picture]:
    """`mixer.probabilities` on the device. `like` has the shape that it would see."""
    values = stacked(column).view(torch_type(column[0].dtype)).float()
    if not holds_probabilities(like, dimensions, classes):
        hot = values == torch.arange(classes or 0, device=values.device)[:, None, None]
        unused = values == (torch.nan if ignored is None else ignored)
        result, right = (hot & ~unused).float(), (hot.any(1, keepdim=True) | unused).all()
    elif dimensions == 1 and like.dtype.kind == "f":
        return rows_of(values)
    else:
        result, right = values, ~((values < 0) | (values > 1 + 1e-3)).any()
    wrong = f"To be mixed, {name} must be classes below num_classes={classes}, ignore_index, or probabilities in 0..1."
    if values.device.type in ("cuda", "meta"):
        torch._assert_async(right, wrong)  # fails as a loss does on such a label, and doesn't wait
    elif not right:
        raise InputError(wrong)
    return rows_of(result)
