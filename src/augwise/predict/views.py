"""Running a model on a batch, averaged over flipped and turned views of it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from augwise.models import Model
from augwise.models.card import Views
from augwise.models.devices import layout
from augwise.pipeline import Compose

# A view flips some axes of NCHW, and then perhaps transposes. These eight are all the symmetries of a square.
_FLIPS = ((), (3,), (2,), (2, 3))
_ALL = [(axes, transposed) for transposed in (False, True) for axes in _FLIPS]
_VIEWS = {"none": _ALL[:1], "mirror": _ALL[:2], "flips": _ALL[:4], "all": _ALL}

_PIXELS_IN_A_BATCH = 1 << 18


def batch_size(model: Model) -> int:
    return max(1, _PIXELS_IN_A_BATCH // model.card.size**2) * (1 if model.device.type == "cpu" else 8)


def views_learned(recipe: Compose) -> Views:
    """The views that a recipe shows in training. Averaging over others would ask the model what it never learned."""
    if recipe.mirror_classes:  # in a mirror, these classes trade places
        return "none"
    names = {type(op).__name__ for op in recipe.leaves() if op.p > 0}
    if names & {"D4", "SquareSymmetry"} or ("RandomRotate90" in names and names & {"HorizontalFlip", "VerticalFlip"}):
        return "all"
    if "HorizontalFlip" in names:
        return "flips" if "VerticalFlip" in names else "mirror"
    return "none"


@torch.no_grad()
def averaged(model: Model, images: Sequence[Tensor], views: Views | None = None) -> np.ndarray:
    """Class probabilities, NKHW or NK, of preprocessed images. `views` defaults to the model's own."""
    batch = torch.stack(list(images)).to(model.device)
    chosen = _VIEWS[views or model.card.views]
    total = torch.zeros((), device=model.device)
    for axes, transposed in chosen:
        view = batch.flip(axes).mT if transposed else batch.flip(axes)
        found = model(view.contiguous(memory_format=layout(model.device)))
        if found.ndim == 4:
            found = (found.mT if transposed else found).flip(axes)
        total = total + found
    return (total / len(chosen)).contiguous().cpu().numpy()
