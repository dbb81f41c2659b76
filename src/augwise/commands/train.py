"""One model, trained with one recipe."""

import hashlib
import logging
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from pydantic import BaseModel
from torch import nn

import augwise as aw
from augwise.data import DataOptions, announce, make_splits, open_dataset
from augwise.data.layouts.tables import Table
from augwise.errors import InputError
from augwise.files import write_text
from augwise.metrics.summary import Scores
from augwise.models.devices import using_threads
from augwise.models.names import CUSTOM
from augwise.models.records import FORMAT, read_record
from augwise.models.store import packed
from augwise.study.looks import count_looks
from augwise.train.defaults import default_recipe, describe, resolve
from augwise.train.ensemble import fit_folds, joined, scored
from augwise.train.fit import identity
from augwise.train.folds import folds_to_train
from augwise.train.processes import Processes
from augwise.train.run import CHECKPOINTS, SCORES, SPLITS, claimed, is_finished, save_run
from augwise.train.settings import RunOptions, TrainSettings
from augwise.train.shortages import advising

log = logging.getLogger(__name__)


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
    settings = settings if network is None else settings.replace(model=CUSTOM)
    splits = make_splits(dataset, folds=options.folds if options.folds != 1 else None)
    folds = folds_to_train(dataset, splits, settings, options)
    recipe = default_recipe(dataset, settings) if recipe is None else recipe
    pipeline = recipe if isinstance(recipe, aw.Compose) else aw.recipe(recipe)
    name = pipeline.name or "your pipeline"
    settings = resolve(settings, dataset, folds[0], recipe=name)
    start = "" if network is None else hashlib.sha256(packed(network.state_dict())).hexdigest()
    digest = identity(dataset, folds[0], pipeline, settings, network) + f"-{len(folds)}-{by}-{start}"

    def begin() -> Trained | None:
        held.enter_context(claimed(out))
        if is_finished(out):
            return _finished(out, digest)
        splits.save(out / SPLITS)
        announce(dataset, splits)
        first, models = folds[0], f"{len(folds)} folds of " * (len(folds) > 1)
        log.info("%d samples train, %d validate and %d test.", len(first.train), len(first.val), len(first.test))
        if first.val and len(folds) < len(splits.folds):
            log.info("That is the first fold. --folds %d trains them all.", len(splits.folds))
        log.info("Training %s%s, with the recipe %s.", models, describe(settings), name)
        return None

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
        write_text(out / SCORES, result.model_dump_json(indent=2))
        return result

    with ExitStack() as held:
        if finished := processes.on_first(begin):
            return finished
        board = out / "tensorboard" if options.tensorboard and processes.rank == 0 else None
        members = fit_folds(
            dataset, folds, pipeline, settings, network=network, checkpoints=out / CHECKPOINTS, tensorboard=board
        )
        kept = "The training is kept: the same command finishes the run."
        with advising("Close other programs.", kept), using_threads(settings.threads):
            return processes.on_first(finish)


def _finished(out: Path, digest: str) -> Trained:
    if (finished := read_record(out / SCORES, Trained)).identity != digest:
        also = ", or another module or initial weights" * (finished.settings.model == CUSTOM)
        raise InputError(
            f"{out} holds a run with other data or settings{also}. Choose another folder with -o, or delete it."
        )
    log.info("%s already holds this run.", out)
    return finished.model_copy(update={"run": out})
