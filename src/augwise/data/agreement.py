"""How far the annotators of a data set agree."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from augwise.data.classes import IGNORE
from augwise.data.dataset import Dataset
from augwise.data.labels import resize_labels
from augwise.data.names import natural
from augwise.data.work import each

_MOST_IMAGES = 500


@dataclass(frozen=True)
class Agreement:
    annotators: tuple[str, str]
    images: int  # that both drew, among those compared
    jaccard: float  # the mean over those images: of the pixels that either marked, the share that both marked alike


def agreement(dataset: Dataset) -> list[Agreement]:
    """For each pair of annotators, on up to 500 images spread over the set. Two empty masks agree fully."""
    shared = [index for index, sample in enumerate(dataset.samples) if len(sample.masks) > 1]
    background = 0 if dataset.classes.has_background else IGNORE

    def compare(index: int) -> dict[tuple[str, str], float]:
        masks = dataset.read_masks(index)
        return {pair: _jaccard(masks[pair[0]], masks[pair[1]], background) for pair in combinations(masks, 2)}

    scores = defaultdict(list)
    for image in each(compare, shared[:: (len(shared) - 1) // _MOST_IMAGES + 1 or 1], "Comparing annotators"):
        for pair, score in image.items():
            scores[pair].append(score)
    pairs = sorted(scores, key=lambda pair: natural(" ".join(pair)))
    return [Agreement(pair, len(scores[pair]), float(np.mean(scores[pair]))) for pair in pairs]


def _jaccard(first: np.ndarray, second: np.ndarray, background: int) -> float:
    second = resize_labels(second, first.shape)
    marked = (first != IGNORE) & (second != IGNORE) & ((first != background) | (second != background))
    either = np.count_nonzero(marked)
    return float(np.count_nonzero(marked & (first == second)) / either) if either else 1.0
