"""Left and right classes trade places when an image is mirrored."""

from typing import Any

import numpy as np

from augwise.errors import InputError
from augwise.pipeline.arrays import is_tensor, to_tensor

Pairs = tuple[tuple[Any, Any], ...]


def swap_values(labels: Any, pairs: Pairs) -> Any:
    """One class, or a list, array or tensor of them."""
    if isinstance(labels, (list, tuple)):
        return [swap_values(label, pairs) for label in labels]
    if is_tensor(labels):
        return to_tensor(swap_values(labels.numpy(force=True), pairs), labels)
    both_ways = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
    if not isinstance(labels, np.ndarray):
        return next((type(labels)(new) for old, new in both_ways.items() if labels == old), labels)
    if labels.dtype.kind in "UO":
        return np.array(swap_values(labels.tolist(), pairs), object if labels.dtype == object else str)
    swapped = labels.copy()
    for old, new in both_ways.items():
        if not isinstance(old, str) and (found := labels == old).any():
            if np.array(new).astype(labels.dtype) != new:
                raise InputError(f"mirror_classes turns {old} into {new}, which {labels.dtype} labels can't hold.")
            np.copyto(swapped, new, "unsafe", found)
    return swapped


def _order(classes: int, pairs: Pairs) -> list[int]:
    """Each class's partner. One entry alone is a score, not a class."""
    order = swap_values(list(range(classes)), pairs) if classes > 1 else [0]
    if not 0 <= min(order) <= max(order) < classes:
        raise InputError(f"mirror_classes={pairs} names a class beyond the {classes} that there are probabilities for.")
    return order


def swap_planes(probabilities: np.ndarray, pairs: Pairs) -> np.ndarray:
    """An array with one entry per class along its last axis."""
    return probabilities.take(_order(probabilities.shape[-1], pairs), axis=-1) if pairs else probabilities


def swap_label(label: Any, pairs: Pairs) -> Any:
    """A sample's class, or its vector with a number for each class."""
    values = label.numpy(force=True) if is_tensor(label) else np.asarray(label)
    if values.ndim != 1 or len(values) < 2 or values.dtype.kind not in "biuf":
        return swap_values(label, pairs)
    order = _order(len(values), pairs)
    return [label[i] for i in order] if isinstance(label, (list, tuple)) else label[order]
