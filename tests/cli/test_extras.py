"""What an install without extras can do, and what it says about the rest."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from augwise import extras

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]

WITHOUT_EXTRAS = """
import contextlib, io, json, shutil, sys
from pathlib import Path
import numpy as np
from PIL import Image

class Uninstalled:
    def find_spec(self, name, path, target=None):
        if name in sys.argv[1:]:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, Uninstalled())
import augwise as aw
from augwise.cli import main

for kind, shape, levels in [("images", (24, 24, 3), 256), ("masks", (24, 24), 2)]:
    Path("data", kind).mkdir(parents=True)
    for i in range(6):
        Image.fromarray(np.random.default_rng(i).integers(0, levels, shape, np.uint8)).save(f"data/{kind}/{i}.png")
shutil.copytree("data/masks", "guesses")

seen = {}
for line in [
    "check data", "preview data --recipe flips", "export data --recipe flips -o copies", "recipes flips",
    "evaluate guesses data", "demo", "study data -o out", "train data -o run", "predict run data -o masks",
    "search data -o out", "refine run", "onnx run -o model.onnx",
]:
    with contextlib.redirect_stderr(io.StringIO()) as told, contextlib.redirect_stdout(io.StringIO()):
        try:
            main(line.split())
        except SystemExit as ending:
            seen[line.split()[0]] = ending.code, told.getvalue()
for name, use in [("load_model", lambda: aw.load_model), ("commands", lambda: aw.commands.study)]:
    try:
        use()
    except ImportError as error:
        seen[name] = None, str(error)
print(json.dumps(seen))
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    missing = [module for modules in extras.MODULES.values() for module in modules]
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *missing]
    done = subprocess.run(command, cwd=tmp_path_factory.mktemp("base"), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("command", ["check", "preview", "export", "recipes", "evaluate"])
def test_commands_without_a_model_need_no_extra(seen, command):
    status, told = seen[command]
    assert status == 0, told


@pytest.mark.parametrize("command", ["demo", "study", "train", "predict", "search", "refine", "onnx"])
def test_the_others_name_the_one_extra_that_is_enough(seen, command):
    status, told = seen[command]
    extra = command if command in PROJECT["optional-dependencies"] else "train"
    assert status == 2 and told.endswith(f"pip install 'augwise[{extra}]'\n") and told.count("\n") == 1


@pytest.mark.parametrize("use", ["load_model", "commands"])
def test_python_is_told_too(seen, use):
    assert "pip install 'augwise[train]'" in seen[use][1]


def test_every_library_of_an_extra_is_known():
    declared = {
        extra: {each.split(">=")[0].replace("-", "_") for each in needs if not each.startswith("augwise")}
        for extra, needs in PROJECT["optional-dependencies"].items()
        if extra != "dev"
    }
    assert declared == {extra: set(modules) for extra, modules in extras.MODULES.items()}


def test_another_missing_library_is_left_as_it_is():
    with pytest.raises(ModuleNotFoundError, match=r"^No module named 'nowhere'$"), extras.needed_by("train"):
        __import__("nowhere")


def test_both_of_albumentations_paths_to_tensors_import_without_pytorch():
    code = (
        "import sys; from augwise.pytorch.transforms import ToTensorV2; import augwise as A;"
        "assert ToTensorV2 is A.pytorch.ToTensorV2 is A.ToTensorV2 and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
