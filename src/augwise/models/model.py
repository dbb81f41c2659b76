"""A trained model: one network or an ensemble, with its preprocessing."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import augwise as aw
from augwise.data import Header
from augwise.errors import InputError
from augwise.models.card import ModelCard


class Model(nn.Module):
    """`model(model.preprocess(image)[None])` gives class probabilities, NKHW or NK. `networks` give logits."""

    def __init__(self, card: ModelCard, networks: Iterable[nn.Module]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)
        members = len(self.networks)
        self.card = card.model_copy(update={"members": members, "scales": card.scales[: members - 1]})

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def read(self, *files: str | Path) -> np.ndarray:
        """An image file, or one file for each band, with the bands, dtype and nodata that training read."""
        return self.card.images.read([Path(file) for file in files])

    def preprocess(self, image: np.ndarray) -> Tensor:
        """An HW or HWC image as training saw it: normalised CHW float32, resized unless the model learned crops."""
        bands = image.shape[2] if image.ndim == 3 else 1
        if bands != self.card.images.bands:
            raise InputError(f"The model takes images of {self.card.images.bands} bands, and this one has {bands}.")
        return self._pipeline(image=image)["image"]

    def forward(self, images: Tensor) -> Tensor:
        inputs = [images, *(self._rescaled(images, *scale) for scale in self.card.scales)]
        members = [class_logits(network(each)) for network, each in zip(self.networks, inputs, strict=True)]
        return torch.stack(members).softmax(dim=2).mean(dim=0)

    def _rescaled(self, images: Tensor, mean: tuple[float, ...], std: tuple[float, ...]) -> Tensor:
        """From the first member's normalisation to another's. Nodata is 0 in both."""
        ours, spread, theirs, scale = images.new_tensor([self.card.mean, self.card.std, mean, std])[..., None, None]
        rescaled = images * (spread / scale) + (ours - theirs) / scale
        return rescaled.where(images != 0, 0) if self.card.images.may_have_gaps else rescaled

    def for_file(self, header: Header) -> "Model":
        """The same networks, taking a file's own nodata as missing where the training images had none to map it to."""
        spec, nodata = self.card.images, header.nodata
        if spec.may_have_gaps or nodata is None or not np.iinfo(spec.dtype).min <= nodata <= np.iinfo(spec.dtype).max:
            return self
        card = self.card.model_copy(update={"images": spec.model_copy(update={"nodata": nodata})})
        return Model(card, self.networks).eval()

    @cached_property
    def _pipeline(self) -> aw.Compose:
        card = self.card
        framing = [] if card.crop else [aw.Resize(card.size, card.size)]
        return aw.Compose([*framing, *normalizing(card)], nodata=card.images.nodata)


def normalizing(card: ModelCard) -> list:
    """The ops that end both the training and the prediction pipeline."""
    return [aw.Normalize(mean=card.mean, std=card.std, max_pixel_value=1), aw.ToTensorV2()]


def class_logits(outputs: Tensor) -> Tensor:
    """Float32 logits, one for each class. A lone logit z becomes (0, z), whose softmax is its sigmoid."""
    outputs = outputs.float()
    return torch.cat([torch.zeros_like(outputs), outputs], dim=1) if outputs.shape[1] == 1 else outputs


@torch.no_grad()
def check_outputs(model: Model) -> None:
    """Tries one blank image, so that a size or a module that can't work is refused before training."""
    card = model.card
    wanted = (1, len(card.classes), *((card.size, card.size) if card.task == "segmentation" else ()))
    blank = torch.zeros(1, card.images.bands, card.size, card.size, device=model.device)
    try:
        found = tuple(model.eval()(blank).shape)
    except (RuntimeError, AssertionError, ValueError) as error:
        advice = "Most models need a --size that is a multiple of 32."
        raise InputError(f"The {card.model} model can't take {tuple(blank.shape)}: {error} {advice}") from error
    if found != wanted:
        raise InputError(f"The {card.model} model gives logits of shape {found}, but this data needs {wanted}.")
