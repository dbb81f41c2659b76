"""Tunes one strength for each family of augmentation. A study then has to confirm what it finds."""

import logging
from dataclasses import replace

import optuna

from augwise.progress import track
from augwise.study.arms import Arm
from augwise.study.design import Design
from augwise.study.lab import Lab
from augwise.study.plan import Plan
from augwise.study.runner import Runner
from augwise.study.strengths import Strengths, recipe_of
from augwise.study.trial import Cell

log = logging.getLogger(__name__)

CANDIDATES_PER_SEED = 3
SEARCHED = "searched"


def explore(lab: Lab, built_in: Design, plan: Plan) -> tuple[Arm, Arm]:
    """The best built-in recipe and the best searched one, each tried on the plan's first seed alone.

    Candidates are asked for in batches whose size rests on the plan alone, so that a resumed search, or one with other
    workers, asks for the same ones and finds them on disk.
    """
    once = plan.model_copy(update={"seeds": 1, "budget": None})
    dataset = built_in.conditions[0].dataset

    def scores(arms: tuple[Arm, ...]) -> list[float | None]:
        # The first built-in arm is on disk after the first batch. As the baseline, it lets a whole batch fail.
        design = replace(built_in, arms=tuple({arm.name: arm for arm in (built_in.arms[0], *arms)}.values()))
        results = Runner(lab, design, once, keep_models=False).run()
        cells = [Cell(0, arm.name, 0) for arm in arms]
        return [results.score(cell).value if cell in results.trials else None for cell in cells]

    candidates = plan.extra_trials - len(built_in.arms)
    batch = max(4, candidates // 8)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=plan.setups[0].settings.seed, n_startup_trials=batch, constant_liar=True)
    search = optuna.create_study(direction="maximize", sampler=sampler)
    space: dict = dict.fromkeys(Strengths._fields, optuna.distributions.FloatDistribution(0, 1, step=0.1))
    with track("Searching", plan.extra_trials) as bar:
        known = dict(zip(built_in.arms, scores(built_in.arms), strict=True))
        bar.advance(len(known))
        for start in range(0, candidates, batch):
            asked = [search.ask(space) for _ in range(min(batch, candidates - start))]
            strengths = [Strengths.rounded(trial.params) for trial in asked]
            arms = tuple(Arm(str(each), recipe_of(each, dataset)) for each in strengths)
            for trial, score in zip(asked, scores(arms), strict=True):
                search.tell(trial, score, optuna.trial.TrialState.FAIL if score is None else None)
            bar.advance(len(asked))
    rival = max((arm for arm, score in known.items() if score is not None), key=lambda arm: known[arm] or 0)
    best = Strengths.rounded(search.best_params)
    log.info("The search's best has %s. It now meets %s, the best built-in recipe, on fresh seeds.", best, rival.name)
    return rival, Arm(SEARCHED, recipe_of(best, dataset))
