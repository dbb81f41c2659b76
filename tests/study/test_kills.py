"""A real study, stopped at each moment that it changes its folder."""

import errno
import json
import random
import shutil
import sys
from pathlib import Path

import pytest

import augwise as aw
from augwise.commands import study
from augwise.study.builtin_trainer import BuiltinTrainer
from augwise.study.folder import Folder, check_free
from augwise.study.options import StudyOptions
from augwise.train.settings import TrainSettings

CHANGES = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}
watchers = []


def audit(event, arguments):
    """An audit hook can't be removed, so it does nothing unless a test is watching."""
    if watchers and event in CHANGES:
        watcher = watchers.pop()
        try:
            watcher(event, arguments)
        finally:
            watchers.append(watcher)


sys.addaudithook(audit)


@pytest.fixture
def run(spots, monkeypatch):
    """Runs the study and returns its arms. The page takes most of a tiny study's time, and is only text here."""
    monkeypatch.setattr("augwise.report.deliver.render_page", lambda *_, **__: "<html></html>")

    def running(out, seed=0, watcher=None):
        settings = TrainSettings(model="tiny", size=32, steps=2, batch_size=4, checks=0, threads=1, seed=seed)
        watchers[:] = [watcher] if watcher else []
        try:
            return study(spots(8), out, StudyOptions(recipes="flips", seeds=2, workers=1), settings=settings).arms
        finally:
            watchers.clear()

    return running


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.stat().st_size for path in folder.rglob("*")}


def finished(out):
    return {file.stem for file in out.glob("trials/[!.]*.npz")}


def assert_whole(out, model_files):
    check_free(out)
    assert all(Folder(out).trial(key) for key in finished(out))
    for model in [*out.glob("trials/[!.]*.run"), *out.glob("model")]:
        assert {file.name for file in model.iterdir()} == model_files
    assert all(json.loads(file.read_bytes())["arms"] for file in out.glob("summary.json"))
    assert all(file.read_text().endswith("</html>") for file in out.glob("report.html"))


def test_a_kill_at_any_moment_loses_nothing_finished_and_leaves_nothing_half_made(run, tmp_path, monkeypatch):
    out, moments = tmp_path / "out", []

    def copy_what_a_kill_would_leave(event, arguments):
        if out.exists() and (not moments or contents(out) != contents(moments[-1])):
            moments.append(shutil.copytree(out, tmp_path / f"killed-{len(moments)}"))

    # The second run replaces the first one's model and results.
    run(out, 0, copy_what_a_kill_would_leave)
    expected = run(out, 5, copy_what_a_kill_would_leave)
    assert len(moments) > 60
    for earlier, later in zip(moments, [*moments[1:], out], strict=True):
        assert_whole(earlier, {file.name for file in (out / "model").iterdir()})
        assert finished(earlier) <= finished(later)

    trained, train = [], BuiltinTrainer.run
    monkeypatch.setattr(BuiltinTrainer, "run", lambda self, job: trained.append(job) or train(self, job))
    for killed in random.Random(0).sample([each for each in moments if len(finished(each)) >= 4], 5):
        left = len(finished(out) - finished(killed))
        trained.clear()
        assert run(killed, 5) == expected and len(trained) == left
        assert aw.load_model(killed / "model") and not list(killed.rglob(".draft-*"))


@pytest.mark.parametrize("room", random.Random(0).sample(range(20), 3))
def test_a_full_disk_stops_the_study_and_the_same_command_finishes_it(run, tmp_path, room):
    out, written = tmp_path / "out", []

    def fill_up(event, arguments):
        if event == "open" and str(arguments[0]).startswith(str(out)) and "w" in str(arguments[1]):
            written.append(arguments[0])
            if len(written) > room:
                Path(arguments[0]).write_text("cut sh")
                raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="space"):
        run(out, 0, fill_up)
    expected = run(tmp_path / "whole")
    assert_whole(out, {file.name for file in (tmp_path / "whole/model").iterdir()})
    assert run(out) == expected
