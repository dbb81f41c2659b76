"""Spells a pass's moves and pixel steps as the table of numbers that the kernel interprets."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from math import isnan, nan
from struct import Struct
from typing import Any

import numpy as np

from augwise.engine import steps as S
from augwise.engine.cpu.kernel import layout as L
from augwise.engine.plan import Fill, Pass
from augwise.engine.units import Units, per_band

_MODES = {
    "replicate": L.REPLICATE,
    "constant": L.CONSTANT,
    "reflect": L.REFLECT,
    "reflect_101": L.REFLECT_101,
    "wrap": L.WRAP,
}
_NOISES = {"normal": L.NORMAL, "factor": L.FACTOR, "impulse": L.IMPULSE}
_NO_DATA, _LAST_ROW = memoryview(b""), (0.0, 0.0, 1.0)


@lru_cache(maxsize=256)
def _packer(count: int) -> Callable[..., bytes]:
    return Struct(f"{count}d").pack  # three times as fast as NumPy's conversion of a list


@lru_cache(maxsize=64)
def _rescaling(step: S.Rescale) -> tuple[float, ...]:
    """A pipeline ends on the same rescale call after call."""
    numbers = len(step.gain), 0 if step.blank else nan, *step.gain, *step.offset
    return tuple(map(float, (L.RESCALE, L.STEP_HEAD + len(numbers), 0, *numbers)))


class Table:
    """`numbers` holds the footprint, the moves, nodata and then the pixel steps. Bulky arrays are kept apart.

    `units` are those of the result.
    """

    __slots__ = ("_arrays", "_units_at", "most_bands", "nodata_at", "numbers", "steps_at", "units")

    def __init__(self, job: Pass, footprint: tuple[float, float], units: Units, pixels: Sequence[S.Pixel]) -> None:
        numbers = self.numbers = [*footprint, *job.linear]
        self.units, self.most_bands = units, units.bands
        self.nodata_at = self._units_at = 0
        self._arrays: list[np.ndarray] = []
        _, _, height, width = job.window
        for move in job.moves:
            mode = L.REPLICATE if move.border is None else _MODES[move.border.mode]
            if isinstance(move, S.Warp):
                numbers += L.AFFINE if len(move.matrix) == 6 else L.PERSPECTIVE, mode, height, width
                numbers += (move.matrix + _LAST_ROW)[:9]
            elif isinstance(move, S.Field):
                numbers += L.FIELD, mode, height, width, self._place(move.shifts), *move.shifts.shape, 0, 0, 0, 0, 0
            height, width = move.height, move.width
        if units.has_nodata:
            self.nodata_at = len(numbers)
            numbers += *units.nodata, 0, 0, 0  # bands are read four at a time
        self.steps_at = len(numbers)
        for step in pixels:
            _SPELLERS[type(step)](self, step)
        if self.units.has_nodata:
            self._encode()

    def packed(self) -> tuple[bytearray, np.ndarray | memoryview]:
        """The numbers as float64, and the arrays as float32."""
        data = np.concatenate(self._arrays, dtype=np.float32) if self._arrays else _NO_DATA
        return bytearray(_packer(len(self.numbers))(*self.numbers)), data

    def _place(self, array: np.ndarray) -> int:
        start = sum(map(len, self._arrays))
        self._arrays.append(array.ravel())
        return start

    def _emit(self, kind: int, units_at: int, *numbers: float) -> None:
        self.numbers += kind, L.STEP_HEAD + len(numbers), units_at
        self.numbers += numbers

    def _ranged(self) -> int:
        """Where the current units are in the table. The first step to need them puts them there."""
        if not self._units_at:
            self._units_at = len(self.numbers) + L.STEP_HEAD
            self._emit(L.UNITS, 0, self.units.bands, *(self.units.rgb or (0, 0, 0)), *chain(*self.units.ranges))
        return self._units_at

    def _encode(self) -> None:
        whole = self.units.dtype.kind != "f"
        nodata = [0 if whole and isnan(value) else value for value in self.units.nodata]
        self._emit(L.ENCODE, 0, self.units.bands, whole, *chain(*zip(nodata, self.units.beside_nodata(), strict=True)))

    def _gain(self, step: S.Gain) -> None:
        bands = self.units.bands
        if step.pull:
            pool = step.pool if step.pool and self.units.rgb else (0, 0, 0)
            self._emit(L.MEAN, self._ranged(), step.pull, *pool, *[0] * (2 * bands))
        gains, shifts = per_band(step.gain, bands, "The gain"), per_band(step.shift, bands, "The shift")
        self._emit(L.GAIN, self._ranged(), step.about_zero, *gains, *shifts)

    def _gamma(self, step: S.Gamma) -> None:
        if step.power != 1:
            self._emit(L.GAMMA, self._ranged(), step.power)

    def _curve(self, step: S.Curve) -> None:
        entries = step.levels.shape[-1]
        pairs = np.empty((*step.levels.shape, 2), np.float32)
        pairs[..., 0], pairs[..., 1] = step.levels, step.slopes
        start = self._place(pairs)
        self._emit(L.CURVE, self._ranged(), start, entries, 2 * entries if step.levels.ndim == 2 else 0)

    def _colour_matrix(self, step: S.ColourMatrix) -> None:
        if self.units.rgb:
            self._emit(L.MATRIX, self._ranged(), *step.matrix)

    def _hsv(self, step: S.Hsv) -> None:
        if self.units.rgb and (step.hue or step.saturation or step.value):
            self._emit(L.HSV, self._ranged(), step.hue, step.saturation, step.value)

    def _pick(self, step: S.Pick) -> None:
        before = self.units.ranges
        self.units, self._units_at = self.units.after(step), 0
        numbers: list[float] = []
        for source, new in zip(step.order, self.units.ranges, strict=True):
            gain = new.span / before[source].span
            numbers += source, gain, new.low - before[source].low * gain, new.floor, new.ceiling
        self.most_bands = max(self.most_bands, len(step.order))
        self._emit(L.PICK, 0, len(step.order), *numbers)

    def _noise(self, step: S.Noise) -> None:
        bands = (0, self.units.bands) if step.band is None else (step.band, step.band + 1)
        self._emit(L.NOISE, self._ranged(), _NOISES[step.kind], step.a, step.b, step.seed, step.shared, *bands)

    def _holes(self, step: S.Holes) -> None:
        where, bands = (self._place(np.asarray(step.rectangles)), len(step.rectangles)), self.units.bands
        if step.fill is None:
            self._emit(L.HOLES, self._ranged(), *where, step.seed, bands, 0)
        elif isinstance(step.fill, S.Paint):
            self._emit(L.HOLES, 0, *where, -1, bands, 0, *self.units.paint(step.fill))
        else:
            self._emit(
                L.HOLES, 0, *where, -1, bands, bands, *[v for paint in step.fill for v in self.units.paint(paint)]
            )

    def _overlay(self, step: S.Overlay) -> None:
        self._emit(L.OVERLAY, 0, self._place(step.alpha), self.units.bands, *self.units.paint(step.fill))

    def _fill(self, step: Fill) -> None:
        bands = self.units.bands
        self.numbers += L.FILL, L.STEP_HEAD + 2 + bands, 0, step.move, bands
        self.numbers += self.units.border_fill(step.border.fill)

    def _rescale(self, step: S.Rescale) -> None:
        self.numbers += _rescaling(step)
        self.units, self._units_at = self.units.after(step), 0


_SPELLERS: dict[type, Callable[[Table, Any], None]] = {
    S.Gain: Table._gain,
    S.Gamma: Table._gamma,
    S.Curve: Table._curve,
    S.ColourMatrix: Table._colour_matrix,
    S.Hsv: Table._hsv,
    S.Pick: Table._pick,
    S.Noise: Table._noise,
    S.Holes: Table._holes,
    S.Overlay: Table._overlay,
    S.Rescale: Table._rescale,
    Fill: Table._fill,
}
