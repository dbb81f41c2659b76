"""Real worker processes and a real Dask scheduler on loopback, with processes killed on the way."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import psutil
import pytest

from augwise.commands import study
from augwise.study.options import StudyOptions
from augwise.study.workers import started


def dying_once():
    """A local function travels by value, so workers need not import this file."""

    def train(mark, pipeline, split, seed):
        if seed == 1 and pipeline.name == "flips" and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        image = pipeline(image=split.dataset.read_image(split.train[0]), key=seed)["image"]
        return image[0, : len(split.val + split.test), 0] / 255

    return train


def run(data, out, mark, **options):
    options = StudyOptions(recipes="flips", seeds=3, no_images=True, **options)
    return study(data, out, options, train=partial(dying_once(), mark))


@pytest.fixture
def expected(spots, tmp_path):
    (tmp_path / "spared").touch()
    return run(spots(40), tmp_path / "here", tmp_path / "spared").arms


def test_a_local_worker_that_dies_costs_nothing(spots, tmp_path, expected):
    summary = run(spots(40), tmp_path / "out", tmp_path / "died", workers=2)
    assert (tmp_path / "died").exists()
    assert (summary.arms, summary.failures) == (expected, ())


def cluster_of(distributed, workers, folder, **options):
    options |= {"host": "127.0.0.1", "dashboard_address": None, "local_directory": folder, "silence_logs": 50}
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    )


def test_dask_gives_the_same_scores_though_a_worker_is_killed(spots, tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    with cluster_of(distributed, 2, tmp_path) as cluster:
        summary = run(spots(40), tmp_path / "out", tmp_path / "died", scheduler=cluster.scheduler_address)
    assert (tmp_path / "died").exists()
    assert (summary.arms, summary.failures) == (expected, ())


def test_a_lost_scheduler_stops_the_study_and_fails_no_trial(spots, tmp_path):
    distributed = pytest.importorskip("distributed")
    began = tmp_path / "began"

    def train(pipeline, split, seed):
        began.touch()
        time.sleep(1)

    def close_once_begun():
        while not began.exists():
            time.sleep(0.05)
        cluster.sync(cluster.scheduler.close)

    impatient = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, cluster_of(distributed, 1, tmp_path, processes=False, protocol="tcp") as cluster:
        threading.Thread(target=close_once_begun, daemon=True).start()
        with pytest.raises(ConnectionError, match="resumes"):
            study(spots(40), tmp_path / "out", StudyOptions(scheduler=cluster.scheduler_address), train=train)


def test_a_worker_that_keeps_dying_fails_its_trial_alone():
    with started(2, None, "cpu", 2) as workers:
        doomed, sound = workers.executor.submit(os._exit, 1), workers.executor.submit(abs, -3)
        assert sound.result() == 3
        with pytest.raises(RuntimeError, match="died twice"):
            doomed.result()


def test_workers_die_with_their_parent():
    code = """
import os, time
from augwise.study.workers import started
with started(2, None, "cpu", 2) as workers:
    workers.executor.submit(lambda: (print(os.getpid(), flush=True), time.sleep(60))).result()
"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stderr.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    while alive(worker) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not alive(worker)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
