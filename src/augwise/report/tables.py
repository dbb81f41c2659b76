"""A study's tables, and their CSV and LaTeX forms."""

from dataclasses import dataclass

import numpy as np

from augwise import metrics
from augwise.study.results import Results
from augwise.study.summary import ArmSummary, Comparison, Summary
from augwise.study.trial import Part, Trial
from augwise.study.wording import interval, metric_name, points, reading

NAMES = ("recipes", "test", "other-source", "removals", "conditions", "classes")


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    labels: int = 1
    """How many columns at the left hold names. The others hold numbers."""
    best: frozenset[tuple[int, int]] = frozenset()
    """The rows and columns of the cells to set in bold."""


def paper_tables(results: Results, summary: Summary) -> dict[str, Table]:
    """Those of `NAMES` that the study has."""
    tables = {"recipes": comparison_table(summary)}
    if summary.test:
        tables["test"] = comparison_table(summary.model_copy(update={"arms": summary.test.arms}), mark_best=False)
    if summary.other_source:
        tables["other-source"] = comparison_table(summary.other_source)
    if summary.removals:
        tables["removals"] = comparison_table(summary.removals, mark_best=False)
    if summary.conditions:
        tables["conditions"] = _crossed_table(summary)
    if results.built_in and len({each.dataset.classes.names for each in results.design.conditions}) == 1:
        tables["classes"] = _class_table(results, summary)
    return tables


def ranked(comparison: Comparison) -> list[ArmSummary]:
    """The baseline, and then the best first."""
    return sorted(comparison.arms, key=lambda arm: (arm.recipe != comparison.baseline, -arm.delta))


def comparison_table(comparison: Comparison, *, mark_best: bool = True) -> Table:
    def row(arm: ArmSummary) -> tuple[str, ...]:
        change = ("", "") if arm.recipe == comparison.baseline else (points(arm.delta, signed=True), interval(arm))
        return (arm.recipe, points(arm.mean), *change, reading(arm, comparison), str(arm.seeds))

    metric, arms = metric_name(comparison.metric), ranked(comparison)
    best = {(place, 1) for place, arm in enumerate(arms) if mark_best and arm.recipe == comparison.recommended}
    headings = ("Recipe", metric[0].upper() + metric[1:], "Change", "95% interval", "Reading", "Seeds")
    return Table(headings, [row(arm) for arm in arms], best=frozenset(best))


def trial_table(results: Results) -> Table:
    """A row for each trial that finished. Test scores are left out, so that nobody picks by them."""
    factors = tuple(results.design.conditions[0].levels)
    others: tuple[Part, ...] = ("train", "other")
    extra = [part for part in others if results.has(part)]
    crossed = tuple(factor for factor in factors if factor != "steps")
    rows = [
        (
            cell.arm,
            str(results.seed(cell)),
            str(trial.steps) if results.built_in else "",
            repr(results.score(cell).value),
            *(repr(results.score(cell, part).value) for part in extra),
            f"{trial.seconds:.1f}",
            *(results.design.conditions[cell.condition].levels[factor] for factor in crossed),
            f"trials/{results.keys[cell]}.npz",
        )
        for arm in results.design.arms
        for cell, trial in results.of(arm.name).items()
    ]
    return Table(
        ("recipe", "seed", "steps", "score", *(f"{part}_score" for part in extra), "seconds", *crossed, "file"), rows
    )


def _crossed_table(summary: Summary) -> Table:
    """A row for each condition and a column for each recipe. A star marks an interval that leaves out the baseline."""
    factors, names = tuple(summary.conditions[0].levels), [arm.recipe for arm in summary.arms]
    rows, best = [], set()
    for place, condition in enumerate(summary.conditions):
        cells = {
            arm.recipe: points(arm.mean) + "*" * (reading(arm, condition) in ("better", "worse"))
            for arm in condition.arms
        }
        rows.append((*condition.levels.values(), *(cells.get(name, "") for name in names)))
        if condition.recommended in names:
            best.add((place, len(factors) + names.index(condition.recommended)))
    return Table(
        (*(factor.replace("_", " ").capitalize() for factor in factors), *names), rows, len(factors), frozenset(best)
    )


def _class_table(results: Results, summary: Summary) -> Table:
    """The baseline's score for each class, and each arm's mean paired change."""

    def by_class(trial: Trial, condition: int) -> np.ndarray:
        return metrics.per_class(trial.rows["val"], results.metric(condition))

    base = {cell: by_class(trial, cell.condition) for cell, trial in results.of(summary.baseline).items()}
    columns = [_as_points(list(base.values()), signed=False)]
    for arm in summary.arms[1:]:
        trials = {cell._replace(arm=summary.baseline): trial for cell, trial in results.of(arm.recipe).items()}
        gains = [by_class(trial, cell.condition) - base[cell] for cell, trial in trials.items() if cell in base]
        columns.append(_as_points(gains, signed=True))
    names = results.design.conditions[0].dataset.classes.names
    return Table(("Class", *(arm.recipe for arm in summary.arms)), list(zip(names, *columns, strict=True)))


def _as_points(trials: list[np.ndarray], *, signed: bool) -> list[str]:
    means = np.ma.masked_invalid(trials).mean(axis=0).filled(np.nan)
    return ["absent" if np.isnan(mean) else points(mean, signed=signed) for mean in means]


_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
_LATEX |= {"|": r"\textbar{}", "[": "{[}", "*": "{*}", "\n": " "} | {sign: f"\\{sign}" for sign in "&%$#_{}"}


def as_latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: tuple[str, ...], row: int = -1) -> str:
        escaped = [cell.translate(str.maketrans(_LATEX)) for cell in cells]
        marked = [f"\\textbf{{{cell}}}" if (row, column) in table.best else cell for column, cell in enumerate(escaped)]
        return " & ".join(marked) + r" \\"

    columns = "l" * table.labels + "r" * (len(table.headings) - table.labels)
    body = [line(cells, row) for row, cells in enumerate(table.rows)]
    opening = [f"\\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.headings), r"\midrule"]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}", ""])
