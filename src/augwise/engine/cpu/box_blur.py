"""The box blur of bytes, which needs only sums of whole numbers."""

import cv2
import numpy as np

from augwise.engine.compiling import jit

_OWN_WIDTHS = range(7, 16)  # OpenCV has quick code for less, and more would overflow 16 bits


def blur_bytes(image: np.ndarray, width: int) -> np.ndarray:
    """The mean of each odd square of a contiguous HWC image, whose border is mirrored."""
    reach = width // 2
    if width not in _OWN_WIDTHS or reach >= min(image.shape[:2]):
        return cv2.blur(image, (width, width)).reshape(image.shape)
    out = np.empty_like(image)
    _blur_rows(image.reshape(len(image), -1), image.shape[2], reach, out.reshape(len(image), -1))
    return out


@jit
def _blur_rows(rows: np.ndarray, bands: int, reach: int, out: np.ndarray) -> None:
    """Keeps each column's sum over the rows in reach, which starts above the image. Then it adds that line's shifts."""
    (height, length), margin, share = rows.shape, reach * bands, np.float32(1 / (2 * reach + 1) ** 2)
    line, sums = np.zeros(length + 2 * margin, np.uint16), np.empty(length, np.uint16)
    columns = line[margin:]
    for y in range(-2 * reach, height):
        entering, leaving = rows[height - 1 - abs(height - 1 - abs(y + reach))], rows[abs(y - reach - 1) * (y > 0)]
        for i in range(length):
            columns[i] += entering[i] - leaving[i] * (y > 0)
        if y < 0:
            continue
        for x in range(1, reach + 1):
            for band in range(bands):
                line[margin - x * bands + band] = columns[x * bands + band]
                columns[length + (x - 1) * bands + band] = columns[length - (x + 1) * bands + band]
        for i in range(length):
            sums[i] = line[i]
        for x in range(reach):
            near, far = line[(2 * x + 1) * bands :], line[(2 * x + 2) * bands :]
            for i in range(length):
                sums[i] += near[i] + far[i]
        result = out[y]
        for i in range(length):
            result[i] = np.int32(np.float32(sums[i]) * share + np.float32(0.5))
