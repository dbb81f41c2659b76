"""Scores from per-sample counts of shape (samples, classes, 3), as in `Counts.samples`.

With two classes a score is that of the second, the foreground. With more it is the mean over the classes that occur in
the truth or the prediction. Empty against empty scores 1: there was nothing to find, and nothing was made up.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from augwise.errors import InputError, suggest

METRICS = {
    "jaccard": "Intersection over union, pooled over all pixels",
    "dice": "Dice coefficient, pooled over all pixels",
    "jaccard_per_image": "Mean of each image's Jaccard index",
    "dice_per_image": "Mean of each image's Dice coefficient",
    "mean_iou": "Pooled Jaccard index, averaged over all classes, background included",
    "accuracy": "Share of pixels or images that are right",
    "precision": "Share of the predicted that is true",
    "recall": "Share of the true that is predicted",
    "f1": "Harmonic mean of precision and recall",
    "macro_f1": "F1, averaged over all classes",
}

# Each ratio is a*TP / (a*TP + b*FP + c*FN).
_WEIGHTS = {"jaccard": (1, 1, 1), "dice": (2, 1, 1), "f1": (2, 1, 1), "precision": (1, 1, 0), "recall": (1, 0, 1)}
_OVER_ALL_CLASSES = {"mean_iou": "jaccard", "macro_f1": "f1"}


def default_metric(task: str, classes: int) -> str:
    """Foreground Jaccard, mean IoU or macro-F1."""
    if task == "classification":
        return "macro_f1"
    return "jaccard" if classes == 2 else "mean_iou"


def check_metric(metric: str) -> str:
    """Returns the name if it is a metric's."""
    if metric not in METRICS:
        raise InputError(f"Unknown metric {metric!r}.{suggest(metric, METRICS)} Choose from {', '.join(METRICS)}.")
    return metric


def score(counts: ArrayLike, metric: str) -> float:
    """One metric over all the given samples."""
    samples = np.asarray(counts)
    if check_metric(metric).endswith("_per_image"):
        return float(per_sample(samples, metric).mean())
    return float(per_sample(samples.sum(axis=0, keepdims=True), metric)[0])


def per_sample(counts: ArrayLike, metric: str) -> NDArray[np.float64]:
    """The metric of each row on its own. Rows may also be sums over groups, or totals that leave one group out."""
    rows = np.asarray(counts)
    name = check_metric(metric).removesuffix("_per_image")
    if name == "accuracy":
        return _divide(rows[..., 0].sum(axis=-1), rows[..., :2].sum(axis=(-2, -1)), empty=1.0)
    ratios = _ratios(rows, _OVER_ALL_CLASSES.get(name, name))
    if rows.shape[-2] == 2 and name not in _OVER_ALL_CLASSES:
        ratios = ratios[..., 1:]
    return _divide(np.nansum(ratios, axis=-1), np.isfinite(ratios).sum(axis=-1), empty=1.0)


def per_class(counts: ArrayLike, metric: str) -> NDArray[np.float64]:
    """The metric of each class, NaN for one that neither occurs nor is predicted. A class's accuracy is its recall."""
    samples = np.asarray(counts)
    name = check_metric(metric).removesuffix("_per_image")
    ratio = "recall" if name == "accuracy" else _OVER_ALL_CLASSES.get(name, name)
    pooled = _ratios(samples.sum(axis=0), ratio)
    if name == metric:
        return pooled
    return np.where(np.isnan(pooled), np.nan, np.nan_to_num(_ratios(samples, ratio), nan=1.0).mean(axis=0))


def _ratios(counts: NDArray, ratio: str) -> NDArray[np.float64]:
    weighted = counts * np.array(_WEIGHTS[ratio])
    values = _divide(weighted[..., 0], weighted.sum(axis=-1), empty=0.0)
    return np.where(counts.any(axis=-1), values, np.nan)


def _divide(top: NDArray, bottom: NDArray, empty: float) -> NDArray[np.float64]:
    return np.divide(top, bottom, out=np.full(np.shape(top), empty), where=bottom > 0)
