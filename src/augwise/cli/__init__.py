"""The command line: arguments and printing, and no logic. Nothing here may load PyTorch before a command runs."""

import importlib
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from augwise.cli.frame import framed

# In the order of --help. Each is the function of that name in the module of that name.
COMMANDS: list[str] = [
    "demo",
    "study",
    "search",
    "check",
    "preview",
    "export",
    "recipes",
    "train",
    "predict",
    "evaluate",
    "refine",
    "onnx",
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"augwise {version('augwise')}")
        raise typer.Exit


def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find which augmentation helps your images. To start: augwise demo, then augwise study DATA -o OUT."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        app.command(name)(framed(getattr(importlib.import_module(f"{__name__}.{name}"), name)))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs one command and exits with its status."""
    build_app()(args=arguments, prog_name="augwise")
