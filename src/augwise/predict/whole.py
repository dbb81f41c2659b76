"""Prediction on images that fit in memory."""

from collections.abc import Iterable, Iterator
from itertools import islice

import cv2
import numpy as np

from augwise.models import Model
from augwise.models.card import Views
from augwise.predict.tiles import strips
from augwise.predict.views import averaged, batch_size


def probabilities(model: Model, image: np.ndarray, views: Views | None = None) -> np.ndarray:
    """Class probabilities of one HW or HWC image: (classes, H, W) at its own size, or (classes,)."""
    found = next(predict_each(model, [image], views))
    return found if found.ndim == 1 else enlarged(found, image.shape[:2])


def predict_each(model: Model, images: Iterable[np.ndarray], views: Views | None = None) -> Iterator[np.ndarray]:
    """Probabilities at the resolution that the model works at, computed in batches."""
    if model.card.crop:
        yield from (_tiled(model, np.atleast_3d(image), views) for image in images)
        return
    prepared = map(model.preprocess, images)
    while batch := list(islice(prepared, batch_size(model))):
        yield from averaged(model, batch, views)


def _tiled(model: Model, image: np.ndarray, views: Views | None) -> np.ndarray:
    found = strips(model, lambda top, bottom: image[top:bottom], image.shape[:2], views)
    return np.concatenate([strip.probabilities for strip in found], axis=1)


def enlarged(maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.stack([_resized(each, shape) for each in maps])


def likeliest(maps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The class of each pixel of `shape`. Probabilities are enlarged first, which keeps outlines smooth.

    One class at a time, since all the classes of a large photo together could take gigabytes.
    """
    best, labels = _resized(maps[0], shape), np.zeros(shape, np.uint8)
    for index in range(1, len(maps)):
        rival = _resized(maps[index], shape)
        labels[rival > best] = index
        best = np.maximum(best, rival)
    return labels


def _resized(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return plane if plane.shape == shape else cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_LINEAR)
