"""What a study found, as `summary.json` holds it."""

from typing import Literal

from pydantic import BaseModel

from augwise.study.outlook import Outlook
from augwise.study.plan import FORMAT


class ArmSummary(BaseModel, frozen=True):
    recipe: str
    mean: float
    delta: float
    low: float | None
    high: float | None
    seeds: int
    collapsed: bool


class Comparison(BaseModel, frozen=True):
    """Arms against a baseline, on one set of samples. Its 95% intervals hold together."""

    baseline: str
    winner: str | None
    recommended: str
    metric: str
    groups: int
    arms: tuple[ArmSummary, ...]

    def arm(self, recipe: str) -> ArmSummary:
        return {arm.recipe: arm for arm in self.arms}[recipe]


class ConditionSummary(Comparison, frozen=True):
    levels: dict[str, str]


class Confirmation(BaseModel, frozen=True):
    """The baseline and the chosen arms on the test split. No other arm's test score is ever shown."""

    samples: int
    looks: int
    arms: tuple[ArmSummary, ...]


class Fit(BaseModel, frozen=True):
    """Whether the recommended arm learns its training images much better than new ones."""

    train: float
    validation: float
    advice: Literal["stronger", "keep", "weaker"]
    next_recipe: str | None
    still_rising: tuple[str, ...]
    """The arms whose validation score was still climbing when training ended."""


class Failure(BaseModel, frozen=True):
    recipe: str
    seed: int
    levels: dict[str, str]
    error: str


class Summary(Comparison, frozen=True):
    """The comparison on validation data, averaged over the conditions where factors were crossed."""

    format: int = FORMAT
    verdict: str = ""
    seeds: int
    steps: int | None
    candidates: int
    """After a search: how many recipes were tried on these validation images before the two that are compared."""
    approximate: bool
    """Folds were used, for want of groups. Their training sets overlap, which the intervals can't fully allow for."""
    too_few_groups: bool
    learned: bool
    """False where no trial did better than giving one answer to everything, so that the recipes had no real test."""
    dropped: tuple[str, ...]
    outlook: Outlook | None
    fit: Fit | None
    test: Confirmation | None
    other_source: Comparison | None
    removals: Comparison | None
    """In an ablation: the arms that lack one part, against the whole recipe."""
    conditions: tuple[ConditionSummary, ...]
    failures: tuple[Failure, ...]
    divided_groups: int = 0
    """Groups with images in several parts of a split that the user gave."""
