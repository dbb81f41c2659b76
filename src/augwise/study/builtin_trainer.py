"""Trials that train augwise's own models."""

import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from augwise.data import Dataset
from augwise.data.loader import fitted as fitted_to
from augwise.errors import InputError
from augwise.models.devices import using_threads
from augwise.pipeline import Compose
from augwise.recipes import in_frame
from augwise.study.design import Condition, Design
from augwise.study.gradcam import class_activation
from augwise.study.trial import Job, Part, Setup, Trial, spread
from augwise.train.defaults import resolve
from augwise.train.fit import SAMPLES_FOR_A_CURVE, Fitted, fit
from augwise.train.run import save_run
from augwise.train.scoring import count
from augwise.train.settings import Plan

_TRAINING_SAMPLES_SCORED = 100
_STEPS_TIMED, _SAMPLES_TIMED = 12, 64


class BuiltinTrainer:
    identity = f"augwise {version('augwise')}"

    def prepare(self, condition: Condition, recipe: Compose, threads: int) -> Setup:
        """Times a brief trial. On the way it decodes the data, downloads the weights and compiles the kernels."""
        dataset, split = condition.dataset, condition.split(0)
        settings = resolve(condition.settings, dataset, split, trial=True)
        settings = settings.replace(threads=condition.settings.threads or threads)
        brief = settings.replace(preset=None, checks=1, patience=None, keep="last", schedule="constant")
        few = split.model_copy(update={"val": split.val[:_SAMPLES_TIMED]})
        fit(dataset, few, recipe, brief.replace(steps=2))
        times = [time.perf_counter()]
        fitted = fit(
            dataset,
            few,
            recipe,
            brief.replace(steps=_STEPS_TIMED),
            on_step=lambda *_: times.append(time.perf_counter()),
        )
        first, *middle, last = np.diff(times).tolist()
        step = float(np.median(middle))
        checked = len(split.val) if settings.steered else min(len(split.val), SAMPLES_FOR_A_CURVE)
        besides = max(0, first - step) + max(0, last - step) * (settings.checks or 0) * checked / len(few.val)
        for source, indices in _parts(condition, 0).values():
            start, timed = time.perf_counter(), indices[:_SAMPLES_TIMED]
            with using_threads(settings.threads):
                count(fitted.model, source, timed)
            besides += (time.perf_counter() - start) * len(indices) / len(timed)
        full_steps = resolve(condition.settings.replace(model=settings.model), dataset, split).steps
        return Setup(settings=settings, full_steps=full_steps, seconds_per_step=step, seconds_besides=besides)

    def run(self, job: Job) -> Trial:
        start = time.monotonic()
        dataset, split = job.condition.dataset, job.condition.split(job.replicate)
        fitted = fit(dataset, split, job.recipe, job.settings)
        shown = spread(split.val) if dataset.task == "classification" and job.replicate == 0 else ()
        # PyTorch's default is every core, which the other workers are using.
        with using_threads(job.settings.threads):
            parts = _parts(job.condition, job.replicate)
            rows = {part: count(fitted.model, *samples).samples for part, samples in parts.items()}
            heats = [class_activation(fitted.model, dataset.read_image(index)) for index in shown]
        curve = np.array([(point.step, point.loss, point.validation_score) for point in fitted.curve], float)
        attention = np.array([heat for heat in heats if heat is not None])
        model = _files(fitted) if job.keep_model else {}
        return Trial(fitted.steps, time.monotonic() - start, rows, curve.reshape(-1, 3), attention, model)


def check_recipes(design: Design) -> None:
    """Draws each recipe once in the training frame, so that one which can't run there is named before any trial."""
    for condition in design.conditions:
        dataset = condition.dataset
        side = Plan.of(resolve(condition.settings, dataset, condition.split(0), trial=True)).size
        for arm in design.arms:
            try:
                framed = fitted_to(in_frame(arm.recipe, size=(side, side)), dataset)
                framed.explain((side, side, dataset.spec.bands), dataset.spec.dtype)
            except InputError as error:
                raise InputError(
                    f"The recipe {arm.name} can't run on this data at --size {side}. {error} If its lengths are for "
                    "another size, give that as --size, or as 'frame:' in its file."
                ) from None


def _parts(condition: Condition, replicate: int) -> dict[Part, tuple[Dataset, Sequence[int]]]:
    dataset, split, other = condition.dataset, condition.split(replicate), condition.other_source
    stride = -(-len(split.train) // _TRAINING_SAMPLES_SCORED)
    parts: dict[Part, tuple[Dataset, Sequence[int]]] = {
        "train": (dataset, split.train[::stride]),
        "val": (dataset, split.val),
    }
    if split.test:
        parts["test"] = (dataset, split.test)
    if other is not None:
        parts["other"] = (other, range(len(other)))
    return parts


def _files(fitted: Fitted) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        save_run(run, fitted)
        return {file.name: file.read_bytes() for file in run.iterdir()}
