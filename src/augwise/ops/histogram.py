"""Contrast that is set by the image's own histogram."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.cpu.histograms import count_bins, count_levels
from augwise.engine.keys import Stream
from augwise.engine.steps import Curve, Measure, Step
from augwise.engine.units import Units
from augwise.ops.bands import by_colour, call_with_valid
from augwise.ops.frame import Frame
from augwise.ops.tone import Photometric

# From the counts in evenly spaced bins to each bin's new unit value, or None to leave the band as it is.
Rule = Callable[[np.ndarray], np.ndarray | None]

_FINE_BINS = 255 * 16 + 1  # for images deeper than bytes; every 255th of the range is still the centre of a bin


def _histograms(image: np.ndarray, units: Units) -> np.ndarray:
    """Each band's valid values, counted. Those beyond the range count at its ends."""
    plain = units.plain_bytes
    if plain and units.bands <= 4 and not units.has_nodata:
        return count_levels(image)
    if image.dtype.kind == "f" and image.dtype != np.float32:
        image, units = units.decode(image), units.as_float32()
    size, (lows, spans, _, _) = 256 if plain else _FINE_BINS, np.array(units.ranges).T
    with np.errstate(over="ignore"):
        numbers = np.tile(np.array([units.nodata, lows, (size - 1) / spans], np.float32), image.shape[1])
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    return np.asarray(count_bins(rows, units.bands, *numbers, size), np.int64)


def _remap(name: str, rule: Rule) -> Measure:
    def curve(image: np.ndarray, units: Units) -> list[Curve]:
        histograms = _histograms(image, units)
        last = len(histograms[0]) - 1
        tables = [rule(counts) for counts in histograms]
        levels = np.array([np.arange(last + 1) / last if table is None else table for table in tables], np.float32)
        slopes = np.zeros(levels.shape, np.float32)
        if last > 255:  # the gentler of the two neighbouring slopes, so that values between bins keep their order
            rises = (levels[:, 1:] - levels[:, :-1]) * last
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
    cut = int(running[-1] * cutoff // 100)
    low, high = running.searchsorted(cut, "right"), running.searchsorted(running[-1] - cut)
    if high <= low:
        return None
    table, inner = np.zeros(last + 1, np.float32), slice(low, high + 1)
    table[high:] = 1
    if flat:
        table[inner] = (running[inner] - running[low]) / (running[high] - running[low])
    elif last == 255:  # Pillow rounds bytes down
        table[inner] = np.arange(high - low + 1) * 255 // (high - low) / 255
    else:
        table[inner] = np.arange(high - low + 1) / (high - low)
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
            table = rule(cv2.calcHist([coded], [0], valid, [256], [0, 256]).ravel().astype(np.int64))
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
