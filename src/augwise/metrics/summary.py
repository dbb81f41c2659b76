"""Every score of a set of predictions, as one record."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from augwise.metrics.counts import Counts
from augwise.metrics.scores import METRICS, per_class, score

METRICS_OF = {"segmentation": tuple(METRICS), "classification": ("accuracy", "precision", "recall", "f1", "macro_f1")}
_OF_A_CLASS = {
    "segmentation": ("jaccard", "dice", "jaccard_per_image", "dice_per_image", "precision", "recall"),
    "classification": ("precision", "recall", "f1"),
}


class Scores(BaseModel):
    """Each dict of scores is keyed by the metric's name."""

    samples: int
    overall: dict[str, float]
    per_class: dict[str, dict[str, float | None]]
    """None for a class that neither occurs nor is predicted."""
    confusion: list[list[int]]
    """A row for each true class, a column for each predicted one."""
    both_empty: int
    """Images with nothing to find and nothing found, which score 1 in the per-image metrics."""
    by: dict[str, dict[str, float]] = {}
    """The overall scores, and `samples`, for each value of a column."""


def summarize(counts: Counts, task: str, classes: Sequence[str], by: Sequence[str] | None = None) -> Scores:
    """`by` gives each sample a value, such as its skin type, to break the scores down by."""
    samples = counts.samples
    of_classes = {metric: per_class(samples, metric) for metric in _OF_A_CLASS[task]}
    values = np.array([] if by is None else by)
    return Scores(
        samples=len(samples),
        overall=_overall(samples, task),
        per_class={
            name: {metric: None if np.isnan(each[index]) else each[index] for metric, each in of_classes.items()}
            for index, name in enumerate(classes)
        },
        confusion=counts.confusion.tolist(),
        both_empty=int((~samples[:, 1:].any(axis=(1, 2))).sum()) if task == "segmentation" else 0,
        by={
            str(value): {"samples": size, **_overall(samples[values == value], task)}
            for value, size in zip(*np.unique(values, return_counts=True), strict=True)
        },
    )


def _overall(samples: np.ndarray, task: str) -> dict[str, float]:
    return {metric: score(samples, metric) for metric in METRICS_OF[task]}
