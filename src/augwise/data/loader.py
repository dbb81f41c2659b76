"""Batches, augmented on threads while the model works on the one before."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from statistics import fmean, median
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from augwise.data.cache import Cache
from augwise.data.classes import IGNORE, Classes, spelled
from augwise.data.dataset import Dataset
from augwise.data.labels import average
from augwise.data.order import Order
from augwise.data.records import some
from augwise.data.work import ahead
from augwise.errors import InputError, suggest
from augwise.ops.output import ToTensorV2

if TYPE_CHECKING:
    import torch

    from augwise.pipeline import Compose

_WINDOW = 32  # steps that are timed together
_WAITING = 0.02  # the share of the time from which waiting matters
_COMPILING = 60.0  # seconds that trying the device may cost


@dataclass(frozen=True)
class Batch:
    """Arrays, or tensors if the pipeline ends in ToTensorV2. Soft or blended targets are class probabilities."""

    step: int
    indices: tuple[int, ...]  # places in `Dataset.samples`
    images: Any
    masks: Any = None
    labels: Any = None


@dataclass
class Choice:
    """Where batches are augmented. The host starts. If it keeps the model waiting, the device gets one try."""

    on_device: bool = False
    settled: bool = False
    host_step: float = 0.0
    times: list[tuple[float, float]] = field(default_factory=list)

    def note(self, on_device: bool, waited: float, worked: float, steps_left: float) -> None:
        """Takes the seconds that the model waited for a batch, and those that it then worked."""
        if self.settled or on_device != self.on_device:  # the queue still holds batches from before a change
            return
        self.times.append((waited, worked))
        if len(self.times) < 2 * _WINDOW:  # the first window warms up
            return
        del self.times[:_WINDOW]
        waits, works = zip(*self.times, strict=True)
        # The device's longest waits may be compilations, and the longest work a validation.
        wait, work = fmean(sorted(waits)[:-4] if on_device else waits), median(works)
        if on_device:
            self.on_device, self.settled = wait + work < self.host_step, True
        elif wait > _WAITING * (wait + work) and wait * steps_left > _COMPILING:
            self.on_device, self.host_step, self.times = True, wait + work, []


class Loader:
    """Yields the batches of steps `start` up to `steps`, or for ever.

    A batch depends only on the seed and its step: not on the threads, and not on where the run started. With
    `world` processes, each gets its own `batch_size` samples of every step.

    With a `device`, batches come as NCHW tensors on it. They are also augmented there if that turns out faster
    (`choice`), and then equal the host's within rounding.
    """

    def __init__(
        self,
        cache: Cache,
        indices: Sequence[int],
        pipe: "Compose",
        batch_size: int,
        *,
        seed: int = 0,
        start: int = 0,
        steps: int | None = None,
        threads: int | None = None,
        rank: int = 0,
        world: int = 1,
        device: "torch.device | str | None" = None,
    ) -> None:
        if batch_size < 1 or not len(indices):
            raise InputError(f"A loader needs samples and a batch size, and got {len(indices)} and {batch_size}.")
        self.cache, self.batch_size, self.seed = cache, batch_size, seed
        self.start, self.steps, self.threads = start, steps, threads
        self.rank, self.world = rank, world
        self.choice = Choice(settled=cache.dataset.spec.dtype == "float64")  # only the host keeps its digits
        self.pipe, self.device = fitted(pipe, cache.dataset), None
        if device is not None:
            from augwise.pipeline.device import numbered

            self.device = numbered(device)  # here, since on the loader's threads "cuda" means the first card
            self.pipe = self.pipe.replace(transforms=[*self.pipe.transforms, ToTensorV2()])
        self.steps_per_epoch = math.ceil(len(indices) / (batch_size * world))
        self._order = Order(cache.dataset, indices, seed, pipe.oversample)

    def __iter__(self) -> Iterator[Batch]:
        steps = itertools.count(self.start) if self.steps is None else range(self.start, self.steps)
        return ahead(self.batch, steps, self.threads) if self.device is None else self._choosing(steps)

    def _choosing(self, steps: Iterable[int]) -> Iterator[Batch]:
        clock = perf_counter()
        with closing(ahead(self._prepare, steps, self.threads)) as queue:
            for step, indices, on_device, finish in queue:
                batch = _filled(step, indices, self._finished(step, finish) if on_device else finish())
                ready = perf_counter()
                yield batch
                steps_left = math.inf if self.steps is None else self.steps - step
                self.choice.note(on_device, ready - clock, perf_counter() - ready, steps_left)
                clock = perf_counter()

    def _prepare(self, step: int) -> tuple[int, tuple[int, ...], bool, Callable[[], dict[str, Any]]]:
        """Augments or only draws, and pins. The rest is for the model's thread, which has its stream and compiles."""
        from augwise.pipeline.device import DeviceBatch, uploading

        assert self.device is not None
        indices, given = self._samples(step)
        if self.choice.on_device:
            return step, indices, True, DeviceBatch(self.pipe, self.device, **given).run
        return step, indices, False, uploading(self.pipe.batch(**given, threads=1), self.device)

    def _finished(self, step: int, finish: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if self.choice.on_device:  # or else the device has lost its turn since this batch was queued
            try:
                return finish()
            except RuntimeError as error:  # no memory beside the model, or a compiler that doesn't work
                warnings.warn(f"Augmenting on the CPU, since it failed on {self.device}: {error}", stacklevel=2)
                self.choice = Choice(settled=True)
        return self._prepare(step)[3]()

    def __len__(self) -> int:
        if self.steps is None:
            raise TypeError("a loader without `steps` is endless")
        return max(self.steps - self.start, 0)

    def batch(self, step: int) -> Batch:
        """The batch of any step, made on the calling thread."""
        indices, given = self._samples(step)
        return _filled(step, indices, self.pipe.batch(**given, threads=1))

    def _samples(self, step: int) -> tuple[tuple[int, ...], dict[str, Any]]:
        """The step's samples, and the arguments that augment them."""
        dataset = self.cache.dataset
        draw = step * self.world + self.rank
        places = self._order.batch(draw, self.batch_size)
        indices = tuple(self._order.indices[places].tolist())
        merge = dataset.options.annotators
        random = np.random.default_rng([self._order.seed, 1, draw])
        picks, turns = random.random(len(indices)), random.integers(4, size=len(indices)) * self._order.minority[places]
        images, masks = [], []
        for index, pick, turn in zip(indices, picks, turns.tolist(), strict=True):
            image, planes = self.cache.read(index)
            if turn:
                turn = turn if image.shape[0] == image.shape[1] else turn & 2  # the frame keeps its shape
                image, planes = np.rot90(image, turn), np.rot90(planes, turn, axes=(1, 2))
            images.append(image)
            if len(planes):
                drawn = planes[1:] if len(planes) > 1 else planes
                masks.append(average(drawn, len(dataset.classes)) if merge == "soft" else drawn[int(pick * len(drawn))])
        if not masks:
            targets: dict[str, Any] = {
                "labels": np.array([dataset.samples[index].label for index in indices], np.int64)
            }
        else:
            targets = {"soft_masks" if merge == "soft" else "masks": masks}
        return indices, {"images": images, **targets, "key": (self.seed, draw)}


def _filled(step: int, indices: tuple[int, ...], out: dict[str, Any]) -> Batch:
    return Batch(step, indices, out["images"], out.get("soft_masks", out.get("masks")), out.get("labels"))


def fitted(pipe: "Compose", dataset: Dataset) -> "Compose":
    """The pipeline, told what the data set knows: its ignored index, nodata, colour bands and classes."""
    known = {"nodata": dataset.spec.nodata, "rgb": dataset.spec.rgb}
    stated = {name: value for name, value in known.items() if value is not None}
    mirrored = [[_class_index(dataset.classes, name) for name in pair] for pair in pipe.mirror_classes]
    if dataset.task == "segmentation":
        pipe = _filling_indices(pipe, dataset.classes)
    return pipe.replace(ignore_index=IGNORE, num_classes=len(dataset.classes), mirror_classes=mirrored, **stated)


def _filling_indices(op: Any, classes: Classes) -> Any:
    """A recipe's `fill_mask` is a value of the user's labels. One that is no class becomes ignored."""
    if hasattr(op, "transforms"):
        return op.copy(transforms=[_filling_indices(member, classes) for member in op.transforms])
    if (fill := getattr(op, "fill_mask", None)) is None:
        return op
    return op.copy(fill_mask=int(classes.encode(np.array([[fill]]))[0, 0]))


def _class_index(classes: Classes, name: int | str) -> int:
    """A recipe names a class as the user's labels do, but the pipeline is given class indices."""
    for known in ([spelled(value) for value in classes.values], classes.names):
        if str(name) in known:
            return known.index(str(name))
    raise InputError(
        f"The recipe's mirror_classes has {name!r}, but the classes are {some(classes.names, 12)}. "
        f"Give their names or their values in the labels.{suggest(str(name), classes.names)}"
    )
