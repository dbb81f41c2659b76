"""Fits a recipe into the frame that a model trains on."""

from augwise.ops import RandomCrop, Resize
from augwise.pipeline import Compose


def in_frame(recipe: Compose, size: tuple[int, int], crop: bool = False) -> Compose:
    """Resizes to `size` (or crops to it, at native resolution), runs the recipe, and resizes back if that is needed.

    The recipe's own Normalize, ToFloat and ToTensorV2 are left out, since the model has its own preprocessing.
    """
    if any(op.finishes for op in recipe.leaves()):
        recipe = recipe.keeping(lambda op: not op.finishes)
    enter = RandomCrop(*size, pad_if_needed=True) if crop else Resize(*size)
    ops = [enter, recipe.per_sample, Resize(*size)]
    if recipe.mixes:
        ops += [recipe.from_mixing_on, Resize(*size)]
    return recipe.replace(transforms=ops, frame=None, p=1)
