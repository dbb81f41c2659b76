"""What happens inside a worker process: one library builds, checks, tunes and times its calls."""

import ctypes
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module, metadata
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from benchmarks import libraries
from benchmarks.environments import PINS
from benchmarks.libraries import Chosen, Runner, Unsupported
from benchmarks.spec import Op, Sample, Workload

NO_DATA_LABEL = 255


class Mode(NamedTuple):
    """How a pipeline is called: once per sample, or for stacked batches."""

    batch: int = 0
    threads: int = 1
    own_batch: bool = False  # the library's batch call, rather than a pool of single calls


class Bench:
    def __init__(self, name: str) -> None:
        self.name, self.library = name, libraries.load(name)
        self.calls: dict[Mode, Callable[[], Any]] = {}
        for module in self.library.modules if PINS[name] else ():
            if not Path(str(import_module(module).__file__)).is_relative_to(sys.prefix):
                raise RuntimeError(f"{module} was imported from outside {sys.prefix}")

    def version(self) -> str:
        return metadata.version(self.name)

    def load(self, workload: Workload, samples: list[Sample]) -> None:
        self.workload, self.samples = self.library.spelled_out(workload), samples
        self.calls.clear()
        self.chosen = {name: choices[0] for name, choices in self.library.settings.items()}

    def output(self) -> tuple[np.ndarray, np.ndarray | None]:
        """One checked result, with every outermost op firing."""
        image, mask = self._checked(self._singles(self.workload.certain(), self.chosen, 1)(), Mode())
        return np.asarray(image), None if mask is None else np.asarray(mask)

    def tune(self) -> Chosen:
        """Keeps the fastest choice of each setting that matters here, and returns them."""
        self.output()
        names = []
        for name, choices in self.library.settings.items():
            if trial := self._trial(name):
                names.append(name)
                times = self._compare(trial, [self.chosen | {name: choice} for choice in choices])
                self.chosen[name] = choices[int(np.argmin(times))]
        self.output()
        return {name: self.chosen[name] for name in names}

    def warm(self, mode: Mode) -> float:
        """Makes the call ready, checks its results, and returns a rough time per call."""
        call = self._batches(mode) if mode.batch else self._singles(self.workload, self.chosen, len(self.samples))
        self.calls[mode] = call
        for _ in range(max(self.library.warm_calls // max(mode.batch, 1), 2)):
            self._checked(call(), mode)
        return _mean_time(call, seconds=0.03)

    def time(self, mode: Mode, calls: int) -> float:
        """Mean seconds per sample over one round."""
        call = self.calls[mode]
        if calls > 8:
            call()  # another library has just had the caches
        start = perf_counter()
        for _ in range(calls):
            call()
        return (perf_counter() - start) / calls / max(mode.batch, 1)

    def floor(self) -> float:
        """Seconds to read the input region once and fill a new output once, at NumPy's best speed."""
        source, side, region = self.workload.source, self.workload.side, self.workload.region
        pool = cycle(self.samples)

        def call() -> None:
            sample = next(pool)
            for array, out in (sample.image, (source.bands * 4, side, side)), (sample.mask, (side, side)):
                if array is not None:
                    array[: round(region * source.height)].view(np.uint8).max()
                    np.empty(out, np.uint8).fill(1)

        return min(_mean_time(call, len(self.samples), 0.02) for _ in range(3))

    def peak(self, calls: int) -> int:
        """The most that resident memory rose during any one call, in bytes. Linux with glibc only."""
        rises = []
        for _ in range(calls):
            if blocks := sys.modules.get("augwise.engine.cpu.blocks"):
                blocks._free.clear()  # or the results that it keeps for reuse wouldn't show
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
            before = _status("VmRSS")
            result = self.calls[Mode()]()
            rises.append(_status("VmHWM") - before)
            del result
        return max(rises)

    def _trial(self, setting: str) -> Workload | None:
        """The least work that shows a setting's effect: its op alone where it has one, so no draw hides it."""
        workload, side = self.workload, self.workload.side
        if setting.islower():
            return workload if self.library.applies(setting, workload) else None
        frame = (Op("Resize", height=side, width=side),) if side else ()
        if setting == "Normalize":
            return replace(workload, ops=frame) if side else None
        found = [op.at(1.0) for outer in workload.ops for op in outer.walk() if op.name == setting]
        return replace(workload, ops=(*frame, found[0])) if found else None

    def _compare(self, trial: Workload, candidates: list[Chosen]) -> list[float]:
        """Each candidate's time, or infinity if it fails.

        Every turn repeats the same draws, so each call's best time over the turns leaves out other programs' work.
        """
        totals = [np.inf] * len(candidates)
        turns: list[list[list[float]]] = [[] for _ in candidates]
        calls = 0
        for turn in range(3):
            for index, chosen in enumerate(candidates):
                if turn and totals[index] > min(2.5 * min(totals), 0.3):  # far behind, or long enough to be steady
                    continue
                try:
                    call = self._singles(trial, chosen, 4)
                    first = _mean_time(call)
                    calls = calls or int(np.clip(0.02 / first, 3, 30))
                    turns[index].append([_mean_time(call) for _ in range(calls)])
                except Exception:  # as PIL does with ten bands
                    continue
                totals[index] = np.min(turns[index], axis=0).sum()
        return totals

    def _runner(self, workload: Workload, chosen: Chosen) -> Runner:
        runner = self.library.build(workload, chosen)
        if workload.source.nodata is None or self.library.knows_nodata:
            return runner
        return _carrying_nodata(runner, workload.source.nodata)

    def _singles(self, workload: Workload, chosen: Chosen, samples: int) -> Callable[[], Any]:
        prepare, call, _ = self._runner(workload, chosen)
        pool = cycle([prepare(sample) for sample in self.samples[:samples]])
        return lambda: call(next(pool))

    def _batches(self, mode: Mode) -> Callable[[], Any]:
        prepare, call, batch = self._runner(self.workload, self.chosen)
        pool: Iterator[Any] = cycle([prepare(sample) for sample in self.samples])
        if mode.own_batch:
            if batch is None:
                raise Unsupported("has no batch call")
            return lambda: batch(list(islice(pool, mode.batch)), mode.threads)
        source, side, torch = self.workload.source, self.workload.side, import_module("torch")
        threads = ThreadPoolExecutor(mode.threads)

        def stacked() -> tuple[Any, Any]:
            samples = list(islice(pool, mode.batch))
            images = np.empty((mode.batch, source.bands, side, side), np.float32)
            masks = np.empty((mode.batch, side, side), np.uint8) if source.mask else None

            def fill(first: int) -> None:
                for index in range(first, mode.batch, mode.threads):
                    image, mask = call(samples[index])
                    images[index] = image.numpy()
                    if masks is not None:
                        masks[index] = np.asarray(mask)

            list(threads.map(fill, range(mode.threads)))
            return torch.from_numpy(images), masks

        return stacked

    def _checked(self, result: tuple[Any, Any], mode: Mode) -> tuple[Any, Any]:
        image, mask = result
        source, side = self.workload.source, self.workload.side
        if side:
            torch, stack = import_module("torch"), (mode.batch,) if mode.batch else ()
            assert isinstance(image, torch.Tensor) and image.dtype == torch.float32, "gave no float32 tensor"
            assert image.shape == (*stack, source.bands, side, side), f"gave shape {tuple(image.shape)}"
            assert image.is_contiguous(), "gave a tensor that isn't contiguous"
            assert -4 < image.min() <= image.max() < 5, "gave values that aren't normalised"
            assert not source.mask or tuple(mask.shape) == (*stack, side, side), "gave a mask of another shape"
        return result


def _carrying_nodata(runner: Runner, nodata: float) -> Runner:
    """The cheapest honest route without support for nodata: zero it, move it in the mask, and zero it again."""

    def call(sample: Sample) -> tuple[Any, Any]:
        marked = np.where(sample.image[..., 0] == nodata, np.uint8(NO_DATA_LABEL), np.asarray(sample.mask))
        image, mask = runner.call(runner.prepare(Sample(np.maximum(sample.image, 0), marked)))
        planes = image.numpy()
        planes *= (np.asarray(mask) != NO_DATA_LABEL).astype(np.float32)
        return image, mask

    return Runner(lambda sample: sample, call)


def _mean_time(call: Callable[[], Any], calls: int = 1, seconds: float = 0.0) -> float:
    start, done = perf_counter(), 0
    while done < calls or perf_counter() - start < seconds:
        call()
        done += 1
    return (perf_counter() - start) / done


def _status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])
