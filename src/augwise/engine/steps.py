"""The steps that ops are written in. Executors know these, and nothing of ops.

Pixel (i, j) covers [j, j+1) x [i, i+1). "Unit" values are fractions of a band's value range: 0 at its low end, 1 at its
high end. Every step that changes values clips them afterwards where the range is known, and leaves nodata alone.
Steps are never changed once made, so an op may hand out the same one again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from augwise.engine.units import Units

Interpolation = Literal["nearest", "linear", "cubic", "area", "lanczos"]
BorderMode = Literal["constant", "replicate", "reflect", "wrap", "reflect_101"]
PerBand = float | Sequence[float]
Rectangle = tuple[int, int, int, int]  # left, top, right, bottom
# Row-major, from output to input coordinates: six numbers for an affine map, nine for a perspective one.
Matrix = tuple[float, ...]


class Paint(NamedTuple):
    """A value to write: in the image's own units, or in unit values if `relative`."""

    value: PerBand = 0.0
    relative: bool = False


class Border(NamedTuple):
    """What lies outside a frame. A mask fill of None means the ignore index, or else 0."""

    mode: BorderMode = "constant"
    fill: Paint = Paint()
    fill_mask: PerBand | None = None


class Step:
    __slots__ = ()


class Move(Step):
    """A coordinate step. Images, masks, boxes and keypoints all follow it."""

    __slots__ = ()
    height: int
    width: int
    border: Border | None  # None promises that the step looks only inside its input
    interpolation: Interpolation | None  # None promises that pixels land exactly on pixels


@dataclass(slots=True)
class Warp(Move):
    """Makes a `height` by `width` frame whose point p shows the input at `matrix` @ p. See `geometry` for builders."""

    matrix: Matrix
    height: int
    width: int
    interpolation: Interpolation | None = None
    border: Border | None = None
    round_boxes: bool = False  # move the ellipse inside each box, not its corners


@dataclass(slots=True)
class Field(Move):
    """Point p shows the input at p + shift(p), with the shift interpolated from a grid that spans the frame.

    `shifts` is float32, (rows, columns, 2) for x and y in pixels, at least 2 by 2, with its corners on the frame's.
    """

    shifts: np.ndarray
    height: int
    width: int
    interpolation: Interpolation | None = "linear"
    border: Border | None = Border()


class Pixel(Step):
    """A step that makes each pixel from that pixel alone."""

    __slots__ = ()

    @property
    def smooth(self) -> bool:
        """Whether it gives the same picture, blur aside, when run after a later resampling instead of before it."""
        return False

    @property
    def bandless(self) -> bool:
        """Whether it does the same to a value whichever band it is in, given one range for all."""
        return False


@dataclass(slots=True)
class Gain(Pixel):
    """u = gain * u + shift + pull * mean(u), in unit values. Contrast about the mean is pull = 1 - gain.

    The mean is each band's own, but with `pool` the rgb bands share their means, so weighted.
    With `about_zero` the gain multiplies the stored value, as a sensor's would, not its height within the range.
    """

    gain: PerBand = 1.0
    shift: PerBand = 0.0
    pull: float = 0.0
    pool: tuple[float, float, float] | None = None
    about_zero: bool = False

    @property
    def smooth(self) -> bool:
        return not self.pull

    @property
    def bandless(self) -> bool:
        return not self.pull and isinstance(self.gain, (int, float)) and isinstance(self.shift, (int, float))


@dataclass(slots=True)
class Gamma(Pixel):
    """u = u ** power. Values below the range keep their sign."""

    power: float
    smooth: ClassVar[bool] = True
    bandless: ClassVar[bool] = True


@dataclass(slots=True)
class Curve(Pixel):
    """u = levels[k] + slopes[k] * (u - k / (n - 1)), where k is the nearest of n evenly spaced inputs from 0 to 1.

    Both arrays are (n,), or (bands, n). With n = 256 that is exactly a uint8 look-up table, jumps included, and the
    slopes carry finer values between its entries.
    """

    levels: np.ndarray
    slopes: np.ndarray

    @property
    def bandless(self) -> bool:
        return self.levels.ndim == 1 or len(self.levels) == 1


@dataclass(slots=True)
class ColourMatrix(Pixel):
    """Multiplies the unit values of the rgb bands by a row-major 3 by 3 matrix. Does nothing without such bands."""

    matrix: Sequence[float]
    smooth: ClassVar[bool] = True


@dataclass(slots=True)
class Hsv(Pixel):
    """Adds to the hue (in turns), saturation and value of the rgb bands. Grey stays grey. Does nothing without them."""

    hue: float = 0.0
    saturation: float = 0.0
    value: float = 0.0


@dataclass(slots=True)
class Pick(Pixel):
    """Band i becomes band order[i]. If the count stays, it takes the range of its new place; if not, keeps its own."""

    order: Sequence[int]


@dataclass(slots=True)
class Noise(Pixel):
    """A random number for each value, hashed from the seed and the value's position.

    - "normal": u += a + b * z, for a standard normal z.
    - "factor": multiplies the stored value by a uniform number from a to b.
    - "impulse": u = 0 with probability a, and 1 with probability b.
    """

    kind: Literal["normal", "factor", "impulse"]
    a: float
    b: float
    seed: int
    shared: bool = False  # one number for all of a pixel's bands
    band: int | None = None  # only this band

    @property
    def bandless(self) -> bool:
        return not self.shared and self.band is None


@dataclass(slots=True)
class Holes(Pixel):
    """Paints rectangles: with one paint, a paint each, or (None) uniform noise. A mask fill of None spares masks."""

    rectangles: Sequence[Rectangle] | np.ndarray
    fill: Paint | list[Paint] | None = Paint()
    fill_mask: PerBand | None = None
    seed: int = 0


@dataclass(slots=True)
class Overlay(Pixel):
    """Blends towards a paint by `alpha`, a (height, width) array in 0..1. Masks take their fill from alpha 0.5 up."""

    alpha: np.ndarray
    fill: Paint = Paint()
    fill_mask: PerBand | None = None


@dataclass(slots=True, eq=False)
class Rescale(Pixel):
    """v = gain * v + offset, as float32: the one step that changes units. With `blank`, nodata becomes 0, else NaN."""

    gain: tuple[float, ...]
    offset: tuple[float, ...]
    blank: bool = True
    smooth: ClassVar[bool] = True


class Barrier(Step):
    """A step that needs the whole frame. It keeps the frame's size."""

    __slots__ = ()


@dataclass(slots=True)
class Filter(Barrier):
    """Correlates each band with a kernel, mirroring the border. A 1-D kernel is used along both axes."""

    kernel: np.ndarray


@dataclass(slots=True)
class Call(Barrier):
    """Runs `function` on the HWC frame, which it must not change, and takes a frame of the same shape back.

    `form` is what it gets and returns: the frame as "stored", float32 "unit" values, or the range spread over "bytes".
    In the last two, nodata is filled in from the nearest valid pixel, and put back afterwards.
    """

    name: str
    function: Callable[..., np.ndarray] | None
    form: Literal["stored", "unit", "bytes"] = "stored"
    mask_function: Callable[[np.ndarray], np.ndarray] | None = None
    sees_nodata: bool = False  # `function` also gets `missing=`: where the nodata is, or None


@dataclass(slots=True)
class Measure(Barrier):
    """Shows `function` the HWC frame as stored, with its units, and runs the pixel steps that it returns."""

    name: str
    function: Callable[[np.ndarray, "Units"], Sequence[Pixel]]
    rescales: bool = False  # whether they include a `Rescale`


@dataclass(slots=True)
class Blend(Barrier):
    """A weighted sum of branches, each a list of steps on the image alone that keeps its shape and units."""

    branches: Sequence[Sequence[Step]]
    weights: Sequence[float]


@dataclass(slots=True)
class OnBands(Barrier):
    """Runs steps on some bands alone, as if they were the whole image."""

    bands: Sequence[int]
    steps: Sequence[Step]


@dataclass(slots=True)
class Paste(Step):
    """Blends in sample `other` of the batch, as it was before this op, by `weight`. Only a batch can run this.

    The other sample first goes through `moves`, and lands with its corner at (`left`, `top`). `region`, a boolean array
    of that size, narrows it further. Masks and class labels follow, unless it is `image_only`.
    """

    other: int
    weight: float = 1.0
    left: int = 0
    top: int = 0
    moves: Sequence[Warp] = ()
    region: np.ndarray | None = None
    image_only: bool = False
