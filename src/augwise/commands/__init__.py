"""Every command as a typed function. They print nothing: messages go to the `augwise` logger.

Each lives in the module of its name and is imported on first use, since most need PyTorch.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from augwise import extras

if TYPE_CHECKING:
    from augwise.commands.check import check
    from augwise.commands.demo import demo
    from augwise.commands.evaluate import evaluate
    from augwise.commands.export import export
    from augwise.commands.onnx import onnx
    from augwise.commands.predict import predict
    from augwise.commands.preview import preview
    from augwise.commands.recipes import recipes
    from augwise.commands.refine import refine
    from augwise.commands.search import search
    from augwise.commands.study import study
    from augwise.commands.train import train

__all__: list[str] = [
    "check",
    "demo",
    "evaluate",
    "export",
    "onnx",
    "predict",
    "preview",
    "recipes",
    "refine",
    "search",
    "study",
    "train",
]


class _Commands(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with extras.needed_by(name):
            return getattr(importlib.import_module(f"{__name__}.{name}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a submodule binds it here, which would hide the function of the same name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Commands
