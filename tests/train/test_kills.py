"""Training and predicting, killed or out of disk at a random one of their changes to the file system."""

import errno
import os
import random
import sys

import pytest
import torch
from safetensors.torch import load_file

from augwise import commands
from augwise.errors import InputError
from augwise.models import load_model
from augwise.predict.settings import PredictSettings
from augwise.train.checkpoints import Checkpoint
from augwise.train.settings import RunOptions
from tests.train.drawn_sets import QUICK, scenes

ROUNDS = int(os.environ.get("AUGWISE_KILLS", "5"))


class Killed(BaseException):
    pass


class Fault:
    """Strikes at the nth change below a folder. After a kill nothing more changes there, so no clean-up runs."""

    folder, left, changes, kills = "", -1, 0, True

    def __call__(self, event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changing = writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
        if self.folder and changing and str(arguments[0]).startswith(self.folder):
            self.changes += 1
            if self.changes > self.left >= 0 and self.kills:
                raise Killed
            if self.changes > self.left >= 0 and (writes or event == "os.mkdir"):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def during(self, command, folder, left=-1, kills=True):
        """Whether the command finished."""
        self.folder, self.left, self.changes, self.kills = str(folder), left, 0, kills
        try:
            command(folder)
        except Killed:
            return False
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            return False
        finally:
            self.folder = ""
        return True


@pytest.fixture(scope="module")
def fault():
    sys.addaudithook(hook := Fault())
    return hook


def visible(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.mark.parametrize("kills", [True, False])
def test_training_resumes_to_the_same_model(fault, disc_folder, tmp_path, monkeypatch, kills):
    def train(out):
        commands.train(disc_folder, out, "flips", settings=QUICK.replace(steps=2), options=RunOptions(folds=2))

    monkeypatch.setattr(Checkpoint, "seconds_between", 0)
    assert fault.during(train, tmp_path / "whole")
    whole, changes = load_file(tmp_path / "whole" / "model.safetensors"), fault.changes
    names, stopped = sorted(each.name for each in (tmp_path / "whole").iterdir()), 0
    for left in random.Random(kills).sample(range(changes), min(ROUNDS, changes)):
        stopped += not fault.during(train, out := tmp_path / f"cut-{left}", left, kills)
        try:
            torch.testing.assert_close(load_model(out).state_dict(), whole, rtol=0, atol=0)
        except InputError as error:
            assert "no finished model" in str(error)
        train(out)
        torch.testing.assert_close(load_file(out / "model.safetensors"), whole, rtol=0, atol=0)
        assert sorted(each.name for each in out.iterdir()) == names
    assert stopped


@pytest.mark.parametrize("kills", [True, False])
def test_every_predicted_file_is_whole_or_absent(fault, tmp_path, kills):
    def predict(out):
        commands.predict(tmp_path / "run", data / "images", out, PredictSettings(probabilities=True, views="none"))

    commands.train(data := scenes(tmp_path / "data", count=4), tmp_path / "run", "none", settings=QUICK)
    assert fault.during(predict, tmp_path / "whole")
    whole, changes = visible(tmp_path / "whole"), fault.changes
    kept = set()
    for left in random.Random(kills).sample(range(changes), min(ROUNDS, changes)):
        fault.during(predict, out := tmp_path / f"cut-{left}", left, kills)
        assert visible(out).items() <= whole.items()
        kept.add(len(visible(out)))
        predict(out)
        assert visible(out) == whole
    assert len(kept) > 1
