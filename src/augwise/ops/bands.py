"""Ways for an op to treat some bands, or the valid pixels, apart from the rest."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from augwise.engine.cpu.barriers import MOST_CHANNELS
from augwise.engine.steps import Call, OnBands, Step
from augwise.ops.frame import Frame

Function = Callable[[np.ndarray], np.ndarray]


def by_colour(frame: Frame, colour: Sequence[Step], others: Sequence[Step] = ()) -> Sequence[Step]:
    """Runs `colour` on the rgb bands as if they were an RGB image, and `others` on the rest."""
    if frame.rgb is None:
        return others
    if frame.bands == 3 and frame.rgb == (0, 1, 2):
        return colour
    rest = [band for band in range(frame.bands) if band not in frame.rgb]
    return [OnBands(bands, steps) for bands, steps in ((frame.rgb, colour), (rest, others)) if bands and steps]


def colour_values(frame: Frame, colour: Sequence[float], other: float) -> list[float]:
    """One number for each band: red, green and blue from `colour`, and `other` elsewhere."""
    values = [other] * frame.bands
    for band, value in zip(frame.rgb or (), colour, strict=False):
        values[band] = value
    return values


def split(image: np.ndarray) -> Sequence[np.ndarray]:
    """Each band as a contiguous plane. OpenCV is the quicker, where it can."""
    return cv2.split(image) if image.shape[2] <= MOST_CHANNELS else list(np.moveaxis(image, 2, 0).copy())


def merge(planes: Sequence[np.ndarray]) -> np.ndarray:
    return cv2.merge(planes) if 1 < len(planes) <= MOST_CHANNELS else np.dstack(planes)


def each_band(function: Function) -> Function:
    """Makes a function of one plane into a function of an HWC image."""
    return lambda image: merge([function(plane) for plane in split(image)])


def any_bands(function: Function) -> Function:
    """Lets an OpenCV function that takes one, three or four channels take any number."""
    return lambda image: (function if image.shape[2] in (1, 3, 4) else each_band(function))(image)


def call_with_valid(
    name: str, function: Callable[[np.ndarray, np.ndarray | None], np.ndarray], apart: bool = False
) -> list[Step]:
    """A call on bytes that takes statistics, so it also gets an OpenCV mask of the valid pixels, or None if all are.

    With `apart` it is called on each band's plane.
    """

    def valid(missing: np.ndarray | None, bands: slice) -> np.ndarray | None:
        return None if missing is None else np.asarray(~missing[..., bands].any(axis=2), np.uint8)

    def call(image: np.ndarray, missing: np.ndarray | None) -> np.ndarray:
        if not apart:
            return function(image, valid(missing, slice(None)))
        planes = enumerate(split(image))
        return merge([function(plane, valid(missing, slice(band, band + 1))) for band, plane in planes])

    return [Call(name, call, "bytes", sees_nodata=True)]
