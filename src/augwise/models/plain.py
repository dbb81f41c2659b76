"""Networks that start from random weights: an nnU-Net-style U-Net, and a classifier on the same encoder."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

Norm = Callable[[int], nn.Module]


def instance_norm(channels: int) -> nn.Module:
    return nn.InstanceNorm2d(channels, affine=True)


def _stage(inputs: int, outputs: int, norm: Norm, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        norm(outputs),
        nn.LeakyReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        norm(outputs),
        nn.LeakyReLU(inplace=True),
    )


def _encoder(bands: int, widths: Sequence[int], norm: Norm) -> nn.Sequential:
    deeper = (_stage(inputs, outputs, norm, stride=2) for inputs, outputs in pairwise(widths))
    return nn.Sequential(_stage(bands, widths[0], norm), *deeper)


class PlainUNet(nn.Module):
    """Two convolutions a stage, strided on the way down and transposed on the way up (Isensee et al., 2021)."""

    def __init__(self, bands: int, outputs: int, widths: Sequence[int], norm: Norm) -> None:
        super().__init__()
        self.encoder = _encoder(bands, widths, norm)
        rising = list(pairwise(reversed(widths)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(below, width, 2, stride=2) for below, width in rising)
        self.blocks = nn.ModuleList(_stage(2 * width, width, norm) for _, width in rising)
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        features, skips = images, []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        for enlarge, block, skip in zip(self.enlarge, self.blocks, reversed(skips[:-1]), strict=True):
            # An odd side was rounded up on the way down.
            enlarged = enlarge(features)[..., : skip.shape[-2], : skip.shape[-1]]
            features = block(torch.cat([enlarged, skip], dim=1))
        return self.head(features)


class PlainClassifier(nn.Module):
    """It has the methods of a timm classifier that fine-tuning and Grad-CAM use."""

    def __init__(self, bands: int, outputs: int, widths: Sequence[int], norm: Norm) -> None:
        super().__init__()
        self.encoder = _encoder(bands, widths, norm)
        self.head = nn.Linear(widths[-1], outputs)

    def get_classifier(self) -> nn.Module:
        return self.head

    def forward_features(self, images: Tensor) -> Tensor:
        return self.encoder(images)

    def forward_head(self, features: Tensor) -> Tensor:
        return self.head(features.mean(dim=(2, 3)))

    def forward(self, images: Tensor) -> Tensor:
        return self.forward_head(self.forward_features(images))
