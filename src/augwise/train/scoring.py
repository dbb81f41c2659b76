"""A model's counts on labelled samples."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from augwise.data import Cache, Dataset
from augwise.metrics import Counts, confusion, score, tally
from augwise.models import Model
from augwise.models.card import Views
from augwise.predict.whole import enlarged, likeliest, predict_each
from augwise.progress import track
from augwise.train.losses import Loss


def count(model: Model, dataset: Dataset, indices: Sequence[int], views: Views | None = None) -> Counts:
    """At the labels' native size, from the files themselves: what `predict` and then `evaluate` would give."""
    examples = ((dataset.read_image(index), _truth(dataset, index)) for index in indices)

    def matrices() -> Iterator[np.ndarray]:
        with track("Scoring", len(indices)) as bar:
            for found, truth in _predicted(model, examples, views):
                yield _confusion(found, truth)
                bar.advance()

    return tally(matrices(), len(model.card.classes))


def validate(model: Model, cache: Cache, indices: Sequence[int], loss: Loss, metric: str) -> tuple[float, float]:
    """The mean loss and the score, at the cache's size: cheap enough to repeat while training."""
    dataset, losses = cache.dataset, []
    segmenting = dataset.task == "segmentation"
    examples = ((cache.image(i), cache.target(i) if segmenting else _truth(dataset, i)) for i in indices)

    def matrices() -> Iterator[np.ndarray]:
        for found, truth in _predicted(model, examples, "none"):
            log_p = torch.from_numpy(enlarged(found, truth.shape) if segmenting else found).clamp_min(1e-12).log()
            losses.append(float(loss(log_p[None], torch.tensor(truth)[None])))
            yield _confusion(found, truth)

    counts = tally(matrices(), len(dataset.classes))
    return float(np.mean(losses)), score(counts.samples, metric)


def _truth(dataset: Dataset, index: int) -> np.ndarray:
    return dataset.read_target(index) if dataset.task == "segmentation" else np.array(dataset.samples[index].label)


def _predicted(
    model: Model, examples: Iterable[tuple[np.ndarray, np.ndarray]], views: Views | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Probabilities, each with its truth. Images are let go once preprocessed, since a batch of photos is large."""
    truths: deque[np.ndarray] = deque()

    def images() -> Iterator[np.ndarray]:
        for image, truth in examples:
            truths.append(truth)
            yield image

    model.eval()
    for found in predict_each(model, images(), views):
        yield found, truths.popleft()


def _confusion(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return confusion(truth, found.argmax() if found.ndim == 1 else likeliest(found, truth.shape), len(found))
