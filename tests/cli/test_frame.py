import json
import logging
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
import typer
from pydantic import BaseModel, Field, PositiveInt
from typer.testing import CliRunner

from augwise import progress
from augwise.cli.frame import Output, framed
from augwise.cli.options import Data
from augwise.errors import InputError


class Settings(BaseModel):
    batch_size: PositiveInt = Field(8, description="Images in a step.")
    names: tuple[str, ...] = Field((), description="Some names.")
    size: int | tuple[int, int] | None = Field(None, description="A side, or two.")
    mode: Literal["full", "frozen"] = Field("full", description="What trains.")
    images: bool = Field(True, description="Show pictures.")
    internal: int = 3


def invoke(command, *arguments):
    app = typer.Typer()
    app.command()(framed(command))
    return CliRunner().invoke(app, list(arguments))


def echo(data: Data, settings: Settings) -> Output:
    logging.getLogger("augwise.test").warning("[bold]x[/bold] :smile:")
    print("a library's chatter")
    with progress.track("Working", 2) as bar:
        bar.advance(2, note="done")
    given = settings.model_dump(exclude_unset=True)
    return Output({"data": data, "given": given, "score": np.float32("nan"), "counts": np.arange(2)}, "[red]plain")


def test_a_record_becomes_options_and_json_stands_alone_on_standard_output():
    result = invoke(echo, "x", "--names", "a, b", "--size", "3,4", "--no-images", "--mode", "frozen", "--json")
    given = {"names": ["a", "b"], "size": [3, 4], "images": False, "mode": "frozen"}
    assert json.loads(result.stdout) == {"data": "x", "given": given, "score": None, "counts": [0, 1]}
    assert "warning: [bold]x[/bold] :smile:" in result.stderr
    assert "chatter" in result.stderr


def test_text_is_printed_as_it_is():
    assert invoke(echo, "x", "--size", "5").stdout == "[red]plain\n"


def test_a_bad_option_is_named():
    result = invoke(echo, "x", "--batch-size", "0")
    assert result.exit_code == 2
    assert "--batch-size 0: Input should be greater than 0" in result.stderr
    assert invoke(echo, "x", "--internal", "1").exit_code == 2


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (InputError("a.png is cut short"), 2, "error: a.png is cut short"),
        (ModuleNotFoundError(name="torch"), 2, "pip install 'augwise[train]'"),
        (PermissionError(13, "Permission denied", "out"), 2, "Permission denied: 'out'"),
        (OSError(28, "No space left on device"), 1, "No space left"),
        (KeyboardInterrupt(), 1, "Interrupted"),
    ],
)
def test_errors_give_one_message_and_a_status(error, status, words):
    def fail(data: Path) -> Output:
        raise error

    result = invoke(fail, "x")
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (status, "", 1)
    assert words in result.stderr


def test_help_loads_nothing_heavy():
    heavy = "{'torch', 'matplotlib', 'sklearn', 'pandas', 'scipy.stats'}"
    code = f"import sys; from augwise.cli import build_app; build_app(); print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_help_gives_defaults_in_words():
    shown = " ".join(invoke(echo, "--help").stdout.replace("│", " ").split())
    assert "Images in a step. By default, 8." in shown and "What trains. By default, 'full'." in shown


def test_python_runs_the_package():
    done = subprocess.run([sys.executable, "-m", "augwise", "--version"], capture_output=True, text=True)
    assert done.stdout == f"augwise {version('augwise')}\n"
