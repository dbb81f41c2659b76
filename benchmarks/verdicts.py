"""How often a study's verdict is wrong, by replaying the per-sample counts that a real study recorded.

    python benchmarks/verdicts.py STUDY_FOLDER

The recorded seeds and validation images stand for the population. Each simulated study draws its own from them, with
replacement, each image being a group. Every arm is first shifted to the same true score, which keeps its real noise.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np

from augwise.study.folder import Folder
from augwise.study.schedule import Schedule, only
from augwise.study.scores import Score, Table
from augwise.study.statistics import Verdict, compare
from augwise.study.trial import Trial


class Recording:
    def __init__(self, study: Path) -> None:
        summary = json.loads((study / "summary.json").read_bytes())
        if summary["approximate"] or summary["conditions"] or summary["dropped"] or summary["failures"]:
            raise SystemExit("This needs a complete table on one split: 100 groups or more, --no-drop, and no --cross.")
        self.metric = summary["metric"]
        self.means = {arm["recipe"]: arm["mean"] for arm in summary["arms"]}
        self.counts: dict[str, list[np.ndarray]] = {arm: [] for arm in self.means}
        with (study / "results.csv").open() as file:
            for row in csv.DictReader(file):
                self.counts[row["recipe"]].append(Folder(study).trial(Path(row["file"]).stem).rows["val"])

    def draw(self, random: np.random.Generator, seeds: int, groups: int, gain: float) -> Table:
        """One arm, picked at random, is truly better by `gain`. It comes last."""
        baseline, *rivals = self.counts
        recorded = self.counts[baseline]
        chosen, images = random.integers(len(recorded), size=seeds), random.integers(len(recorded[0]), size=groups)
        arms, table = [baseline, *map(str, random.permutation(rivals))], {}
        for arm in arms:
            shift = self.means[baseline] - self.means[arm] + gain * (arm == arms[-1])
            trials = [Trial(0, 0, {"val": self.counts[arm][seed][images]}) for seed in chosen]
            scores = [trial.score("val", np.arange(groups), self.metric) for trial in trials]
            table[arm] = {r: Score(s.value + shift, s.groups, s.without + shift) for r, s in enumerate(scores)}
        return table


def conclude(table: Table, seeds: int, drop: bool) -> Verdict:
    schedule, ended = Schedule(tuple(table), seeds, drop), set()
    while len(needed := schedule.needed(only(table, ended), ended)) > len(ended):
        ended.update(needed)
    return compare(only(table, ended), schedule.arms[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    recording, random = Recording(given.study), np.random.default_rng(0)
    print("| Validation groups | Dropping | False winners | All intervals cover | Power, 2 points | Power, 4 points |")
    print("|--:|---|--:|--:|--:|--:|")
    for groups in (5, 15, 150):
        for drop in (False, True):

            def verdicts(gain: float, groups: int = groups, drop: bool = drop) -> list[Verdict]:
                tables = (recording.draw(random, given.seeds, groups, gain) for _ in range(given.runs))
                return [conclude(table, given.seeds, drop) for table in tables]

            equal = verdicts(0)
            shares = [
                np.mean([verdict.winner is not None for verdict in equal]),
                np.mean([all(each.low <= 0 <= each.high for each in verdict.differences) for verdict in equal]),
                *(np.mean([v.winner == v.differences[-1].arm for v in verdicts(gain)]) for gain in (0.02, 0.04)),
            ]
            print(f"| {groups} | {'on' if drop else 'off'} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")


if __name__ == "__main__":
    main()
