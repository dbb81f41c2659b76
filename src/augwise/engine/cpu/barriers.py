"""The steps that need the whole frame, by OpenCV or a given function, with nodata kept out of them."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from augwise.engine.steps import Call, Step
from augwise.engine.units import Units, along_row
from augwise.errors import InputError

MOST_CHANNELS = 128  # OpenCV's limit


def _by_opencv(function: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    if image.shape[2] <= MOST_CHANNELS:
        return function(np.ascontiguousarray(image)).reshape(image.shape)
    parts = [image[..., start : start + MOST_CHANNELS] for start in range(0, image.shape[2], MOST_CHANNELS)]
    return np.concatenate([_by_opencv(function, part) for part in parts], axis=2)


def correlate(image: np.ndarray, units: Units, kernel: np.ndarray) -> np.ndarray:
    def apply(part: np.ndarray) -> np.ndarray:
        if kernel.ndim == 2:
            return cv2.filter2D(part, -1, kernel)
        # A running sum costs the same at any width, but in floats it would carry rounding errors along the row.
        if part.dtype == np.uint8 and kernel[0] == kernel[len(kernel) // 2] == np.float32(1 / len(kernel)):
            return cv2.blur(part, (len(kernel), len(kernel)))
        return cv2.sepFilter2D(part, -1, kernel, kernel)

    missing, averages = units.missing(image), kernel.min() >= 0
    if missing is None and not units.has_nodata and averages:
        result = _by_opencv(apply, image)
        return units.clip(result) if image.dtype.kind == "f" else result
    values = units.decode(image)
    if missing is None:
        return units.encode(units.clip(_by_opencv(apply, values)))
    if averages:
        weight = _by_opencv(apply, (~missing).astype(np.float32))
        np.copyto(values, 0, where=missing)
        result = _by_opencv(apply, values)
        result *= np.float32(kernel.sum() ** (3 - kernel.ndim))
        result = np.divide(result, weight, out=values, where=weight > 1e-4)
    else:
        result = _by_opencv(apply, _fill_in(values, missing))
    np.copyto(result, np.nan, where=missing)
    return units.encode(units.clip(result))


def _fill_in(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Gives each missing value the nearest valid one of its band."""
    from scipy.ndimage import distance_transform_edt

    filled = np.where(missing, 0, values)
    for band in np.flatnonzero(missing.any(axis=(0, 1)) & ~missing.all(axis=(0, 1))):
        rows, columns = distance_transform_edt(missing[..., band], return_distances=False, return_indices=True)
        filled[..., band] = values[rows, columns, band]
    return filled


def call(step: Call, image: np.ndarray, units: Units) -> np.ndarray:
    function = step.function
    if function is None:
        return image
    missing = None if step.form == "stored" and not step.sees_nodata else units.missing(image)
    if step.sees_nodata:
        function = partial(function, missing=missing)
    plain_bytes = image.dtype == np.uint8 and not units.has_nodata and all(r[:2] == (0, 255) for r in units.ranges)
    if step.form == "stored" or (step.form == "bytes" and plain_bytes):
        return _checked(step.name, function, np.ascontiguousarray(image))
    values, full = units.decode(image), 255 if step.form == "bytes" else 1
    lows = along_row([band.low for band in units.ranges], values)
    spans = along_row([band.span / full for band in units.ranges], values)
    values -= lows
    values /= spans
    if missing is not None:
        values = _fill_in(values, missing)
    if step.form == "unit":
        values = _checked(step.name, function, values) * spans
    else:
        # Only the change is taken from the bytes, so that a deeper image keeps its finer levels.
        coarse = np.rint(values.clip(0, 255)).astype(np.uint8)
        values -= coarse
        values += _checked(step.name, function, coarse)
        values *= spans
    values += lows
    if missing is not None:
        values[missing] = np.nan
    return units.encode(units.clip(values))


def call_on_mask(step: Step, mask: np.ndarray) -> np.ndarray:
    if isinstance(step, Call) and step.mask_function is not None:
        return _checked(step.name, step.mask_function, mask)
    return mask


def _checked(name: str, function: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> np.ndarray:
    result = function(array)
    if not isinstance(result, np.ndarray) or result.size != array.size or result.shape[:2] != array.shape[:2]:
        got = f"shape {result.shape}" if isinstance(result, np.ndarray) else type(result).__name__
        raise InputError(f"{name} must return an array of the shape it was given, {array.shape}, but returned {got}.")
    if result.dtype != array.dtype:
        raise InputError(f"{name} must return the dtype it was given, {array.dtype}, but returned {result.dtype}.")
    return result.reshape(array.shape)
