from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Data, Out, Recipe
from augwise.data.options import DataOptions


def export(
    data: Data,
    out: Out,
    source: DataOptions,
    recipe: Recipe = None,
    copies: Annotated[int, typer.Option(help="How many augmented copies of each training sample.")] = 1,
    per_operator: Annotated[
        bool, typer.Option("--per-operator", help="Make the copies for each of the recipe's operators alone.")
    ] = False,
    originals: Annotated[
        bool, typer.Option("--originals", help="Also write the untouched samples of all splits.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Fixes the draws.")] = 0,
) -> Output:
    """Write augmented copies of the training split for another trainer, or cut scenes into patches."""
    done = commands.export(
        data, out, recipe, source, copies=copies, per_operator=per_operator, originals=originals, seed=seed
    )
    return Output(
        done, f"Wrote {done.copies:,} augmented copies and {done.originals:,} originals.", f"Table: {done.table}"
    )
