"""A run's model, applied to new images."""

import logging
import math
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from torch import nn

from augwise.data import Header, Source, list_images, read_header
from augwise.data.formats.readers import SUFFIXES
from augwise.data.layouts import listing, pairing, roles
from augwise.errors import InputError
from augwise.models import Model, load_model
from augwise.models.devices import reusing_memory, using_threads
from augwise.models.store import run_folder
from augwise.predict.drift import Drift
from augwise.predict.files import TABLE, check_replaceable
from augwise.predict.labels import write_labels
from augwise.predict.masks import Destinations, MaskWriter, Refine
from augwise.predict.settings import PredictSettings
from augwise.progress import track
from augwise.refine.store import load_refiner, read_refinement
from augwise.train.shortages import advising

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Predicted:
    images: int
    files: list[Path]
    """The masks, or the one table."""
    refined: bool
    warnings: list[str]


def predict(
    run: str | PathLike[str],
    images: str | PathLike[str],
    out: str | PathLike[str],
    settings: PredictSettings | None = None,
    *,
    network: nn.Module | None = None,
) -> Predicted:
    """Writes a mask for each image into `out`, mirroring subfolders, or `predictions.csv` for a classifier.

    `network` is needed only for a run that was trained from a module of your own.
    """
    settings, folder, out = settings or PredictSettings(), run_folder(Path(run)), Path(out)
    model = load_model(folder, settings.device or "auto", network=network)
    _check_settings(model, settings)
    sources = _sources(Path(images), out)
    headers = [read_header(source.files) for source in sources]
    if not model.card.images.photos:
        for source, header in zip(sources, headers, strict=True):
            model.card.images.locate(header, source.files[0])
    drift, refine = Drift(model.card), _refinement(folder, settings)
    if (views := settings.views or model.card.views) != "none":
        log.info("Averaging over views: %s. --views none is faster.", views)
    advice = advising("Close other programs.", "The finished files are kept.")
    with advice, using_threads(settings.threads), reusing_memory():
        if model.card.task == "classification":
            files = [out / TABLE]
            write_labels(model, sources, headers, files[0], settings.views, drift)
        else:
            files = _write_masks(MaskWriter(model, settings, drift, refine), sources, headers, out)
    return Predicted(len(sources), files, refine is not None, drift.warn())


def _check_settings(model: Model, settings: PredictSettings) -> None:
    if model.card.task == "classification" and (settings.overlays or settings.mediqa):
        raise InputError("--overlays and --mediqa are for masks, and this model is a classifier. Leave them out.")
    if settings.mediqa and not model.card.classes.binary:
        raise InputError(f"--mediqa needs binary masks, and this model has {len(model.card.classes)} classes.")


def _sources(images: Path, out: Path) -> list[Source]:
    """An output folder inside the input holds earlier predictions, which are no input."""
    found = _without_masks(list_images(images), images)
    if images.resolve() not in out.resolve().parents:
        return found
    if kept := [source for source in found if not source.files[0].resolve().is_relative_to(out.resolve())]:
        return kept
    raise InputError(f"All the images of {images} lie in the output folder {out}. Choose another with -o.")


def _without_masks(found: list[Source], folder: Path) -> list[Source]:
    """The input may be a whole data set. A file is passed over only if it pairs with an image as its mask."""
    entries = [entry for entry in listing.walk(folder) if entry.kind in SUFFIXES] if folder.is_dir() else []
    images, masks = roles.separate(entries)
    pairs, _ = pairing.pair(listing.stack_bands(images), masks)
    if paired := {mask.path for drawn in pairs.values() for mask in drawn}:
        log.info("Passing over %d masks, such as %s.", len(paired), min(paired))
    return [source for source in found if source.files[0] not in paired]


def _refinement(run: Path, settings: PredictSettings) -> Refine | None:
    refinement = None if settings.refine is False else read_refinement(run)
    if refinement is None:
        if settings.refine:
            raise InputError(f"--refine: the model in {run} has no refinement. Make one with augwise refine.")
        return None
    change = f"moved {refinement.metric} from {refinement.before:.4f} to {refinement.after:.4f} on validation"
    if not (refinement.helped or settings.refine):
        log.info("Not refining with SAM, which %s. --refine insists.", change)
        return None
    log.info("Refining with SAM, which %s. --no-refine turns it off.", change)
    return load_refiner(run, refinement, settings.device, download=bool(settings.refine)).refine


def _write_masks(writer: MaskWriter, sources: list[Source], headers: list[Header], out: Path) -> list[Path]:
    planned = [
        Destinations.of(*each, writer.model, out, writer.settings) for each in zip(sources, headers, strict=True)
    ]
    for path, uses in Counter(path for each in planned for path in each.paths()).items():
        if uses > 1:
            raise InputError(f"{uses} images would be written to {path}. Rename them, or predict each folder alone.")
        check_replaceable(path)
    with track("Predicting", sum(math.prod(header.shape) for header in headers)) as bar:
        for source, header, destinations in zip(sources, headers, planned, strict=True):
            writer.write(source, header, destinations, bar)
    return [each.mask for each in planned]
