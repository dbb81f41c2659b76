"""Scores as tables for the terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from augwise.metrics.summary import Scores

_MOST_CLASSES_IN_A_MATRIX = 12


def score_table(heading: str, rows: Mapping[str, Mapping[str, float | None]], digits: int = 4) -> Table:
    """A row for each key. Names are users' text, so none is read as markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column(Text(heading))
    for name in next(iter(rows.values())):
        table.add_column(Text(name), justify="right")
    for name, row in rows.items():
        cells = (
            "-" if value is None else f"{value:,.{0 if key == 'samples' else digits}f}" for key, value in row.items()
        )
        table.add_row(Text(name), *cells)
    return table


def breakdown(scores: Scores, by: str, metric: str | None = None) -> Table:
    shown = ("samples", metric, "jaccard", "dice", "accuracy", "f1" if "dice" not in scores.overall else None)
    return score_table(by, {value: {key: row[key] for key in shown if key in row} for value, row in scores.by.items()})


def in_full(scores: Scores) -> Iterator[RenderableType]:
    yield score_table(
        f"{scores.samples:,} sample{'s' * (scores.samples != 1)}",
        {name: {"score": value} for name, value in scores.overall.items()},
    )
    yield score_table("class", scores.per_class)
    if len(names := list(scores.per_class)) <= _MOST_CLASSES_IN_A_MATRIX:
        rows = {name: dict(zip(names, row, strict=True)) for name, row in zip(names, scores.confusion, strict=True)}
        yield score_table("true \\ predicted", rows, digits=0)
    if scores.both_empty:
        yield f"{scores.both_empty} images are empty and predicted empty. Each counts as 1 in the per-image scores."
