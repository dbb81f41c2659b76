"""The built-in recipes, and reading and writing recipe files."""

from augwise.recipes.builtin import names
from augwise.recipes.files import dumps, load, save
from augwise.recipes.framing import in_frame
from augwise.recipes.library import recipe

__all__ = ["dumps", "in_frame", "load", "names", "recipe", "save"]
