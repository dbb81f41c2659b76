"""Scores against several annotators, as the MEDIQA-MAGIC 2025 task defines them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from augwise.metrics.scores import per_sample


def annotator_scores(images: Sequence[NDArray[np.int64]]) -> dict[str, float]:
    """The mean over images of the best, and of the mean, agreement with an annotator.

    Each image gives counts of shape (its annotators, classes, 3). The task's plain `jaccard` and `dice` are the pooled
    scores against the majority vote.
    """
    scores = {}
    for metric in ("jaccard", "dice"):
        agreements = [per_sample(counts, metric) for counts in images]
        scores[f"{metric}_meanofmax"] = float(np.mean([each.max() for each in agreements]))
        scores[f"{metric}_meanofmean"] = float(np.mean([each.mean() for each in agreements]))
    return scores
