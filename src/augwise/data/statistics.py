"""Each band's range, mean and deviation over the training split."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from augwise.data.cache import Cache
from augwise.data.spec import valid_values
from augwise.data.work import each
from augwise.errors import InputError

_MOST_PHOTOS = 2000  # 8-bit images have a known range, and their mean has settled by then


class Statistics(BaseModel):
    """In the images' own units, over valid values only."""

    model_config = ConfigDict(frozen=True)

    mean: tuple[float, ...]
    std: tuple[float, ...]  # 1 for a constant band, so that it can always divide
    low: tuple[float, ...]
    high: tuple[float, ...]
    value_range: tuple[tuple[float, float], ...]  # what `Compose` should scale its strengths by


def band_statistics(cache: Cache, indices: Sequence[int]) -> Statistics:
    spec = cache.dataset.spec
    if spec.dtype == "uint8":
        indices = indices[:: len(indices) // _MOST_PHOTOS + 1]
    moments = np.array(list(each(lambda index: _moments(cache.image(index), spec.nodata), indices)))
    counts, means, variances, lows, highs = moments.reshape(-1, spec.bands, 5).transpose(2, 0, 1)
    if not counts.sum(axis=0).all():
        band = spec.chosen[counts.sum(axis=0).argmin()] + 1
        raise InputError(f"Band {band} has no valid value in the training images. Leave it out with --bands.")
    mean = np.average(means, axis=0, weights=counts)
    std = np.sqrt(np.average(variances + (means - mean) ** 2, axis=0, weights=counts))
    low, high = lows.min(axis=0), highs.max(axis=0)
    # Gains act about zero, so a range holds zero. Colour ops need their three bands on one scale.
    bottom, top = np.minimum(low, 0), np.where(high > np.minimum(low, 0), high, high + 1)
    if spec.dtype == "uint8":
        top[:] = 255
    elif spec.bands >= 3 and (spec.rgb or spec.bands == 3):
        colours = list(spec.rgb or (0, 1, 2))
        bottom[colours], top[colours] = bottom[colours].min(), top[colours].max()
    return Statistics(
        mean=mean.tolist(),
        std=np.where(high > low, std, 1.0).tolist(),
        low=low.tolist(),
        high=high.tolist(),
        value_range=np.column_stack([bottom, top]).tolist(),
    )


def _moments(image: np.ndarray, nodata: float | None) -> list[tuple[float, ...]]:
    """For each band: how many valid values, and their mean, variance, least and greatest."""
    moments: list[tuple[float, ...]] = []
    for band in np.ascontiguousarray(np.moveaxis(image, 2, 0)):
        values = band[valid_values(band, nodata)].astype(np.float64)
        if values.size:
            moments.append((values.size, values.mean(), values.var(), values.min(), values.max()))
        else:
            moments.append((0, 0, 0, np.inf, -np.inf))
    return moments
