"""Which trials a study needs, given the scores so far. The answer never depends on the order in which they came."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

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

    def stages(self) -> list[range]:
        """The replicates between one ranking and the next. Late stages double, so that many workers stay busy."""
        starts = [r for r in range(2, self.seeds) if self.drop and (r < len(self.arms) or r.bit_count() == 1)]
        return [range(*ends) for ends in pairwise([0, *starts, self.seeds])]

    def sizes(self) -> list[int]:
        """The trials in each stage. They don't depend on the scores."""
        return [(1 + self.rivals_at(stage.start)) * len(stage) for stage in self.stages()]

    def needed(self, table: Table, ended: Collection[Slot]) -> list[Slot]:
        """The slots known to be needed, ended or not, seed by seed. A failed trial has ended but has no score."""
        baseline, *rivals = self.arms
        slots: list[Slot] = []
        seeds = {arm: count() for arm in self.arms}
        for stage in self.stages():
            if any(slot not in ended for slot in slots):
                break
            # All are ranked each time. If the leaders fall back, an arm that was dropped goes on where it stopped.
            leading = self._ranked(rivals, table, slots)[: self.rivals_at(stage.start)] if slots else rivals
            slots += [(arm, next(seeds[arm])) for _ in stage for arm in (baseline, *leading)]
        return slots

    def _ranked(self, arms: Sequence[str], table: Table, slots: list[Slot]) -> list[str]:
        seen = only(table, slots)
        return sorted(arms, key=lambda arm: -np.nan_to_num(paired_gain(seen, arm, self.arms[0]), nan=-np.inf))


def only(table: Table, slots: Collection[Slot]) -> Table:
    wanted = set(slots)
    return {arm: {r: score for r, score in row.items() if (arm, r) in wanted} for arm, row in table.items()}
