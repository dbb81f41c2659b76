"""One model, trained with one recipe."""

import logging
import shutil
from os import PathLike
from pathlib import Path

from pydantic import BaseModel
from torch import nn

import augwise as aw
from augwise.data import DataOptions, Dataset, Split, Splits, announce, make_splits, open_dataset
from augwise.data.layouts.tables import Table
from augwise.errors import InputError
from augwise.files import write_text
from augwise.metrics.summary import Scores
from augwise.models.devices import using_threads
from augwise.models.names import CUSTOM
from augwise.models.records import FORMAT, read_record
from augwise.models.store import CARD, WEIGHTS
from augwise.study.looks import count_looks
from augwise.train.defaults import default_recipe, describe, resolve
from augwise.train.ensemble import fit_folds, joined, scored
from augwise.train.fit import identity
from augwise.train.processes import Processes
from augwise.train.run import RECIPE, TRAINING, save_run
from augwise.train.settings import RunOptions, TrainSettings
from augwise.train.shortages import advising

log = logging.getLogger(__name__)

_SCORES, _SPLITS, _CHECKPOINTS = "scores.json", "splits.json", "checkpoints"


class Trained(BaseModel):
    format: int = FORMAT
    identity: str
    """A digest of the data, recipe and settings, by which the same command knows that its work is done."""
    run: Path
    recipe: str
    settings: TrainSettings
    steps: int
    seconds: float
    waiting: float
    """The share of `seconds` spent waiting for data."""
    validation: Scores | None
    """With folds, each sample is scored by the member that didn't train on it."""
    test: Scores | None


def train(
    data: str | PathLike[str],
    out: str | PathLike[str],
    recipe: str | PathLike[str] | aw.Compose | None = None,
    source: DataOptions | None = None,
    settings: TrainSettings | None = None,
    options: RunOptions | None = None,
    *,
    network: nn.Module | None = None,
) -> Trained:
    """Trains a model into the folder `out`, or resumes the one under way there.

    `recipe` is a built-in name, a file or a pipeline. `network` is a module of your own, from NCHW images to logits.
    """
    out, settings, options = Path(out), settings or TrainSettings(), options or RunOptions()
    processes = Processes(settings.device)
    dataset = open_dataset(data, source)
    by = options.by and Table(dataset.columns).require(options.by, "--by")
    splits = make_splits(dataset, folds=options.folds)
    folds = _folds(splits, options)
    recipe = default_recipe(dataset, settings) if recipe is None else recipe
    pipeline = recipe if isinstance(recipe, aw.Compose) else aw.recipe(recipe)
    name = pipeline.name or "your pipeline"
    settings = resolve(settings if network is None else settings.replace(model=CUSTOM), dataset, folds[0], recipe=name)
    digest = identity(dataset, folds[0], pipeline, settings, network) + f"-{len(folds)}-{by}"
    if finished := processes.on_first(lambda: _claim(out, digest)):
        return finished
    if processes.rank == 0:
        splits.save(out / _SPLITS)
        _announce(dataset, splits, folds)
        log.info("Training %s, with the recipe %s.", describe(settings), name)

    board = out / "tensorboard" if options.tensorboard and processes.rank == 0 else None
    members = fit_folds(
        dataset, folds, pipeline, settings, network=network, checkpoints=out / _CHECKPOINTS, tensorboard=board
    )

    def finish() -> Trained:
        fitted = joined(members)
        result = Trained(
            identity=digest,
            run=out,
            recipe=name,
            settings=settings,
            steps=fitted.steps,
            seconds=fitted.seconds,
            waiting=fitted.waiting,
            validation=scored(dataset, [(each.model, each.data.split.val) for each in members], by),
            test=scored(dataset, [(fitted.model, folds[0].test)], by),
        )
        if result.test:
            count_looks(dataset, folds[0].test, result.test.overall)
        save_run(out, fitted)
        write_text(out / _SCORES, result.model_dump_json(indent=2))
        shutil.rmtree(out / _CHECKPOINTS)
        return result

    kept = "The training is kept: the same command finishes the run."
    with advising("Close other programs.", kept), using_threads(settings.threads):
        return processes.on_first(finish)


def _claim(out: Path, digest: str) -> Trained | None:
    """The result, if `out` holds this very run. Another run, or someone's files, are never written over."""
    if (out / _SCORES).is_file() and (out / CARD).is_file():
        if (finished := read_record(out / _SCORES, Trained)).identity == digest:
            log.info("%s already holds this run.", out)
            return finished.model_copy(update={"run": out})
        raise InputError(f"{out} holds a run with other data or settings. Choose another folder with -o, or delete it.")
    if not (out / _CHECKPOINTS / ".augwise").exists():
        for name in (CARD, WEIGHTS, RECIPE, TRAINING, _SCORES, _SPLITS, _CHECKPOINTS):
            if (out / name).exists():
                raise InputError(f"{out / name} exists and would be replaced. Choose another folder with -o.")
        write_text(out / _CHECKPOINTS / ".augwise", "")
    return None


def _folds(splits: Splits, options: RunOptions) -> tuple[Split, ...]:
    first = splits.folds[0]
    if options.all_data:
        return (Split(train=tuple(sorted(first.train + first.val)), val=(), test=first.test),)
    return splits.folds if options.folds else (first,)


def _announce(dataset: Dataset, splits: Splits, folds: tuple[Split, ...]) -> None:
    announce(dataset, splits)
    first = folds[0]
    log.info("%d samples train, %d validate and %d test.", len(first.train), len(first.val), len(first.test))
    if first.val and len(folds) < len(splits.folds):
        count = len(splits.folds)
        log.info(
            "That is the first fold alone. With so few groups, --folds %d gives a steadier score and model.", count
        )
