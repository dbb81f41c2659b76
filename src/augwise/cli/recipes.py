from typing import Annotated

import typer

from augwise import commands
from augwise.cli.frame import Output

Name = Annotated[
    str | None, typer.Argument(help="A built-in recipe, or a file: augwise's own, or one that Albumentations saved.")
]


def recipes(name: Name = None) -> Output:
    """List the built-in recipes, or print one as YAML to edit."""
    found = commands.recipes(name)
    if name is not None:
        return Output(found[0], found[0].yaml.rstrip("\n"))
    width = max(len(each.name) for each in found)
    listed = [{"name": each.name, "description": each.description} for each in found]
    return Output(listed, *(f"{each.name:{width}}  {each.description}" for each in found))
