"""Spells a pass's moves and pixel steps as the table of numbers that the kernel interprets."""

from collections.abc import Callable, Sequence
from math import isnan, nan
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
_NO_DATA = np.zeros(0, np.float32)


class Table:
    """`head` holds the footprint, the moves and each set of units; `steps` follows it; `data` holds bulky arrays."""

    __slots__ = (
        "_arrays",
        "_last",
        "_units_at",
        "fills",
        "head",
        "most_bands",
        "nodata_at",
        "steps",
        "takes_mean",
        "units",
    )
    MOVES_AT = 2

    def __init__(self, job: Pass, footprint: tuple[float, float], units: Units) -> None:
        self.head: list[float] = [*footprint]
        self.steps: list[float] = []
        self.units, self.most_bands = units, units.bands
        self.takes_mean = self.fills = False
        self.nodata_at = self._units_at = self._last = 0
        self._arrays: list[np.ndarray] = []
        _, _, height, width = job.window
        for move in job.moves:
            mode = L.REPLICATE if move.border is None else _MODES[move.border.mode]
            if isinstance(move, S.Field):
                self.head += L.FIELD, mode, height, width, self._place(move.shifts), *move.shifts.shape, 0, 0, 0, 0, 0
            elif isinstance(move, S.Warp) and len(move.matrix) == 6:
                self.head += L.AFFINE, mode, height, width, *move.matrix, 0, 0, 1
            elif isinstance(move, S.Warp):
                self.head += L.PERSPECTIVE, mode, height, width, *move.matrix
            height, width = move.height, move.width
        if units.has_nodata:
            self.nodata_at = len(self.head)
            self.head += *units.nodata, 0, 0, 0  # bands are read four at a time

    def add_pixels(self, pixels: Sequence[S.Pixel]) -> Units:
        """Returns the units of the result."""
        for step in pixels:
            _SPELLERS[type(step)](self, step)
        if self.units.has_nodata:
            whole = self.units.dtype.kind != "f"
            nodata = [0 if whole and isnan(value) else value for value in self.units.nodata]
            pairs = [number for pair in zip(nodata, self.units.beside_nodata(), strict=True) for number in pair]
            self._emit(L.ENCODE, 0, self.units.bands, whole, *pairs)
        return self.units

    def last_rescale_at(self) -> int:
        """Where the last step is, if it is a rescale, or else 0."""
        return len(self.head) + self._last if self.steps and self.steps[self._last] == L.RESCALE else 0

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        data = _NO_DATA if not self._arrays else np.concatenate(self._arrays, dtype=np.float32)
        return np.array(self.head + self.steps, float), data

    def _place(self, array: np.ndarray) -> int:
        start = sum(map(len, self._arrays))
        self._arrays.append(array.ravel())
        return start

    def _emit(self, kind: int, units_at: int, *numbers: float) -> None:
        self._last = len(self.steps)
        self.steps += kind, L.STEP_HEAD + len(numbers), units_at, *numbers

    def _ranged(self) -> int:
        """Where the current units are in the table. The first step to need them puts them there."""
        if not self._units_at:
            self._units_at = len(self.head)
            self.head += self.units.bands, *(self.units.rgb or (0, 0, 0))
            for band in self.units.ranges:
                self.head += band
        return self._units_at

    def _change_units(self, step: S.Pixel) -> None:
        self.units, self._units_at = self.units.after(step), 0

    def _gain(self, step: S.Gain) -> None:
        bands = self.units.bands
        if step.pull:
            self.takes_mean = True
            pool = step.pool if step.pool and self.units.rgb else (0, 0, 0)
            self._emit(L.MEAN, self._ranged(), step.pull, *pool, *[0] * (2 * bands))
        gains, shifts = per_band(step.gain, bands, "The gain"), per_band(step.shift, bands, "The shift")
        self._emit(L.GAIN, self._ranged(), step.about_zero, *gains, *shifts)

    def _gamma(self, step: S.Gamma) -> None:
        if step.power != 1:
            self._emit(L.GAMMA, self._ranged(), step.power)

    def _curve(self, step: S.Curve) -> None:
        entries = step.levels.shape[-1]
        start = self._place(np.stack([step.levels, step.slopes], axis=-1))
        self._emit(L.CURVE, self._ranged(), start, entries, 2 * entries if step.levels.ndim == 2 else 0)

    def _colour_matrix(self, step: S.ColourMatrix) -> None:
        if self.units.rgb:
            self._emit(L.MATRIX, self._ranged(), *step.matrix)

    def _hsv(self, step: S.Hsv) -> None:
        if self.units.rgb and (step.hue or step.saturation or step.value):
            self._emit(L.HSV, self._ranged(), step.hue, step.saturation, step.value)

    def _pick(self, step: S.Pick) -> None:
        before = self.units.ranges
        self._change_units(step)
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
        self.fills = True
        self._emit(L.FILL, 0, step.move, self.units.bands, *self.units.paint(step.border.fill, invents=True))

    def _rescale(self, step: S.Rescale) -> None:
        self._emit(L.RESCALE, 0, self.units.bands, 0 if step.blank else nan, *step.gain, *step.offset)
        self._change_units(step)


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
