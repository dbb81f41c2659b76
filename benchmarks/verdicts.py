"""How often a study's verdict is wrong, and what dropping arms costs, by replaying a real study's per-sample counts.

    python benchmarks/verdicts.py benchmarks/recorded/lesions.npz
    python benchmarks/verdicts.py STUDY_FOLDER [--save FILE.npz]

The recorded seeds and validation images stand for the population, each image being a group. A simulated study draws its
own from them, with replacement. Every arm is first shifted to the same true score, which keeps its real noise.
"""

import argparse
import csv
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from augwise.study.folder import Folder
from augwise.study.schedule import Schedule, only
from augwise.study.scores import Score, Table
from augwise.study.statistics import Verdict, compare
from augwise.study.trial import Trial

SEEDS = 5
GAINS = (0.02, 0.04)


@dataclass(frozen=True)
class Recording:
    arms: tuple[str, ...]
    metric: str
    counts: np.ndarray
    """Arms by seeds by validation images by classes by (true positives, false positives, false negatives)."""

    @classmethod
    def read(cls, path: Path) -> "Recording":
        if path.is_file():
            with np.load(path) as saved:
                return cls(tuple(saved["arms"].tolist()), str(saved["metric"]), saved["counts"])
        summary = json.loads((path / "summary.json").read_bytes())
        if summary["approximate"] or summary["conditions"] or summary["dropped"] or summary["failures"]:
            raise SystemExit("This needs a complete table on one split: 100 groups or more, --no-drop, one condition.")
        counts: dict[str, list[np.ndarray]] = {}
        with (path / "results.csv").open() as file:
            for row in csv.DictReader(file):
                counts.setdefault(row["recipe"], []).append(Folder(path).trial(Path(row["file"]).stem).rows["val"])
        return cls(tuple(counts), summary["metric"], np.array(list(counts.values())))

    def score(self, arm: int, seed: int, images: np.ndarray, first_group: int = 0) -> Score:
        trial = Trial(0, 0, {"val": self.counts[arm, seed, images]})
        return trial.score("val", first_group + np.arange(len(images)), self.metric)

    @cached_property
    def grid(self) -> Table:
        _, seeds, images = map(range, self.counts.shape[:3])
        return {name: {r: self.score(a, r, np.array(images)) for r in seeds} for a, name in enumerate(self.arms)}

    def equal_arms(self, random: np.random.Generator, arms: int, groups: int, folds: bool) -> Table:
        """The baseline and some rivals, in random order. With `folds`, each seed has its own share of the groups."""
        recorded, seeds, images = self.counts.shape[:3]
        seeds, images = random.integers(seeds, size=SEEDS), random.integers(images, size=groups)
        shares = np.array_split(images, SEEDS) if folds else [images] * SEEDS
        table = {}
        for arm in (0, *random.permutation(range(1, recorded))[: arms - 1]):
            row = {r: self.score(arm, seed, shares[r], folds * r * groups) for r, seed in enumerate(seeds)}
            table[self.arms[arm]] = raised(row, -np.mean([each.value for each in self.grid[self.arms[arm]].values()]))
        # Back to the baseline's level, since a collapse is judged by the ratio of two scores.
        level = np.mean([each.value for each in self.grid[self.arms[0]].values()])
        return {arm: raised(row, level) for arm, row in table.items()}


def raised(row: dict[int, Score], gain: float) -> dict[int, Score]:
    return {r: replace(each, value=each.value + gain, without=each.without + gain) for r, each in row.items()}


def replayed(table: Table, drop: bool) -> Verdict:
    """The verdict of a study that would find these scores, from the trials that it would run."""
    baseline = next(iter(table))
    schedule, ended = Schedule(tuple(table), len(table[baseline]), drop), set()
    while len(needed := schedule.needed(only(table, ended), ended)) > len(ended):
        ended.update(needed)
    return compare(only(table, ended), baseline)


def error_rates(recording: Recording, arms: int, groups: int, *, drop: bool, folds: bool, runs: int) -> np.ndarray:
    """The shares of studies with a false winner, with intervals that all cover, and that find each of `GAINS`."""
    random, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        table = recording.equal_arms(random, arms, groups, folds)
        equal, last = replayed(table, drop), list(table)[-1]
        found = [replayed(table | {last: raised(table[last], gain)}, drop).winner == last for gain in GAINS]
        outcomes.append([bool(equal.winner), all(each.low <= 0 <= each.high for each in equal.differences), *found])
    return np.mean(outcomes, axis=0)


def dropping(recording: Recording, order: np.ndarray) -> tuple[str, float]:
    """What dropping recommends when the seeds come in this order, and the share of the grid's trials that it runs."""
    verdict = replayed({arm: dict(enumerate(row[r] for r in order)) for arm, row in recording.grid.items()}, True)
    return verdict.recommended, sum(each.seeds for each in verdict.differences) / (len(recording.arms) * len(order))


def print_dropping(recording: Recording, runs: int) -> None:
    full, seeds = replayed(recording.grid, False), recording.counts.shape[1]
    best, random = full[full.recommended], np.random.default_rng(0)
    choice, share = dropping(recording, np.arange(seeds))
    print(f"The full grid chooses {best.arm}. Dropping chooses {choice}, for {share:.0%} of the steps.")
    gains = np.array([full[dropping(recording, random.permutation(seeds))[0]].delta for _ in range(runs)])
    print(
        f"Over {runs} orders of the seeds: the same choice in {np.mean(gains == best.delta):.1%}, within its interval "
        f"in {np.mean(gains >= best.low):.1%}, {100 * (best.delta - gains.mean()):.2f} points lost on average and "
        f"{100 * (best.delta - gains.min()):.2f} at most.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--save", type=Path, help="Write the study's counts to this file, and stop.")
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    recording = Recording.read(given.study)
    if given.save:
        np.savez_compressed(given.save, arms=recording.arms, metric=recording.metric, counts=recording.counts)
        return
    print_dropping(recording, given.runs)
    print("| Groups | Design | False winners | All intervals cover | Power, 2 points | Power, 4 points |")
    print("|--:|---|--:|--:|--:|--:|")
    for groups, folds in ((5, False), (15, False), (150, False), (5, True), (15, True), (75, True)):
        for arms, drop in ((4, False), (len(recording.arms), True)):
            rates = error_rates(recording, arms, groups, drop=drop, folds=folds, runs=given.runs)
            design = f"{arms} arms{', dropping' * drop}{', folds' * folds}"
            print(f"| {groups} | {design} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |", flush=True)


if __name__ == "__main__":
    main()
