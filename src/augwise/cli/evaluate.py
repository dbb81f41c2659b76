from pathlib import Path
from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.scores import breakdown, in_full
from augwise.data.options import DataOptions

Predictions = Annotated[
    Path, typer.Argument(metavar="PRED", help="Predicted masks, or a table with file and label.", show_default=False)
]
Truth = Annotated[
    Path,
    typer.Argument(metavar="TRUTH", help="True masks or polygons, a label table, or a data set.", show_default=False),
]
By = Annotated[str | None, typer.Option(metavar="COLUMN", help="A table column to break the scores down by.")]


def evaluate(predictions: Predictions, truth: Truth, source: DataOptions, by: By = None) -> Output:
    """Score predictions against the truth."""
    scores = commands.evaluate(predictions, truth, source, by=by)
    flat = scores.overall | scores.model_dump(exclude={"overall"})
    return Output(flat, *in_full(scores), *([breakdown(scores, by)] if by else []))
