"""What an image's numbers mean: its dtype, each band's value range and nodata, and which bands are colour."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import isnan, nan
from typing import Any, NamedTuple

import numpy as np

from augwise.engine.steps import Paint, PerBand, Pick, Rescale, Step
from augwise.errors import InputError

UINT8, FLOAT32 = np.dtype(np.uint8), np.dtype(np.float32)
LARGEST = float(np.finfo(np.float32).max)  # values are worked on as float32
MOST_FILLS = 64  # that a `Units` remembers; declared ones live as long as the process
LIMITS: dict[np.dtype, tuple[float, float]] = {
    UINT8: (0, 255),
    np.dtype(np.uint16): (0, 65535),
    np.dtype(np.int16): (-32768, 32767),
    np.dtype(np.float16): (-65504, 65504),
    FLOAT32: (-LARGEST, LARGEST),
    np.dtype(np.float64): (-LARGEST, LARGEST),
}


class Range(NamedTuple):
    """One band's value range, and the bounds that results are clipped to: the range if known, or else the dtype's."""

    low: float
    span: float
    floor: float
    ceiling: float


class Units:
    """The ranges are worked out on first use, so that a pipeline of flips and crops never reads its whole input."""

    def __init__(
        self,
        dtype: np.dtype,
        nodata: Sequence[float],
        rgb: tuple[int, int, int] | None,
        find_ranges: Callable[[], Sequence[Range]],
    ) -> None:
        self.dtype = dtype
        self.bands = len(nodata)
        self.nodata = tuple(nodata)  # NaN for a band with none declared
        self.has_nodata = not all(map(isnan, nodata))
        self.rgb = rgb
        self._find_ranges = find_ranges
        self._ranges: Sequence[Range] = ()
        self._common: Units | None = None
        self._fills: dict[int, tuple[Paint, list[float]]] = {}
        self._rescaled: tuple[Rescale | None, Any] = None, None

    @property
    def ranges(self) -> Sequence[Range]:
        if not self._ranges:
            self._ranges = self._find_ranges()
        return self._ranges

    @property
    def common(self) -> "Units | None":
        """The units of one band, if all have the same range."""
        # Not a cached_property, whose lock would be held while the image is measured, and so hang a forked child.
        if self._common is None and len(set(self.ranges)) == 1:
            first = self.ranges[:1]
            self._common = Units(self.dtype, self.nodata[:1], None, lambda: first)
        return self._common

    @property
    def plain_bytes(self) -> bool:
        """Whether the values are uint8, over the whole of its range."""
        return self.dtype == UINT8 and all(band[:2] == (0, 255) for band in self.ranges)

    def at_nodata(self, image: np.ndarray) -> np.ndarray:
        """Which values of an HWC image equal their band's declared nodata."""
        return image == along_row(self.nodata, image)

    def missing(self, image: np.ndarray) -> np.ndarray | None:
        """Which values of an HWC image are nodata, or None if none is."""
        found = np.isnan(image) if image.dtype.kind == "f" and np.isnan(image.min()) else None
        if self.has_nodata:
            declared = self.at_nodata(image)
            found = declared if found is None else found | declared
        return found if found is not None and found.any() else None

    def decode(self, image: np.ndarray) -> np.ndarray:
        """A float32 copy of an HWC image, with NaN for nodata."""
        values = (image.clip(-LARGEST, LARGEST) if image.dtype == np.float64 else image).astype(np.float32, order="C")
        if self.has_nodata:
            np.copyto(values, nan, where=self.at_nodata(image))
        return values

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The reverse of `decode`, for values within the dtype's range. No valid value becomes nodata."""
        whole = self.dtype.kind != "f"
        if not self.has_nodata:
            return (np.rint(values) if whole else values).astype(self.dtype, copy=False)
        blank = np.isnan(values)
        image = (np.rint(np.where(blank, 0, values)) if whole else values).astype(self.dtype)
        np.copyto(image, along_row(self.beside_nodata(), image), "unsafe", self.at_nodata(image))
        blanks = [0 if whole and isnan(value) else value for value in self.nodata]
        np.copyto(image, along_row(blanks, image), "unsafe", blank)
        return image

    def clip(self, values: np.ndarray) -> np.ndarray:
        """Clips a float32 HWC image in place, to the range where that is known."""
        _, _, floors, ceilings = zip(*self.ranges, strict=True)
        return values.clip(along_row(floors, values), along_row(ceilings, values), out=values)

    def beside_nodata(self) -> list[float]:
        """For each band, the value that a valid result takes when it would land on nodata."""
        beside = []
        for band, nodata in enumerate(self.nodata):
            down = nodata > 0 and nodata >= self.ranges[band].ceiling
            if self.dtype.kind != "f":
                beside.append(0 if isnan(nodata) else nodata - 1 if down else nodata + 1)
            else:  # a step that float32 can see too, and no subnormal, which some code flushes to zero
                info = np.finfo(np.float16 if self.dtype == np.float16 else np.float32)
                step = max(abs(nodata) * float(info.eps), float(info.tiny))
                beside.append(nodata - step if down else nodata + step)
        return beside

    def paint(self, paint: Paint, invents: bool = False) -> list[float]:
        """The paint's value in each band, with NaN for nodata.

        The nodata value paints nodata. But 0 is also the default, so it does that only where pixels are invented.
        """
        values = per_band(paint.value, self.bands, "fill")
        if paint.relative:
            values = [band.low + band.span * value for band, value in zip(self.ranges, values, strict=True)]
        elif self.has_nodata:
            given = [_as_stored(value, self.dtype) for value in values]
            values = [
                nan if g == n and (invents or v) else v for v, g, n in zip(values, given, self.nodata, strict=True)
            ]
        if self.dtype.kind != "f" and any(isnan(v) and isnan(n) for v, n in zip(values, self.nodata, strict=True)):
            raise InputError(f"A {self.dtype} image can't be filled with NaN. Give a number, or its nodata value.")
        least, most = LIMITS[self.dtype]
        return [least if value < least else most if value > most else value for value in values]

    def border_fill(self, paint: Paint) -> list[float]:
        """`paint` for invented pixels. A pipeline has the same few fills call after call, unless it draws them."""
        known = self._fills.get(id(paint))  # by identity, since it may hold a list; the entry keeps it alive
        if known is None:
            if len(self._fills) >= MOST_FILLS:
                self._fills.clear()
            known = self._fills[id(paint)] = paint, self.paint(paint, invents=True)
        return known[1]

    def select(self, bands: Sequence[int]) -> "Units":
        """The units of an image made of these bands."""
        rgb = (0, 1, 2) if len(bands) == 3 else None
        if self.rgb and set(self.rgb) <= set(bands):
            rgb = (bands.index(self.rgb[0]), bands.index(self.rgb[1]), bands.index(self.rgb[2]))
        return Units(self.dtype, [self.nodata[i] for i in bands], rgb, lambda: [self.ranges[i] for i in bands])

    def joined(self, other: "Units") -> "Units":
        """The units of a mixture with an image whose ranges may have been measured apart."""

        def find() -> list[Range]:
            ranges = []
            for a, b in zip(self.ranges, other.ranges, strict=True):
                low, high = min(a.low, b.low), max(a.low + a.span, b.low + b.span)
                ranges.append(Range(low, high - low, min(a.floor, b.floor), max(a.ceiling, b.ceiling)))
            return ranges

        return self if other is self else Units(self.dtype, self.nodata, self.rgb, find)

    def as_float32(self) -> "Units":
        """The same ranges, for a float32 copy of the image with NaN as its nodata."""
        return Units(FLOAT32, [nan] * self.bands, self.rgb, lambda: self.ranges)

    def as_standardised(self) -> "Units":
        """What can be said, before it is measured, of an image that will be rescaled by its own statistics."""
        return Units(FLOAT32, [nan] * self.bands, self.rgb, lambda: [Range(0, 1, -LARGEST, LARGEST)] * self.bands)

    def after(self, step: Step) -> "Units":
        last = self._rescaled
        if last[0] is step:  # a pipeline ends on the same Normalize call after call
            return last[1]
        if isinstance(step, Rescale):
            self._rescaled = last = step, _rescale(self, step)
            return last[1]
        if isinstance(step, Pick) and len(step.order) != self.bands:
            return self.select(step.order)
        return self


def _rescale(units: Units, step: Rescale) -> Units:
    # Refers to the parts of `units`, not to it: a cycle would keep a measured image alive until the next collection.
    find_before = units._find_ranges if not units._ranges else units._ranges.__iter__

    def find() -> list[Range]:
        ranges = []
        for band, gain, offset in zip(find_before(), step.gain, step.offset, strict=True):
            low, span = band.low * gain + offset, band.span * gain
            # Only a conversion to 0..1 leaves a range that is known.
            known = abs(low) < 1e-6 and abs(span - 1) < 1e-6 and band.floor == band.low
            ranges.append(Range(0, 1, 0, 1) if known else Range(low, span, -LARGEST, LARGEST))
        return ranges

    return Units(FLOAT32, [nan] * units.bands, units.rgb, find)


def along_row(values: Sequence[float], image: np.ndarray) -> np.ndarray:
    """A value per band, to broadcast over an HWC image. NumPy is slow along an axis as short as the bands."""
    row = np.array(values, np.promote_types(image.dtype, np.float32))
    return row[0] if len({*values}) == 1 else np.tile(row, (image.shape[1], 1))


def per_band(value: PerBand, bands: int, name: str) -> Sequence[float]:
    if isinstance(value, (float, int)):
        return [value] * bands
    if len(value) == bands:
        return value
    if len(set(value)) == 1:
        return [value[0]] * bands
    raise InputError(f"{name} has {len(value)} values, but there are {bands} bands. Give one value, or one per band.")


def units_of(
    image: np.ndarray,
    value_range: tuple[tuple[float, float], ...] | None = None,
    nodata: float | tuple[float, ...] | None = None,
    rgb: tuple[int, int, int] | None = None,
) -> Units:
    """The units of an HWC image. `value_range` holds one pair, or one for each band."""
    declared = _declared(image.dtype, image.shape[2], value_range, nodata, rgb)
    if value_range is not None or image.dtype == UINT8:
        return declared
    return Units(image.dtype, declared.nodata, declared.rgb, lambda: _measure(image, declared))


@lru_cache(maxsize=64)
def _declared(
    dtype: np.dtype,
    bands: int,
    value_range: tuple[tuple[float, float], ...] | None,
    nodata: float | tuple[float, ...] | None,
    rgb: tuple[int, int, int] | None,
) -> Units:
    if dtype not in LIMITS:
        raise InputError(f"Images of dtype {dtype} are not supported. Convert to one of {', '.join(map(str, LIMITS))}.")
    if rgb is not None and max(rgb) >= bands:
        raise InputError(f"rgb={rgb} names a band that the image lacks: it has {bands}, counted from 0.")
    least, most = LIMITS[dtype]
    pairs = value_range or ((0, 255),)
    lows = per_band([low for low, _ in pairs], bands, "value_range")
    highs = per_band([high for _, high in pairs], bands, "value_range")
    ranges = [Range(low, high - low, max(low, least), min(high, most)) for low, high in zip(lows, highs, strict=True)]
    if any(band.floor >= band.ceiling for band in ranges):
        raise InputError(f"value_range={value_range} lies outside what {dtype} can hold.")
    blanks = [_as_stored(value, dtype) for value in per_band(nan if nodata is None else nodata, bands, "nodata")]
    return Units(dtype, blanks, rgb or ((0, 1, 2) if bands >= 3 else None), lambda: ranges)


def _as_stored(nodata: float, dtype: np.dtype) -> float:
    """The value that pixels of this dtype would hold, or NaN if they can't hold it, so that no pixel is nodata."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return float(dtype.type(nodata))
    least, most = LIMITS[dtype]
    return nodata if least <= nodata <= most and nodata == int(nodata) else nan


def _measure(image: np.ndarray, units: Units) -> list[Range]:
    """The smallest interval that holds 0, 1 and each band's valid values."""
    lows, highs = _extremes(image, ~units.at_nodata(image) if units.has_nodata else True)
    if not np.isfinite(highs - lows).all():
        lows, highs = _extremes(image, np.isfinite(image) & ~units.at_nodata(image))
    if units.rgb:
        rgb = list(units.rgb)
        lows[rgb], highs[rgb] = lows[rgb].min(), highs[rgb].max()
    least, most = LIMITS[image.dtype]
    return [
        Range(0, 1, 0, 1)
        if image.dtype.kind == "f" and high - low == 1
        else Range(max(low, least), min(high - low, LARGEST), least, most)
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
    ]


def _extremes(image: np.ndarray, valid: np.ndarray | bool) -> tuple[np.ndarray, np.ndarray]:
    # Down the rows first: NumPy vectorises that, and crawls along an axis as short as the bands.
    lows = np.fmin.reduce(image, axis=0, initial=0, where=valid).min(axis=0)
    highs = np.fmax.reduce(image, axis=0, initial=1, where=valid).max(axis=0)
    return lows.astype(float), highs.astype(float)
