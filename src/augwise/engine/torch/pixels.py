"""Spells each pixel step as a request for a kernel."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from math import inf, nan

import numpy as np

from augwise.engine import masks as labels
from augwise.engine import steps as S
from augwise.engine.torch import values as V
from augwise.engine.torch.pictures import Picture
from augwise.engine.torch.schedule import Request
from augwise.engine.units import Range, Units, per_band


def as_affine(step: S.Step, units: Units) -> Sequence[float] | None:
    """The numbers of `values.affine` for a step that is no more than that."""
    if isinstance(step, S.Rescale):
        return _rescaling(step)
    if isinstance(step, S.Gain) and not step.pull:
        _, _, floors, ceilings = zip(*units.ranges, strict=True)
        return [*_gains(step, units.ranges), *floors, *ceilings, nan]
    return None


@lru_cache(maxsize=16)
def _rescaling(step: S.Rescale) -> tuple[float, ...]:
    bands = len(step.gain)
    return *step.gain, *step.offset, *[-inf] * bands, *[inf] * bands, 0 if step.blank else nan


def _gains(step: S.Gain, ranges: Sequence[Range]) -> list[float]:
    """Each band's gain, and then each band's offset."""
    gains = [*per_band(step.gain, len(ranges), "The gain")]
    for gain, shift, band in zip(gains.copy(), per_band(step.shift, len(ranges), "The shift"), ranges, strict=False):
        gains.append(shift * band.span + (0 if step.about_zero else band.low * (1 - gain)))
    return gains


@lru_cache(maxsize=16)
def _pooling(rgb: tuple[int, ...] | None, shares: tuple[float, ...] | None, bands: int) -> tuple[float, ...]:
    pool = dict(zip(rgb or (), shares or (), strict=False))
    return *[pool.get(band, 0) for band in range(bands)], *[band in pool for band in range(bands)]


def request_for(step: S.Pixel, values: Picture, units: Units) -> Request | None:
    """None if the step changes nothing. For a `Pick`, `values` has its bands in their new order already."""
    own = (values,)
    if numbers := as_affine(step, units):
        return Request(V.affine, own, numbers)
    if isinstance(step, S.Overlay):
        return Request(V.overlay, own, units.paint(step.fill), (np.asarray(step.alpha, np.float32),))
    if isinstance(step, S.Holes) and (fill := step.fill) is not None:
        paints = np.array([units.paint(paint) for paint in (fill if isinstance(fill, list) else [fill])], "f4")
        arrays = _holes(step, values, len(paints) > 1), paints
        return Request(V.stamp, own, (), arrays, (True,)) if len(step.rectangles) else None
    ranges = [*chain(*units.ranges)]  # only now, since they may have to be measured
    match step:
        case S.Gain():
            gains, pooling = _gains(step, units.ranges), _pooling(units.rgb, step.pool, units.bands)
            return Request(V.about_mean, own, [*ranges, *gains, *pooling, step.pull, values.height, values.width])
        case S.ColourMatrix() if units.rgb:
            return Request(V.colour_matrix, own, [*ranges, *step.matrix], (), (units.rgb,))
        case S.Hsv() if units.rgb and (step.hue or step.saturation or step.value):
            return Request(V.hsv, own, [*ranges, step.hue, step.saturation, step.value], (), (units.rgb,))
        case S.Gamma() if step.power != 1:
            return Request(V.gamma, own, [*ranges, step.power])
        case S.Curve():
            tables = tuple(np.atleast_2d(table).astype(np.float32) for table in (step.levels, step.slopes))
            return Request(V.curve, own, [*ranges, step.levels.shape[-1] - 1, step.levels.ndim == 2], tables)
        case S.Noise():
            source, only = _source(step.seed, values, step.shared), -1 if step.band is None else step.band
            return Request(V.noise, own, [*ranges, *source, step.a, step.b, only], (), (step.kind,))
        case S.Holes():
            return Request(V.speckle, own, [*ranges, *_source(step.seed, values)], (_holes(step, values),))
        case S.Pick():
            pairs = [(units.ranges[i], new) for i, new in zip(step.order, units.after(step).ranges, strict=True)]
            maps = [(new.span / old.span, new.low - old.low * new.span / old.span, *new[2:]) for old, new in pairs]
            return Request(V.affine, own, [*chain(*zip(*maps, strict=True)), nan])
    return None


def taking(order: Sequence[int], own: Picture, other: Picture | None = None) -> Request:
    return Request(V.take, (own, other or own), order)


def painting_mask(step: S.Holes | S.Overlay, mask: Picture) -> Request:
    label = np.zeros((1, 1, mask.bands), mask.dtype)
    labels.paint(label, S.Holes([(0, 0, 1, 1)], fill_mask=step.fill_mask))
    which = _holes(step, mask) if isinstance(step, S.Holes) else (step.alpha >= 0.5).view(np.uint8)
    return Request(V.stamp, (mask,), (), (which, label[0]), (False,))


def _source(seed: int, values: Picture, shared: bool = False) -> tuple[int, ...]:
    """What places the noise. The seed goes in halves, which float32 holds exactly."""
    return *divmod(seed % 2**32, 65536), values.width, not shared


def _holes(step: S.Holes, picture: Picture, numbered: bool = False) -> np.ndarray:
    """A map of the holes. It is drawn on the host, since a grid has thousands and each pixel would test them all."""
    which = np.zeros((picture.height, picture.width), np.int32 if numbered else np.uint8)
    for number, (left, top, right, bottom) in enumerate(step.rectangles, 1):
        which[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = number if numbered else 1
    return which
