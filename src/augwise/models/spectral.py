"""The light U-Net for images of many bands, where a class shows in how the bands differ at each pixel."""

import torch
from torch import Tensor, nn

from augwise.models.layers import conv_block, resized
from augwise.models.light_unet import LightUNet

WIDTH = 16
# Added to each direction's variance, so that one which holds only noise grows sevenfold at most.
_FLOOR = 0.02


class Whitening(nn.Module):
    """Decorrelates standardised bands (ZCA), by their covariance over all the batches trained on so far.

    Bands mostly rise and fall together with the light, which drowns the small differences that tell materials apart.
    """

    moments: Tensor
    matrix: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.eye(bands))
        self.register_buffer("matrix", torch.eye(bands))

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            if self.training:
                self._take_in(images.detach()[..., ::4, ::4].transpose(0, 1).flatten(1))
            return nn.functional.conv2d(images, self.matrix[..., None, None])

    def _take_in(self, pixels: Tensor) -> None:
        self.moments += pixels @ pixels.T
        covariance = self.moments.cpu()  # Apple GPUs have no eigh
        variances, axes = torch.linalg.eigh(covariance / covariance.diagonal().mean())
        self.matrix.copy_(axes * (variances + _FLOOR).rsqrt() @ axes.T)


class SpectralUNet(nn.Module):
    """Whitens the bands, and hands the decoder each pixel's own spectrum, which a photo encoder would blur away."""

    def __init__(self, unet: LightUNet, bands: int, outputs: int) -> None:
        """`unet` gives `WIDTH` channels."""
        super().__init__()
        self.whitening, self.unet = Whitening(bands), unet
        self.spectra = nn.Sequential(nn.Conv2d(bands, WIDTH, 2, 2), nn.ReLU(inplace=True), conv_block(WIDTH, WIDTH, 1))
        self.head = nn.Sequential(conv_block(WIDTH, WIDTH), nn.Conv2d(WIDTH, outputs, 1))

    @property
    def encoder(self) -> nn.Module:
        return self.unet.encoder

    def forward(self, images: Tensor) -> Tensor:
        images = self.whitening(images)
        spectra = self.spectra(images)
        context = resized(self.unet.head(self.unet.decode(images)), spectra.shape[-2:])
        return resized(self.head(spectra + context).float(), images.shape[-2:])
