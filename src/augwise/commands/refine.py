"""SAM, fine-tuned to redraw a run's masks, and whether that helps."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from torch import nn

from augwise.data import Dataset, open_dataset
from augwise.data.labels import resize_labels
from augwise.errors import InputError
from augwise.metrics import confusion, score, tally
from augwise.models import Model, load_model
from augwise.models.records import read_record
from augwise.models.store import run_folder
from augwise.predict.whole import likeliest, predict_each
from augwise.progress import track
from augwise.refine.refiner import Refiner, resolve
from augwise.refine.settings import RefineSettings
from augwise.refine.store import Refinement, model_digest, save_refinement
from augwise.refine.tuning import masks_by_annotator, tune
from augwise.train.run import TRAINING, Training
from augwise.train.shortages import advising

log = logging.getLogger(__name__)


def refine(
    run: str | PathLike[str],
    data: str | PathLike[str] | None = None,
    settings: RefineSettings | None = None,
    *,
    network: nn.Module | None = None,
) -> Refinement:
    """Tunes one SAM per annotator on the run's training split, scores its validation split with and without them, and
    saves them into the run. `data` is needed only where the run's data has moved."""
    folder, settings = run_folder(Path(run)), resolve(settings or RefineSettings())
    model, training = (
        load_model(folder, settings.device or "auto", network=network),
        read_record(folder / TRAINING, Training),
    )
    _check_refinable(model, training, folder)
    dataset = open_dataset(data or training.data.root, training.data.options)
    if dataset.fingerprint != training.data.fingerprint:
        raise InputError(
            f"{dataset.root} is not the data that {folder} was trained on. Give that data, or train again."
        )
    rng, split = np.random.default_rng(settings.seed), training.data.split
    train, val = (sorted(rng.permutation(part)[: settings.limit].tolist()) for part in (split.train, split.val))
    drawn = masks_by_annotator(dataset, train)
    log.info(
        "Tuning %s (%s) for %d annotator(s) on %d images, for %d epochs, on %s. %d images validate.",
        *(settings.sam, settings.tune, len(drawn), len(train), settings.epochs, settings.device, len(val)),
    )
    with advising("Close other programs, or use --tune decoder.", "The run's model is unchanged."):
        refiner = Refiner(settings, list(drawn))
        tune(refiner, dataset, drawn)
        metric = training.settings.metric or "jaccard"
        # Of an ensemble, only the first member has not seen this validation fold.
        before, after = _scores(Model(model.card, model.networks[:1]).eval(), refiner, dataset, val, metric)
        refinement = Refinement(
            settings=settings,
            annotators=refiner.annotators,
            trained_on=len(train),
            validated_on=len(val),
            metric=metric,
            before=before,
            after=after,
            helped=after > before,
            model_digest=model_digest(folder),
        )
        save_refinement(folder, refinement, refiner)
    return refinement


def _check_refinable(model: Model, training: Training, run: Path) -> None:
    card = model.card
    photos = card.images.dtype == "uint8" and card.images.bands in (1, 3) and not card.crop
    if not (card.task == "segmentation" and card.classes.binary and photos):
        raise InputError(
            f"{run} can't be refined: SAM needs a model of binary masks on whole 8-bit grey or RGB photos."
        )
    if not training.data.split.val:
        raise InputError(f"{run} has no validation split to judge a refinement on. Train without --all-data.")


def _scores(
    model: Model, refiner: Refiner, dataset: Dataset, indices: Sequence[int], metric: str
) -> tuple[float, float]:
    before, after = [], []
    with track("Validating", len(indices)) as bar:
        for index in indices:
            image, truth = dataset.read_image(index), dataset.read_target(index)
            mask = likeliest(next(predict_each(model, [image])), image.shape[:2])
            before.append(confusion(truth, resize_labels(mask, truth.shape), 2))
            after.append(confusion(truth, resize_labels(refiner.refine(image, mask), truth.shape), 2))
            bar.advance()
    return score(tally(before, 2).samples, metric), score(tally(after, 2).samples, metric)
