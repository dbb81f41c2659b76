"""Sets up one call of the kernel: chooses the sampler and the tiles, and finds it buffers."""

import threading
from collections.abc import Sequence
from math import ceil

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.entry import compiled
from augwise.engine.cpu.kernel.lanes import LANES
from augwise.engine.cpu.table import Table
from augwise.engine.plan import Pass
from augwise.engine.steps import Gain, Pixel, Rescale
from augwise.engine.units import Units
from augwise.errors import InputError

TILE = 1024  # pixels: a tile's coordinates and three bands of values then fit the first-level cache
TURNED_WIDTH = 64  # a turned pass walks down source columns, so its tiles are squarer
TURN = 0.5
CACHED = 0
MOST_BYTES = 2**31 - 64  # offsets are 32-bit

_NOTHING = np.zeros(0, np.uint8)
_CLIP = Gain()
_FILTERS = {"cubic": (L.CUBIC, 4), "lanczos": (L.LANCZOS, 8)}


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Float32 rows that start on cache lines."""
    block = np.empty(rows * columns + LANES, np.float32)
    start = -block.ctypes.data // 4 % LANES
    return block[start : start + rows * columns].reshape(rows, columns)


class _Scratch(threading.local):
    """Each thread's buffers, which serve all but unusually wide or deep passes."""

    def __init__(self) -> None:
        # An extra line between rows keeps them out of each other's cache sets.
        self.work, self.strips = _aligned(32, TILE + LANES), _aligned(20, TILE + LANES)
        self.line = _aligned(1, 2**15)[0].view(np.uint8)


_scratch = _Scratch()


def _window(array: np.ndarray, job: Pass) -> tuple[np.ndarray, int, int]:
    """The bytes from the window's first pixel on, and the strides of a pixel and of a row."""
    left, top, height, width = job.window
    if not array.flags.c_contiguous or array.nbytes > MOST_BYTES:
        array, left, top = array[top : top + height, left : left + width], 0, 0
        if array.nbytes > MOST_BYTES:
            raise InputError(f"This would read {array.nbytes / 2**30:.1f} GiB at once, and the limit is 2. Crop first.")
        array = np.ascontiguousarray(array)
    row_bytes = array.nbytes // len(array)
    pixel_bytes = row_bytes // array.shape[1]
    return np.frombuffer(array, np.uint8, -1, top * row_bytes + left * pixel_bytes), pixel_bytes, row_bytes


def _sampler(job: Pass, units: Units, footprint: tuple[float, float]) -> tuple[int, int, int, int]:
    """The sampler, its kind of weights, and its taps along x and y."""
    if job.interpolation is None or job.interpolation == "nearest":
        still = not job.moves and units.bands in (1, 3) and not units.has_nodata
        return (L.ROWS if still else L.NEAREST), L.BOX, 1, 1
    weights, taps_x = _FILTERS.get(job.interpolation, (L.BOX, 2))
    taps_y = taps_x
    if footprint != (1.0, 1.0):
        weights, taps_x, taps_y = L.BOX, ceil(footprint[0]) + 1, ceil(footprint[1]) + 1
    bilinear = weights == L.BOX and footprint == (1.0, 1.0)
    if not job.upright or units.has_nodata:
        return (L.BILINEAR if bilinear else L.TAPS), weights, taps_x, taps_y
    small = bilinear and units.dtype == np.uint8 and units.bands <= 4
    return (L.UPRIGHT_BYTES if small else L.SEPARABLE), weights, taps_x, taps_y


def launch(
    job: Pass,
    image: np.ndarray | None,
    units: Units,
    mask: np.ndarray | None = None,
    fills: Sequence[bytes] = (),
    planar: bool = False,
    out: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, Units]:
    """Runs a pass on an HWC image of a kernel dtype, on a mask of any dtype, or on both with shared coordinates.

    Returns the image (CHW if `planar`; written to `out` if given), the mask, and the image's units.
    """
    height, width, footprint = job.height, job.width, job.footprint
    table = Table(job, footprint)
    pixels: Sequence[Pixel] = job.pixels
    raw_image = raw_out = raw_mask = raw_mask_out = raw_fills = mask_out = _NOTHING
    pixel_bytes = row_bytes = mask_bytes = mask_row_bytes = nodata_at = 0
    sampler, weights, taps_x, taps_y = (L.NO_IMAGE, 0, 1, 1) if image is None else _sampler(job, units, footprint)
    if image is None:
        result, out = units, _NOTHING
    else:
        raw_image, pixel_bytes, row_bytes = _window(image, job)
        if units.has_nodata:
            nodata_at = len(table.head)
            table.head += *units.nodata, 0, 0, 0
        if weights != L.BOX or (footprint != (1.0, 1.0) and image.dtype.kind == "f"):
            pixels = [_CLIP, *pixels]  # overshoot, or the rounding of a long sum
        table.add_pixels(pixels, units)
        result = table.units
        if out is None:
            out = np.empty((result.bands, height, width) if planar else (height, width, result.bands), result.dtype)
        raw_out = np.frombuffer(out, np.uint8)
    if mask is not None:
        raw_mask, mask_bytes, mask_row_bytes = _window(mask, job)
        mask_out = np.empty((height, width, *mask.shape[2:]), mask.dtype)
        raw_mask_out = np.frombuffer(mask_out, np.uint8)
        raw_fills = np.frombuffer(b"".join(fills), np.uint8)

    tile_width = (width + LANES - 1) & -LANES
    if sampler < L.SEPARABLE:
        turned = abs(job.linear[2]) > TURN * abs(job.linear[0]) and job.window[2] * row_bytes > CACHED
        tile_width = min(tile_width, TURNED_WIDTH if turned else TILE)
    bands = 1 if image is None else table.most_bands
    tile_height = (TILE if bands <= 4 else TILE // 2) // tile_width or 1
    size = tile_width * tile_height

    work, strips, line = _scratch.work, _scratch.strips, _scratch.line
    work_rows = L.COVERAGE + len(job.moves) + (max(2 * taps_x, 11) if sampler >= L.SEPARABLE else 0)
    if work_rows > len(work) or size > TILE:
        work = _aligned(work_rows, size)
    kept_rows = bands if table.takes_mean else 0
    if kept_rows or bands + 3 > len(strips) or size > TILE:
        strips = _aligned(kept_rows * ceil(height / tile_height) * ceil(width / tile_width) + bands + 3, size)
    line_length = (max(tile_width, job.window[3] if sampler == L.SEPARABLE else 0) + 2 * LANES) * bands
    if 4 * line_length > len(line):
        line = _aligned(1, line_length)[0].view(np.uint8)

    ends_rescaled = planar and pixels and type(pixels[-1]) is Rescale
    rescale_at = len(table.head) + len(table.steps) - L.STEP_HEAD - 2 - 2 * result.bands if ends_rescaled else 0
    source = (
        L.DTYPES.get(units.dtype, 0), units.bands, job.window[2], job.window[3], pixel_bytes, row_bytes,
        sampler, weights, taps_x, taps_y, nodata_at,
    )  # fmt: skip
    target = (
        L.DTYPES.get(result.dtype, 0), result.bands, height, width, int(planar), tile_height, tile_width, kept_rows,
        2, len(job.moves), len(table.head), rescale_at, int(mask is not None or table.fills), mask_bytes, mask_row_bytes,
    )  # fmt: skip
    compiled()(
        source, target, *table.arrays(), raw_image, raw_out, raw_mask, raw_fills, raw_mask_out, work, strips, line
    )
    return out, mask_out, result
