"""A pass's moves: each pixel's centre goes backwards through all of them, and the source is read once."""

from collections.abc import Sequence
from functools import cache
from math import ceil, inf, nan, pi
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, where

from augwise.engine.cpu.kernel.coordinates import SLACK, SUBPIXELS
from augwise.engine.geometry import IDENTITY
from augwise.engine.plan import Fill, Pass
from augwise.engine.steps import BorderMode, Field
from augwise.engine.torch.pictures import Picture
from augwise.engine.torch.schedule import Request, columns
from augwise.engine.torch.values import affine, decode, decoding
from augwise.engine.units import FLOAT32, Units

_MODES = {mode: number for number, mode in enumerate(get_args(BorderMode))}
_CONSTANT, _REPLICATE, _WRAP, _REFLECT_101 = (_MODES[mode] for mode in ("constant", "replicate", "wrap", "reflect_101"))
_SLOT = 12  # numbers for a move: its border mode, its input's height and width, and nine of its own
_NO_SHIFTS = np.zeros((2, 2, 2), np.float32)
_TAPS = {"linear": 2, "cubic": 4, "lanczos": 8}


def _holds_field(slot: int) -> bool:
    """Slots go matrix, matrix, field, and so on. Moves skip those that don't suit, so most passes fit the same few."""
    return slot % 3 == 2


@cache
def _unchanged(bands: int) -> tuple[float, ...]:
    """The numbers of an `affine` that does nothing."""
    return *[1.0] * bands, *[0.0] * bands, *[-inf] * bands, *[inf] * bands, nan


class Route:
    """A pass's window and moves as numbers, and the requests that follow them."""

    def __init__(self, job: Pass) -> None:
        self.job, self.places = job, []  # each move's slot
        self.grids: tuple[np.ndarray, ...] = ()
        self.numbers: list[float] = [*job.window]
        (_, _, height, width), moves, slot = job.window, job.moves[::-1], 0
        while moves or slot < 2 or (slot > 2 and slot % 3):
            field = _holds_field(slot)
            move: Any = moves.pop() if moves and isinstance(moves[-1], Field) == field else None
            self.numbers += _MODES[move.border.mode] if move and move.border else _REPLICATE, height, width
            if field:
                grid = np.asarray(move.shifts, np.float32) if move else _NO_SHIFTS
                self.grids += (grid,)
            own = (*grid.shape, 0, 0, 0) if field else move.matrix if move else IDENTITY
            self.numbers += own if len(own) == 9 else (*own, 0, 0, 1)
            if move:
                self.places.append(slot)
                height, width = move.height, move.width
            slot += 1
        self.slots = slot

    def sampling(self, source: Picture, units: Units, fills: Sequence[Fill], then: Sequence[float] | None) -> Request:
        """Resamples the image as stored, paints the fills, and applies the numbers of an `affine`."""
        job, nothing = self.job, _unchanged(units.bands)
        (across, down), bounds = job.footprint, nothing[2 * units.bands : -1]
        kernel, kind = resample, job.interpolation if job.interpolation in _TAPS else "linear"
        extents: tuple[int, ...] = job.height, job.width
        if across != 1 or down != 1:
            kernel, kind, extents = average, "area", (*extents, ceil(down) + 1, ceil(across) + 1)
        if kind != "linear" and (kind != "area" or units.dtype.kind == "f"):  # overshoot, or a long sum
            _, _, floors, ceilings = zip(*units.ranges, strict=True)
            bounds = floors + ceilings
        numbers = [*self.numbers, *self._paints(units, fills), *decoding(units), *(then or nothing), *bounds]
        numbers += across, down, job.interpolation not in (None, "nearest")
        return Request(kernel, (source,), numbers, self.grids, (kind, self.slots), FLOAT32, extents)

    def filling(self, values: Picture, units: Units, fills: Sequence[Fill]) -> Request:
        return Request(fill, (values,), [*self.numbers, *self._paints(units, fills)], self.grids, (self.slots,))

    def copying(self, mask: Picture, fills: Sequence[bytes]) -> Request:
        """`fills` has, for each move, the pixel that its constant border shows."""
        shown = [bytes(mask.bands * mask.dtype.itemsize)] * self.slots
        for place, pixel in zip(self.places, fills, strict=True):
            shown[place] = pixel
        arrays = np.frombuffer(b"".join(shown), mask.dtype).reshape(self.slots, -1), *self.grids
        return Request(copy, (mask,), self.numbers, arrays, (self.slots,), None, (self.job.height, self.job.width))

    def _paints(self, units: Units, fills: Sequence[Fill]) -> list[float]:
        """For each slot, whether its border is painted now, and with what."""
        size = 1 + units.bands
        paints = [0.0] * (size * self.slots)
        for step in fills:
            start = size * self.places[step.move]
            paints[start : start + size] = 1, *units.border_fill(step.border.fill)
        return paints


def _locate(route: Tensor, grids: Sequence[Tensor], ys: Tensor, xs: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Source x and y, and how much of each pixel each slot's frame covers: negative where its centre is outside."""
    x, y = xs.float()[None, None, None, :] + 0.5, ys.float()[None, None, :, None] + 0.5
    coverages: list[Tensor] = []
    for slot in reversed(range((route.shape[1] - 4) // _SLOT)):
        mode, height, width, a, b, c, d, e, f, g, h, k = route[:, 4 + slot * _SLOT :][:, :_SLOT].split(1, 1)
        if _holds_field(slot):
            shift = _shift(grids[slot // 3], y * ((a - 1) / height), x * ((b - 1) / width), a, b)
            x, y = x + shift[:, :1], y + shift[:, 1:2]
        else:
            scale = 1 / (x * g + (y * h + k)).clamp(min=1e-9)  # beyond the horizon is far outside
            x, y = (x * a + (y * b + c)) * scale, (x * d + (y * e + f)) * scale
        coverage = _overlap(x, width) * _overlap(y, height)
        inside = (x >= -SLACK) & (x <= width + SLACK) & (y >= -SLACK) & (y <= height + SLACK)
        coverages.insert(0, where(mode == _CONSTANT, where(inside, coverage, -1e-30 - coverage), 1.0))
        x, y = _fold(x, width, mode), _fold(y, height, mode)
    return (x * SUBPIXELS + 0.5).floor() / SUBPIXELS, (y * SUBPIXELS + 0.5).floor() / SUBPIXELS, coverages


def _shift(grid: Tensor, y: Tensor, x: Tensor, rows: Tensor, count: Tensor) -> Tensor:
    samples, planes = torch.arange(len(grid), device=grid.device)[:, None, None, None], grid[..., :2].movedim(3, 1)
    top, left = _within(y, rows - 1), _within(x, count - 1)
    a, b, c, d = (_read(planes, samples, top + down, left + across) for down in (0, 1) for across in (0, 1))
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return upper + (lower - upper) * (y - top)


def _overlap(x: Tensor, size: Tensor) -> Tensor:
    return ((torch.minimum(x, size - x) + 0.5) * 1.0005 - 0.00025).clamp(0, 1)


def _fold(x: Tensor, size: Tensor, mode: Tensor) -> Tensor:
    """Brings x between the outermost pixel centres, as the border mode says."""
    inset = (mode == _REFLECT_101).float() * 0.5
    period = where(mode == _WRAP, size, 2 * (size - 2 * inset) + 1e-9)
    folded = x - inset - ((x - inset) / period).floor() * period
    folded = where(mode == _WRAP, folded, torch.minimum(folded, period - folded)) + inset
    return torch.minimum(where((mode == _CONSTANT) | (mode == _REPLICATE), x, folded).clamp(min=0.5), size - 0.5)


def _within(x: Tensor, size: Tensor) -> Tensor:
    """An index below `size`. It is bounded as an integer, so that not even NaN can point outside."""
    return torch.minimum(x.long().clamp(min=0), size.long() - 1)


def _read(stack: Tensor, rows: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """Every band, at indices for each band or for all."""
    if y.shape[1] == 1:
        return stack[rows[:, 0], :, y[:, 0], x[:, 0]].movedim(-1, 1)
    return stack[rows, torch.arange(y.shape[1], device=y.device).view(-1, *[1] * (y.ndim - 2)), y, x]


def _nearest(source: Tensor, route: Tensor, rows: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """A tie goes towards the middle, so that resizing and flipping commute."""
    left, top, height, width = route[:, :4].split(1, 1)
    x, y = (_within(where(2 * v > size, v.ceil() - 1, v), size) for v, size in ((x, width), (y, height)))
    return _read(source, rows.long(), y + top.long(), x + left.long())


def _tap(x: Tensor, start: Tensor, size: Tensor, span: Tensor, kind: str, tap: Tensor | int) -> tuple[Tensor, Tensor]:
    """Along one axis, pixel number `tap` of those around x, and its weight."""
    pixel = (x - (0.5 * span if kind == "area" else 0.5 * _TAPS[kind] - 0.5)).floor() + tap
    away = (pixel + 0.5 - x).abs()
    if kind == "cubic":
        near = (away * 1.25 - 2.25) * away * away + 1
        weight = where(away < 1, near, ((away * -0.75 + 3.75) * away - 6) * away + 3)
    elif kind == "lanczos":
        away = away.clamp(min=1e-6) * pi
        weight = away.sin() * (away / 4).sin() * 4 / (away * away)
    else:
        weight = (0.5 * span + 0.5 - away).clamp(0, 1)
    return _within(pixel, size) + start.long(), weight


def resample(source: Tensor, numbers: Tensor, *rest: Tensor) -> Tensor:
    """A value is nodata if its nearest source is, and otherwise blends the valid sources."""
    kind, slots, bands = str(rest[-2]), int(rest[-1]), source.shape[1]
    grids, (ys, xs, *taps) = rest[: slots // 3], rest[slots // 3 : -2]
    widths = 4 + slots * _SLOT, slots * (1 + bands), 1 + bands, 1 + 4 * bands, bands, bands
    route, paints, coding, then, floor, ceiling, across, down, blends, rows = columns(numbers, *widths)
    x, y, coverages = _locate(route, grids, ys, xs)
    if kind == "linear" and torch.compiler.is_compiling():  # only what has the result's shape joins its kernel
        x, y = x.expand(-1, bands, -1, -1), y.expand(-1, bands, -1, -1)
    centre = decode(_nearest(source, route, rows, x, y), coding[:, :, 0, 0])
    parts = [centre, rows.long(), x, y, across, down, *route[:, :4].split(1, 1)]

    def weighed(parts: list[Tensor], tap_y: Tensor | int, tap_x: Tensor | int) -> tuple[Tensor, Tensor]:
        centre, rows, x, y, across, down, left, top, height, width = parts
        (y, y_weight), (x, x_weight) = (
            _tap(y, top, height, down, kind, tap_y),
            _tap(x, left, width, across, kind, tap_x),
        )
        # Summing differences from the nearest value keeps a flat image exactly flat, and a copy exact.
        change, weight = decode(_read(source, rows, y, x), coding[:, :, 0, 0]) - centre, y_weight * x_weight
        return where(change.abs() < inf, change * weight, 0.0), where(change.abs() < inf, weight, 0.0)

    if kind == "linear":
        a, b, c, d = weighed(parts, 0, 0), weighed(parts, 0, 1), weighed(parts, 1, 0), weighed(parts, 1, 1)
        change = (a[0] + b[0] + c[0] + d[0]) / (a[1] + b[1] + c[1] + d[1])
    else:  # the taps are two more dimensions, so that one graph serves any number of them
        taps = taps or [torch.arange(_TAPS[kind], device=source.device)] * 2
        changes, weights = weighed([part[..., None, None] for part in parts], taps[0][:, None], taps[1])
        change = changes.sum((4, 5)) / weights.sum((4, 5))
    values = where(change.isnan() | (blends == 0), centre, centre + change).clamp(floor, ceiling)
    return affine(_paint(values, paints, coverages), then[:, :, 0, 0])


def average(source: Tensor, numbers: Tensor, *rest: Tensor) -> Tensor:
    """Has a turn of its own, so that samples which shrink first join the others for the rest of their pass."""
    return resample(source, numbers, *rest)


def fill(values: Tensor, numbers: Tensor, *rest: Tensor) -> Tensor:
    """Borders that come after other pixel steps. Finding them again costs less than keeping them."""
    slots, (_, bands, height, width) = int(rest[-1]), values.shape
    route, paints = columns(numbers, 4 + slots * _SLOT, slots * (1 + bands))
    ys, xs = torch.arange(height, device=values.device), torch.arange(width, device=values.device)
    return _paint(values, paints, _locate(route, rest[:-1], ys, xs)[2])


def _paint(values: Tensor, paints: Tensor, coverages: list[Tensor]) -> Tensor:
    """Nodata on either side makes a border's edge hard."""
    for numbers, coverage in zip(paints.chunk(len(coverages), 1), coverages, strict=True):
        paint, coverage = numbers[:, 1:], where(numbers[:, :1] > 0, coverage, 1.0)
        mixed = values + (paint - values) * (1 - coverage.abs())
        values = where(mixed.isnan() | (coverage.abs() <= 1e-6), where(coverage < 0, paint, values), mixed)
    return values


def copy(mask: Tensor, numbers: Tensor, fills: Tensor, *rest: Tensor) -> Tensor:
    """The nearest pixels, exactly, in any dtype."""
    route, rows = columns(numbers, numbers.shape[1] - 1)
    x, y, coverages = _locate(route, rest[:-3], rest[-3], rest[-2])
    labels = _nearest(mask, route, rows, x, y)
    for slot, coverage in enumerate(coverages):
        labels = where(coverage < 0, fills[:, slot, : mask.shape[1], None, None], labels)
    return labels
