"""A whole run: a model for each fold, each resumable, joined and scored."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import nn

from augwise.data import Dataset, Split
from augwise.metrics import Counts
from augwise.metrics.summary import Scores, summarize
from augwise.models import Model
from augwise.pipeline import Compose
from augwise.predict.views import views_learned
from augwise.progress import track
from augwise.train.fit import Fitted, fit
from augwise.train.history import CurvePoint
from augwise.train.scoring import count
from augwise.train.settings import TrainSettings

log = logging.getLogger(__name__)


def fit_folds(
    dataset: Dataset,
    folds: Sequence[Split],
    recipe: Compose,
    settings: TrainSettings,
    *,
    network: nn.Module | None,
    checkpoints: Path,
    tensorboard: Path | None,
) -> list[Fitted]:
    """Fold r trains with seed + r."""
    # The published set-ups predict from one view. An ensemble already takes several looks, each as dear as a view.
    views = "none" if settings.preset else views_learned(recipe)
    views = "mirror" if len(folds) > 1 and views != "none" else views
    members = []
    for number, fold in enumerate(folds):
        name = f"fold-{number + 1}"
        label = "Training" if len(folds) == 1 else f"Training fold {number + 1} of {len(folds)}"
        with _progress(label, settings.steps or 0) as on_step, _curves(tensorboard and tensorboard / name) as on_point:
            fitted = fit(
                dataset,
                fold,
                recipe,
                settings.replace(seed=(settings.seed + number) % 2**32),
                network=network,
                checkpoint=checkpoints / f"{name}.safetensors",
                on_step=on_step,
                on_point=on_point,
            )
        fitted.model.card = fitted.model.card.model_copy(update={"views": views})
        members.append(fitted)
    return members


def joined(members: Sequence[Fitted]) -> Fitted:
    """One model that averages the members' probabilities. Its split and curve are those of the first."""
    seconds = sum(each.seconds for each in members)
    first, *others = (each.model.card for each in members)
    card = first.model_copy(update={"scales": tuple((each.mean, each.std) for each in others)})
    return replace(
        members[0],
        model=Model(card, [each.model.networks[0] for each in members]).eval(),
        seconds=seconds,
        waiting=sum(each.waiting * each.seconds for each in members) / seconds,
    )


def scored(dataset: Dataset, parts: Sequence[tuple[Model, Sequence[int]]], by: str | None) -> Scores | None:
    """Each model on its own samples, pooled. None where there are no samples."""
    indices = [index for _, samples in parts for index in samples]
    if not indices:
        return None
    counts = [count(model, dataset, samples) for model, samples in parts]
    pooled = Counts(np.concatenate([each.samples for each in counts]), np.sum([each.confusion for each in counts], 0))
    return summarize(pooled, dataset.task, dataset.classes.names, dataset.columns[by][indices].tolist() if by else None)


@contextmanager
def _progress(label: str, steps: int) -> Iterator[Callable[[int, float], None]]:
    skipped = None

    def on_step(done: int, loss: float) -> None:
        nonlocal skipped
        if skipped is None:  # counting a resumed run's earlier steps as just done would spoil the time left
            bar.resize(steps - (skipped := done - 1))
        bar.advance(1, f"loss {loss:.3f}")

    with track(label, steps) as bar:
        yield on_step


@contextmanager
def _curves(folder: Path | None) -> Iterator[Callable[[CurvePoint], None] | None]:
    if folder is None:
        yield None
        return
    import tensorboard  # noqa: F401 (without it, PyTorch's own error doesn't name the missing module)
    from torch.utils.tensorboard import SummaryWriter

    def on_point(point: CurvePoint) -> None:
        for name, value in point.model_dump(exclude={"step"}, exclude_none=True).items():
            writer.add_scalar(name, value, point.step)

    with closing(SummaryWriter(str(folder))) as writer:
        yield on_point
