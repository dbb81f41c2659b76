"""The classes of a data set, and the translation between the user's label values and class indices."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from augwise.data.labels import COLOUR, UNLABELLED, as_colours, as_values, read_values
from augwise.data.records import Annotation

IGNORE = 255  # the class index of a pixel that is neither learned nor scored

Value = int | str | tuple[int, int, int]


class Classes(BaseModel):
    """Class `i` is called `names[i]`, and the user's labels have `values[i]` for it: a number, a colour or a word."""

    model_config = ConfigDict(frozen=True)

    names: tuple[str, ...]
    values: tuple[Value, ...]
    ignored: tuple[Value, ...] = ()
    threshold: float | None = None  # set where two classes are told apart by a level: above it is the second
    tolerance: float = 0  # how far JPEG or a smoothed edge may move a value from its class's
    by_colour: bool = False  # the files' palettes disagree, so their colours count and not their indices

    def __len__(self) -> int:
        return len(self.names)

    @property
    def binary(self) -> bool:
        """Whether the masks show one kind of thing against a background."""
        return len(self) == 2 and self.has_background

    @property
    def has_background(self) -> bool:
        return self.values[0] in (0, (0, 0, 0))

    @property
    def coloured(self) -> bool:
        return isinstance(self.values[0], tuple)

    def read(self, mask: Path | Annotation) -> np.ndarray:
        """The class indices of a mask file."""
        values, palette = read_values(mask if isinstance(mask, Annotation) else Annotation("", mask))
        return self.index(as_colours(values, palette) if self.by_colour else values)

    def encode(self, mask: np.ndarray) -> np.ndarray:
        """From an array of the user's values to uint8 class indices, with IGNORE for any value that is no class."""
        return self.index(as_values(mask))

    def decode(self, indices: np.ndarray) -> np.ndarray:
        """From class indices to the user's values; binary masks come as 0 and 1, and colours as a last axis of 3."""
        if self.binary:
            return indices.astype(np.uint8)
        values = np.array(self.values)
        if values.dtype.kind == "i":
            values = values.astype(np.result_type(np.min_scalar_type(values.min()), np.min_scalar_type(values.max())))
        return values[indices]

    def index(self, values: np.ndarray) -> np.ndarray:
        """As `encode`, from the values that `read_values` gives."""
        if values.dtype == np.uint8:
            return self._lookup(np.arange(256))[values]
        return self._lookup(values)

    def _lookup(self, values: np.ndarray) -> np.ndarray:
        if self.coloured:
            values = as_colours(values, None, keep_grey=False)
        if self.threshold is not None:
            indices = (values > self.threshold).astype(np.uint8)
            indices[(values < 0) | (values >= COLOUR)] = IGNORE
        else:
            known = np.array([packed(value) for value in self.values])
            order = np.argsort(known).astype(np.uint8)
            nearest = order[np.searchsorted(known[order], values).clip(max=len(known) - 1)]
            indices = np.where(known[nearest] == values, nearest, np.uint8(IGNORE))
            if self.tolerance:
                odd = (indices == IGNORE) & (values >= 0)
                indices[odd] = self._nearest(values[odd])
        indices[np.isin(values, [UNLABELLED, *map(packed, self.ignored)])] = IGNORE
        return indices

    def _nearest(self, values: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(values, return_inverse=True)
        gaps = distances(distinct, np.array([packed(value) for value in self.values]))
        return np.where(gaps.min(axis=1) <= self.tolerance, gaps.argmin(axis=1), IGNORE)[which]


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From each packed value to each other: between levels, or between colours in their furthest band."""
    one, other = first.astype(np.int32)[:, None], second.astype(np.int32)[None]
    by_band = np.max([np.abs((one >> shift & 255) - (other >> shift & 255)) for shift in (16, 8, 0)], axis=0)
    return np.where(one >= COLOUR, by_band, np.abs(one - other))


def packed(value: Value) -> int:
    """A mask value as one integer."""
    return COLOUR | value[0] << 16 | value[1] << 8 | value[2] if isinstance(value, tuple) else int(value)


def unpacked(value: int) -> Value:
    return (value >> 16 & 255, value >> 8 & 255, value & 255) if value >= COLOUR else value


def spelled(value: Value) -> str:
    """A value as `--classes` takes it."""
    return "#{:02x}{:02x}{:02x}".format(*value) if isinstance(value, tuple) else str(value)
