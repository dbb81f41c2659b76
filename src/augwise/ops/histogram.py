"""Contrast that is set by the image's own histogram."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.keys import Stream
from augwise.engine.steps import Curve, Measure, Step
from augwise.engine.units import Units
from augwise.ops.bands import by_colour, call_with_valid
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric

# From the counts in evenly spaced bins to each bin's new unit value, or None to leave the band as it is.
Rule = Callable[[np.ndarray], np.ndarray | None]

_FINE_BINS = 255 * 16 + 1  # for images deeper than bytes; every 255th of the range is still the centre of a bin


def _count(bins: np.ndarray, band: int, valid: np.ndarray | None, size: int = 256) -> np.ndarray:
    return cv2.calcHist([bins], [band], valid, [size], [0, size]).ravel().astype(np.int64)


def _histograms(image: np.ndarray, units: Units) -> list[np.ndarray]:
    """Each band's valid values, counted. Those beyond the range count at its ends."""
    missing, histograms = units.missing(image), []
    for band, (low, span, _, _) in enumerate(units.ranges):
        valid = None if missing is None else (~missing[..., band]).view(np.uint8)
        if image.dtype == np.uint8 and (low, span) == (0, 255):
            histograms.append(_count(image, band, valid) if units.bands <= 4 else _count(image[..., band], 0, valid))
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            places = (image[..., band] - np.float32(low)) * np.float32((_FINE_BINS - 1) / span) + np.float32(0.5)
            histograms.append(_count(places.clip(0, _FINE_BINS - 1).astype(np.uint16), 0, valid, _FINE_BINS))
    size = max(map(len, histograms))
    # A curve has one length for all bands, so bytes beside finer bands move to the fine bins.
    return [counts if len(counts) == size else np.kron(counts, np.arange(16) == 0)[:size] for counts in histograms]


def _remap(name: str, rule: Rule) -> Measure:
    def curve(image: np.ndarray, units: Units) -> list[Curve]:
        histograms = _histograms(image, units)
        last = len(histograms[0]) - 1
        tables = [rule(counts) for counts in histograms]
        levels = np.array([np.arange(last + 1) / last if table is None else table for table in tables], np.float32)
        # The gentler of the two neighbouring slopes, so that values between bins keep their order.
        rises, slopes = (levels[:, 1:] - levels[:, :-1]) * last, np.zeros_like(levels)
        slopes[:, 1:-1] = np.minimum(rises[:, 1:], rises[:, :-1]).clip(0)
        slopes[[table is None for table in tables]] = 1
        return [Curve(levels, slopes)]

    return Measure(name, curve)


def _flatten(counts: np.ndarray) -> np.ndarray | None:
    """OpenCV's equalisation: the share of values up to each bin, leaving out the darkest one."""
    above = counts.cumsum() - counts[(counts > 0).argmax()]
    return np.maximum(above, 0) / above[-1] if above[-1] else None


def _flatten_as_pillow(counts: np.ndarray) -> np.ndarray | None:
    """The share of values below each bin, leaving out the brightest one. On bytes, Pillow counts in whole steps."""
    below = counts.cumsum() - counts
    total = below[-1 - (counts[::-1] > 0).argmax()]
    if len(counts) > 256:
        return np.minimum(below / total, 1) if total else None
    step = total // 255
    return np.minimum((below + step // 2) // step, 255) / 255 if step else None


def _stretch(counts: np.ndarray, cutoff: float = 0, ignore: int | None = None, flat: bool = False) -> np.ndarray | None:
    last = len(counts) - 1
    if ignore is not None:
        counts[ignore * last // 255] = 0
    running = counts.cumsum()
    cut = running[-1] * cutoff // 100
    low, high = running.searchsorted(cut, "right"), running.searchsorted(running[-1] - cut)
    if high <= low:
        return None
    if flat:
        table = (running - running[low]) / (running[high] - running[low])
    else:
        scale = 255 / (high - low)
        levels = np.arange(last + 1) * scale - low * scale
        table = (np.floor(levels) if last == 255 else levels) / 255  # Pillow rounds bytes down
    table = table.clip(0, 1)
    if ignore is not None:
        table[ignore * last // 255] = ignore / 255
    return table


def equalize() -> Step:
    """Pillow's `ImageOps.equalize`, on each band."""
    return _remap("equalisation", _flatten_as_pillow)


def autocontrast() -> Step:
    """Pillow's `ImageOps.autocontrast`, on each band."""
    return _remap("contrast stretch", _stretch)


class Equalize(Photometric):
    """Flattens each band's histogram over the value range, as OpenCV ("cv") or Pillow ("pil") does.

    Without `by_channels` the rgb bands keep their colour, and only their luma is equalised.
    """

    mode: Literal["cv", "pil"] = "cv"
    by_channels: bool = True

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        rule = _flatten if self.mode == "cv" else _flatten_as_pillow
        apart = [_remap("equalisation", rule)]
        if self.by_channels:
            return apart

        def on_luma(image: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
            coded = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
            table = rule(_count(coded, 0, valid))
            if table is None:
                return image
            coded[..., 0] = cv2.LUT(coded[..., 0], np.rint(table * 255).astype(np.uint8))
            return cv2.cvtColor(coded, cv2.COLOR_YCrCb2RGB)

        return by_colour(frame, call_with_valid("equalisation of luma", on_luma), apart)


class AutoContrast(Photometric):
    """Spreads each band over the value range: in a straight line as Pillow does ("pil"), or by its histogram ("cdf").

    `cutoff` percent of the values at each end are clipped. The level `ignore`, of 0..255, is not counted or changed.
    """

    cutoff: Annotated[float, Field(ge=0, le=100)] = 0.0
    ignore: Annotated[int, Field(ge=0, le=255)] | None = None
    method: Literal["cdf", "pil"] = "cdf"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        rule = partial(_stretch, cutoff=self.cutoff, ignore=self.ignore, flat=self.method == "cdf")
        return [_remap("contrast stretch", rule)]
