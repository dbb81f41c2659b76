import numpy as np
import pytest
from scipy import stats

from augwise.study.outlook import outlook
from augwise.study.schedule import Schedule, only
from augwise.study.scores import Score
from augwise.study.statistics import Variance, compare, half_width, jackknife_variance, pooled_seed_variance
from augwise.study.trial import Trial


def ratio(counts):
    return counts[..., 0] / counts[..., 1]


def scored(values, groups=None):
    """The mean of per-sample values, as a Score."""
    values = np.asarray(values, float)
    groups = np.arange(len(values)) if groups is None else groups
    return Score.from_counts(np.stack([values, np.ones_like(values)], axis=1), groups, ratio)


def table_of(values):
    """From an array of arms by seeds by groups. The first arm is 'a0'."""
    return {f"a{a}": {r: scored(row) for r, row in enumerate(arm)} for a, arm in enumerate(values)}


def flat(scores):
    """A table whose groups all agree, so that only seeds vary."""
    return table_of(np.repeat(np.asarray(scores, float)[..., None], 6, axis=-1))


def simulated(random, gains, seeds, groups, *, seed_noise=0.015, group_noise=0.05):
    """Scores with shared seed and group effects, and each arm's own luck with seeds, with groups and with both."""
    arms = len(gains)
    return (
        0.75
        + np.asarray(gains)[:, None, None]
        + random.normal(0, 0.02, (1, seeds, 1))
        + random.normal(0, 0.05, (1, 1, groups))
        + random.normal(0, seed_noise, (arms, seeds, 1))
        + random.normal(0, group_noise, (arms, 1, groups))
        + random.normal(0, group_noise / 2, (arms, seeds, groups))
    )


def replay(table, schedule):
    ended = set()
    while len(needed := schedule.needed(only(table, ended), ended)) > len(ended):
        ended.update(needed)
    return only(table, ended)


def test_leaving_a_group_out_takes_all_of_its_samples():
    score = scored([1, 0, 0, 1, 1], np.array(["b", "b", "a", "c", "c"]))
    assert score.value == 0.6
    assert score.without.tolist() == pytest.approx([3 / 4, 2 / 3, 1 / 3])


def test_two_arms_without_group_noise_give_the_paired_t_interval():
    scores = [[0.70, 0.74, 0.69, 0.72], [0.73, 0.75, 0.74, 0.74]]
    expected = stats.ttest_rel(scores[1], scores[0]).confidence_interval()
    found = compare(flat(scores), "a0")["a1"]
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_two_arms_without_seed_noise_give_the_paired_t_interval_over_groups():
    values = np.random.default_rng(0).uniform(0.6, 0.9, (2, 1, 12))
    expected = stats.ttest_rel(values[1, 0], values[0, 0]).confidence_interval()
    found = compare(table_of(values.repeat(3, axis=1)), "a0")["a1"]
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_pooled_variance_is_the_two_way_residual():
    # Residuals are +1, -1 / -1, +1 / 0, 0: a sum of squares of 4 on (3 - 1)(2 - 1) degrees of freedom.
    pooled = pooled_seed_variance(flat([[11, 12], [11, 16], [15, 18]]))
    assert (pooled.value, pooled.freedom) == (pytest.approx(2), 2)


def test_satterthwaite_matches_welch_and_more_arms_widen_the_interval():
    first, second = [1.0, 2.0, 4.0], [0.0, 5.0, 6.0, 13.0, 2.0]
    parts = [Variance(np.var(each, ddof=1) / len(each), len(each) - 1) for each in (first, second)]
    for comparisons in (1, 5):
        low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval(1 - 0.05 / comparisons)
        assert half_width(*parts, comparisons) == pytest.approx((high - low) / 2)


def test_under_folds_each_group_counts_in_its_own_replicate():
    gains = [0.1, 0.3, 0.2, 0.6]
    table = {
        "a0": {r: scored([0.3], np.array([r])) for r in range(4)},
        "a1": {r: scored([0.3 + gain], np.array([r])) for r, gain in enumerate(gains)},
    }
    assert jackknife_variance(table, "a1", "a0").value == pytest.approx(stats.sem(gains) ** 2)


def test_a_collapsed_arm_does_not_widen_the_others():
    healthy = [[0.70, 0.72, 0.71], [0.75, 0.76, 0.77]]
    alone = compare(flat(healthy), "a0", comparisons=2)
    verdict = compare(flat([*healthy, [0.74, 0.05, 0.70]]), "a0")
    assert verdict["a2"].collapsed and verdict["a2"].low < -0.7
    assert verdict["a1"] == alone["a1"]


def test_the_recommendation_is_the_best_mean_but_a_winner_needs_its_interval():
    values = np.full((3, 3, 6), 0.7)
    values[1] += 0.02
    values[2] += [0.3, -0.2, 0.2, -0.1, 0.1, 0.0]
    verdict = compare(table_of(values), "a0")
    assert (verdict.recommended, verdict.winner) == ("a2", "a1")
    assert compare(table_of(values), "a0", intervals=False).winner is None


def test_one_seed_or_a_tie_names_no_winner():
    verdict = compare(flat([[0.6], [0.9]]), "a0")
    assert (verdict.recommended, verdict.winner, verdict["a1"].low) == ("a1", None, None)
    tie = compare(flat([[0.6, 0.7], [0.6, 0.7]]), "a0")
    assert (tie.recommended, tie.winner) == ("a0", None)


def test_an_arm_that_misses_the_lucky_seed_is_not_punished():
    table = flat([[0.6, 0.6, 0.9], [0.62, 0.62, 0.92]])
    del table["a1"][2]
    assert compare(table, "a0")["a1"].mean == pytest.approx(0.72)


@pytest.mark.parametrize("groups", [5, 15, 150])
def test_equal_arms_rarely_give_a_winner_and_intervals_cover_with_dropping(groups):
    random, runs = np.random.default_rng(groups), 200
    schedule = Schedule(tuple(f"a{a}" for a in range(5)), seeds=5, drop=True)
    verdicts = [compare(replay(table_of(simulated(random, [0] * 5, 5, groups)), schedule), "a0") for _ in range(runs)]
    missed = sum(any(not each.low <= 0 <= each.high for each in verdict.differences) for verdict in verdicts)
    assert sum(verdict.winner is not None for verdict in verdicts) <= 0.05 * runs
    assert 0 < missed <= stats.binom.ppf(0.99, runs, 0.05)


def test_a_real_gain_is_found():
    random = np.random.default_rng(0)
    tables = [table_of(simulated(random, [0, 0, 0, 0.04], 6, 150, group_noise=0.03)) for _ in range(60)]
    assert np.mean([compare(table, "a0").winner == "a3" for table in tables]) > 0.75


def test_dropping_halves_an_eight_by_eight_grid_and_keeps_a_near_best_arm():
    random, schedule = np.random.default_rng(1), Schedule(tuple(f"a{a}" for a in range(8)), seeds=8, drop=True)
    sizes, near = [], []
    for _ in range(40):
        table = table_of(simulated(random, [0, *np.linspace(-0.03, 0.04, 7)], 8, 15, group_noise=0.01))
        full, kept = compare(table, "a0"), replay(table, schedule)
        choice = compare(kept, "a0").recommended
        assert len(kept["a0"]) == 8
        sizes.append(sum(map(len, kept.values())))
        near.append(full[choice].delta >= full[full.recommended].low)
    assert set(sizes) == {sum(schedule.sizes())} == {31}
    assert np.mean(near) >= 0.95


def test_a_dropped_arm_goes_on_when_the_leader_falls_behind_it():
    table = flat([[0.7] * 4, [0.75, 0.75, 0.6, 0.6], [0.72, 0.72, 0.71, 0.73], [0.6] * 4])
    kept = replay(table, Schedule(("a0", "a1", "a2", "a3"), seeds=4, drop=True))
    assert [len(row) for row in kept.values()] == [4, 3, 3, 2] and list(kept["a2"]) == [0, 1, 2]


def test_classifiers_that_agree_on_a_few_images_get_a_wide_interval_and_have_not_collapsed():
    def right(fold, *answers):
        return Trial(0, 0, {"val": np.array(answers, float)}).score("val", 2 * fold + np.arange(2), "score")

    table = {arm: {r: right(r, 1, 1) for r in range(5)} for arm in ("a0", "a1", "a2")}
    table["a2"][0] = right(0, 0, 0)
    verdict = compare(table, "a0")
    # By the binomial, ten agreements in ten leave room for a disagreement on a quarter of all images.
    assert (
        verdict["a1"].delta == 0
        and verdict["a1"].high > stats.binomtest(0, 10, alternative="less").proportion_ci().high
    )
    assert not verdict["a2"].collapsed


def test_the_chance_of_being_best_is_the_t_posterior_for_two_arms():
    scores = [[0.70, 0.74, 0.69, 0.72], [0.73, 0.73, 0.72, 0.72]]
    table = flat(scores)
    expected = stats.ttest_rel(scores[1], scores[0], alternative="less").pvalue
    assert outlook(table, compare(table, "a0")).chance_best == pytest.approx(expected, abs=0.01)


def test_the_seeds_that_would_settle_it_give_a_paired_t_test_about_80_percent_power():
    gains = np.array([0.03, -0.01, 0.03, 0.0])
    table = flat([[0.7] * 4, 0.7 + gains])
    seeds = outlook(table, compare(table, "a0")).seeds
    effect = gains.mean() / gains.std(ddof=1)
    power = [stats.nct.sf(stats.t.ppf(0.975, n - 1), n - 1, effect * np.sqrt(n)) for n in (seeds - 2, seeds)]
    assert power[0] < 0.78 < power[1]


def test_seeds_cannot_settle_what_the_groups_disagree_on():
    values = np.full((2, 3, 6), 0.7)
    values[1] += [0.15, -0.1, 0.1, -0.05, 0.1, 0.0]
    table = table_of(values)
    found = outlook(table, compare(table, "a0"))
    assert found.seeds is None and found.groups > 6
