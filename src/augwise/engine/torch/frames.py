"""The kernels that need a pixel's neighbours, or a second picture."""

from itertools import product

import torch
from torch import Tensor, where
from torch.nn import functional

from augwise.engine.torch.schedule import columns
from augwise.engine.torch.values import places
from augwise.engine.units import LARGEST


def correlate(own: Tensor, source: Tensor, numbers: Tensor, kernels: Tensor, dimensions: int, weighs: bool) -> Tensor:
    """Filters `source`, where `own` is valid. With `weighs`, the valid neighbours make up for the others."""
    height, width, reach, total = columns(numbers)
    (count, bands, *size), side = own.shape, kernels.shape[1]
    ys, xs = (
        _mirrored(torch.arange(length + side - 1, device=own.device) - reach.long()[:, 0], end.long()[:, 0])
        for length, end in zip(size, (height, width), strict=True)
    )
    source = source.gather(2, ys[..., None].expand(-1, bands, -1, size[1]))
    source = source.gather(3, xs[:, :, None].expand(-1, bands, source.shape[2], -1))
    weights = kernels[:, None].expand(-1, bands, *kernels.shape[1:]).contiguous().view(count * bands, 1, -1, side)

    def apply(planes: Tensor) -> Tensor:
        # On contiguous float32 this is PyTorch's own depthwise kernel. cuDNN's might round to TF32.
        planes = planes.flatten(0, 1)[None]  # each band of each sample is a group, with a kernel of its own
        for weight in [weights] if dimensions == 2 else [weights, weights.view(-1, 1, side, 1)]:
            planes = functional.conv2d(planes, weight, groups=count * bands)
        return planes.view(own.shape)

    result = apply(source.nan_to_num(0, LARGEST, -LARGEST))
    if weighs:
        weight = apply((~source.isnan()).float())
        result = where(weight > 1e-4, result * total / weight, own)
    return where(own.isnan(), own, result)


correlate.eager = True  # type: ignore[attr-defined]  # compiling would fix the number of groups, and so of samples


def _mirrored(index: Tensor, size: Tensor) -> Tensor:
    period = (2 * size - 2).clamp(min=1)
    return torch.minimum(index % period, period - index % period)


def fill_in(values: Tensor, numbers: Tensor, reach: int) -> Tensor:
    """Gives each missing value the nearest valid one within `reach`. Ties go as in SciPy: to the left, and then up."""
    (height, width), (_, y, x) = columns(numbers), places(values)
    padded = functional.pad(where((y < height) & (x < width), values, torch.nan), [reach] * 4, value=torch.nan)
    for _, left, top in _BY_DISTANCE[reach]:
        near = padded[:, :, reach + top :, reach + left :][:, :, : values.shape[2], : values.shape[3]]
        values = where(values.isnan(), near, values)
    return values


_BY_DISTANCE = [sorted((x * x + y * y, x, y) for x, y in product(range(-r, r + 1), repeat=2))[1:] for r in range(3)]


def add(own: Tensor, other: Tensor, numbers: Tensor) -> Tensor:
    own_weight, other_weight = columns(numbers)
    return own * own_weight + other * other_weight


def blend(own: Tensor, other: Tensor, numbers: Tensor, classes: bool) -> Tensor:
    """The other's nodata adds nothing. Among `classes`, a pixel of zeros is ignored, and stays so if either is."""
    mixed = own + (other - own) * numbers[:, :, None, None]
    if classes:
        return mixed * ((own != 0).any(1, keepdim=True) & (other != 0).any(1, keepdim=True))
    return where(other.isnan(), own, mixed)


def choose(own: Tensor, other: Tensor, numbers: Tensor, *region: Tensor) -> Tensor:
    """`other` within a rectangle, which a region may narrow."""
    (top, bottom, left, right), (_, y, x) = columns(numbers), places(own)
    inside = (y >= top) & (y < bottom) & (x >= left) & (x < right)
    return where(inside & region[0][:, None] if region else inside, other, own)


def relabel(labels: Tensor, _: Tensor, old: Tensor, new: Tensor, count: int) -> Tensor:
    result = labels
    for k in range(count):
        result = where(labels == old[:, k, None, None, None], new[:, k, None, None, None], result)
    return result
