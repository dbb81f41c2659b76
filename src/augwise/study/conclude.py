"""From a study's results to its summary. The choice is made on validation scores before any test score is read."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from augwise import metrics
from augwise.data.splits import divided_groups
from augwise.study.arms import EO_LEVELS
from augwise.study.looks import count_looks
from augwise.study.outlook import outlook
from augwise.study.results import Results
from augwise.study.runner import describe_failure
from augwise.study.statistics import Verdict, compare
from augwise.study.summary import ArmSummary, Comparison, ConditionSummary, Confirmation, Failure, Fit, Summary
from augwise.study.trial import Cell
from augwise.study.wording import verdict_sentence

OVERFIT_GAP = 0.05
UNDERFIT_GAP = 0.01
RISING_BY = 0.005
LEARNED_BY = 0.01


def conclude(results: Results, folder: Path) -> Summary:
    design, table = results.design, results.table()
    enough = all(condition.splits.verdict for condition in design.conditions)
    # A search chose its finalists on these same images, so every candidate counts as a comparison.
    verdict = compare(table, design.baseline, comparisons=results.plan.extra_trials, intervals=enough)
    steps = {setup.settings.steps for setup in results.plan.setups}
    first = design.conditions[0]
    folds = len(first.splits.folds)
    failed = {cell.arm for cell in results.failures}
    learned = not results.built_in or any(_learned(results, cell) for cell in results.trials)
    summary = Summary(
        **_fields(results, verdict),
        seeds=results.plan.seeds,
        steps=steps.pop() if len(steps) == 1 else None,
        candidates=results.plan.extra_trials,
        approximate=any(condition.splits.approximate for condition in design.conditions),
        too_few_groups=not enough,
        learned=learned,
        dropped=tuple(arm for arm, row in table.items() if len(row) < results.plan.seeds and arm not in failed),
        outlook=outlook(table, verdict, folds) if learned and not verdict.winner else None,
        fit=_fit(results, verdict.recommended) if learned and results.has("train") else None,
        test=_confirm(results, verdict, folder) if results.has("test") else None,
        other_source=_on_other_source(results) if results.has("other") else None,
        removals=_removals(results, enough),
        conditions=_by_condition(results, enough),
        divided_groups=divided_groups(first.dataset, first.splits.replicate(0)),
        failures=tuple(_failure(results, cell) for cell in sorted(results.failures)),
    )
    return summary.model_copy(update={"verdict": verdict_sentence(summary)})


def model_cell(results: Results, recommended: str) -> Cell:
    """The first seed, not the luckiest, in the best-scoring condition among those with the first label column."""
    conditions = results.design.conditions
    cells = list(results.of(recommended))
    label = conditions[cells[0].condition].levels.get("label")
    cells = [cell for cell in cells if conditions[cell.condition].levels.get("label") == label]
    return max(
        cells, key=lambda cell: np.mean([results.score(c).value for c in cells if c.condition == cell.condition])
    )


def _arms(verdict: Verdict) -> tuple[ArmSummary, ...]:
    return tuple(
        ArmSummary(
            recipe=each.arm,
            mean=each.mean,
            delta=each.delta,
            low=each.low,
            high=each.high,
            seeds=each.seeds,
            collapsed=each.collapsed,
        )
        for each in verdict.differences
    )


def _fields(results: Results, verdict: Verdict, condition: int | None = None) -> dict[str, Any]:
    conditions = range(len(results.design.conditions)) if condition is None else [condition]
    return {
        "baseline": verdict.baseline,
        "winner": verdict.winner,
        "recommended": verdict.recommended,
        "metric": " and ".join(dict.fromkeys(map(results.metric, conditions))),
        "groups": verdict.groups,
        "arms": _arms(verdict),
    }


def _confirm(results: Results, verdict: Verdict, folder: Path) -> Confirmation:
    chosen = dict.fromkeys(arm for arm in (verdict.baseline, verdict.recommended, verdict.winner) if arm)
    table = {arm: row for arm, row in results.table("test").items() if arm in chosen}
    first = results.design.conditions[0]
    test, shown = first.splits.replicate(0).test, [[score.value for score in row.values()] for row in table.values()]
    looks = count_looks(first.dataset, test, shown, folder)
    # These are the models that won on validation, and their seeds' luck carries over. A search's seeds are fresh.
    comparisons = None if results.plan.extra_trials else verdict.comparisons
    confirmed = compare(table, verdict.baseline, comparisons=comparisons)
    return Confirmation(samples=len(test), looks=looks, arms=_arms(confirmed))


def _on_other_source(results: Results) -> Comparison:
    return Comparison(**_fields(results, compare(results.table("other"), results.design.baseline)))


def _removals(results: Results, enough: bool) -> Comparison | None:
    arms, table = results.design.arms, results.table()
    lacking = {f"without-{arm.removes}": table[arm.name] for arm in arms if arm.removes}
    if not lacking or not table[arms[1].name]:
        return None
    verdict = compare({arms[1].name: table[arms[1].name], **lacking}, arms[1].name, intervals=enough)
    return Comparison(**_fields(results, verdict))


def _by_condition(results: Results, enough: bool) -> tuple[ConditionSummary, ...]:
    """Corrected for every comparison in every condition, since a reader will look through them all for a winner."""
    design = results.design
    comparisons = (len(design.arms) - 1) * len(design.conditions)
    summaries = []
    for index in results.compared_conditions() if len(design.conditions) > 1 else ():
        verdict = compare(results.table("val", [index]), design.baseline, comparisons=comparisons, intervals=enough)
        summaries.append(ConditionSummary(**_fields(results, verdict, index), levels=design.conditions[index].levels))
    return tuple(summaries)


def _learned(results: Results, cell: Cell) -> bool:
    """Whether the trial beats every model that gives one answer to everything.

    By the task's usual metric, since under recall, say, such a model is perfect.
    """
    counts = results.trials[cell].rows["val"].sum(axis=0)
    true, always = counts[:, 0] + counts[:, 2], np.eye(len(counts))
    blind = np.stack([always * true, always * (true.sum() - true), (1 - always) * true], axis=-1)
    metric = metrics.default_metric(results.design.conditions[cell.condition].dataset.task, len(counts))
    return bool(metrics.score(counts[None], metric) > metrics.per_sample(blind, metric).max() + LEARNED_BY)


def _fit(results: Results, recommended: str) -> Fit:
    cells = results.of(recommended)
    train = float(np.mean([results.score(cell, "train").value for cell in cells]))
    validation = float(np.mean([results.score(cell).value for cell in cells]))
    advice: Literal["stronger", "keep", "weaker"] = "keep"
    if train - validation > OVERFIT_GAP:
        advice = "stronger"
    elif train - validation < UNDERFIT_GAP and results.design.arm(recommended).recipe.transforms:
        advice = "weaker"
    ladder = EO_LEVELS if results.design.conditions[0].dataset.raster else ()
    levels = {"stronger": zip(ladder, ladder[1:]), "weaker": zip(ladder[1:], ladder)}  # noqa: B905, RUF007
    return Fit(
        train=train,
        validation=validation,
        advice=advice,
        next_recipe=dict(levels.get(advice, ())).get(recommended),
        still_rising=tuple(arm.name for arm in results.design.arms if _still_rising(results, arm.name)),
    )


def _still_rising(results: Results, arm: str) -> bool:
    """Over the last quarter of training, or as near to that as was measured, for the typical seed."""
    rises = []
    for trial in results.of(arm).values():
        steps, _, scores = trial.curve[np.isfinite(trial.curve[:, 2])].T
        if len(scores) > 1:
            rises.append(scores[-1] - scores[np.abs(steps[:-1] - 0.75 * steps[-1]).argmin()])
    return bool(rises) and bool(np.median(rises) > RISING_BY)


def _failure(results: Results, cell: Cell) -> Failure:
    return Failure(
        recipe=cell.arm,
        seed=results.seed(cell),
        levels=results.design.conditions[cell.condition].levels,
        error=describe_failure(results.failures[cell]),
    )
