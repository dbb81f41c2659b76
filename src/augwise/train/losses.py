"""Losses for segmentation and classification, on hard or soft targets, with class weights and ignored pixels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from augwise.train.settings import loss_terms

_FOCAL_GAMMA = 2
# The weights of false positives and of false negatives. Tversky's are those of Salehi et al. (2017).
_OVERLAP = {"dice": (0.5, 0.5), "tversky": (0.3, 0.7)}
_SMOOTHING = 0.5


class Loss:
    """Dice and Tversky pool the whole batch, and with two classes count the foreground alone."""

    def __init__(self, terms: str, class_weights: Sequence[float]) -> None:
        self._terms = loss_terms(terms)
        self._weights = torch.tensor(class_weights, dtype=torch.float32)

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        """`logits` is NK or NKHW. `target` holds class indices, any other value being ignored, or probabilities in the
        shape of `logits`, all zero where ignored."""
        # In float32 whatever the model's type: a float16 sum over one 512 by 512 mask is already infinite.
        log_p = logits.float().contiguous().log_softmax(dim=1)
        log_p = log_p.reshape(*log_p.shape[:2], -1)
        truth = _as_probabilities(target, logits).reshape(log_p.shape)
        weights = self._weights.to(logits.device)
        terms = [
            factor * (_overlap if name in _OVERLAP else _entropy)(name, log_p, truth, weights)
            for factor, name in self._terms
        ]
        return torch.stack(terms).sum()


def _as_probabilities(target: Tensor, logits: Tensor) -> Tensor:
    if target.ndim == logits.ndim:
        return target.float()
    classes = torch.arange(logits.shape[1], device=target.device).view(-1, *[1] * (target.ndim - 1))
    return (target.unsqueeze(1) == classes).float()


def _entropy(name: str, log_p: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    surprise = -log_p if name == "ce" else -log_p * (1 - log_p.exp()) ** _FOCAL_GAMMA
    return weights @ (truth * surprise).sum(dim=(0, 2)) / (weights @ truth.sum(dim=(0, 2))).clamp_min(1e-8)


def _overlap(name: str, log_p: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    predicted = log_p.exp() * truth.sum(dim=1, keepdim=True)
    hits = (predicted * truth).sum(dim=(0, 2))
    false_positive, false_negative = _OVERLAP[name]
    misses = false_positive * (predicted.sum(dim=(0, 2)) - hits) + false_negative * (truth.sum(dim=(0, 2)) - hits)
    losses = misses / (hits + misses + _SMOOTHING)
    return losses[1] if len(losses) == 2 else weights @ losses / weights.sum()
