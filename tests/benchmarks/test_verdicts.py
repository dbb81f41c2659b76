"""The statistics, on the per-sample counts of real studies of eight arms by eight seeds."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from benchmarks import verdicts

RECORDED = Path(verdicts.__file__).with_name("recorded")


@pytest.mark.parametrize("name", ["lesions", "faces"])
def test_dropping_reaches_the_full_grids_choice_or_its_interval_for_half_the_steps(name):
    recording = verdicts.Recording.read(RECORDED / f"{name}.npz")
    assert recording.counts.shape[:2] == (8, 8)
    full = verdicts.replayed(recording.grid, drop=False)
    choice, share = verdicts.dropping(recording, np.arange(8))
    assert share <= 0.5 and full[choice].delta >= full[full.recommended].low


@pytest.mark.parametrize(("name", "groups", "folds"), [("lesions", 150, False), ("faces", 5, True)])
def test_equal_arms_with_real_noise_rarely_give_a_winner(name, groups, folds):
    recording, runs = verdicts.Recording.read(RECORDED / f"{name}.npz"), 40
    false, covered, _, found = verdicts.error_rates(recording, 8, groups, drop=True, folds=folds, runs=runs)
    assert max(false, 1 - covered) <= stats.binom.ppf(0.95, runs, 0.05) / runs
    assert folds or found > 0.5
