"""Reading any kind of mask as one plane of integers, laid over its image, and merging several annotators' masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from augwise.data.formats import photos, rasters
from augwise.data.formats.readers import read_header, read_indexed, read_on_grid
from augwise.data.records import Annotation
from augwise.errors import InputError

UNLABELLED = -(1 << 31)  # stands for NaN, and for land that the labels don't reach
COLOUR = 1 << 30  # marks a value as a colour, 0xRRGGBB


def read_values(mask: Annotation) -> tuple[np.ndarray, np.ndarray | None]:
    """HW uint8 or int32, and the file's palette if it has one."""
    palette = None
    if mask.legend and mask.grid:
        from augwise.data.polygons import burn

        return burn(mask.path, mask.legend, mask.grid, mask.window), None
    if mask.grid:
        stored = read_on_grid(mask.path, mask.grid, mask.window, labels=True)
        stored = stored[..., 0] if stored.shape[2] < 3 else stored[..., :3]
    else:
        stored, palette = read_indexed(mask.path, mask.window)
    if mask.path.suffix.lower() in rasters.SUFFIXES and stored.ndim == 2:
        # GIS tools tag a background of 0 as nodata out of habit, so the class list decides about that one.
        nodata = read_header(mask.path, mask.window).nodata
        if nodata and (tagged := stored == nodata).any():
            stored = np.where(tagged, np.nan, stored)
        elif nodata == 0 and mask.grid:
            stored = np.nan_to_num(stored)
    try:
        return photos.upright(as_values(stored), mask.turn), palette
    except InputError as error:
        raise InputError(f"{mask.path}: {error}") from None


def as_values(mask: np.ndarray) -> np.ndarray:
    """Whole numbers stay, colours are packed, fractions of 1 are rounded, and NaN becomes UNLABELLED."""
    if mask.ndim == 3:
        red, green, blue = np.moveaxis(np.nan_to_num(mask).astype(np.int32), -1, 0)
        return np.where(np.isnan(mask[..., 0]), UNLABELLED, COLOUR | red << 16 | green << 8 | blue)
    if mask.dtype in (np.uint8, bool):
        return mask.astype(np.uint8, copy=False)
    if mask.dtype.itemsize <= 2 and mask.dtype.kind != "f":
        return mask.astype(np.int32)
    known = np.abs(mask.astype(np.float64)) < COLOUR  # false for NaN, and for fill values such as -3.4e38
    values = np.where(known, mask, 0)
    rounded = np.rint(values)
    if values.max(initial=0) > 1 and np.abs(values - rounded).max() > 1e-3:
        raise InputError(
            "the mask holds fractions above 1, which are no classes. Resample labels by nearest neighbour."
        )
    return np.where(known, rounded.astype(np.int32), np.int32(UNLABELLED))


def as_colours(values: np.ndarray, palette: np.ndarray | None, keep_grey: bool = True) -> np.ndarray:
    """The colours that values show: through the palette, or as levels of grey. A grey may stay as its level."""
    if palette is not None:
        colours = as_values(palette[None])[0]
        if keep_grey:
            colours = np.where(np.ptp(palette, axis=1) == 0, palette[:, 0], colours)
        return np.where(values < 0, values, colours[values.clip(0, len(colours) - 1)])
    if keep_grey:
        return values
    levels = values.astype(np.int32)
    return np.where((levels >= 0) & (levels < 256), COLOUR | levels * 0x010101, levels)


def resize_labels(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Nearest neighbour, by pixel centres."""
    if mask.shape[:2] == tuple(shape[:2]):
        return mask
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(mask.shape, shape[:2], strict=False)
    )
    return mask[rows][:, columns]


def vote(masks: Sequence[np.ndarray], ignore: int) -> np.ndarray:
    """The class that most annotators chose. A tie goes to the later class, so never to the background."""
    if len(masks) == 1:
        return masks[0]
    shape = max(mask.shape for mask in masks)
    stack = np.stack([resize_labels(mask, shape) for mask in masks])
    winner, most = np.full(shape, ignore, np.uint8), np.ones(shape, np.uint8)
    for value in np.flatnonzero(cv2.calcHist([stack.reshape(-1, shape[1])], [0], None, [256], [0, 256])):
        if value != ignore:
            votes = (stack == value).sum(axis=0, dtype=np.uint8)
            winner[votes >= most] = value
            np.maximum(most, votes, out=most)
    return winner


def average(masks: np.ndarray, classes: int) -> np.ndarray:
    """HWK: each class's share of the votes in a stack of masks. All zero where every annotator is ignored."""
    one_hot = np.eye(256, classes, dtype=np.float32)
    votes = sum(one_hot[mask] for mask in masks)
    return votes / np.maximum(np.sum(votes, axis=2, keepdims=True), 1)
