"""What can be said without a winner: how likely the recommendation is to be best, and what would settle it."""

import math
from dataclasses import dataclass

import numpy as np

from augwise.study.scores import Table
from augwise.study.statistics import Difference, Variance, Verdict, gains_without_each_group, half_width

MOST_SEEDS = 100
_DRAWS = 20_000
_FOUR_IN_FIVE = 0.8416  # The 80th percentile of the standard normal distribution.


@dataclass(frozen=True)
class Outlook:
    chance_best: float
    """The chance that the recommended arm is truly the best of those tried, given no prior preference."""
    contender: str
    """The best arm other than the baseline. The figures below assume that its observed difference is its true one."""
    seeds: int | None
    """The seeds at which its interval would leave out zero four times in five; None where no number would do."""
    groups: int | None
    """Where seeds can't do it: the validation groups that would, at `MOST_SEEDS` seeds. None for an exact tie."""


def outlook(table: Table, verdict: Verdict, folds: int = 1) -> Outlook | None:
    """None where an arm has no interval to reason from."""
    rivals = [each for each in verdict.differences if each.arm != verdict.baseline]
    if not rivals or any(each.low is None for each in rivals):
        return None
    contender = max(rivals, key=lambda each: each.delta)
    return Outlook(_chance_best(verdict, rivals), contender.arm, *_to_settle(table, verdict, contender, folds))


def _parts(difference: Difference) -> tuple[Variance, Variance]:
    assert difference.from_seeds and difference.from_groups
    return difference.from_seeds, difference.from_groups


def _chance_best(verdict: Verdict, rivals: list[Difference]) -> float:
    """Draws true gains around the observed ones. All share the baseline's error, which is half of their variance."""
    random = np.random.default_rng(0)
    errors = (random.standard_normal((_DRAWS, len(rivals))) + random.standard_normal((_DRAWS, 1))) / math.sqrt(2)
    spread = np.sqrt([sum(part.value for part in _parts(each)) for each in rivals])
    freedom = min(_parts(each)[0].freedom for each in rivals)
    errors /= np.sqrt(random.chisquare(freedom, (_DRAWS, 1)) / freedom)
    gains = np.hstack([np.zeros((_DRAWS, 1)), np.array([each.delta for each in rivals]) + spread * errors])
    names = [verdict.baseline, *(each.arm for each in rivals)]
    best = gains == gains.max(axis=1, keepdims=True)  # Arms that are exactly alike share the chance.
    return float(np.mean(best[:, names.index(verdict.recommended)] / best.sum(axis=1)))


def _to_settle(table: Table, verdict: Verdict, contender: Difference, folds: int) -> tuple[int | None, int | None]:
    if contender.delta == 0:
        return None, None
    from_seeds, from_groups = _parts(contender)
    met = min(1, contender.seeds / folds)  # Under folds, more seeds meet new groups until every fold has had its turn.
    lasting = from_groups.value * met
    if folds == 1:
        lasting = min(lasting, _lasting_variance(table, contender.arm, verdict.baseline))

    def reach(seeds: int, more_groups: float = 1) -> float:
        """The smallest true gain that such a study would usually show."""
        shrink = contender.seeds / seeds
        parts = (
            Variance(from_seeds.value * shrink, from_seeds.freedom * (seeds - 1) / (contender.seeds - 1)),
            Variance(
                (lasting + (from_groups.value - lasting) * shrink) / more_groups, from_groups.freedom * more_groups
            ),
        )
        return half_width(*parts, verdict.comparisons) + _FOUR_IN_FIVE * math.sqrt(parts[0].value + parts[1].value)

    gain = abs(contender.delta)
    seeds = next((n for n in range(contender.seeds + 1, MOST_SEEDS + 1) if reach(n) < gain), None)
    if seeds:
        return seeds, None
    factor = next((f for f in (1.5, 2, 3, 5, 10, 20) if reach(MOST_SEEDS, f) < gain), None)
    return None, math.ceil(factor * verdict.groups / met) if factor else None


def _lasting_variance(table: Table, arm: str, baseline: str) -> float:
    """The part of the jackknife's variance that more seeds won't average away: what replicates have in common."""
    gains = gains_without_each_group(table, arm, baseline)
    covariance = np.cov(gains, bias=True) * (gains.shape[1] - 1)
    return max(0.0, float(covariance[~np.eye(len(gains), dtype=bool)].mean()))
