import os
import shlex
from typing import Annotated

import typer
from rich.console import RenderableType

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Data, Out
from augwise.cli.scores import breakdown
from augwise.data.options import DataOptions
from augwise.progress import in_words
from augwise.train.settings import RunOptions, TrainSettings

Recipe = Annotated[str | None, typer.Option(help="A built-in recipe or a recipe file. The default suits the data.")]


def train(
    data: Data, out: Out, settings: TrainSettings, options: RunOptions, source: DataOptions, recipe: Recipe = None
) -> Output:
    """Train one model. The same command resumes a run that was stopped."""
    result = commands.train(data, out, recipe, source, settings, options)
    if os.environ.get("RANK", "0") != "0":  # of several processes, the first speaks for all
        raise typer.Exit
    metric = str(result.settings.metric)
    lines: list[RenderableType] = [
        f"Trained for {result.steps} steps in {in_words(result.seconds)}, {result.waiting:.1%} of it waiting for data."
    ]
    for name, scores in (("Validation", result.validation), ("Test", result.test)):
        if scores:
            lines.append(f"{name}: {metric} {scores.overall[metric]:.4f} on {scores.samples} samples")
            lines += [breakdown(scores, options.by, metric)] if options.by else []
    return Output(result, *lines, f"To use it: augwise predict {shlex.quote(str(out))} IMAGES -o DIR")
