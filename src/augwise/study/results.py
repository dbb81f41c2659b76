"""The trials of a study, and the tables of scores that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from augwise.study.design import Design, groups_of
from augwise.study.plan import Plan
from augwise.study.scores import Score, Table
from augwise.study.trial import Cell, Part, Trial

OWN_METRIC = "score"


@dataclass
class Results:
    design: Design
    plan: Plan
    first_seed: int = 0
    """Added to the settings' seed. A search's study starts past the seed that the search itself used."""
    trials: dict[Cell, Trial] = field(default_factory=dict)
    failures: dict[Cell, Exception] = field(default_factory=dict)
    keys: dict[Cell, str] = field(default_factory=dict)
    """The name of each needed trial's file: a hash of all that decides its result."""
    _scores: dict[tuple[Cell, Part], Score] = field(default_factory=dict)

    @property
    def built_in(self) -> bool:
        """Whether augwise trained the models, and not a function of the user's own."""
        return self.plan.trial_seconds > 0

    def metric(self, condition: int = 0) -> str:
        return self.plan.setups[condition].settings.metric or OWN_METRIC

    def seed(self, cell: Cell) -> int:
        return (self.plan.setups[cell.condition].settings.seed + self.first_seed + cell.replicate) % 2**32

    def has(self, part: Part) -> bool:
        return all(part in trial.rows for trial in self.trials.values())

    def of(self, arm: str, condition: int | None = None) -> dict[Cell, Trial]:
        return {
            cell: self.trials[cell]
            for cell in sorted(self.trials)
            if cell.arm == arm and condition in (None, cell.condition)
        }

    def score(self, cell: Cell, part: Part = "val") -> Score:
        if (cell, part) not in self._scores:
            condition = self.design.conditions[cell.condition]
            if part == "other" and condition.other_source is not None:
                groups = groups_of(condition.other_source)
            elif part == "train":
                groups = condition.groups[:1].repeat(len(self.trials[cell].rows[part]))  # It gets no interval.
            else:
                groups = condition.groups[list(getattr(condition.splits.replicate(cell.replicate), part))]
            self._scores[cell, part] = self.trials[cell].score(part, groups, self.metric(cell.condition))
        return self._scores[cell, part]

    def compared_conditions(self) -> list[int]:
        """Those in which the baseline has a score. One whose trials all fail must not take the others with it."""
        return sorted({cell.condition for cell in self.trials if cell.arm == self.design.baseline})

    def table(self, part: Part = "val", conditions: Sequence[int] | None = None) -> Table:
        """Each arm's scores, averaged over the conditions. A replicate that lacks one of them is left out."""
        conditions = conditions or self.compared_conditions() or [0]
        table: Table = {arm.name: {} for arm in self.design.arms}
        for arm, row in table.items():
            for replicate in range(self.plan.seeds):
                cells = [Cell(condition, arm, replicate) for condition in conditions]
                if all(cell in self.trials for cell in cells):
                    scores = [self.score(cell, part) for cell in cells]
                    row[replicate] = scores[0] if len(scores) == 1 else Score.mean_of(scores)
        return table
