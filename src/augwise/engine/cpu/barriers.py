"""The steps that need the whole frame, by a filter or a given function, with nodata kept out of them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from augwise.engine.cpu.box_blur import blur_bytes
from augwise.engine.cpu.coarse import on_bytes
from augwise.engine.cpu.launch import Launcher, call_kernel, launch_filter
from augwise.engine.steps import Call, Step
from augwise.engine.units import LIMITS, Units, along_row
from augwise.errors import InputError

MOST_CHANNELS = 128  # OpenCV's limit


def _may_lack(units: Units) -> bool:
    return units.has_nodata or units.dtype.kind == "f"


def may_fill_in(kernel: np.ndarray, units: Units) -> bool:
    """Whether gaps would have to be filled in first, since the kernel's weights can't be shared out among the rest."""
    return _may_lack(units) and kernel.min() < 0


def correlate(image: np.ndarray, units: Units, kernel: np.ndarray, launcher: Launcher = call_kernel) -> np.ndarray:
    averages, image = kernel.min() >= 0, np.ascontiguousarray(image)
    if not averages and (missing := units.missing(image)) is not None:
        result = correlate(_fill_in(units.decode(image), missing, units), units.as_float32(), kernel)
        np.copyto(result, np.nan, where=missing)
        return units.encode(result)
    may_lack = _may_lack(units)
    down: Sequence[Sequence[float]]
    if kernel.ndim == 2:
        rows = list(map(tuple, kernel.tolist()))  # a term for each different row
        across = [row for row in dict.fromkeys(rows) if any(row)] or rows[:1]
        down = [[row == term for row in rows] for term in across]
    elif image.dtype == np.uint8 and not may_lack and _is_box(kernel) and units.bands <= MOST_CHANNELS:
        return blur_bytes(image, len(kernel))
    else:
        down = across = [kernel.tolist()]
    # An average of whole numbers stays within their range, so that needn't be measured.
    bounds = [band[2:] for band in units.ranges] if may_lack or not averages else [LIMITS[image.dtype]] * units.bands
    beside = units.beside_nodata() if units.has_nodata else units.nodata
    total = float(kernel.sum()) ** (3 - kernel.ndim) if may_lack and averages else 0.0
    return launch_filter(image, down, across, [*zip(*bounds, strict=True), units.nodata, beside], total, launcher)


def _is_box(kernel: np.ndarray) -> bool:
    return kernel[0] == kernel[len(kernel) // 2] == np.float32(1 / len(kernel))


def _fill_in(values: np.ndarray, missing: np.ndarray, units: Units) -> np.ndarray:
    """Gives each missing value the nearest valid one of its band, or else the low end of its range."""
    from scipy.ndimage import distance_transform_edt

    filled = np.where(missing, along_row([band.low for band in units.ranges], values), values)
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
    if step.form == "stored" or (step.form == "bytes" and units.plain_bytes and not units.has_nodata):
        return _checked(step.name, function, np.ascontiguousarray(image))
    values = units.decode(image)
    if missing is not None:
        values = _fill_in(values, missing, units)
    checked = partial(_checked, step.name, function)
    values = _on_unit_values(checked, values, units) if step.form == "unit" else on_bytes(checked, values, units)
    if missing is not None:
        values[missing] = np.nan
    return units.encode(values)


def _on_unit_values(function: Callable[[np.ndarray], np.ndarray], values: np.ndarray, units: Units) -> np.ndarray:
    lows = along_row([band.low for band in units.ranges], values)
    spans = along_row([band.span for band in units.ranges], values)
    if raised := lows.any():
        values -= lows
    values /= spans
    values = function(values) * spans
    if raised:
        values += lows
    return units.clip(values)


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
