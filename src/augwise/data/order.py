"""Which samples each step trains on. It depends on the seed and the step alone, so a run can start anywhere."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from augwise.data.dataset import Dataset
from augwise.data.splits import presence
from augwise.errors import InputError, suggest

_MINORITY_SHARE = 0.5
_MOST_REPEATS = 10


class Order:
    """An endless run of shuffled epochs, cut into batches.

    With `oversample`, some places in it go to samples with that class, until they make up about half.
    """

    def __init__(self, dataset: Dataset, indices: Sequence[int], seed: int, oversample: int | str | None) -> None:
        self.indices = np.array(indices, int)
        self.seed = seed % 2**64
        self.minority = np.zeros(len(indices), bool)
        if oversample is not None:
            has = presence(dataset, indices)
            self.minority = has[:, _minority_class(dataset, indices, oversample)]
        natural = float(self.minority.mean())
        wanted = min(max(natural, _MINORITY_SHARE), _MOST_REPEATS * natural)
        self._swapped = (wanted - natural) / (1 - natural) if natural < 1 else 0.0
        self._epoch = lru_cache(maxsize=4)(self._shuffle)

    def batch(self, step: int, size: int) -> np.ndarray:
        """Places in `indices`."""
        epochs, places = np.divmod(np.arange(step * size, (step + 1) * size), len(self.indices))
        return np.concatenate(
            [self._epoch(epoch)[places[epochs == epoch]] for epoch in range(epochs[0], epochs[-1] + 1)]
        )

    def _shuffle(self, epoch: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, 0, epoch])
        order = random.permutation(len(self.indices))
        if self._swapped:
            swapped = ~self.minority[order] & (random.random(len(order)) < self._swapped)
            order[swapped] = np.resize(random.permutation(np.flatnonzero(self.minority)), swapped.sum())
        return order


def _minority_class(dataset: Dataset, indices: Sequence[int], oversample: int | str) -> int:
    names = dataset.classes.names
    if oversample == "rarest":
        segments = dataset.task == "segmentation"
        amounts = np.sum(
            [dataset.samples[i].counts for i in indices] if segments else presence(dataset, indices), axis=0
        )
        return int(np.where(amounts > 0, amounts, np.inf).argmin())
    if isinstance(oversample, str) and oversample in names:
        return names.index(oversample)
    if isinstance(oversample, int) and 0 <= oversample < len(names):
        return oversample
    raise InputError(
        f"The recipe oversamples the class {oversample!r}, but the classes are {', '.join(names)}. "
        f"Name one of them, or 'rarest'.{suggest(str(oversample), names)}"
    )
