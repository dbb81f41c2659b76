"""Tunes a recipe for this data, then checks it as a study would."""

import time
from dataclasses import replace
from os import PathLike
from pathlib import Path

from augwise.data.options import DataOptions
from augwise.report.deliver import deliver
from augwise.study.arms import named_arms, suited_recipes
from augwise.study.builtin_trainer import BuiltinTrainer
from augwise.study.design import Design, open_conditions
from augwise.study.folder import check_free
from augwise.study.lab import open_lab
from augwise.study.options import RunOptions
from augwise.study.plan import DEFAULT_SEEDS, Workload
from augwise.study.planner import announce, make_plan
from augwise.study.runner import Runner
from augwise.study.search import CANDIDATES_PER_SEED, SEARCHED, explore
from augwise.study.summary import Summary
from augwise.train.settings import TrainSettings

DEFAULT_BUDGET = "20m"


def search(
    data: str | PathLike[str],
    out: str | PathLike[str],
    options: RunOptions | None = None,
    source: DataOptions | None = None,
    settings: TrainSettings | None = None,
) -> Summary:
    """Leaves a study's folder, in which the searched recipe meets the best built-in one on fresh seeds."""
    began, out = time.monotonic(), Path(out)
    options, settings = options or RunOptions(), settings or TrainSettings()
    check_free(out)
    conditions = open_conditions(Path(data), source or DataOptions(), settings, {}, options.test)
    built_in = Design(named_arms(["none", *suited_recipes(conditions[0].dataset)]), conditions)
    work = Workload(("built-in", SEARCHED), 1, False, 1, len(built_in.arms), CANDIDATES_PER_SEED)
    trials = work.trials(options.seeds or DEFAULT_SEEDS)
    with open_lab(out, BuiltinTrainer(), options, device=settings.device, trials=trials, began=began) as lab:
        work = replace(work, workers=lab.workers.count())
        plan = make_plan(lab, built_in, options, work, None if options.seeds else DEFAULT_BUDGET)
        announce(plan, built_in, work, done=0)
        finalists = Design(explore(lab, built_in, plan), conditions)
        runner = Runner(lab, finalists, plan, first_seed=1)
        runner.run()
        return deliver(runner, lab.folder, pictures=not options.no_images)
