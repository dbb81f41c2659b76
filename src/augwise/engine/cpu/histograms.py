"""Compiled loops that count levels, for the ops that set contrast from a histogram."""

import cv2
import numpy as np

from augwise.engine.compiling import jit

_STREAMS = 12  # a whole number of pixels, for up to four bands


def count_levels(image: np.ndarray) -> np.ndarray:
    """For each of up to four bands of bytes, how many values are at each level."""
    return np.add.reduce(_count_streams(image.ravel()).reshape(-1, image.shape[2], 256), dtype=np.int64)


@jit
def _count_streams(values: np.ndarray) -> np.ndarray:
    """Neighbours are often equal, and a count can't be raised twice at once. So they are counted apart."""
    counts, whole = np.zeros((_STREAMS, 256), np.uint32), len(values) // _STREAMS
    for i in range(whole):
        for k in range(_STREAMS):
            counts[k, values[np.uint64(_STREAMS * i + k)]] += np.uint32(1)
    for k in range(len(values) % _STREAMS):
        counts[k, values[_STREAMS * whole + k]] += np.uint32(1)
    return counts


@jit
def count_bins(
    rows: np.ndarray, bands: int, nodata: np.ndarray, lows: np.ndarray, scales: np.ndarray, size: int
) -> np.ndarray:
    """For each band, how many valid values lie nearest to each of `size` bins, at (v - low) * scale.

    A row has its bands interleaved, and the other arrays a number for each of its values.
    """
    counts, half, last = np.zeros(bands * (size + 1), np.int32), np.float32(0.5), np.float32(size - 1)
    firsts, places = (np.arange(len(lows)) % bands * (size + 1)).astype(np.int32), np.empty(len(lows), np.uint32)
    for y in range(len(rows)):
        row = rows[y]
        for i in range(len(places)):  # apart from the counting, so that it is vectorised
            v = np.float32(row[i])
            place = (v - lows[i]) * scales[i] + half
            place = (place if place < last else last) if place > 0 else np.float32(0)
            places[i] = firsts[i] + np.int32(place if (v == v) & (v != nodata[i]) else np.float32(size))
        for i in range(len(places)):
            counts[places[i]] += 1
    return counts.reshape(bands, size + 1)[:, :size]


def equalise_tiles(plane: np.ndarray, limit: float, columns: int, rows: int) -> np.ndarray:
    """CLAHE on a plane of bytes. It gives what OpenCV's does, in under half the time."""
    plane = whole = np.ascontiguousarray(plane)
    height, width = plane.shape
    if height % rows or width % columns:
        whole = cv2.copyMakeBorder(plane, 0, rows - height % rows, 0, columns - width % columns, cv2.BORDER_REFLECT_101)
    down, across = whole.shape[0] // rows, whole.shape[1] // columns
    tables, result = np.empty((rows, columns, 256), np.uint8), np.empty_like(plane)
    _tile_tables(whole, down, across, max(int(min(limit, 256) * down * across / 256), 1), tables)
    _blend_tables(plane, tables, down, across, result)
    return result


@jit
def _tile_tables(plane: np.ndarray, down: int, across: int, most: int, tables: np.ndarray) -> None:
    rows, columns, _ = tables.shape
    counts, scale = np.empty((columns, 256), np.int32), np.float32(255) / np.float32(down * across)
    for row in range(rows):
        counts[:] = 0
        # Across the tiles, for the reason in `_count_streams`.
        for y in range(row * down, (row + 1) * down):
            line = plane[y]
            for x in range(across):
                for column in range(columns):
                    counts[column, line[np.uint64(column * across + x)]] += 1
        for column in range(columns):
            own, excess, below = counts[column], 0, 0
            for level in range(256):
                excess += max(own[level] - most, 0)
                own[level] = min(own[level], most)
            for spare in range(excess % 256):
                own[spare * (256 // (excess % 256))] += 1
            for level in range(256):
                below += own[level] + excess // 256
                tables[row, column, level] = np.rint(np.float32(below) * scale)


@jit
def _blend_tables(plane: np.ndarray, tables: np.ndarray, down: int, across: int, out: np.ndarray) -> None:
    """Between the centres of four tiles, one word holds what each of them makes of a level."""
    (height, width), (rows, columns, _) = plane.shape, tables.shape
    one, half = np.float32(1), np.float32(0.5)
    cells, rights = np.empty(width, np.uint32), np.empty(width, np.float32)
    for x in range(width):
        place = np.float32(x) * (one / np.float32(across)) - half
        cells[x], rights[x] = 256 * (np.floor(place) + 1), place - np.floor(place)
    words, found, held = np.empty(256 * (columns + 1), np.uint32), np.empty(width, np.uint32), -2
    for y in range(height):
        place = np.float32(y) * (one / np.float32(down)) - half
        row, lower = int(np.floor(place)), place - np.floor(place)
        if row != held:
            held, above, below = row, tables[max(row, 0)], tables[min(row + 1, rows - 1)]
            for cell in range(columns + 1):
                left, right, own = max(cell - 1, 0), min(cell, columns - 1), words[256 * cell :]
                a, b, c, d = above[left], above[right], below[left], below[right]
                for level in range(256):
                    own[level] = a[level] | b[level] << 8 | c[level] << 16 | d[level] << 24
        line, result = plane[y], out[y]
        for x in range(width):
            found[x] = words[cells[x] + line[x]]
        for x in range(width):
            word, share = found[x], rights[x]
            top = _byte(word, 0) * (one - share) + _byte(word, 8) * share
            bottom = _byte(word, 16) * (one - share) + _byte(word, 24) * share
            result[x] = np.int32(np.rint(top * (one - lower) + bottom * lower))


@jit
def _byte(word: int, shift: int) -> np.float32:
    return np.float32(np.int32(word >> shift & 255))
