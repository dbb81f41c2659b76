"""Intervals on each arm's paired difference from the baseline, and the verdict that follows from them.

A difference is uncertain for two reasons: another seed would train another model, and other patients would score it
differently. The first is pooled over the arm-by-seed table, and the second is a jackknife over groups.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from augwise.study.scores import Table, all_groups, paired_gain

CONFIDENCE = 0.95
COLLAPSED_BELOW = 0.5
"""A trial that scores under this share of the best one at its seed did not learn..."""
COLLAPSED_BY = 3
"""...unless so few samples, each right or wrong, make the whole difference."""


@dataclass(frozen=True)
class Variance:
    """One part of the variance of a mean difference, with its degrees of freedom."""

    value: float
    freedom: float


@dataclass(frozen=True)
class Difference:
    """One arm against the baseline. `low` and `high` are None where the evidence allows no interval."""

    arm: str
    mean: float
    """The baseline's mean plus `delta`: the arm's own mean, unless it misses seeds, whose luck this takes out."""
    delta: float
    seeds: int
    collapsed: bool
    low: float | None = None
    high: float | None = None
    from_seeds: Variance | None = None
    from_groups: Variance | None = None


@dataclass(frozen=True)
class Verdict:
    baseline: str
    differences: tuple[Difference, ...]
    """Every arm that shares a replicate with the baseline, the baseline included."""
    comparisons: int
    groups: int

    def __getitem__(self, arm: str) -> Difference:
        return {each.arm: each for each in self.differences}[arm]

    @property
    def recommended(self) -> str:
        """The best mean, always. The baseline takes a tie."""
        return max(self.differences, key=lambda each: (each.delta, each.arm == self.baseline)).arm

    @property
    def winner(self) -> str | None:
        """The best mean among the arms whose interval lies above the baseline."""
        above = [each for each in self.differences if each.low is not None and each.low > 0]
        return max(above, key=lambda each: each.delta).arm if above else None


def compare(table: Table, baseline: str, *, comparisons: int | None = None, intervals: bool = True) -> Verdict:
    """All intervals hold together at `CONFIDENCE`, for `comparisons` of them: by default, the arms that started."""
    comparisons = comparisons or max(1, len(table) - 1)
    base = table[baseline]
    base_mean = float(np.mean([score.value for score in base.values()]))
    collapsed = collapsed_arms(table)
    pooled = pooled_seed_variance({arm: row for arm, row in table.items() if arm not in collapsed})
    differences = []
    for arm, row in table.items():
        gains = np.array([row[r].value - base[r].value for r in sorted(row.keys() & base.keys())])
        if not len(gains):
            continue
        delta = paired_gain(table, arm, baseline)
        known = (arm, base_mean + delta, delta, len(gains), arm in collapsed)
        from_groups = jackknife_variance(table, arm, baseline) if intervals and len(gains) > 1 else None
        if arm == baseline:
            differences.append(Difference(*known, 0.0, 0.0))
        elif from_groups is None:
            differences.append(Difference(*known))
        else:
            if pooled is None or collapsed & {arm, baseline}:
                from_seeds = Variance(float(gains.var(ddof=1)) / len(gains), len(gains) - 1)
            else:
                from_seeds = Variance(2 * pooled.value / len(gains), pooled.freedom)
            reach = half_width(from_seeds, from_groups, comparisons)
            differences.append(Difference(*known, delta - reach, delta + reach, from_seeds, from_groups))
    return Verdict(baseline, tuple(differences), comparisons, len(all_groups(list(base.values()))))


def collapsed_arms(table: Table) -> set[str]:
    """Arms with a trial that did not learn. Their spread says nothing about the others'."""
    best: dict[int, float] = {}
    for row in table.values():
        for replicate, score in row.items():
            best[replicate] = max(best.get(replicate, -np.inf), score.value)
    return {
        arm
        for arm, row in table.items()
        for r, score in row.items()
        if best[r] > 0 and score.value < min(COLLAPSED_BELOW * best[r], best[r] - COLLAPSED_BY * score.grain)
    }


def pooled_seed_variance(table: Table) -> Variance | None:
    """The residual mean square of score = arm + seed, fitted by least squares since the table may have holes."""
    # Two names for one recipe agree exactly, which says nothing about noise.
    rows = dict.fromkeys(tuple(sorted((r, score.value) for r, score in row.items())) for row in table.values())
    cells = [(a, r, value) for a, row in enumerate(rows) for r, value in row]
    if not cells:
        return None
    arms, replicates, values = (np.array(column) for column in zip(*cells, strict=True))
    effects = np.hstack([arms[:, None] == np.unique(arms), replicates[:, None] == np.unique(replicates)]).astype(float)
    fit, _, rank, _ = np.linalg.lstsq(effects, values)
    freedom = len(values) - int(rank)
    return Variance(float(np.sum((values - effects @ fit) ** 2)) / freedom, freedom) if freedom else None


def gains_without_each_group(table: Table, arm: str, baseline: str) -> np.ndarray:
    """Replicates by groups: the arm's gain with that group left out; NaN where the replicate had no other."""
    pairs = [(table[arm][r], table[baseline][r]) for r in sorted(table[arm].keys() & table[baseline].keys())]
    groups = all_groups([score for pair in pairs for score in pair])
    return np.array([ours.without_each(groups) - theirs.without_each(groups) for ours, theirs in pairs])


def jackknife_variance(table: Table, arm: str, baseline: str) -> Variance | None:
    """Each group is left out of both arms and of every replicate at once."""
    gains = gains_without_each_group(table, arm, baseline)
    means = np.nanmean(gains[:, np.isfinite(gains).any(axis=0)], axis=0)
    if len(means) < 2:
        return None
    # Two classifiers can agree on every one of a few images. That is no proof: allow for one on which they differ.
    grain = np.mean([score.grain * len(score.groups) for score in table[arm].values()]) / len(means)
    return Variance(float(max((len(means) - 1) * means.var(), grain**2)), len(means) - 1)


def half_width(from_seeds: Variance, from_groups: Variance, comparisons: int) -> float:
    """Student's t, with Satterthwaite's degrees of freedom and Bonferroni's correction."""
    total = from_seeds.value + from_groups.value
    if total == 0:
        return 0.0
    freedom = 1 / sum((part.value / total) ** 2 / part.freedom for part in (from_seeds, from_groups))
    return float(special.stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * comparisons)) * np.sqrt(total))
