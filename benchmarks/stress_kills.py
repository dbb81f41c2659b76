"""Kills caching and exporting at random moments, or fills the disk under them, and checks what is left."""

import multiprocessing
import os
import resource
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from augwise import commands
from augwise.data import Cache, open_dataset
from tests.data.making import pairs, scenes


def visible(folder: Path) -> dict[Path, bytes]:
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in found if not path.parts[0].startswith(".")}


class Job:
    """Surveys, caches and exports a small data set, with a cache of its own."""

    def __init__(self, folder: Path, rasters: bool) -> None:
        self.data = (scenes if rasters else pairs)(folder / "data", 12)
        self.out, self.cache = folder / "out", folder / "cache"
        self.pixels = self.run()
        self.files = visible(self.out)
        self.seconds = self.interrupted(after=60)

    def run(self) -> np.ndarray:
        os.environ["AUGWISE_CACHE"] = str(self.cache)
        cache = Cache(open_dataset(self.data))
        if not (self.out / "export.csv").exists():
            commands.export(self.data, self.out, "flips", copies=2, originals=True)
        return np.concatenate([array.ravel() for index in range(len(cache)) for array in cache.read(index)])

    def interrupted(self, after: float, most_bytes: int | None = None) -> float:
        """Runs afresh in another process, which is killed `after` so many seconds. Returns how long it ran."""
        for folder in self.out, self.cache:
            shutil.rmtree(folder)
        worker = multiprocessing.get_context("fork").Process(target=_limited, args=(self.run, most_bytes))
        start = time.perf_counter()
        worker.start()
        worker.join(after)
        worker.kill()
        worker.join()
        assert worker.exitcode in (0, -9)
        return time.perf_counter() - start

    def check(self) -> None:
        """An export is all there or not at all, and running again gives what an undisturbed run gave."""
        left = visible(self.out)
        if left and Path("export.csv") not in left:  # between the last few renames
            assert left.items() <= self.files.items()
            shutil.rmtree(self.out)
        assert np.array_equal(self.run(), self.pixels)
        assert visible(self.out) == self.files
        assert left or not list(self.out.glob(".draft*"))

    def kill(self, times: int) -> None:
        for moment in np.random.default_rng(0).uniform(0, self.seconds, times):
            self.interrupted(after=moment)
            self.check()

    def fill_disk(self, times: int) -> None:
        """No file may grow past a limit, which fails a write just as a full disk does."""
        largest = max(map(len, self.files.values()))
        for most_bytes in np.geomspace(50, largest - 1, times).astype(int).tolist():
            self.interrupted(after=60, most_bytes=most_bytes)
            assert {path.name for path in self.out.iterdir()} <= {".lock"}
            self.check()


def _limited(run: Callable[[], Any], most_bytes: int | None) -> None:
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        run()
    except OSError as error:
        assert "Free some space" in str(error)
