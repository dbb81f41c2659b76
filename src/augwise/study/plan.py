"""How many steps and seeds a study gets. Made once, from a measured pace, and then saved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from augwise.errors import InputError
from augwise.progress import in_words
from augwise.study.schedule import Schedule
from augwise.study.trial import Setup

FORMAT = 1
DEFAULT_SEEDS = 5
MOST_SEEDS = 50
_USEFUL_STEPS = 100
_FEWEST_STEPS = 10
_OVERRUN_ALLOWED = 1.12


class Budget(BaseModel, frozen=True):
    seconds: float
    overhead: float
    """The part that goes on reading data, measuring the pace and writing the report."""
    stated: bool
    """A budget that the user stated is there to be used. The default one is only a ceiling."""


class Plan(BaseModel, frozen=True):
    format: int = FORMAT
    request: str
    """A hash of everything that the plan was made for."""
    training: str
    """A hash of the data and the training settings alone."""
    setups: tuple[Setup, ...]
    seeds: int
    drop: bool
    extra_trials: int = 0
    """Those that a search runs before its study."""
    budget: Budget | None = None
    """Set where the seeds may still change, because trials turn out slower or faster than was measured."""

    @property
    def trial_seconds(self) -> float:
        return sum(setup.seconds for setup in self.setups) / len(self.setups)


@dataclass(frozen=True)
class Workload:
    arms: tuple[str, ...]
    conditions: int
    drop: bool
    workers: int
    extra: int = 0
    extra_per_seed: int = 0

    def extra_trials(self, seeds: int) -> int:
        return self.extra + self.extra_per_seed * seeds

    def trials(self, seeds: int) -> int:
        return sum(self._stages(seeds))

    def rounds(self, seeds: int) -> int:
        """How many trials the busiest worker runs. Each stage waits for the one before."""
        return sum(math.ceil(trials / self.workers) for trials in self._stages(seeds))

    def _stages(self, seeds: int) -> list[int]:
        sizes = Schedule(self.arms, seeds, self.drop).sizes()
        return [self.extra_trials(seeds), *(size * self.conditions for size in sizes)]

    def seeds_within(self, budget: Budget, trial_seconds: float) -> int:
        """The most seeds that overrun the budget only a little, and never fewer than the two that an interval needs."""
        time = budget.seconds * _OVERRUN_ALLOWED - budget.overhead
        fewest, most = (2, MOST_SEEDS) if budget.stated else (3, DEFAULT_SEEDS)
        return max((n for n in range(fewest, most + 1) if self.rounds(n) * trial_seconds <= time), default=fewest)


def fit_to_budget(
    setups: Sequence[Setup], work: Workload, budget: Budget, *, seeds: int | None, steps_fixed: bool
) -> tuple[tuple[Setup, ...], int]:
    """Five seeds come first, then steps up to an ordinary run's length, then more seeds."""
    if not steps_fixed:
        for trying in (seeds,) if seeds else (DEFAULT_SEEDS, 4, 3):
            scaled = _scaled(setups, (budget.seconds - budget.overhead) / work.rounds(trying))
            if all(_steps(setup) >= min(_USEFUL_STEPS, setup.full_steps or 0) for setup in scaled):
                break
        # A slow model overruns the default budget, and says so, since a few steps would settle nothing.
        fewest = _FEWEST_STEPS if budget.stated else _USEFUL_STEPS
        setups = [with_steps(each, max(_steps(each), min(fewest, each.full_steps or fewest))) for each in scaled]
    trial_seconds = sum(setup.seconds for setup in setups) / len(setups)
    seeds = seeds or work.seeds_within(budget, trial_seconds)
    needed = budget.overhead + work.rounds(seeds) * trial_seconds
    if budget.stated and needed > 1.2 * budget.seconds:
        raise InputError(
            f"--budget is too small: {work.trials(seeds)} trials of {_steps(setups[0])} steps take about "
            f"{in_words(needed)} here. Raise it, or use fewer recipes, seeds or steps, or a smaller --size."
        )
    return tuple(setups), seeds


def with_steps(setup: Setup, steps: int) -> Setup:
    return setup.model_copy(update={"settings": setup.settings.replace(steps=steps)})


def _steps(setup: Setup) -> int:
    return setup.settings.steps or 0


def _scaled(setups: Sequence[Setup], trial_seconds: float) -> list[Setup]:
    """Every condition gets the same share of its ordinary length, so that a slow model is not trained less."""
    lengths = [setup.full_steps or _steps(setup) for setup in setups]
    spare = trial_seconds * len(setups) - sum(setup.seconds_besides for setup in setups)
    share = min(1, spare / sum(steps * setup.seconds_per_step for steps, setup in zip(lengths, setups, strict=True)))
    return [with_steps(setup, _rounded(share * steps)) for steps, setup in zip(lengths, setups, strict=True)]


def _rounded(steps: float) -> int:
    """Down to two digits."""
    whole = max(1, int(steps))
    unit = 10 ** max(0, len(str(whole)) - 2)
    return whole // unit * unit
