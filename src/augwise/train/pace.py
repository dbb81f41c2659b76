"""How fast a model trains and scores here, for planning."""

import time
from dataclasses import dataclass

import numpy as np

from augwise.data import Dataset, Split
from augwise.models.devices import using_threads
from augwise.pipeline import Compose
from augwise.train.defaults import resolve
from augwise.train.fit import fit
from augwise.train.scoring import count
from augwise.train.settings import TrainSettings

_STEPS, _WARM_UP, _SAMPLES = 8, 2, 16


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    step: float
    sample: float
    """To score one sample. Each of the settings' `checks` scores the validation split once more."""
    start: float
    """To set a trial up, once the data is decoded and the weights are downloaded."""


def measure(dataset: Dataset, split: Split, recipe: Compose, settings: TrainSettings) -> Pace:
    """Trains for a few steps. On the way it decodes the data, downloads the weights and compiles the kernels."""
    unsteered = {"preset": None, "checks": 0, "patience": None, "keep": "last", "schedule": "constant"}
    brief = resolve(settings, dataset, split).replace(**unsteered)
    fit(dataset, split, recipe, brief.replace(steps=1))
    times = [time.perf_counter()]
    fitted = fit(
        dataset, split, recipe, brief.replace(steps=_STEPS), on_step=lambda *_: times.append(time.perf_counter())
    )
    step = float(np.median(np.diff(times)[_WARM_UP:]))
    scored = (split.val or split.train)[:_SAMPLES]
    with using_threads(brief.threads):
        start = time.perf_counter()
        count(fitted.model, dataset, scored)
        sample = (time.perf_counter() - start) / len(scored)
    return Pace(step, sample, max(0.0, times[_WARM_UP] - times[0] - _WARM_UP * step))
