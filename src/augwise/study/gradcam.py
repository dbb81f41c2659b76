"""Grad-CAM (Selvaraju et al., ICCV 2017): which parts of an image spoke for the class that a classifier chose."""

from typing import Any

import numpy as np
import torch

from augwise.models import Model
from augwise.models.model import class_logits


def class_activation(model: Model, image: np.ndarray) -> np.ndarray | None:
    """A coarse map in 0..1. None for a network whose last features have no place in the image, such as a ViT's."""
    network: Any = model.eval().networks[0]
    with torch.no_grad():
        features = network.forward_features(model.preprocess(image)[None].to(model.device))
    if not isinstance(features, torch.Tensor) or features.ndim != 4:
        return None
    logits = class_logits(network.forward_head(features.requires_grad_()))[0]
    # Against the other classes, since only differences between logits mean anything.
    (slopes,) = torch.autograd.grad(logits.max() - logits.mean(), features)
    if getattr(network, "output_fmt", None) == "NHWC":
        features, slopes = features.permute(0, 3, 1, 2), slopes.permute(0, 3, 1, 2)
    heat = (slopes.mean(dim=(2, 3), keepdim=True) * features.detach()).sum(dim=1)[0].relu()
    return (heat / heat.max().clamp_min(1e-12)).cpu().numpy()
