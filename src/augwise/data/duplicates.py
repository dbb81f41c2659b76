"""Finding copies of an image, even resized, recompressed, brightened, flipped or turned, without trying all pairs."""

from dataclasses import dataclass

import cv2
import numpy as np

from augwise.data.spec import valid_values

SIDE = 24
_LUMA = [0.299, 0.587, 0.114]  # the part of a colour that JPEG keeps best
_NEIGHBOURS = 6
_NEAR = 0.24  # between the outlines of two copies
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
    weights = _LUMA if image.shape[2] == 3 else [1] * image.shape[2]
    grey = image.reshape(-1, image.shape[2]).astype(np.float32) @ np.array(weights, np.float32)
    small = cv2.resize(grey.reshape(image.shape[:2]), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    low, high = float(small.min()), float(small.max())
    if not high - low > 1e-4 * max(abs(low), abs(high)):
        return np.zeros((SIDE, SIDE), np.uint8)
    return np.rint((small - low) * (255 / (high - low))).astype(np.uint8)


def find_duplicates(thumbnails: np.ndarray, digests: list[bytes]) -> list[Duplicate]:
    """Pairs that link all copies of an image. Blank images are alike without being copies, and are left out."""
    from scipy.spatial import KDTree

    found = []
    originals: dict[bytes, int] = {}
    for number in np.flatnonzero(thumbnails.any(axis=(1, 2))).tolist():
        if (original := originals.setdefault(digests[number], number)) != number:
            found.append(Duplicate(original, number, exact=True))
    distinct = np.array(list(originals.values()), int)
    if len(distinct) < 2:
        return found
    outlines = np.concatenate([_outlines(thumbnails[part]) for part in _chunks(distinct)])
    # `eps` lets the tree skip branches that could hold only a slightly nearer neighbour.
    _, nearest = KDTree(outlines).query(outlines, _NEIGHBOURS + 1, eps=3, distance_upper_bound=1.5 * _NEAR, workers=-1)
    pairs = np.column_stack([np.repeat(np.arange(len(distinct)), nearest.shape[1]), nearest.ravel()])
    pairs = np.unique(np.sort(pairs[(pairs[:, 1] < len(distinct)) & (pairs[:, 0] != pairs[:, 1])]), axis=0)
    near = np.linalg.norm(outlines[pairs[:, 0]] - outlines[pairs[:, 1]], axis=1) < _NEAR
    for part in _chunks(distinct[pairs[near]]):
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


def _spectrum(thumbnails: np.ndarray) -> np.ndarray:
    from scipy.fft import dctn

    return dctn(thumbnails.astype(np.float32), axes=(1, 2), norm="ortho")


def _frequencies() -> np.ndarray:
    return np.hypot(*np.ogrid[:SIDE, :SIDE]).astype(np.float32)


def _detail(thumbnails: np.ndarray) -> np.ndarray:
    """The fine texture, with strong edges subdued: any two centred lesions agree in their outline, but only in that."""
    grey = thumbnails.astype(np.float32)
    detail = 4 * grey[:, 1:-1, 1:-1] - grey[:, :-2, 1:-1] - grey[:, 2:, 1:-1] - grey[:, 1:-1, :-2] - grey[:, 1:-1, 2:]
    detail = np.tanh(detail / np.maximum(1.5 * np.median(np.abs(detail), axis=(1, 2), keepdims=True), 4))
    return detail / np.maximum(np.linalg.norm(detail, axis=(1, 2), keepdims=True), 1e-6)


def _outlines(thumbnails: np.ndarray) -> np.ndarray:
    """Unit vectors that no flip or turn changes: the sizes of the low frequencies, with the two axes pooled."""
    sizes = np.abs(_spectrum(thumbnails) * _frequencies())[:, :6, :6]
    rows, columns = np.triu_indices(6)
    outlines = np.hypot(sizes[:, rows, columns], sizes[:, columns, rows])[:, 1:]
    return outlines / np.maximum(np.linalg.norm(outlines, axis=1, keepdims=True), 1e-6)


def _chunks(array: np.ndarray) -> list[np.ndarray]:
    return [array[start : start + 4096] for start in range(0, len(array), 4096)]
