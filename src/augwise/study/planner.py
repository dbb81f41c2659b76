"""Makes a study's plan, or takes up the saved one where nothing that it rests on has changed."""

import logging
import math
import time
from collections.abc import Sequence

from augwise.progress import in_words, track
from augwise.study.design import Design, digest
from augwise.study.lab import Lab
from augwise.study.options import RunOptions, seconds_in
from augwise.study.plan import DEFAULT_SEEDS, Budget, Plan, Workload, fit_to_budget
from augwise.study.trial import Setup
from augwise.study.wording import counted

log = logging.getLogger(__name__)

_REPORT_SECONDS = 8


def make_plan(lab: Lab, design: Design, options: RunOptions, work: Workload, default_budget: str | None) -> Plan:
    conditions = [(each.fingerprint, each.settings.model_dump_json()) for each in design.conditions]
    training = digest(lab.trainer.identity, conditions)
    arms = [(arm.name, arm.text) for arm in design.arms]
    request = digest(training, arms, options.seeds, options.budget, work.drop, work.extra)
    earlier = lab.folder.plan()
    if earlier and earlier.request == request:
        return earlier
    if earlier:
        log.info("The data or the options have changed, so there is a new plan. Trials that still apply are kept.")
    given = [condition.settings for condition in design.conditions]
    steps_given = any(each.steps or each.epochs or each.preset for each in given)
    if duration := options.budget or (None if steps_given else default_budget):
        log.info("Planning for up to %s in all.", in_words(seconds_in(duration)))
    # More seeds or one more recipe keep the steps, and with them the trials that are done.
    setups = earlier.setups if earlier and earlier.training == training else _prepared(lab, design)
    seeds, budget = options.seeds or DEFAULT_SEEDS, None
    if duration:
        overhead = time.monotonic() - lab.began + _REPORT_SECONDS
        budget = Budget(seconds=seconds_in(duration), overhead=overhead, stated=bool(options.budget))
        setups, seeds = fit_to_budget(setups, work, budget, seeds=options.seeds, steps_fixed=steps_given)
    plan = Plan(
        request=request,
        training=training,
        setups=setups,
        seeds=seeds,
        drop=work.drop,
        extra_trials=work.extra_trials(seeds),
        budget=None if options.seeds else budget,
    )
    lab.folder.save_plan(plan)
    return plan


def _prepared(lab: Lab, design: Design) -> tuple[Setup, ...]:
    """Measured on all workers at once, as the trials will run: they slow each other down."""
    conditions, count = design.conditions, len(design.conditions)
    places = [place % count for place in range(max(count, lab.workers.count()))]
    submit, recipe = lab.workers.executor.submit, design.arms[-1].recipe
    futures = [submit(lab.trainer.prepare, conditions[place], recipe, lab.workers.threads) for place in places]
    measured = []
    with track("Warming up and measuring the pace", len(futures)) as bar:
        for future in futures:
            measured.append(future.result())
            bar.advance()
    return tuple(_mean(measured[place::count]) for place in range(count))


def _mean(setups: Sequence[Setup]) -> Setup:
    times = ("seconds_per_step", "seconds_besides")
    return setups[0].model_copy(
        update={name: sum(getattr(setup, name) for setup in setups) / len(setups) for name in times}
    )


def announce(plan: Plan, design: Design, work: Workload, done: int) -> None:
    """Says what will run and for how long, before any of it does."""
    for condition, setup in zip(design.conditions, plan.setups, strict=True):
        if setup.seconds:
            from augwise.train.defaults import describe

            log.info("%s: %s.", condition.name or "Each trial", describe(setup.settings))
    trials = work.trials(plan.seeds)
    log.info(
        "%d trials over %s, %d at a time%s.",
        trials,
        counted(plan.seeds, "seed"),
        work.workers,
        ", dropping the worse recipes between seeds" if plan.drop else "",
    )
    if done:
        log.info("Already done: %d.", done)
    if plan.trial_seconds and done < trials:
        seconds = math.ceil(work.rounds(plan.seeds) * (1 - done / trials)) * plan.trial_seconds + _REPORT_SECONDS
        log.info("This should take about %s. If it is stopped, the same command resumes it.", in_words(seconds))
