"""Plain averages of whole numbers: the area resize before a pass that both turns and shrinks, and the box blur."""

import cv2
import numpy as np

from augwise.engine.compiling import jit
from augwise.engine.cpu.launch import launch
from augwise.engine.plan import Pass
from augwise.engine.units import UINT8, Units


def average(job: Pass, image: np.ndarray, units: Units) -> np.ndarray:
    halves = (2 * job.height, 2 * job.width) == job.window[2:]
    if not (halves and image.dtype.kind != "f" and units.bands in (1, 3, 4) and not units.has_nodata):
        return launch(job, image, units)[0]
    if units.bands == 1 and image.dtype == UINT8:
        half: np.ndarray = np.empty((job.height, job.width), UINT8)
        _halve_grey(np.ascontiguousarray(job.cut(image)).reshape(2 * job.height, -1).view(np.uint16), half)
    else:
        half = cv2.resize(job.cut(image), (job.width, job.height), interpolation=cv2.INTER_AREA)
    return half.reshape(job.height, job.width, -1)


@jit
def _halve_grey(pairs: np.ndarray, out: np.ndarray) -> None:
    """As OpenCV does, which is slow with one band. Each item of `pairs` holds two neighbouring bytes."""
    for y in range(len(out)):
        for x in range(out.shape[1]):
            a, b = pairs[2 * y, x], pairs[2 * y + 1, x]
            out[y, x] = np.uint16((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2


def blur_bytes(image: np.ndarray, width: int) -> np.ndarray:
    """The mean of each odd square of a contiguous HWC image, whose border is mirrored."""
    reach = width // 2
    if not 7 <= width <= 15 or reach >= min(
        image.shape[:2]
    ):  # OpenCV has quick code for less, and a running sum for more
        return cv2.blur(image, (width, width)).reshape(image.shape)
    out = np.empty_like(image)
    _blur_rows(image.reshape(len(image), -1), image.shape[2], reach, out.reshape(len(image), -1))
    return out


@jit
def _blur_rows(rows: np.ndarray, bands: int, reach: int, out: np.ndarray) -> None:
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
