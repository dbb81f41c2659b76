"""Scores of predictions that are on disk."""

import logging
from os import PathLike
from pathlib import Path

from augwise.data import DataOptions
from augwise.data.layouts.tables import is_table
from augwise.data.records import Findings
from augwise.metrics.summary import Scores
from augwise.predict.files import TABLE
from augwise.predict.mask_scores import score_masks
from augwise.predict.tables import entries_of, score_labels

log = logging.getLogger(__name__)


def evaluate(
    predictions: str | PathLike[str],
    truth: str | PathLike[str],
    source: DataOptions | None = None,
    *,
    by: str | None = None,
) -> Scores:
    """Scores masks, or a table with `file` and `label`, against masks, a label table or a whole data set.

    `by` is a table column to break the scores down by. What has no partner on the other side is named, and not scored.
    """
    predictions, found = Path(predictions), Findings()
    if (predictions / TABLE).is_file():
        predictions /= TABLE
    scorer = score_labels if predictions.is_file() and is_table(entries_of(predictions)[0]) else score_masks
    scores = scorer(predictions, Path(truth), source or DataOptions(), by, found)
    for note in found.notes:
        log.info("%s", note)
    for problem in dict.fromkeys(found.problems):
        log.warning("%s", problem.message)
    return scores
