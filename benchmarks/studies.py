"""Times whole `augwise study` commands with the default model.

python -m benchmarks.studies workers DATA   # a trial on each core, against one trial on all; needs an idle machine
python -m benchmarks.studies overhead       # all but the training steps, on generated data of two sizes
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loky

from benchmarks.commands import lesions


def timed(data: Path, options: str, **environment: str) -> tuple[float, list[float]]:
    """The seconds of the whole command, and of each of its trials."""
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("augwise"), "study", data, "-o", out, "--recipes", "flips"]
        environment = {**os.environ, "XDG_STATE_HOME": out, **environment}  # No look at the test set is counted.
        start = time.perf_counter()
        subprocess.run([*command, "--device", "cpu", *options.split()], check=True, stdout=sys.stderr, env=environment)
        seconds = time.perf_counter() - start
        with (Path(out) / "results.csv").open() as file:
            return seconds, [float(row["seconds"]) for row in csv.DictReader(file)]


def workers(data: Path) -> list[str]:
    """Two trials of 80 steps for each core, run both ways."""
    cores = loky.cpu_count()
    timed(data, "--seeds 1 --steps 1 --checks 0")  # Fills the caches of images, weights and kernels.
    rows = ["| Workers | Threads each | Whole command, s | One trial, s | Trials a minute |", "|--:|--:|--:|--:|--:|"]
    for count, threads in ((cores, 1), (1, cores)):
        whole, trials = timed(data, f"--seeds {cores} --steps 80 --workers {count} --threads {threads}")
        each = sum(trials) / len(trials)
        rows.append(f"| {count} | {threads} | {whole:.0f} | {each:.1f} | {60 * count / each:.1f} |")
    return rows


def overhead() -> list[str]:
    """Two trials of four steps, the fewest that have the usual four checks, from an empty cache of images."""
    rows = ["| Photos of 600x450 with masks | Once, s | In each trial, s |", "|--:|--:|--:|"]
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as cache:
            lesions(Path(data), times)
            whole, trials = timed(Path(data), "--seeds 1 --steps 4 --workers 1", AUGWISE_CACHE=cache)
            images = len(list(Path(data, "images").iterdir()))
        rows.append(f"| {images:,} | {whole - sum(trials):.0f} | {sum(trials) / len(trials):.1f} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("workers").add_argument("data", type=Path)
    parts.add_parser("overhead")
    given = parser.parse_args()
    print("\n".join(workers(given.data) if given.part == "workers" else overhead()))


if __name__ == "__main__":
    main()
