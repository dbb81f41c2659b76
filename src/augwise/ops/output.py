"""The ops that end a pipeline: changing units, and handing over to PyTorch."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Measure, Rescale, Step
from augwise.engine.units import LIMITS, Units, per_band
from augwise.ops.arguments import Positive, Probability, numbers
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame

Numbers = Annotated[Any, PlainValidator(numbers)]


class Finishing(Op, abstract=True):
    family: ClassVar[Family] = "frame"
    finishes: ClassVar[bool] = True

    p: Probability = 1.0


class Normalize(Finishing):
    """(value / max_pixel_value - mean) / std, as float32. Nodata becomes 0. The defaults are ImageNet's, for uint8.

    The other `normalization`s use the image's own valid values, all bands together or each apart: "image" gives mean 0
    and deviation 1, and "min_max" spreads them over 0..1.
    """

    mean: Numbers | None = (0.485, 0.456, 0.406)
    std: Numbers | None = (0.229, 0.224, 0.225)
    max_pixel_value: Positive | None = 255.0
    normalization: Literal["standard", "image", "image_per_channel", "min_max", "min_max_per_channel"] = "standard"

    def __post_init__(self) -> None:
        if self.normalization != "standard":
            return
        if self.mean is None or self.std is None or self.max_pixel_value is None:
            raise self.refuse("standard normalization needs mean, std and max_pixel_value.")
        if not (np.isfinite(self.mean).all() and np.isfinite(self.std).all() and np.min(self.std) > 0):
            raise self.refuse(f"mean must be finite and std above 0, but they are {self.mean} and {self.std}.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if self.normalization == "standard":
            return self._standard(frame.units.bands)
        return [Measure("normalization", self._from_image, rescales=True)]

    @cached_property
    def _standard(self) -> Callable[[int], Sequence[Step]]:
        """The steps for each count of bands."""
        return cache(partial(_standard, self.mean, self.std, self.max_pixel_value))

    def _from_image(self, image: np.ndarray, units: Units) -> list[Rescale]:
        values = units.decode(image).reshape(-1, units.bands)
        gains, offsets = [], []
        for part in values.T if self.normalization.endswith("per_channel") else [values]:
            valid = part[np.isfinite(part)].astype(float)
            if not valid.size:
                origin, spread = 0.0, 1.0
            elif self.normalization.startswith("image"):
                origin, spread = float(valid.mean()), float(valid.std())
            else:
                origin, spread = float(valid.min()), float(np.ptp(valid))
            gains.append(1 / (spread or 1))
            offsets.append(-origin * gains[-1])
        return [Rescale(tuple(per_band(gains, units.bands, "")), tuple(per_band(offsets, units.bands, "")))]


def _standard(mean: Any, std: Any, most: Any, bands: int) -> tuple[Rescale]:
    means, deviations = per_band(mean, bands, "Normalize's mean"), per_band(std, bands, "Normalize's std")
    offsets = tuple(-m / s for m, s in zip(means, deviations, strict=True))
    return (Rescale(tuple(1 / (most * s) for s in deviations), offsets),)


class ToFloat(Finishing):
    """value / max_value, as float32. By default that is an integer dtype's largest value, or 1. Nodata becomes NaN."""

    max_value: Positive | None = None

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        dtype = frame.units.dtype
        return [_divide(self.max_value or (1 if dtype.kind == "f" else LIMITS[dtype][1]), frame.bands)]


@lru_cache(maxsize=64)
def _divide(most: float, bands: int) -> Rescale:
    return Rescale((1 / most,) * bands, (0.0,) * bands, blank=False)


class ToTensorV2(Finishing):
    """Returns images as contiguous CHW tensors, written in that layout, and masks as tensors. Changes no value."""

    transpose_mask: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        frame.tensor, frame.transpose_mask = True, self.transpose_mask
        return ()
