"""Tries to break augwise: random cases under bounds checks and guard pages, shared pipelines, a long run, and kills.

python -m benchmarks.stress cases --count 100000 --processes 2
python -m benchmarks.stress cases --first 4711 --count 1    # one case again
python -m benchmarks.stress threads --count 1000
python -m benchmarks.stress memory --count 36000
python -m benchmarks.stress kills --count 100
"""

import argparse
import faulthandler
import multiprocessing
import os
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

AT, PASSED, REFUSED, FAULTS = range(4)
STUCK = 300  # seconds for a hundred cases. The first may compile the kernel


def _run(numbers: range, threads: bool, counts: Any) -> None:
    from augwise.errors import InputError
    from benchmarks.stress_cases import Case

    faulthandler.enable()
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's word for an overflow, or a NaN cast to an integer
    for done, number in enumerate(numbers):
        counts[AT] = number
        if done % 100 == 0:
            faulthandler.dump_traceback_later(STUCK, exit=True)
        case = Case(number)
        try:
            case.check_threads() if threads else case.check()
            counts[PASSED] += 1
        except InputError:
            counts[REFUSED] += 1
        except Exception:
            counts[FAULTS] += 1
            print(f"FAULT in {case}\n{traceback.format_exc(-2)}", flush=True)


def _supervise(numbers: range, threads: bool) -> list[int]:
    """Runs the cases in a process of their own, and goes on after one that crashes it."""
    context = multiprocessing.get_context("spawn")
    counts = context.RawArray("q", 4)
    while numbers:
        counts[AT] = -1
        worker = context.Process(target=_run, args=(numbers, threads, counts))
        worker.start()
        worker.join()
        if not worker.exitcode:
            break
        if counts[AT] < 0:
            raise SystemExit("The worker failed before its first case.")
        print(f"FAULT in case {counts[AT]}: the process ended with {worker.exitcode}", flush=True)
        counts[FAULTS] += 1
        numbers = numbers[numbers.index(counts[AT]) + 1 :]
    return list(counts)


def cases(numbers: range, processes: int, threads: bool) -> bool:
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    with ThreadPoolExecutor(processes) as pool:
        counts = np.sum(list(pool.map(lambda n: _supervise(numbers[n::processes], threads), range(processes))), axis=0)
    print(f"{counts[PASSED]:,} passed, {counts[REFUSED]:,} refused with an InputError, {counts[FAULTS]:,} faults.")
    return not counts[FAULTS]


def memory(batches: int) -> bool:
    """Whether the process is as large after all the batches as after the first fifth of them, within 5%."""
    import psutil

    import augwise as aw
    from augwise.data import Cache, Loader, open_dataset
    from augwise.recipes import in_frame
    from tests.data.making import box, photo, save

    with tempfile.TemporaryDirectory() as folder:
        root, os.environ["AUGWISE_CACHE"] = Path(folder, "data"), str(Path(folder, "cache"))
        for number in range(200):
            shape = (90 + number % 50, 140 - number % 37)
            save(root / f"images/{number}.png", photo(number, shape))
            save(root / f"masks/{number}.png", box(number, shape))
        recipes = aw.OneOf([aw.recipe(name) for name in ("derm-all", "trivialaugment", "eo-advanced")], p=1)
        framed = in_frame(aw.Compose([recipes, aw.CutMix(p=0.3)]), (96, 96))
        pipe = aw.Compose([framed, aw.Normalize(), aw.ToTensorV2()])
        sizes = []
        for batch in Loader(Cache(open_dataset(root)), range(200), pipe, 16, steps=batches, threads=2):
            if (batch.step + 1) % max(batches // 10, 1) == 0:
                sizes.append(psutil.Process().memory_info().rss / 2**20)
                print(f"{batch.step + 1:,} batches: {sizes[-1]:.1f} MiB", flush=True)
    return sizes[-1] < 1.05 * sizes[len(sizes) // 10]


def kills(count: int) -> bool:
    from benchmarks.stress_kills import Job

    for rasters in False, True:
        with tempfile.TemporaryDirectory() as folder:
            job = Job(Path(folder), rasters)
            job.kill(count // 2)
            job.fill_disk(count // 10)
    print(f"{count // 2 * 2} kills and {count // 10 * 2} full disks left nothing half-written.")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("cases", "threads", "memory", "kills"))
    parser.add_argument("--count", type=int, default=10_000, help="how many cases, batches or kills")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--processes", type=int, default=1)
    given = parser.parse_args()
    numbers = range(given.first, given.first + given.count)
    if given.what in ("cases", "threads"):
        sys.exit(not cases(numbers, given.processes, threads=given.what == "threads"))
    sys.exit(not (memory if given.what == "memory" else kills)(given.count))


if __name__ == "__main__":
    main()
