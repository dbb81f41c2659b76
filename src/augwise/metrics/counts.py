"""From labels and predictions to counts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

_CHUNK = 1 << 22


@dataclass(frozen=True)
class Counts:
    """What a model got right and wrong, in pixels for segmentation and in images for classification."""

    samples: NDArray[np.int64]
    """(samples, classes, 3): true positives, false positives and false negatives. Any choice of rows can be scored."""
    confusion: NDArray[np.int64]
    """(classes, classes) over all samples: a row for each true class, a column for each predicted one."""


def confusion(truth: ArrayLike, prediction: ArrayLike, classes: int) -> NDArray[np.int64]:
    """The confusion matrix of two arrays of class indices. Truth outside 0..classes-1 is ignored."""
    true, predicted = np.ravel(truth), np.ravel(prediction)
    cells = np.zeros(classes * classes, np.int64)
    # In chunks, since the 64-bit pair codes of a whole scene would take eight times its mask.
    for start in range(0, true.size, _CHUNK):
        rows = true[start : start + _CHUNK].astype(np.int64)
        codes = rows * classes + predicted[start : start + _CHUNK]
        cells += np.bincount(codes[(rows >= 0) & (rows < classes)], minlength=cells.size)
    return cells.reshape(classes, classes)


def tally(matrices: Iterable[NDArray[np.int64]], classes: int) -> Counts:
    """Gathers one confusion matrix per sample."""
    rows, total = [], np.zeros((classes, classes), np.int64)
    for matrix in matrices:
        hits = matrix.diagonal()
        rows.append(np.stack([hits, matrix.sum(axis=0) - hits, matrix.sum(axis=1) - hits], axis=-1))
        total += matrix
    return Counts(np.array(rows, np.int64).reshape(-1, classes, 3), total)
