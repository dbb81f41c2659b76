"""Which trials a study needs, given the scores so far. The answer never depends on the order in which they came."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from augwise.study.scores import Table, paired_gain

Slot = tuple[str, int]
"""An arm and a replicate."""


@dataclass(frozen=True)
class Schedule:
    """Every arm at every seed or, with `drop`, fewer arms as the seeds go by. The baseline is the first arm."""

    arms: tuple[str, ...]
    seeds: int
    drop: bool = False

    def rivals_at(self, replicate: int) -> int:
        """How many arms run beside the baseline: all for two seeds, then the best half, third, quarter..."""
        rivals = len(self.arms) - 1
        return min(rivals, max(1, rivals // replicate)) if self.drop and replicate >= 2 else rivals

    def size(self) -> int:
        """The number of trials, unless a dropped arm has to be taken up again."""
        return sum(1 + self.rivals_at(replicate) for replicate in range(self.seeds))

    def needed(self, table: Table, ended: Collection[Slot]) -> list[Slot]:
        """The slots known to be needed, ended or not, seed by seed. A failed trial has ended but has no score."""
        baseline, *running = self.arms
        slots: list[Slot] = []
        for replicate in range(self.seeds):
            if self.rivals_at(replicate) < len(running):
                if any(slot not in ended for slot in slots):
                    return slots
                best = self._ranked(running, table, slots)[: self.rivals_at(replicate)]
                running = [arm for arm in running if arm in best]
            slots += [(arm, replicate) for arm in (baseline, *running)]
        # If the survivors fell back, a dropped arm leads on a few lucky seeds. It must earn that on all of them.
        while self.drop and len(self.arms) > 1 and all(slot in ended for slot in slots):
            leader = self._ranked(self.arms[1:], table, slots)[0]
            missing = [(leader, replicate) for replicate in range(self.seeds) if (leader, replicate) not in slots]
            if not missing:
                break
            slots += missing
        return slots

    def _ranked(self, arms: Sequence[str], table: Table, slots: list[Slot]) -> list[str]:
        seen = only(table, slots)
        return sorted(arms, key=lambda arm: -np.nan_to_num(paired_gain(seen, arm, self.arms[0]), nan=-np.inf))


def only(table: Table, slots: Collection[Slot]) -> Table:
    wanted = set(slots)
    return {arm: {r: score for r, score in row.items() if (arm, r) in wanted} for arm, row in table.items()}
