"""The second source that `--test` names: labelled like the study's data, and new to its models."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from augwise.data import DataOptions, Dataset, Sample, Splits, announce, open_dataset
from augwise.data.duplicates import SIDE, find_duplicates, thumbnail
from augwise.data.records import some
from augwise.data.work import each
from augwise.errors import InputError

log = logging.getLogger(__name__)


def open_other_source(path: Path, dataset: Dataset, splits: Splits) -> Dataset:
    """Without the groups that hold a copy of an image which the study trains or chooses on."""
    # Where files lie and how they are grouped is particular to each source. What labels and bands mean is not.
    shared = dataset.options.model_dump(exclude={"images", "masks", "table", "group"})
    other = open_dataset(path, DataOptions(**shared), like=dataset)
    announce(replace(other, notes=()))
    first = splits.replicate(0)
    known = _groups_with_copies(other, [dataset.samples[index] for index in first.train + first.val])
    if not (fresh := tuple(sample for sample in other.samples if sample.group not in known)):
        raise InputError(
            f"--test {path}: the study already trains or validates on its images. Give a source that is not in "
            f"{dataset.root}, or leave --test out."
        )
    if left_out := [sample.id for sample in other.samples if sample.group in known]:
        log.warning("--test %s shares images with the study's data. These are not scored: %s.", path, some(left_out))
    return replace(other, samples=fresh, columns={}, duplicates=())


def _groups_with_copies(other: Dataset, seen: list[Sample]) -> set[str]:
    def glance(sample: Sample) -> tuple[np.ndarray, bytes]:
        image = other.spec.read(sample.files, sample.window, at_least=(4 * SIDE, 4 * SIDE))
        return thumbnail(image, other.spec.nodata), hashlib.sha256(image.data).digest()

    samples = [*seen, *other.samples]
    thumbnails, digests = zip(*each(glance, samples, "Comparing the two sources"), strict=True)
    pairs = (sorted((copy.first, copy.second)) for copy in find_duplicates(np.stack(thumbnails), list(digests)))
    return {samples[second].group for first, second in pairs if first < len(seen) <= second}
