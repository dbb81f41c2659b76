"""A U-Net on any timm encoder, whose decoder costs a small part of what the encoder does."""

import torch
from torch import Tensor, nn

from augwise.models.layers import conv_block, resized

# Decoder channels at each stride. The usual U-Net decoder runs wide blocks up to full size, and on a CPU that takes
# as long as a ResNet-18 encoder. This one stops at a quarter of the size and enlarges its logits.
_WIDTHS = {32: 64, 16: 64, 8: 48, 4: 32}
STRIDES = tuple(sorted(_WIDTHS))


class LightUNet(nn.Module):
    """`encoder` is a timm model made with `features_only=True`, whose maps have strides among `STRIDES`."""

    def __init__(self, encoder: nn.Module, channels: list[int], strides: list[int], outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self._channels_last = getattr(encoder, "output_fmt", None) == "NHWC"
        widths = [_WIDTHS[stride] for stride in reversed(strides)]
        deepest, *skips = reversed(channels)
        self.squeeze = conv_block(deepest, widths[0], kernel=1)
        self.blocks = nn.ModuleList(
            conv_block(below + skip, width) for below, skip, width in zip(widths, skips, widths[1:], strict=False)
        )
        self.head = nn.Conv2d(widths[-1], outputs, 1)

    def forward(self, images: Tensor) -> Tensor:
        return resized(self.head(self.decode(images)).float(), images.shape[-2:])

    def decode(self, images: Tensor) -> Tensor:
        maps = [each.permute(0, 3, 1, 2) if self._channels_last else each for each in self.encoder(images)]
        features = self.squeeze(maps.pop())
        for block in self.blocks:
            skip = maps.pop()
            features = block(torch.cat([nn.functional.interpolate(features, size=skip.shape[-2:]), skip], dim=1))
        return features
