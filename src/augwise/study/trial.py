"""One trial: an arm, trained once under one condition. What is asked of a trainer, and what comes back."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel

from augwise import metrics
from augwise.pipeline import Compose
from augwise.study.design import Condition
from augwise.study.scores import Score
from augwise.train.settings import TrainSettings

Part = Literal["train", "val", "test", "other"]
"""What a trial is scored on. `train` is a sample of the training split, unaugmented; `other` is the --test source."""

SHOWN = 6


class Cell(NamedTuple):
    """A trial's place in the design."""

    condition: int
    arm: str
    replicate: int


class Setup(BaseModel, frozen=True):
    """A condition's settings with every default filled in, and how long its trials take. 0 seconds means unknown."""

    settings: TrainSettings
    full_steps: int | None = None
    """The length of an ordinary training run, past which a budget is better spent on seeds."""
    seconds_per_step: float = 0
    seconds_besides: float = 0

    @property
    def seconds(self) -> float:
        return self.seconds_besides + (self.settings.steps or 0) * self.seconds_per_step


@dataclass(frozen=True)
class Job:
    condition: Condition
    recipe: Compose
    replicate: int
    settings: TrainSettings
    """With this trial's own seeds."""
    keep_model: bool = False


@dataclass(frozen=True)
class Trial:
    steps: int
    seconds: float
    rows: dict[Part, np.ndarray]
    """For each sample: counts as in `metrics.Counts.samples`, or one score from the user's own function."""
    curve: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    """Rows of step, training loss and validation score; NaN where one was not measured."""
    attention: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0)))
    """For a classifier's first seed: a Grad-CAM map of each of `spread(split.val)`."""
    model: dict[str, bytes] = field(default_factory=dict)
    """The files of its run folder, where the job asked for them. They travel back, so workers write nothing."""

    def score(self, part: Part, groups: np.ndarray, metric: str) -> Score:
        rows = self.rows[part]
        if rows.ndim > 1 and not metric.endswith("_per_image"):
            score = Score.from_counts(rows, groups, lambda counts: metrics.per_sample(counts, metric))
        else:
            each = metrics.per_sample(rows, metric) if rows.ndim > 1 else rows
            sums = np.stack([each, np.ones_like(each)], axis=-1)
            score = Score.from_counts(sums, groups, lambda total: total[..., 0] / total[..., 1])
        right_or_wrong = ((rows == 0) | (rows == 1)).all()
        return replace(score, grain=1 / len(rows)) if right_or_wrong else score


def spread(indices: tuple[int, ...]) -> list[int]:
    """The samples that a report shows: evenly spaced, since files are often sorted by class."""
    return [indices[place] for place in np.unique(np.linspace(0, len(indices) - 1, SHOWN).astype(int))]


class Trainer(Protocol):
    """Its methods run on the workers."""

    @property
    def identity(self) -> str:
        """Changes whenever the same job would give another result."""

    def prepare(self, condition: Condition, recipe: Compose, threads: int) -> Setup: ...

    def run(self, job: Job) -> Trial: ...
