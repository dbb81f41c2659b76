from pathlib import Path
from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Out
from augwise.predict.settings import PredictSettings

Run = Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a run or a study.", show_default=False)]
Images = Annotated[Path, typer.Argument(metavar="INPUT", help="An image, or a folder of them.", show_default=False)]


def predict(run: Run, images: Images, out: Out, settings: PredictSettings) -> Output:
    """Write a mask for each image, or a table of their classes."""
    result = commands.predict(run, images, out, settings)
    where = result.files[0] if len(result.files) == 1 else out
    return Output(result, f"Predicted {result.images:,} image{'s' * (result.images != 1)}: {where}")
