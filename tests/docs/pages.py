"""Runs the commands and the Python of a Markdown page, in order, as its reader would."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from augwise.cli import main

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

# Added after a page's own options, so that training takes a moment and downloads nothing.
_TINY = shlex.split("--model tiny --size 32 --steps 2 --batch-size 4 --checks 0 --threads 1 --device cpu")
_MINIATURE = {"train": _TINY, "study": [*_TINY, "--seeds", "2", "--workers", "1"]}


def follow(page, **names):
    """Gives the names that the page's Python leaves. `names` are those that it takes for granted."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    assert blocks
    for language, code in blocks:
        assert language in ("sh", "python", "text"), f"A block of {page} would go untested:\n{code}"
        if language == "python":
            exec(compile(code, page, "exec"), names)
        elif language == "sh":
            for line in code.splitlines():
                _run(shlex.split(line, comments=True))
    return names


def _run(words):
    match words:
        case ["augwise", command, *options]:
            with pytest.raises(SystemExit) as ending:
                main([command, *options, *_MINIATURE.get(command, [])])
            assert ending.value.code == 0, words
        case ["python", *arguments]:
            subprocess.run([sys.executable, *arguments], check=True)
        case ["pip", "install", target]:  # The tests' own environment stands for it.
            assert target in (".", *(f".[{extra}]" for extra in PROJECT["optional-dependencies"]))
        case _:
            pytest.fail(f"No way to run: {words}")
