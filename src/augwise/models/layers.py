"""Pieces that our decoders share."""

from torch import Tensor, nn


def conv_block(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    """A bias-free convolution, BatchNorm and ReLU."""
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def resized(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    """NCHW maps at another size, on the engine's convention that a pixel is a unit square."""
    if tuple(maps.shape[-2:]) == tuple(size):
        return maps
    return nn.functional.interpolate(maps, size=size, mode="bilinear", align_corners=False)


def is_depthwise(layer: nn.Module) -> bool:
    return isinstance(layer, nn.Conv2d) and layer.groups == layer.in_channels > 1


def has_layer_norm(network: nn.Module) -> bool:
    """True of transformers and ConvNeXts."""
    return any(isinstance(layer, nn.LayerNorm) for layer in network.modules())
