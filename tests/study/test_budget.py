"""The runner's answer to a pace that was measured wrongly, on a trainer that only reports made-up times."""

import time

import numpy as np
import pytest

from augwise.data import DataOptions
from augwise.study.arms import named_arms
from augwise.study.design import Design, open_conditions
from augwise.study.lab import open_lab
from augwise.study.options import StudyOptions
from augwise.study.plan import Workload
from augwise.study.planner import make_plan
from augwise.study.runner import Runner
from augwise.study.trial import Setup, Trial
from augwise.train.settings import TrainSettings


class Misjudged:
    identity = "misjudged"

    def __init__(self, factor):
        self.factor = factor

    def prepare(self, condition, recipe, threads):
        return Setup(settings=TrainSettings(steps=300), full_steps=5000, seconds_per_step=1)

    def run(self, job):
        scores = np.full(len(job.condition.split(job.replicate).val), 0.5)
        return Trial(job.settings.steps, job.settings.steps * self.factor, {"val": scores})


def run(data, out, trainer):
    options = StudyOptions(budget="1h", workers=1)
    design = Design(named_arms(["none", "flips"]), open_conditions(data, DataOptions(), TrainSettings(), {}, None))
    with open_lab(out, trainer, options, device="cpu", trials=10, began=time.monotonic()) as lab:
        plan = make_plan(lab, design, options, Workload(("none", "flips"), 1, False, 1), None)
        return Runner(lab, design, plan).run()


@pytest.mark.parametrize(("factor", "seeds"), [(1, 5), (1.4, 4), (0.6, 9)])
def test_seeds_follow_the_real_pace_and_a_finished_plan_stays(spots, tmp_path, factor, seeds):
    results = run(spots(40), tmp_path, Misjudged(factor))
    assert results.plan.seeds == seeds
    assert sum(trial.seconds for trial in results.trials.values()) == pytest.approx(3600, rel=0.2)
    assert run(spots(40), tmp_path, Misjudged(0.1)).trials.keys() == results.trials.keys()
