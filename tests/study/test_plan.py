import pytest

from augwise.errors import InputError
from augwise.study.options import seconds_in
from augwise.study.plan import Budget, Workload, fit_to_budget
from augwise.study.trial import Setup
from augwise.train.settings import TrainSettings

WORK = Workload(("none", "a", "b", "c"), conditions=1, drop=False, workers=2)


def setup(seconds_per_step=0.2):
    return Setup(
        settings=TrainSettings(steps=400), full_steps=2000, seconds_per_step=seconds_per_step, seconds_besides=5
    )


def planned(seconds, setups=None, *, stated=True, seeds=None, steps_fixed=False):
    budget = Budget(seconds=seconds, overhead=20, stated=stated)
    setups, seeds = fit_to_budget(setups or [setup()], WORK, budget, seeds=seeds, steps_fixed=steps_fixed)
    return setups[0].settings.steps, seeds, 20 + 2 * seeds * setups[0].seconds


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("20m", 1200), ("1h30m", 5400), ("1.5 hours", 5400)])
def test_durations(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize("text", ["20", "0m", "-5m", "soon", "5 ms"])
def test_a_duration_needs_a_unit_and_a_length(text):
    with pytest.raises(ValueError, match="20m"):
        seconds_in(text)


@pytest.mark.parametrize("seconds", [100, 180, 300, 900, 3600, 5000, 8 * 3600])
def test_a_stated_budget_is_used_to_within_a_fifth(seconds):
    assert planned(seconds)[2] == pytest.approx(seconds, rel=0.2)


def test_time_goes_to_five_seeds_then_steps_then_more_seeds():
    assert planned(900)[:2] == (410, 5)
    assert planned(180)[:2] == (100, 3)
    assert planned(8 * 3600)[:2] == (2000, 39)


def test_what_the_user_fixed_stays():
    assert planned(900, seeds=2)[:2] == (1000, 2)
    assert planned(1800, steps_fixed=True)[:2] == (400, 11)


def test_the_default_budget_is_only_a_ceiling_and_yields_to_a_slow_model():
    assert planned(900, [setup(0.001)], stated=False)[:2] == (2000, 5)
    assert planned(900, [setup(30)], stated=False)[:2] == (100, 3)


def test_a_budget_that_cannot_be_kept_is_refused():
    with pytest.raises(InputError, match="--budget is too small"):
        planned(30)


def test_a_slower_condition_gets_as_many_steps():
    budget = Budget(seconds=3600, overhead=0, stated=True)
    (quick, slow), _ = fit_to_budget([setup(0.1), setup(1)], WORK, budget, seeds=5, steps_fixed=False)
    assert quick.settings.steps == slow.settings.steps == 640
