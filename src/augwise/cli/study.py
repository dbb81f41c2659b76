from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Out
from augwise.cli.terminal import table
from augwise.data.options import DataOptions
from augwise.study.options import StudyOptions
from augwise.train.settings import TrainSettings

if TYPE_CHECKING:
    from augwise.study.summary import Summary


def study(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The folder of images and labels, or a study file.")],
    out: Out,
    options: StudyOptions,
    source: DataOptions,
    settings: TrainSettings,
    data_folder: Annotated[
        Path | None, typer.Option("--data", help="With a study file: the data folder, in place of the file's own.")
    ] = None,
) -> Output:
    """Find which augmentation helps your data: a verdict with error bars, a report, the recipe and its model."""
    return shown(commands.study(data, out, options, source, settings, data_folder=data_folder), out)


def shown(summary: "Summary", out: Path) -> Output:
    """The table, the verdict and where things are. The report's path comes last."""
    from augwise.report.tables import comparison_table
    from augwise.study.wording import findings

    arms = comparison_table(summary)
    return Output(
        summary,
        "",
        table(arms.headings, arms.rows),
        "",
        Text(summary.verdict, style="bold"),
        *findings(summary),
        "",
        f"Recipe: {out / 'recipe.yaml'}",
        f"Model:  {out / 'model'}",
        f"Report: {(out / 'report.html').resolve()}",
    )
