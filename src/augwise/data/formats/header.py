"""What a file says of itself before any pixel is decoded."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from affine import Affine


class Window(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


@dataclass(frozen=True, slots=True)
class Header:
    shape: tuple[int, int]  # height and width, once upright
    bands: int
    dtype: str
    nodata: float | None = None
    names: tuple[str, ...] = ()  # one per band, or none
    rgb: tuple[int, ...] | None = None  # the bands that the file calls red, green and blue
    alpha: bool = False  # the last band is a photo's transparency, and no measurement
    orientation: int = 1  # the EXIF turn that reading applies
    crs: str | None = None  # WKT
    transform: tuple[float, ...] | None = None  # a, b, c, d, e, f: from (column, row) to map coordinates

    @property
    def pixel_size(self) -> float | None:
        """The side of a pixel, in the units of the CRS."""
        return math.sqrt(abs(Affine(*self.transform).determinant)) if self.transform else None

    def affine(self, window: Window | None = None) -> Affine:
        """From pixels of the file, or of a window in it, to map coordinates."""
        whole = Affine(*self.transform) if self.transform else Affine.identity()
        return whole @ Affine.translation(window.left, window.top) if window else whole

    def corners(self, window: Window | None = None) -> list[tuple[float, float]]:
        height, width = window[2:] if window else self.shape
        to_map = self.affine(window)
        return [to_map @ corner for corner in ((0, 0), (width, 0), (width, height), (0, height))]

    def same_grid(self, other: "Header") -> bool:
        """Whether the pixels coincide, to a tenth of one. The CRS is left out: one grid often goes by two codes."""
        if self.shape != other.shape or not self.pixel_size or not other.transform:
            return False
        return max(map(math.dist, self.corners(), other.corners())) < 0.1 * self.pixel_size
