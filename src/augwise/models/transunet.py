"""TransUNet (Chen et al., 2021) on timm's vision transformers."""

from typing import Any

import torch
from torch import Tensor, nn

from augwise.models.layers import conv_block

ENCODERS = {
    "transunet-r50-b16": "vit_base_r50_s16_224.orig_in21k",
    "transunet-b16": "vit_base_patch16_224.orig_in21k",
    "transunet-b32": "vit_base_patch32_224.orig_in21k",
    "transunet-l16": "vit_large_patch16_224.orig_in21k",
    "transunet-l32": "vit_large_patch32_224.orig_in21k",
}

_WIDTHS = (512, 256, 128, 64, 16)
_HYBRID_SKIPS = (512, 256, 64, 0)


class TransUNet(nn.Module):
    """A transformer over patches, or over a ResNet's last map, and a convolutional decoder back to full size."""

    def __init__(self, encoder: Any, outputs: int) -> None:
        """`encoder` is a timm VisionTransformer."""
        super().__init__()
        # TransUNet has no class token. It is taken out only now, so that timm could load and resize the weights.
        encoder.pos_embed = nn.Parameter(encoder.pos_embed.detach()[:, encoder.num_prefix_tokens :].clone())
        encoder.cls_token, encoder.num_prefix_tokens = None, 0
        self.encoder = encoder
        self._hybrid = hasattr(encoder.patch_embed, "backbone")
        self.patch: int = encoder.patch_embed.feat_ratio()
        skips = _HYBRID_SKIPS if self._hybrid else (0, 0, 0, 0)
        self.bridge = conv_block(encoder.embed_dim, _WIDTHS[0])
        self.blocks = nn.ModuleList(
            nn.Sequential(conv_block(below + skip, width), conv_block(width, width))
            for below, skip, width in zip(_WIDTHS, skips, _WIDTHS[1:], strict=False)
        )
        self.head = nn.Conv2d(_WIDTHS[-1], outputs, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        grid, skips = self._embed(images)
        tokens = grid.flatten(2).transpose(1, 2) + self.encoder.pos_embed
        tokens = self.encoder.norm(self.encoder.blocks(tokens))
        features = self.bridge(tokens.transpose(1, 2).unflatten(2, grid.shape[-2:]))
        if self.patch == 32:
            features = _doubled(features)
        for block in self.blocks:
            features = _doubled(features)
            features = block(torch.cat([features, skips.pop()], dim=1) if skips else features)
        return self.head(features)

    def _embed(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The patch embeddings as a map, and the ResNet's maps at 1/2, 1/4 and 1/8 where there is one."""
        embed = self.encoder.patch_embed
        if not self._hybrid:
            return embed.proj(images), []
        stem, stages = embed.backbone.stem, embed.backbone.stages
        half = stem.norm(stem.conv(images))
        quarter = stages[0](stem.pool(half))
        eighth = stages[1](quarter)
        return embed.proj(stages[2](eighth)), [half, quarter, eighth]


def _doubled(features: Tensor) -> Tensor:
    return nn.functional.interpolate(features, scale_factor=2, mode="bilinear", align_corners=False)
