"""A seeded slice of `python -m benchmarks.stress kills`."""

import sys

import pytest

from augwise import commands, files
from augwise.data import Cache
from augwise.errors import InputError
from tests.data.making import opened, pairs


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and limits the size of files")
@pytest.mark.parametrize("rasters", [False, True])
def test_kills_and_a_full_disk(tmp_path, monkeypatch, rasters):
    from benchmarks.stress_kills import Job

    monkeypatch.setenv("AUGWISE_CACHE", "")  # the job sets its own, and this puts the old one back
    job = Job(tmp_path, rasters)
    job.kill(3)
    job.fill_disk(2)


def test_two_exports_never_share_a_folder(tmp_path):
    with files.held(tmp_path / "out"), pytest.raises(InputError, match="Another command"):
        commands.export(pairs(tmp_path / "data"), tmp_path / "out")


def test_a_cache_that_a_full_disk_cut_short_grows_later(tmp_path, monkeypatch):
    monkeypatch.setenv("AUGWISE_CACHE", str(tmp_path / "cache"))
    dataset = opened(pairs(tmp_path / "data"))
    with monkeypatch.context() as full:
        full.setattr("augwise.data.storage.free", lambda folder: 15_000)
        assert Cache(dataset).held == 2
    assert Cache(dataset).held == 6


def test_only_our_own_drafts_are_swept(tmp_path):
    own = {".draft-notes.md", ".draft-20260102.md", ".draft-model.py"}
    for name in own:
        (tmp_path / name).write_text("mine")
    with files.atomic(tmp_path / "scores.json") as draft:
        draft.write_text("half")
        with files.held(tmp_path):
            assert {path.name for path in tmp_path.glob(".draft-*")} == own
        draft.write_text("whole")
