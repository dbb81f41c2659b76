"""Fine-tuning each annotator's SAM on that annotator's masks."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from augwise.data import IGNORE, Dataset
from augwise.models.layers import resized
from augwise.models.model import class_logits
from augwise.progress import track
from augwise.refine.prompts import regions
from augwise.refine.refiner import Refiner
from augwise.train.losses import Loss

# MedSAM moves each side of the true box outward by up to 20 of its 1,024 pixels.
_JITTER = 20 / 1024

Embeddings = Callable[[nn.Module, int], Tensor]


def masks_by_annotator(dataset: Dataset, indices: Sequence[int]) -> dict[str, list[int]]:
    """The samples that each annotator drew. A set with one mask an image has one annotator, with no name."""
    if not dataset.annotators:
        return {"": list(indices)}
    drawn = {
        name: [i for i in indices if any(mask.annotator == name for mask in dataset.samples[i].masks)]
        for name in dataset.annotators
    }
    return {name: samples for name, samples in drawn.items() if samples}


def tune(refiner: Refiner, dataset: Dataset, drawn: dict[str, list[int]]) -> None:
    """One image a step, with Dice plus cross-entropy. The prompt encoder stays frozen."""
    settings, loss = refiner.settings, Loss("ce+dice", [1, 1])
    if not settings.epochs:
        return
    rng = np.random.default_rng(settings.seed)
    steps = settings.epochs * sum(map(len, drawn.values()))
    with _embeddings(refiner, dataset, drawn) as embedding, track("Tuning SAM", steps) as bar:
        for member, (annotator, indices) in zip(refiner.members, drawn.items(), strict=True):
            optimizer = torch.optim.AdamW([each for each in member.parameters() if each.requires_grad], settings.lr)
            for index in np.concatenate([rng.permutation(indices) for _ in range(settings.epochs)]).tolist():
                mask = dataset.read_masks(index)[annotator] if annotator else dataset.read_target(index)
                if example := _example(refiner.frame.mask(mask), rng):
                    box, target = example
                    logits = resized(refiner.decode(member, embedding(member, index), box)[None], target.shape)
                    loss(class_logits(logits), torch.from_numpy(target)[None].to(refiner.device)).backward()
                    optimizer.step()
                    optimizer.zero_grad()
                bar.advance()


def _example(mask: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
    """One region's jittered box, and a target in which the other regions are ignored. None for an empty mask."""
    ids, largest, boxes = regions(mask)
    if not len(largest):
        return None
    pick, side = rng.integers(len(largest)), len(mask)
    box = np.clip(boxes[pick] + rng.uniform(0, _JITTER * side, 4) * [-1, -1, 1, 1], 0, side)
    return box[None], np.where((ids > 0) & (ids != largest[pick]), IGNORE, mask).astype(np.uint8)


@contextmanager
def _embeddings(refiner: Refiner, dataset: Dataset, drawn: dict[str, list[int]]) -> Iterator[Embeddings]:
    """A frozen encoder sees each image once. Its 4 MB embeddings wait on disk."""
    if not refiner.shares_encoder:
        yield lambda member, index: refiner.encode(member, dataset.read_image(index))
        return
    indices = sorted(set().union(*drawn.values()))
    with tempfile.TemporaryDirectory(prefix="augwise-") as folder:
        with track("Encoding images", len(indices)) as bar:
            for index in indices:
                embedding = refiner.encode(refiner.members[0], dataset.read_image(index))
                np.save(f"{folder}/{index}.npy", embedding.cpu().numpy())
                bar.advance()
        yield lambda _, index: torch.from_numpy(np.load(f"{folder}/{index}.npy")).to(refiner.device)
