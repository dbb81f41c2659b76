"""A trial's score, together with what it would be without each group of samples: all that the statistics need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Metric = Callable[[np.ndarray], np.ndarray]
"""Turns counts that were summed over samples into a score, keeping any leading axes."""


@dataclass(frozen=True)
class Score:
    value: float
    groups: np.ndarray
    """The groups (patients, lesions, scenes) that were scored, sorted."""
    without: np.ndarray
    """The score with each of them left out; NaN where nothing would remain."""
    grain: float = 0
    """Where a sample is either right or wrong: about how far one of them moves the score."""

    @classmethod
    def from_counts(cls, counts: np.ndarray, groups: np.ndarray, metric: Metric) -> "Score":
        """`counts` has a row for each sample, and `groups` says whose each is."""
        names, owner = np.unique(groups, return_inverse=True)
        by_group = np.zeros((len(names), *counts.shape[1:]))
        np.add.at(by_group, owner, counts)
        total = by_group.sum(axis=0)
        without = np.asarray(metric(total - by_group), float) if len(names) > 1 else np.full(1, np.nan)
        return cls(float(metric(total)), names, without)

    @classmethod
    def mean_of(cls, scores: Sequence["Score"]) -> "Score":
        groups = all_groups(scores)
        without = np.mean([score.without_each(groups) for score in scores], axis=0)
        value, grain = np.mean([(score.value, score.grain) for score in scores], axis=0).tolist()
        return cls(value, groups, without, grain)

    def without_each(self, groups: np.ndarray) -> np.ndarray:
        """`without` over a sorted superset of the groups. Leaving out one that was never scored changes nothing."""
        spread = np.full(len(groups), self.value)
        spread[np.searchsorted(groups, self.groups)] = self.without
        return spread


Table = dict[str, dict[int, Score]]
"""Scores by arm, then by replicate. Dropped arms and failed trials leave holes."""


def all_groups(scores: Sequence[Score]) -> np.ndarray:
    return np.unique(np.concatenate([score.groups for score in scores]))


def paired_gain(table: Table, arm: str, baseline: str) -> float:
    """The mean difference over the replicates that both have; NaN where they share none."""
    shared = sorted(table[arm].keys() & table[baseline].keys())
    return float(np.mean([table[arm][r].value - table[baseline][r].value for r in shared])) if shared else np.nan
