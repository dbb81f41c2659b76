"""Finding copies of an image, even resized, recompressed, brightened, flipped or turned, in n log n time."""

from dataclasses import dataclass

import cv2
import numpy as np

from augwise.data.spec import valid_values

SIDE = 24
_LUMA = [0.299, 0.587, 0.114]  # the part of a colour that JPEG keeps best
_TREES, _LEAF, _NEIGHBOURS = 6, 512, 4
_ALIKE_COARSELY = 0.96
_ALIKE = 0.8  # the correlation of their detail
_ALIKE_DRAWINGS = 0.98


@dataclass(frozen=True, slots=True)
class Duplicate:
    first: int  # places among the samples
    second: int
    exact: bool  # the same bytes


def thumbnail(image: np.ndarray, nodata: float | None) -> np.ndarray:
    """A small grey square, stretched over 0..255. It is all 0 for a blank image."""
    if image.dtype != np.uint8:
        valid = valid_values(image, nodata)
        image = np.where(valid, image, image[valid].mean(dtype=np.float64) if valid.any() else 0)
    elif min(image.shape[:2]) > 16 * SIDE and image.shape[2] <= 4:  # a large photo as floats would take gigabytes
        image = np.atleast_3d(cv2.resize(image, (8 * SIDE, 8 * SIDE), interpolation=cv2.INTER_AREA))
    weights = _LUMA if image.shape[2] == 3 else [1] * image.shape[2]
    grey = image.reshape(-1, image.shape[2]).astype(np.float32) @ np.array(weights, np.float32)
    small = cv2.resize(grey.reshape(image.shape[:2]), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    low, high = float(small.min()), float(small.max())
    if not high - low > 1e-4 * max(abs(low), abs(high)):
        return np.zeros((SIDE, SIDE), np.uint8)
    return np.rint((small - low) * (255 / (high - low))).astype(np.uint8)


def find_duplicates(thumbnails: np.ndarray, digests: list[bytes]) -> list[Duplicate]:
    """Pairs that link all copies of an image. Blank images are alike without being copies, and are left out."""
    found = []
    originals: dict[bytes, int] = {}
    for number in np.flatnonzero(thumbnails.any(axis=(1, 2))).tolist():
        if (original := originals.setdefault(digests[number], number)) != number:
            found.append(Duplicate(original, number, exact=True))
    distinct = np.array(list(originals.values()), int)
    if len(distinct) < 2:
        return found
    coarse = np.concatenate([_coarse(thumbnails[part]) for part in _chunks(distinct)])
    for part in _chunks(_neighbours(_outlines(coarse))):
        part = distinct[part[_coarse_likeness(coarse[part[:, 0]], coarse[part[:, 1]]) > _ALIKE_COARSELY]]
        if not len(part):
            continue
        first, second = thumbnails[part[:, 0]], thumbnails[part[:, 1]]
        # A drawing on a flat ground has only its outline to go by, so it has to match closely.
        drawing = (first[:, 1:] == first[:, :-1]).mean(axis=(1, 2)) > 0.5
        alike = likeness(first, second) > np.where(drawing, _ALIKE_DRAWINGS, _ALIKE)
        found += [Duplicate(one, other, exact=False) for one, other in part[alike].tolist()]
    return found


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of thumbnails, the correlation of their detail under the best of the eight flips and turns."""
    first, second = _detail(first), _detail(second)
    views = (turned[:, ::down, ::across] for turned in (second, second.mT) for down in (1, -1) for across in (1, -1))
    return np.max([np.einsum("nij,nij->n", first, view) for view in views], axis=0)


def _neighbours(points: np.ndarray) -> np.ndarray:
    """Pairs of nearby unit vectors. A k-d tree is nearly quadratic in 20 dimensions, so this halves at random instead.

    Two copies lie so close that a random cut seldom parts them, and all the trees almost never do.
    """
    random, pairs = np.random.default_rng(0), []
    waiting = [np.arange(len(points))] * (_TREES if len(points) > _LEAF else 1)
    while waiting:
        members = waiting.pop()
        own = points[members]
        if len(members) > _LEAF:
            one, other = own[random.choice(len(own), 2, replace=False)]
            waiting += np.array_split(members[np.argsort(own @ (one - other))], 2)
            continue
        cosines, rows = own @ own.T, np.arange(len(own))
        cosines[rows, rows] = 0
        for _ in range(_NEIGHBOURS):
            nearest = cosines.argmax(axis=1)
            near = cosines[rows, nearest] > _ALIKE_COARSELY
            ends = members[near], members[nearest[near]]
            pairs.append(np.minimum(*ends) * len(points) + np.maximum(*ends))
            cosines[rows, nearest] = 0
    return np.column_stack(np.divmod(np.unique(np.concatenate(pairs)), len(points)))


def _coarse(thumbnails: np.ndarray) -> np.ndarray:
    """The lowest 6 by 6 cosine frequencies, evened out and of unit length."""
    waves = np.cos(np.outer(np.arange(6), np.arange(SIDE) + 0.5) * np.pi / SIDE)
    waves[0] /= np.sqrt(2)
    waves = waves.astype(np.float32)
    coarse = waves @ thumbnails.astype(np.float32) @ waves.T * np.hypot(*np.ogrid[:6, :6], dtype=np.float32)
    return coarse / np.maximum(np.linalg.norm(coarse, axis=(1, 2), keepdims=True), 1e-6)


def _outlines(coarse: np.ndarray) -> np.ndarray:
    """Unit vectors that no flip or turn changes: the sizes of the frequencies, with the two axes pooled."""
    rows, columns = np.triu_indices(6)
    return np.hypot(coarse[:, rows, columns], coarse[:, columns, rows] * (rows != columns))


def _coarse_likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `likeness`, but far cheaper: among cosines, a flip only changes the sign of the odd frequencies."""
    signs = np.array([[1] * 6, [1, -1] * 3], np.float32)
    return np.max([signs @ (first * turned) @ signs.T for turned in (second, second.mT)], axis=(0, 2, 3))


def _detail(thumbnails: np.ndarray) -> np.ndarray:
    """The fine texture, with strong edges subdued: any two centred lesions agree in their outline, but only in that."""
    grey = thumbnails.astype(np.float32)
    detail = 4 * grey[:, 1:-1, 1:-1] - grey[:, :-2, 1:-1] - grey[:, 2:, 1:-1] - grey[:, 1:-1, :-2] - grey[:, 1:-1, 2:]
    detail = np.tanh(detail / np.maximum(1.5 * np.median(np.abs(detail), axis=(1, 2), keepdims=True), 4))
    return detail / np.maximum(np.linalg.norm(detail, axis=(1, 2), keepdims=True), 1e-6)


def _chunks(array: np.ndarray) -> list[np.ndarray]:
    return [array[start : start + 4096] for start in range(0, len(array), 4096)]
