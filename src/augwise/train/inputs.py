"""What a model is fed: the normalisation, the training pipeline and the class weights."""

from collections.abc import Sequence

import numpy as np

import augwise as aw
from augwise.data import Cache, Dataset, Loader, Statistics, band_statistics
from augwise.errors import InputError
from augwise.models import ModelCard
from augwise.models.build import IMAGENET, pretraining_statistics
from augwise.models.model import normalizing
from augwise.recipes import in_frame
from augwise.train.processes import Processes
from augwise.train.settings import Plan


def open_cache(dataset: Dataset, plan: Plan) -> Cache:
    return Cache(dataset, None if plan.crop else (plan.size, plan.size))


def open_loader(
    cache: Cache, train: Sequence[int], pipeline: aw.Compose, plan: Plan, processes: Processes, start: int
) -> Loader:
    """This process's part of each batch, from step `start` on."""
    return Loader(
        cache,
        train,
        pipeline,
        plan.batch_size // processes.count,
        seed=plan.seed,
        start=start,
        steps=plan.steps,
        # On a CPU the model takes every core, and one thread augments faster than it learns.
        threads=1 if processes.device.type == "cpu" else plan.threads,
        rank=processes.rank,
        world=processes.count,
        device=processes.device if processes.device.type == "cuda" else None,
    )


def make_card(cache: Cache, train: Sequence[int], plan: Plan) -> ModelCard:
    """Its statistics come from the training samples alone."""
    dataset, statistics = cache.dataset, band_statistics(cache, train)
    mean, std = _normalisation(statistics, dataset, plan)
    return ModelCard(
        model=plan.model,
        task=dataset.task,
        size=plan.size,
        crop=plan.crop,
        mean=mean.tolist(),
        std=std.tolist(),
        classes=dataset.classes,
        images=dataset.spec,
        statistics=statistics,
    )


def _normalisation(statistics: Statistics, dataset: Dataset, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
    if plan.normalize == "data":
        return np.array(statistics.mean), np.array(statistics.std)
    rgb = np.array(IMAGENET if plan.normalize == "imagenet" else pretraining_statistics(plan.model, dataset.task))
    mean, std = rgb if dataset.spec.bands == rgb.shape[1] else rgb.mean(axis=1)
    low, high = np.array(statistics.value_range, np.float64).T
    return low + mean * (high - low), std * (high - low)


def training_pipeline(recipe: aw.Compose, card: ModelCard, plan: Plan) -> aw.Compose:
    return aw.Compose(
        [in_frame(recipe, size=(plan.size, plan.size), crop=plan.crop), *normalizing(card)],
        seed=plan.seed if plan.augment_seed is None else plan.augment_seed,
        value_range=card.statistics.value_range,
        oversample=recipe.oversample,
    )


def class_weights(dataset: Dataset, train: Sequence[int], plan: Plan) -> list[float]:
    """'balanced' gives every class that occurs in training the same total weight."""
    names = dataset.classes.names
    if plan.class_weights is None:
        return [1.0] * len(names)
    if isinstance(plan.class_weights, tuple):
        if len(plan.class_weights) != len(names):
            raise InputError(f"--class-weights needs {len(names)} numbers, one for each of: {', '.join(names)}.")
        return list(plan.class_weights)
    samples = [dataset.samples[index] for index in train]
    if dataset.task == "classification":
        counts = np.bincount([sample.label or 0 for sample in samples], minlength=len(names))
    else:
        counts = np.sum([sample.counts for sample in samples], axis=0)
    return np.where(counts > 0, counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1), 0).tolist()
