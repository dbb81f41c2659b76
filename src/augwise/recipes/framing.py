"""Fits a recipe into the frame that a model trains on."""

from typing import Any

from augwise.ops import RandomCrop, Resize
from augwise.pipeline import Compose
from augwise.pipeline.containers import Container


def in_frame(recipe: Compose, size: tuple[int, int], crop: bool = False) -> Compose:
    """Resizes to `size` (or crops to it, at native resolution), runs the recipe, and resizes back if that is needed.

    The recipe's own Normalize, ToFloat and ToTensorV2 are left out, and so are its `value_range`, `nodata` and `rgb`:
    those belong to the model's preprocessing, which must be the same in training and in prediction.
    """
    recipe = _ops_alone(recipe)
    enter = RandomCrop(*size, pad_if_needed=True) if crop else Resize(*size)
    ops = [enter, recipe.per_sample, Resize(*size)]
    if recipe.mixes:
        ops += [recipe.from_mixing_on, Resize(*size)]
    return recipe.replace(transforms=ops, frame=None, p=1)


def _ops_alone(op: Any) -> Any:
    if not isinstance(op, Container):
        return op.copy(p=0) if op.finishes else op
    unset = dict.fromkeys(("value_range", "nodata", "rgb")) if isinstance(op, Compose) else {}
    return op.copy(transforms=[_ops_alone(member) for member in op.transforms], **unset)
