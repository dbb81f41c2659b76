from types import SimpleNamespace

import numpy as np
import torch

from augwise.study.gradcam import class_activation


def test_the_map_shows_the_evidence_for_the_chosen_class_only():
    """With average pooling and no weights, Grad-CAM is the chosen class's feature map less the other's."""
    network = SimpleNamespace(forward_features=lambda images: images, forward_head=lambda maps: maps.mean(dim=(2, 3)))
    model = SimpleNamespace(device="cpu", networks=[network], preprocess=torch.from_numpy)
    model.eval = lambda: model
    features = np.array([[[0, 0], [0, 3]], [[4, 2], [0, 0]]], np.float32)
    assert class_activation(model, features).tolist() == [[1, 0.5], [0, 0]]
