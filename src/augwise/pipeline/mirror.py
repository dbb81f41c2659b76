"""Left and right classes trade places when an image is mirrored."""

from typing import Any

import numpy as np

from augwise.pipeline.arrays import is_tensor

Pairs = tuple[tuple[Any, Any], ...]


def swap_values(labels: Any, pairs: Pairs) -> Any:
    """One class, or a list, array or tensor of them."""
    if isinstance(labels, (list, tuple)):
        return [swap_values(label, pairs) for label in labels]
    both_ways = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
    if not isinstance(labels, np.ndarray) and not is_tensor(labels):
        return type(labels)(both_ways[labels]) if labels in both_ways else labels
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "UO":
        return np.array(swap_values(labels.tolist(), pairs))
    swapped = labels.copy() if isinstance(labels, np.ndarray) else labels.clone()  # type: ignore[attr-defined]
    for old, new in both_ways.items():
        if not isinstance(old, str):
            swapped[labels == old] = new
    return swapped


def swap_planes(probabilities: np.ndarray, pairs: Pairs) -> np.ndarray:
    """An array with one entry per class along its last axis."""
    classes = probabilities.shape[-1]
    return probabilities[..., swap_values(np.arange(classes), pairs)] if classes > 1 else probabilities


def swap_label(label: Any, pairs: Pairs) -> Any:
    """A sample's class, or its vector of class probabilities."""
    return (
        label[swap_values(np.arange(len(label)), pairs)]
        if getattr(label, "ndim", 0) == 1
        else swap_values(label, pairs)
    )
