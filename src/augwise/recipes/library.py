"""A recipe by its name or its path."""

import os
from pathlib import Path
from typing import Any

from augwise.errors import InputError, suggest
from augwise.pipeline import Compose
from augwise.recipes.builtin import names
from augwise.recipes.files import load, load_builtin


def recipe(name: str | os.PathLike[str], **settings: Any) -> Compose:
    """A built-in recipe, or the one in a file, with any of `Compose`'s settings, such as `seed` or `value_range`."""
    if isinstance(name, str) and name in names():
        pipe = load_builtin(name)
    elif isinstance(name, (str, os.PathLike)) and os.path.isfile(name):  # noqa: PTH113 - Path raises on long names
        pipe = load(name)
    else:
        raise InputError(
            f"{str(name)!r:.200} is neither a built-in recipe nor a file.{suggest(str(name), names())} "
            "`augwise recipes` lists them."
        )
    return pipe.replace(**{"name": pipe.name or Path(name).stem} | settings)
