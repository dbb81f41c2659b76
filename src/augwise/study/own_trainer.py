"""Trials that call the user's own training function."""

import functools
import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from augwise.data import Dataset
from augwise.errors import InputError
from augwise.pipeline import Compose
from augwise.study.design import Condition, digest
from augwise.study.trial import Job, Part, Setup, Trial


@dataclass(frozen=True)
class DataSplit:
    """The data, and the indices of its samples to train on, to choose by, and to confirm on."""

    dataset: Dataset
    train: tuple[int, ...]
    val: tuple[int, ...]
    test: tuple[int, ...]


TrainFunction = Callable[[Compose, DataSplit, int], ArrayLike]
"""Takes a pipeline, a split and a seed. Returns a score, higher being better, for each of `split.val + split.test`."""


@dataclass(frozen=True)
class OwnTrainer:
    function: TrainFunction

    @functools.cached_property
    def identity(self) -> str:
        """The function's whole file and the values bound to it, since any of that may decide its result."""
        function, bound = self.function, []
        while isinstance(function, functools.partial):
            bound.append(repr((function.args, function.keywords)))
            function = function.func
        if not inspect.isfunction(function):
            raise InputError(f"train must be a function or a functools.partial of one, not {type(function).__name__}.")
        seen = inspect.getclosurevars(function)
        plain = int | float | str | tuple | Path
        bound += [
            f"{name}={value!r}"
            for name, value in {**seen.globals, **seen.nonlocals}.items()
            if isinstance(value, plain)
        ]
        try:
            source = "".join(inspect.findsource(function)[0])
        except OSError:
            raise InputError("The source of train can't be found to tell when it changes. Put it in a file.") from None
        return digest(function.__qualname__, source, sorted(bound))

    def prepare(self, condition: Condition, recipe: Compose, threads: int) -> Setup:
        return Setup(settings=condition.settings)

    def run(self, job: Job) -> Trial:
        start, dataset, split = time.monotonic(), job.condition.dataset, job.condition.split(job.replicate)
        pipeline = job.recipe.replace(seed=job.settings.augment_seed)
        returned = self.function(pipeline, DataSplit(dataset, split.train, split.val, split.test), job.settings.seed)
        scores, expected = np.asarray(returned, float), len(split.val) + len(split.test)
        if scores.shape != (expected,) or not np.isfinite(scores).all():
            raise InputError(
                f"train must return {expected} finite scores, one for each of split.val + split.test. "
                f"It returned shape {scores.shape}, with {np.isfinite(scores).sum()} finite."
            )
        rows: dict[Part, np.ndarray] = {"val": scores[: len(split.val)]}
        if split.test:
            rows["test"] = scores[len(split.val) :]
        return Trial(0, time.monotonic() - start, rows)
