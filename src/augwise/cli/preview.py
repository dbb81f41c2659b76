from pathlib import Path
from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Data, Recipe
from augwise.data.options import DataOptions


def preview(
    data: Data,
    source: DataOptions,
    out: Annotated[Path, typer.Option("--out", "-o", help="The PNG file to write.")] = Path("preview.png"),
    recipe: Recipe = None,
    samples: Annotated[int, typer.Option(help="How many samples to show, one to a row.")] = 6,
    draws: Annotated[int, typer.Option(help="How many augmented draws of each.")] = 5,
    seed: Annotated[int, typer.Option(help="Chooses the samples and the draws.")] = 0,
) -> Output:
    """Draw a contact sheet of your images under a recipe, with their labels outlined."""
    commands.preview(data, out, recipe, source, samples=samples, draws=draws, seed=seed)
    return Output({"sheet": out}, f"Sheet: {out}")
