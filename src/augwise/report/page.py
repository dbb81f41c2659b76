"""The report: one HTML file that needs no network and runs no script."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from augwise.models import load_model
from augwise.report import figures, method
from augwise.report.pictures import attention, recipe_strips, worst_predictions
from augwise.report.tables import Table
from augwise.study.results import Results
from augwise.study.summary import Summary
from augwise.study.synthetic import NOTICE
from augwise.study.trial import Cell
from augwise.study.wording import called, findings, metric_name

_MEANINGS = {
    "jaccard": "Jaccard measures how well the predicted area overlaps the labelled one.",
    "dice": "Dice measures how well the predicted area overlaps the labelled one.",
    "mean_iou": "Mean IoU measures how well predicted and labelled areas overlap, with every class counting alike.",
    "f1": "F1 falls with both missed cases and false alarms.",
    "macro_f1": "Macro-F1 falls with both missed cases and false alarms, with every class counting alike.",
}


def _embedded(content: bytes | str) -> str:
    """SVG text or JPEG bytes, as an address that holds them."""
    kind, raw = ("svg+xml", content.encode()) if isinstance(content, str) else ("jpeg", content)
    return f"data:image/{kind};base64,{base64.b64encode(raw).decode()}"


def render_page(
    results: Results,
    summary: Summary,
    tables: dict[str, Table],
    published: tuple[Cell, Path] | None,
    *,
    pictures: bool,
    synthetic: bool,
) -> str:
    """`published` is the trial that the study's model came from, and that model's folder."""
    environment = Environment(
        loader=PackageLoader("augwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"embedded": _embedded, "called": called}
    cell = published[0] if published else Cell(0, summary.recommended, 0)
    condition = results.design.conditions[cell.condition]
    model = load_model(published[1]) if pictures and published else None
    label = condition.dataset.options.label
    comparisons = {"recipes": summary, "other-source": summary.other_source, "removals": summary.removals}
    complete = all(len(each.arms) == len(summary.arms) for each in summary.conditions)
    return environment.get_template("report.html").render(
        title=condition.dataset.root.name + (f" ({label})" if label and "label" not in condition.levels else ""),
        task=condition.dataset.task,
        condition=condition.name,
        summary=summary,
        metric=metric_name(summary.metric),
        meaning=_MEANINGS.get(summary.metric.removesuffix("_per_image"), ""),
        findings=findings(summary),
        notice=NOTICE if synthetic else None,
        tables=tables,
        forests={name: figures.forest(each) for name, each in comparisons.items() if each and len(each.arms) > 1},
        standardised=figures.standardised_scores(summary) if summary.conditions and complete else None,
        curves=figures.learning_curves(results, summary, cell.condition) if published else None,
        arms=results.design.arms,
        strips=recipe_strips(results, cell, model) if pictures else {},
        worst=worst_predictions(results, cell, model) if model else [],
        attention=attention(results, cell) if pictures else {},
        has_model=published is not None,
        method=method.method(results, summary),
        versions=method.versions(),
    )
