"""The kernels that make each pixel from that pixel alone. They work on float32, with NaN for nodata."""

from math import inf, isnan

import torch
from torch import Tensor, where

from augwise.engine.torch.schedule import columns
from augwise.engine.units import Units

Colours = tuple[int, int, int]
_LOW_BITS = 0xFFFFFFFF


def decoding(units: Units) -> tuple[float, ...]:
    """The numbers for `decode`: what a negative value lacks if it is unsigned bits, and each band's nodata."""
    return 65536 if units.dtype.char == "H" else 0, *units.nodata


def decode(stored: Tensor, numbers: Tensor) -> Tensor:
    values, numbers = stored.float(), numbers[(..., *[None] * (stored.ndim - 2))]
    if stored.dtype == torch.int16:
        values = where(values < 0, values + numbers[:, :1], values)
    return where(values == numbers[:, 1:], torch.nan, values)


def encoding(units: Units) -> list[float]:
    """The numbers for `encode`: each band's nodata, what is written for it, and what a valid value takes instead."""
    blanks = [0 if units.dtype.kind != "f" and isnan(value) else value for value in units.nodata]
    return [*units.nodata, *blanks, *(units.beside_nodata() if units.has_nodata else blanks)]


def encode(values: Tensor, numbers: Tensor, dtype: torch.dtype) -> Tensor:
    nodata, blank, beside = numbers[:, :, None, None].chunk(3, 1)
    if dtype == torch.float16:  # a compiler may drop a cast to half and back, so nearness stands in for equality
        lands = (values - nodata).abs() <= (beside - nodata).abs() / 2
    else:
        values = values if dtype.is_floating_point else values.round()
        lands = values == nodata
    values = where(values.isnan(), blank, where(lands, beside, values))
    if dtype == torch.int16:
        values = where(values > 32767, values - 65536, values)
    return (values if dtype.is_floating_point else values.int()).to(dtype)  # a float past 127 may saturate as a byte


def affine(values: Tensor, numbers: Tensor) -> Tensor:
    gain, offset, floor, ceiling, blank = columns(numbers, *[values.shape[1]] * 4)
    return where(values.isnan(), blank, (values * gain + offset).clamp(floor, ceiling))


class _Ranges:
    """Each band's range, which leads a kernel's numbers. `rest` holds those that follow, in groups of `widths`."""

    def __init__(self, values: Tensor, numbers: Tensor, *widths: int) -> None:
        ranges, *self.rest = columns(numbers, 4 * values.shape[1], *widths)
        self.low, self.span, self.floor, self.ceiling = (ranges[:, k::4] for k in range(4))
        self.unit = (values - self.low) * (1 / self.span)

    def stored(self, unit: Tensor) -> Tensor:
        return (unit * self.span + self.low).clamp(self.floor, self.ceiling)


def places(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each value's band, row and column."""
    band, y, x = (torch.arange(size, device=values.device) for size in values.shape[1:])
    return band[:, None, None], y[:, None], x


def about_mean(values: Tensor, numbers: Tensor) -> Tensor:
    """A gain that pulls towards each band's mean, or towards the mean of the `pooled` bands, weighted by `shares`."""
    bands = _Ranges(values, numbers, *[values.shape[1]] * 4)
    gain, offset, shares, pooled, pull, height, width = bands.rest
    _, y, x = places(values)
    valid = (bands.unit.abs() < inf) & (y < height) & (x < width)
    count = valid.sum((2, 3), keepdim=True)
    mean, shares = where(valid, bands.unit, 0.0).sum((2, 3), keepdim=True) / count.clamp(min=1), shares * (count > 0)
    whole = shares.sum(1, keepdim=True)
    mean = where((pooled > 0) & (whole != 0), (mean * shares).sum(1, keepdim=True) / whole, mean)
    return (values * gain + (offset + pull * mean * bands.span)).clamp(bands.floor, bands.ceiling)


def gamma(values: Tensor, numbers: Tensor) -> Tensor:
    bands = _Ranges(values, numbers)
    raised = bands.unit.abs() ** bands.rest[0]
    return bands.stored(where(bands.unit > 0, raised, where(bands.unit < 0, -raised, bands.unit)))


def curve(values: Tensor, numbers: Tensor, levels: Tensor, slopes: Tensor) -> Tensor:
    bands = _Ranges(values, numbers)
    last, own_rows = bands.rest
    fine = bands.unit * last
    entry = torch.minimum(fine.nan_to_num(0).round().clamp(min=0), last)
    at = _samples(values), places(values)[0] * own_rows.long(), entry.long()
    return bands.stored(levels[at] + slopes[at] * ((fine - entry) / last))


def _samples(values: Tensor) -> Tensor:
    return torch.arange(len(values), device=values.device)[:, None, None, None]


def _recoloured(values: Tensor, bands: _Ranges, rgb: Colours, colours: list[Tensor], whole: Tensor) -> Tensor:
    """A pixel that lacks one of its colours, so that `whole` is NaN, keeps the others as they are."""
    band = places(values)[0]
    unit = where(band == rgb[0], colours[0], where(band == rgb[1], colours[1], colours[2]))
    changes = ((band == rgb[0]) | (band == rgb[1]) | (band == rgb[2])) & ~whole.isnan()
    return where(changes, bands.stored(unit), values)


def colour_matrix(values: Tensor, numbers: Tensor, rgb: Colours) -> Tensor:
    bands = _Ranges(values, numbers)
    (red, green, blue), m = (bands.unit[:, band, None] for band in rgb), bands.rest
    colours = [red * m[k] + green * m[k + 1] + blue * m[k + 2] for k in (0, 3, 6)]
    return _recoloured(values, bands, rgb, colours, red + green + blue)


def hsv(values: Tensor, numbers: Tensor, rgb: Colours) -> Tensor:
    bands = _Ranges(values, numbers)
    (red, green, blue), (hue, saturation, lift) = (bands.unit[:, band, None] for band in rgb), bands.rest
    value = red.maximum(green).maximum(blue)
    chroma = value - red.minimum(green).minimum(blue)
    lean = where(value == red, green - blue, where(value == green, blue - red, red - green))
    sixths = lean / chroma.clamp(min=1e-20) + (6 * hue + where(value == red, 0, where(value == green, 2, 4)))
    top = value.maximum(chroma)  # the value itself, unless a colour lies below the range
    share = where(chroma > 1e-6, (chroma / top + saturation).clamp(0, 1), 0.0)
    least, most = (((end - bands.low) / bands.span)[:, rgb[0], None] for end in (bands.floor, bands.ceiling))
    raised, only_hue = (value + lift).clamp(least, most), (saturation == 0) & (lift == 0)
    chroma = where(only_hue, chroma, share * (top + (raised - value)).clamp(min=0))
    value, colours = where(only_hue, value, raised), []
    for own in (0, 2, 4):  # a colour is full within one sixth of a turn from its own hue, and absent beyond two
        away = sixths - own
        colours.append(value - chroma * ((away - 6 * (away / 6 + 0.5).floor()).abs() - 1).clamp(0, 1))
    return _recoloured(values, bands, rgb, colours, red + green + blue)


def _uniform(values: Tensor, high: Tensor, low: Tensor, width: Tensor, apart: Tensor) -> Tensor:
    """The CPU's hash of the seed and each value's place in an HWC frame, in 64 bits that never overflow."""
    band, y, x = places(values)
    bits = high.long() * 65536 + low.long() + (y * width.long() + x) * values.shape[1] + band * apart.long()
    bits = bits & _LOW_BITS
    bits = ((bits ^ (bits >> 16)) * 0x7FEB352D) & _LOW_BITS
    bits = ((bits ^ (bits >> 15)) * (0x846CA68B - 2**32)) & _LOW_BITS
    return ((bits ^ (bits >> 16)) >> 9).float() * 2.0**-23 + 2.0**-24


def _normal(uniform: Tensor) -> Tensor:
    """The CPU's own approximation of the quantile. `erfinv` would differ from it by up to 0.2%."""
    x = uniform * 2 - 1
    rest = ((1 - x) * (1 + x)).view(torch.int32)
    m = (rest & 0x007FFFFF).float() * 2.0**-23
    w = (127 - (rest >> 23)).float() - m * (1.42467 + m * (-0.589445 + m * 0.165564))
    return x * (1.25222 + w * (0.23138 + w * (0.00617864 + w * (-0.00114816 + w * (5.44678e-05 + w * -8.87859e-07)))))


def noise(values: Tensor, numbers: Tensor, kind: str) -> Tensor:
    bands = _Ranges(values, numbers)
    *source, a, b, only = bands.rest
    chance = _uniform(values, *source)
    if kind == "normal":
        noisy = values + a * bands.span + _normal(chance) * (b * bands.span)
    elif kind == "factor":
        noisy = values * (chance * (b - a) + a)
    else:
        noisy = where(chance < a, bands.low, where(chance > 1 - b, bands.low + bands.span, values))
    spared = values.isnan() | ((only >= 0) & (places(values)[0] != only))
    return where(spared, values, noisy.clamp(bands.floor, bands.ceiling))


def speckle(values: Tensor, numbers: Tensor, which: Tensor) -> Tensor:
    bands = _Ranges(values, numbers)
    return where((which[:, None] > 0) & ~values.isnan(), bands.stored(_uniform(values, *bands.rest)), values)


def stamp(values: Tensor, _: Tensor, which: Tensor, paints: Tensor, spares_nan: bool) -> Tensor:
    """Writes paint number `which`, counted from 1, in any dtype."""
    which = which[:, None].long()
    painted = paints[_samples(values), (which - 1).clamp(min=0), places(values)[0]]
    return where((which > 0) & ~values.isnan() if spares_nan else which > 0, painted, values)


def overlay(values: Tensor, numbers: Tensor, alpha: Tensor) -> Tensor:
    paint, alpha = numbers[:, :, None, None], alpha[:, None]
    return where((alpha > 0) & ~values.isnan(), where(alpha < 1, values + (paint - values) * alpha, paint), values)


def take(own: Tensor, other: Tensor, order: Tensor) -> Tensor:
    """The bands in `order`, of any dtype. Those of `other` are numbered after the picture's own."""
    return torch.cat([own, other], 1)[_samples(own)[:, :, 0, 0], order.long()]
