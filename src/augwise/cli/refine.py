from pathlib import Path
from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.predict import Run
from augwise.refine.settings import RefineSettings

MovedData = Annotated[
    Path | None, typer.Argument(metavar="DATA", help="The run's data, if it has moved.", show_default=False)
]


def refine(run: Run, settings: RefineSettings, data: MovedData = None) -> Output:
    """Fine-tune SAM or MedSAM to redraw a run's masks, and measure whether that helps."""
    result = commands.refine(run, data, settings)
    return Output(
        result,
        f"Validation {result.metric} on {result.validated_on} images: "
        f"{result.before:.4f} before, {result.after:.4f} after.",
        "It helped, so predict will use it."
        if result.helped
        else "It didn't help, so predict uses it only with --refine.",
    )
