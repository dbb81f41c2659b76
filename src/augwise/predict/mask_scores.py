"""Scoring mask files against the true ones. It needs no model, and no images."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augwise.data import IGNORE, Annotation, Classes, DataOptions
from augwise.data.classes import spelled, unpacked
from augwise.data.dataset import MERGES
from augwise.data.labels import resize_labels, vote
from augwise.data.layouts import pairing
from augwise.data.legend import Tally, decide, report_strays
from augwise.data.legend import tally as tally_values
from augwise.data.records import Findings, some
from augwise.data.work import each
from augwise.errors import InputError
from augwise.metrics import confusion, tally
from augwise.metrics.annotators import annotator_scores
from augwise.metrics.summary import Scores, summarize
from augwise.predict.files import OVERLAYS, PROBABILITIES, SUBMISSION
from augwise.predict.tables import column_for
from augwise.predict.truth import laid_over, pictures_in, polygon_legend, true_masks

_PREDICTION_ENDING = re.compile(r"[_.-](mask_sys|pred|predicted|prediction)$", re.I)


class _Compared(NamedTuple):
    """One prediction's confusion matrices, and how many labelled pixels it gives no class."""

    voted: np.ndarray
    annotators: list[np.ndarray]
    unanswered: int


def score_masks(predictions: Path, truth: Path, options: DataOptions, by: str | None, found: Findings) -> Scores:
    """Against the annotators' majority, or the one that `options` names, at the true masks' size."""
    files = [e for e in pictures_in(predictions) if e.folders[:1] not in [(OVERLAYS,), (PROBABILITIES,)]]
    masks = true_masks(truth, options, {entry.path.resolve() for entry in files})
    # Each prediction stands in for its image, whose name it has.
    images = [
        e._replace(
            stem=_PREDICTION_ENDING.sub("", e.stem), folders=tuple(f for f in e.folders if f != SUBMISSION), bands=(e,)
        )
        for e in files
    ]
    pairs, unused = ({0: masks}, []) if predictions.is_file() and truth.is_file() else pairing.pair(images, masks)
    if not pairs:
        raise InputError(
            f"No prediction in {predictions} has a mask in {truth}. Name each after its image: {masks[0].path.name} "
            "has no match, for example."
        )
    if unused:
        found.warn(
            f"{len(unused)} true mask files have no prediction and are not scored: {some(e.id for e in unused)}."
        )
    if alone := [entry.id for number, entry in enumerate(files) if number not in pairs]:
        found.warn(f"{len(alone)} predictions have no true mask and are not scored: {some(alone)}.")
    legend = polygon_legend(masks, options.field, files[min(pairs)].path, found)
    laid = {number: laid_over(images[number], pairs[number], legend, options, found) for number in sorted(pairs)}
    if fatal := [problem for problem in found.problems if problem.fatal]:
        raise InputError(fatal[0].message)
    if options.annotators not in MERGES:
        laid = {number: own for number, drawn in laid.items() if (own := _by(options.annotators, drawn))}
        if not laid:
            raise InputError(f"--annotators: no mask in {truth} is by {options.annotators!r}. Check the name.")

    paths = [files[number].path for number in laid]
    # Every true mask has a say in what the values mean. Polygons have values only once they lie on a grid.
    drawn = [mask for own in laid.values() for mask in own] if legend else [Annotation("", e.path) for e in masks]
    classes = _classes(drawn, paths, options, found, legend.names if legend else ())
    compared = list(each(lambda pair: _compare(*pair, *classes), list(zip(paths, laid.values(), strict=True))))
    if unanswered := sum(one.unanswered for one in compared):
        found.warn(f"{unanswered:,} labelled pixels are nodata in the predictions, and are not scored.")
    names = classes[0].names
    values = column_for([images[number] for number in laid], truth, options, by, found) if by else None
    scores = summarize(tally((one.voted for one in compared), len(names)), "segmentation", names, values)
    scores.overall |= annotator_scores([tally(one.annotators, len(names)).samples for one in compared])
    return scores


def _by(annotator: str | None, masks: list[Annotation]) -> list[Annotation]:
    return [mask for mask in masks if mask.annotator == annotator]


def _classes(
    masks: list[Annotation], predictions: list[Path], options: DataOptions, found: Findings, names: Sequence[str]
) -> tuple[Classes, Classes]:
    """How to read the true masks and the predicted ones, onto the same indices.

    Binary masks may mark the foreground differently on each side. A class that is only predicted is still a class.
    """
    true_tallies = list(each(tally_values, masks))
    tallies = list(each(tally_values, [Annotation("", path) for path in predictions]))
    truth, predicted = _decide(true_tallies, options, found, names), _decide(tallies, DataOptions(), Findings())
    report_strays(true_tallies, truth, found)
    if truth.binary and predicted.binary and (predicted.values[1] in (1, 255, truth.values[1]) or predicted.coloured):
        return truth, predicted
    seen = map(unpacked, _values(tallies)) if len(_values(tallies)) < 2 else predicted.values
    extra = tuple(value for value in seen if value not in (*truth.values, *truth.ignored))
    shares_a_class = not set(truth.values[1:]).isdisjoint(predicted.values) or len(_values(true_tallies)) < 2
    if extra and (truth.threshold or truth.coloured != predicted.coloured or not shares_a_class):
        raise InputError(
            f"The predictions, such as {predictions[0]}, hold {some(map(spelled, predicted.values))}, but the true "
            f"masks hold {some(map(spelled, truth.values))}. Write them in those values, or list all with --classes."
        )
    if extra:
        found.warn(f"The predictions hold {some(map(spelled, extra))}, which no true mask does. They count as wrong.")
    truth = truth.model_copy(update={"values": truth.values + extra, "names": (*truth.names, *map(spelled, extra))})
    return truth, truth


def _values(tallies: Sequence[Tally]) -> list[int]:
    return sorted({value for each in tallies for value in each.values.tolist() if value >= 0})


def _decide(tallies: Sequence[Tally], options: DataOptions, found: Findings, names: Sequence[str] = ()) -> Classes:
    """Masks of a single value can't be trained on, but they can be scored: they are all background, or all not."""
    if len(values := _values(tallies)) > 1 or options.classes:
        return decide(tallies, options, found, names)
    marked = unpacked(max([1, *values]))
    return Classes(names=("background", "foreground"), values=((0, 0, 0) if isinstance(marked, tuple) else 0, marked))


def _compare(path: Path, masks: list[Annotation], truth: Classes, predicted: Classes) -> _Compared:
    drawn, prediction = [truth.read(mask) for mask in masks], predicted.read(path)

    def against(target: np.ndarray) -> np.ndarray:
        found = resize_labels(prediction, target.shape)
        return confusion(np.where(found == IGNORE, np.uint8(IGNORE), target), found, len(truth))

    target = vote(drawn, IGNORE)
    voted = against(target)
    unanswered = int(np.count_nonzero(target != IGNORE) - voted.sum())
    return _Compared(voted, list(map(against, drawn)) if len(drawn) > 1 else [voted], unanswered)
