"""The report's pictures of the user's own images: under each recipe, where the model erred, and where it looked."""

import io
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from PIL import Image

from augwise import metrics
from augwise.data import IGNORE, Dataset
from augwise.data.display import displayable, outlined
from augwise.data.labels import resize_labels
from augwise.data.loader import fitted
from augwise.errors import InputError
from augwise.models import Model
from augwise.pipeline import Compose
from augwise.predict.whole import likeliest, predict_each
from augwise.recipes import in_frame
from augwise.study.results import Results
from augwise.study.trial import SHOWN, Cell, spread
from augwise.study.wording import metric_name, points

_MOST_MISTAKES = 200
_SMALL, _LARGE = 144, 256
_LABEL, _PREDICTION = (0, 255, 140), (20, 70, 255)


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    name: str
    caption: str = ""


def recipe_strips(results: Results, cell: Cell, model: Model | None) -> dict[str, list[Picture]]:
    """The same training images under each recipe that ran, in the frame that training used."""
    condition = results.design.conditions[cell.condition]
    dataset, indices = condition.dataset, spread(condition.split(cell.replicate).train)
    images = [dataset.read_image(index) for index in indices]
    targets: dict[str, Any]
    if dataset.task == "segmentation":
        targets = {
            "masks": [resize_labels(dataset.read_target(i), im.shape) for i, im in zip(indices, images, strict=True)]
        }
    else:
        targets = {"labels": [np.array(dataset.samples[index].label) for index in indices]}
    size, crop = ((model.card.size,) * 2, model.card.crop) if model else (images[0].shape[:2], False)
    value_range = model.card.statistics.value_range if model else None
    strips: dict[str, list[Picture]] = {}
    for arm in (arm for arm in results.design.arms if results.of(arm.name)):
        pipeline = Compose([in_frame(arm.recipe, size=size, crop=crop)], seed=arm.draws, value_range=value_range)
        try:
            batch = fitted(pipeline, dataset).batch(images=images, key=0, **targets)
        except InputError:  # A function of the user's own may have fed it other images. That must not cost the report.
            continue
        strips[arm.name] = []
        for place, index in enumerate(indices):
            picture = _resized(displayable(batch["images"][place], dataset.spec, like=images[place]), _SMALL)
            if "masks" in targets:
                picture = outlined(picture, _hard(batch["masks"][place]))
            strips[arm.name].append(Picture(_jpeg(picture), dataset.samples[index].id))
    return strips


def worst_predictions(results: Results, cell: Cell, model: Model) -> list[Picture]:
    """The lowest scores, or for a classifier the mistakes that gave the label the least chance."""
    dataset, ranked = results.design.conditions[cell.condition].dataset, _ranked(results, cell)
    if dataset.task == "classification":
        wrong = [index for index, score in ranked[:_MOST_MISTAKES] if score == 0]
        found = dict(zip(wrong, predict_each(model, map(dataset.read_image, wrong)), strict=True))
        wrong.sort(key=lambda index: found[index][dataset.samples[index].label])
        return [
            Picture(_jpeg(_shown(dataset, index)), dataset.samples[index].id, _call(dataset, index, found[index]))
            for index in wrong[:SHOWN]
        ]
    pictures, metric = [], metric_name(results.metric(cell.condition))
    for index, score in ranked[:SHOWN]:
        picture = outlined(_shown(dataset, index), dataset.read_target(index), _LABEL)
        predicted = likeliest(next(predict_each(model, [dataset.read_image(index)])), picture.shape[:2])
        picture = outlined(picture, predicted, _PREDICTION)
        pictures.append(Picture(_jpeg(picture), dataset.samples[index].id, f"{metric} {points(score)}"))
    return pictures


def attention(results: Results, cell: Cell) -> dict[str, list[Picture]]:
    """The same validation images, lit where each arm's first classifier looked."""
    condition = results.design.conditions[cell.condition]
    dataset, val = condition.dataset, condition.split(0).val
    strips: dict[str, list[Picture]] = {}
    for arm in results.design.arms:
        if (trial := results.trials.get(Cell(cell.condition, arm.name, 0))) is None:
            continue
        for index, heat in zip(spread(val), trial.attention, strict=False):
            picture = _resized(_shown(dataset, index), _SMALL)
            light = cv2.resize(heat, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
            chosen = trial.rows["val"][val.index(index), :, :2].sum(axis=-1).argmax()
            caption = (
                f"{dataset.classes.names[chosen]} ({'right' if chosen == dataset.samples[index].label else 'wrong'})"
            )
            lit = (picture * (0.25 + 0.75 * light)).astype(np.uint8)
            strips.setdefault(arm.name, []).append(Picture(_jpeg(lit), dataset.samples[index].id, caption))
    return strips


def _ranked(results: Results, cell: Cell) -> list[tuple[int, float]]:
    """The trial's validation samples with their scores, the worst first."""
    condition = results.design.conditions[cell.condition]
    metric = results.metric(cell.condition) if condition.dataset.task == "segmentation" else "accuracy"
    scores = metrics.per_sample(results.trials[cell].rows["val"], metric).tolist()
    return sorted(zip(condition.split(cell.replicate).val, scores, strict=True), key=lambda pair: pair[1])


def _shown(dataset: Dataset, index: int) -> np.ndarray:
    return _resized(displayable(dataset.read_image(index), dataset.spec), _LARGE)


def _call(dataset: Dataset, index: int, found: np.ndarray) -> str:
    names = dataset.classes.names
    return f"Labelled {names[dataset.samples[index].label or 0]}, predicted {names[found.argmax()]} ({found.max():.0%})"


def _hard(mask: np.ndarray) -> np.ndarray:
    """A recipe that blends gives class probabilities, all zero where a pixel is ignored."""
    return mask if mask.ndim == 2 else np.where(mask.any(axis=-1), mask.argmax(axis=-1), IGNORE)


def _resized(picture: np.ndarray, side: int) -> np.ndarray:
    scale = side / max(picture.shape[:2])
    size = [max(1, round(length * scale)) for length in picture.shape[1::-1]]
    return np.asarray(Image.fromarray(picture).resize((size[0], size[1]), Image.Resampling.BICUBIC))


def _jpeg(picture: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=85, subsampling=0)  # Full colour detail keeps outlines sharp.
    return file.getvalue()
