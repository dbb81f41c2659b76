"""The area resize that comes before a pass which both turns and shrinks."""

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
