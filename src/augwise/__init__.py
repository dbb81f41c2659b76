"""Find which augmentation helps your images, on a fast and exact augmentation engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from augwise import extras, ops, pipeline, pytorch, recipes
from augwise.errors import InputError, suggest
from augwise.ops import *  # noqa: F403
from augwise.ops.renamed import replacement as _replacement
from augwise.pipeline import *  # noqa: F403
from augwise.recipes import load, recipe, save

if TYPE_CHECKING:
    from augwise.data.formats.readers import read_image, read_mask
    from augwise.models import load_model

__all__ = ["InputError", "load", "load_model", "pytorch", "read_image", "read_mask", "recipe", "recipes", "save"]
__all__ += ops.__all__
__all__ += pipeline.__all__

# These bring in rasterio or PyTorch, which a program that only augments shouldn't wait for.
_ON_FIRST_USE = {"read_image": "data.formats.readers", "read_mask": "data.formats.readers", "load_model": "models"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("augwise")
        if name in _ON_FIRST_USE:
            with extras.needed_by(name):
                return getattr(import_module(f"augwise.{_ON_FIRST_USE[name]}"), name)
        raise AttributeError(f"augwise has no {name!r}.{_replacement(name) or suggest(name, __all__)}")
