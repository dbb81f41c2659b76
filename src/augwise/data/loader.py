"""Batches, augmented on threads while the model works on the one before."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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

if TYPE_CHECKING:
    from augwise.pipeline import Compose


@dataclass(frozen=True)
class Batch:
    """Arrays, or tensors if the pipeline ends in ToTensorV2. Soft or blended targets are class probabilities."""

    step: int
    indices: tuple[int, ...]  # places in `Dataset.samples`
    images: Any
    masks: Any = None
    labels: Any = None


class Loader:
    """Yields the batches of steps `start` up to `steps`, or for ever.

    A batch depends only on the seed and its step: not on the threads, and not on where the run started. With
    `world` processes, each gets its own `batch_size` samples of every step.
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
    ) -> None:
        if batch_size < 1 or not len(indices):
            raise InputError(f"A loader needs samples and a batch size, and got {len(indices)} and {batch_size}.")
        self.cache, self.batch_size, self.seed = cache, batch_size, seed
        self.start, self.steps, self.threads = start, steps, threads
        self.rank, self.world = rank, world
        self.pipe = fitted(pipe, cache.dataset)
        self.steps_per_epoch = math.ceil(len(indices) / (batch_size * world))
        self._order = Order(cache.dataset, indices, seed, pipe.oversample)

    def __iter__(self) -> Iterator[Batch]:
        steps = itertools.count(self.start) if self.steps is None else range(self.start, self.steps)
        return ahead(self.batch, steps, self.threads)

    def __len__(self) -> int:
        if self.steps is None:
            raise TypeError("a loader without `steps` is endless")
        return max(self.steps - self.start, 0)

    def batch(self, step: int) -> Batch:
        """The batch of any step, made on the calling thread."""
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
        out = self.pipe.batch(images=images, **targets, key=(self.seed, draw), threads=1)
        return Batch(step, indices, out["images"], out.get("soft_masks", out.get("masks")), out.get("labels"))


def fitted(pipe: "Compose", dataset: Dataset) -> "Compose":
    """The pipeline, told what the data set knows: its ignored index, nodata, colour bands and classes."""
    known = {"nodata": dataset.spec.nodata, "rgb": dataset.spec.rgb}
    stated = {name: value for name, value in known.items() if value is not None}
    mirrored = [[_class_index(dataset.classes, name) for name in pair] for pair in pipe.mirror_classes]
    return pipe.replace(ignore_index=IGNORE, num_classes=len(dataset.classes), mirror_classes=mirrored, **stated)


def _class_index(classes: Classes, name: int | str) -> int:
    """A recipe names a class as the user's labels do, but the pipeline is given class indices."""
    for known in ([spelled(value) for value in classes.values], classes.names):
        if str(name) in known:
            return known.index(str(name))
    raise InputError(
        f"The recipe's mirror_classes has {name!r}, but the classes are {some(classes.names, 12)}. "
        f"Give their names or their values in the labels.{suggest(str(name), classes.names)}"
    )
