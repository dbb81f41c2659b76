"""Counts and scores: predictions become per-sample counts once, and every metric is computed from those."""

from augwise.metrics.counts import Counts, confusion, tally
from augwise.metrics.scores import METRICS, check_metric, default_metric, per_class, per_sample, score

__all__ = [
    "METRICS",
    "Counts",
    "check_metric",
    "confusion",
    "default_metric",
    "per_class",
    "per_sample",
    "score",
    "tally",
]
