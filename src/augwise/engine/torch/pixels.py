"""Spells each pixel step as a request for a kernel."""

from collections.abc import Sequence
from itertools import chain
from math import inf, nan

import numpy as np

from augwise.engine import masks as labels
from augwise.engine import steps as S
from augwise.engine.torch import values as V
from augwise.engine.torch.pictures import Picture
from augwise.engine.torch.schedule import Request, Work
from augwise.engine.units import Units, per_band


def as_affine(step: S.Step | None, units: Units) -> list[float] | None:
    """The numbers of `values.affine` for a step that is no more than that. No step gives those that change nothing."""
    bands = units.bands
    if step is None:
        return [1] * bands + [0] * bands + [-inf] * bands + [inf] * bands + [nan]
    if isinstance(step, S.Rescale):
        return [*step.gain, *step.offset, *[-inf] * bands, *[inf] * bands, 0 if step.blank else nan]
    if isinstance(step, S.Gain) and not step.pull:
        _, _, floors, ceilings = zip(*units.ranges, strict=True)
        return [*_gains(step, units), *floors, *ceilings, nan]
    return None


def _gains(step: S.Gain, units: Units) -> list[float]:
    """Each band's gain, and then each band's offset."""
    gains, shifts = per_band(step.gain, units.bands, "The gain"), per_band(step.shift, units.bands, "The shift")
    pivots = [0 if step.about_zero else band.low for band in units.ranges]
    each = zip(gains, shifts, pivots, units.ranges, strict=True)
    return [*gains, *[shift * band.span + pivot * (1 - gain) for gain, shift, pivot, band in each]]


def run_pixel(step: S.Pixel, values: Picture, units: Units) -> Work[Picture]:
    own, bands = (values,), range(units.bands)
    if numbers := as_affine(step, units):
        return (yield Request(V.affine, own, numbers))
    match step:
        case S.Overlay():
            return (yield Request(V.overlay, own, units.paint(step.fill), (np.asarray(step.alpha, np.float32),)))
        case S.Holes(fill=fill) if fill is not None:
            paints = np.array([units.paint(paint) for paint in (fill if isinstance(fill, list) else [fill])], "f4")
            if not len(step.rectangles):
                return values
            return (yield Request(V.stamp, own, (), (_holes(step, values, len(paints) > 1), paints), (True,)))
    ranges = [*chain(*units.ranges)]
    match step:
        case S.Gain():
            pool = dict(zip(units.rgb or (), step.pool or (), strict=False))
            pooling = [*[pool.get(band, 0) for band in bands], *[band in pool for band in bands]]
            return (
                yield Request(V.about_mean, own, [*ranges, *_gains(step, units), *pooling, step.pull, *values[2:4]])
            )
        case S.Gamma() if step.power != 1:
            return (yield Request(V.gamma, own, [*ranges, step.power]))
        case S.Curve():
            tables = tuple(np.atleast_2d(table).astype(np.float32) for table in (step.levels, step.slopes))
            return (yield Request(V.curve, own, [*ranges, step.levels.shape[-1] - 1, step.levels.ndim == 2], tables))
        case S.ColourMatrix() if units.rgb:
            return (yield Request(V.colour_matrix, own, [*ranges, *step.matrix], (), (units.rgb,)))
        case S.Hsv() if units.rgb and (step.hue or step.saturation or step.value):
            return (yield Request(V.hsv, own, [*ranges, step.hue, step.saturation, step.value], (), (units.rgb,)))
        case S.Noise():
            source, only = _source(step.seed, values, step.shared), -1 if step.band is None else step.band
            return (yield Request(V.noise, own, [*ranges, *source, step.a, step.b, only], (), (step.kind,)))
        case S.Holes():
            return (yield Request(V.speckle, own, [*ranges, *_source(step.seed, values)], (_holes(step, values),)))
        case S.Pick():
            pairs = [(units.ranges[i], new) for i, new in zip(step.order, units.after(step).ranges, strict=True)]
            maps = [(new.span / old.span, new.low - old.low * new.span / old.span, *new[2:]) for old, new in pairs]
            picked = yield taking(step.order, values)
            return (yield Request(V.affine, (picked,), [*chain(*zip(*maps, strict=True)), nan]))
    return values


def taking(order: Sequence[int], own: Picture, other: Picture | None = None) -> Request:
    return Request(V.take, (own, other or own), order)


def paint_mask(step: S.Pixel, mask: Picture) -> Work[Picture]:
    if not isinstance(step, (S.Holes, S.Overlay)) or step.fill_mask is None:
        return mask
    label = np.zeros((1, 1, mask.bands), mask.dtype)
    labels.paint(label, S.Holes([(0, 0, 1, 1)], fill_mask=step.fill_mask))
    which = _holes(step, mask) if isinstance(step, S.Holes) else (step.alpha >= 0.5).view(np.uint8)
    return (yield Request(V.stamp, (mask,), (), (which, label[0]), (False,)))


def _source(seed: int, values: Picture, shared: bool = False) -> tuple[int, ...]:
    """What places the noise. The seed goes in halves, which float32 holds exactly."""
    return *divmod(seed % 2**32, 65536), values.width, not shared


def _holes(step: S.Holes, picture: Picture, numbered: bool = False) -> np.ndarray:
    """A map of the holes. It is drawn on the host, since a grid has thousands and each pixel would test them all."""
    which = np.zeros((picture.height, picture.width), np.int32 if numbered else np.uint8)
    for number, (left, top, right, bottom) in enumerate(step.rectangles, 1):
        which[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)] = number if numbered else 1
    return which
