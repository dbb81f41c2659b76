"""Pictures of samples for people: a composite of any bands, with the labels outlined."""

from collections.abc import Sequence

import cv2
import numpy as np

from augwise.data.classes import IGNORE
from augwise.data.labels import resize_labels
from augwise.data.spec import ImageSpec, valid_values

Colour = tuple[int, int, int]

# Bright enough to show on skin, soil and water. The first class has the last, since it is usually the background.
COLOURS: tuple[Colour, ...] = (
    (0, 255, 140),
    (255, 225, 25),
    (0, 200, 255),
    (255, 70, 200),
    (255, 130, 30),
    (165, 130, 255),
    (255, 50, 50),
    (190, 255, 60),
    (255, 190, 200),
    (255, 255, 255),
)
_NO_DATA = (70, 70, 70)


def class_colour(index: int) -> Colour:
    return COLOURS[(index - 1) % len(COLOURS)]


def displayable(image: np.ndarray, spec: ImageSpec, like: np.ndarray | Sequence[np.ndarray] = ()) -> np.ndarray:
    """HW3 uint8. A photo stays as it is; anything else is stretched between the 2nd and 98th percentiles.

    The stretch is measured on `like`, one image or several, so that those can be compared.
    """
    bands = list(spec.rgb or ((0, 1, 2) if spec.bands >= 3 else (0, spec.bands - 1, 0)))
    shown = image[..., bands]
    if image.dtype == np.uint8 and (not spec.raster or spec.rgb):
        return np.ascontiguousarray(shown)
    others = [like] if isinstance(like, np.ndarray) else like or [image]
    step = max(min(image.shape[:2]) // 128, 1)  # percentiles need few pixels
    lows, highs = np.transpose([_stretch(other[::step, ::step, bands], spec) for other in others], (2, 0, 1))
    # Quartiles, so that one wild draw doesn't set the colours of the rest.
    low, high = np.percentile(lows, 25, axis=0), np.percentile(highs, 75, axis=0)
    levels = np.nan_to_num((shown - low) / np.where(high > low, high - low, 1)).clip(0, 1)
    picture = np.rint(levels * 255).astype(np.uint8)
    picture[~valid_values(shown, spec.nodata).any(axis=2)] = _NO_DATA
    return picture


def _stretch(shown: np.ndarray, spec: ImageSpec) -> list[np.ndarray]:
    """True colours share one low and high, to stay true. Other bands may each have their own units."""
    parts = [shown] * 3 if spec.rgb else np.moveaxis(shown, 2, 0)
    valid = [part[valid_values(part, spec.nodata)].astype(np.float64) for part in parts]
    return [np.percentile(values if values.size else [0, 1], (2, 98)) for values in valid]


def outlined(
    picture: np.ndarray, indices: np.ndarray, colour: Colour | None = None, background: bool = True
) -> np.ndarray:
    """A copy with a line just inside each class, and hatching where pixels are ignored.

    Without `colour`, each class has its own. With `background`, class 0 gets no line.
    """
    indices = np.ascontiguousarray(resize_labels(indices.astype(np.uint8), picture.shape))
    reach = 1 + min(picture.shape[:2]) // 320
    near = cv2.getStructuringElement(cv2.MORPH_CROSS, (2 * reach + 1, 2 * reach + 1))
    edge = cv2.morphologyEx(indices, cv2.MORPH_GRADIENT, near) > 0
    edge &= (indices != IGNORE) & ((indices != 0) | (not background))
    rows, columns = np.ogrid[: picture.shape[0], : picture.shape[1]]
    result = picture.copy()
    result[(indices == IGNORE) & ((rows + columns) % 6 == 0)] = 150
    result[edge] = colour or np.array([class_colour(index) for index in range(256)], np.uint8)[indices[edge]]
    return result
