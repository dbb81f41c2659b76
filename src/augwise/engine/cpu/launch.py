"""Sets up one call of the kernel: chooses the sampler and the tiles, and finds it buffers."""

import threading
from collections.abc import Sequence
from math import ceil

import numpy as np

from augwise.engine.cpu import blocks
from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.entry import compiled
from augwise.engine.cpu.kernel.lanes import LANES
from augwise.engine.cpu.kernel.turns import IN_PYTHON
from augwise.engine.cpu.table import Table
from augwise.engine.plan import Pass
from augwise.engine.steps import Gain
from augwise.engine.units import FLOAT32, Units
from augwise.errors import InputError

TILE = 1024  # pixels: a tile's coordinates and three bands of values then fit the first-level cache
TURNED_WIDTH = 32  # a turned pass walks down source columns, so its tiles are squarer
TURN = 0.05  # the slope from which a pass counts as turned
CACHED = 1 << 22  # bytes of a result, or of its batch, that are worth keeping in cache
MOST_BYTES = 2**31 - 64  # offsets are 32-bit

_NOTHING = np.zeros(0, np.uint8)
_BYTE, _PLAIN, _CLIP = np.dtype(np.uint8), (1.0, 1.0), Gain()
_FILTERS = {"cubic": (L.CUBIC, 4), "lanczos": (L.LANCZOS, 8)}


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Float32 rows that start on cache lines."""
    block = blocks.empty((rows * columns + LANES,), FLOAT32)
    start = -block.ctypes.data // 4 % LANES
    return block[start : start + rows * columns].reshape(rows, columns)


class _Scratch(threading.local):
    """Each thread's buffers, which serve all but unusually wide or deep passes."""

    def __init__(self) -> None:
        # An extra line between rows keeps them out of each other's cache sets.
        self.buffers = _aligned(32, TILE + LANES), _aligned(20, TILE + LANES), _aligned(1, 2**15)[0].view(np.uint8)


_scratch = _Scratch()


def _window(array: np.ndarray, job: Pass) -> tuple[np.ndarray, int, int]:
    """The bytes from the window's first pixel on, and the strides of a pixel and of a row."""
    left, top, _, _ = job.window
    if not array.flags.c_contiguous or array.nbytes > MOST_BYTES:
        array, left, top = job.cut(array), 0, 0
        if array.nbytes > MOST_BYTES:
            raise InputError(f"This would read {array.nbytes / 2**30:.1f} GiB at once, and the limit is 2. Crop first.")
        array = np.ascontiguousarray(array)
    row_bytes = array.nbytes // len(array)
    pixel_bytes = row_bytes // array.shape[1]
    return np.frombuffer(array, _BYTE, -1, top * row_bytes + left * pixel_bytes), pixel_bytes, row_bytes


def _sampler(job: Pass, units: Units, footprint: tuple[float, float]) -> tuple[int, int, int, int]:
    """The sampler, its kind of weights, and its taps along x and y."""
    if job.interpolation is None or job.interpolation == "nearest":
        still = not job.moves and units.bands in (1, 3) and not units.has_nodata
        return (L.ROWS if still else L.DEEP if units.bands > 4 else L.NEAREST), L.BOX, 1, 1
    weights, taps_x = _FILTERS.get(job.interpolation, (L.BOX, 2))
    taps_y = taps_x
    if footprint != _PLAIN:
        weights, taps_x, taps_y = L.BOX, ceil(footprint[0]) + 1, ceil(footprint[1]) + 1
    bilinear = weights == L.BOX and footprint == _PLAIN
    if bilinear and units.bands > 4:
        return L.DEEP, weights, taps_x, taps_y
    if not job.upright or units.has_nodata:
        return (L.BILINEAR if bilinear else L.TAPS), weights, taps_x, taps_y
    small = bilinear and units.dtype == np.uint8 and units.bands <= 4
    return (L.UPRIGHT_BYTES if small else L.SEPARABLE), weights, taps_x, taps_y


def _buffers(
    job: Pass, sampler: int, taps_x: int, bands: int, keeps: bool
) -> tuple[int, int, np.ndarray, np.ndarray, np.ndarray]:
    """The tile's height and width, and the work rows, strips and line for it. With `keeps`, every tile gets a strip."""
    width = (job.width + LANES - 1) & -LANES
    work_rows, line_pixels = L.COVERAGE + len(job.moves), 0
    if sampler >= L.SEPARABLE:
        work_rows += max(2 * taps_x, 11)
        line_pixels = job.window[3]
    elif abs(job.linear[2]) > TURN * abs(job.linear[0]):
        width = min(width, TURNED_WIDTH)
    elif width > TILE:
        width = TILE
    height = (TILE if bands <= 4 else TILE // 2) // width or 1
    size, (work, strips, line) = height * width, _scratch.buffers
    if work_rows > len(work) or size > TILE:
        work = _aligned(work_rows, max(size, TILE))
    if keeps or bands + 3 > len(strips) or size > TILE:
        tiles = ceil(job.height / height) * ceil(job.width / width) if keeps else 1
        strips = _aligned(tiles * bands + 3, size)
    line_length = (width + line_pixels + 2 * LANES) * bands
    if 4 * line_length > len(line):
        line = _aligned(1, line_length)[0].view(np.uint8)
    return height, width, work, strips, line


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
    table = Table(job, footprint, units)
    raw_image = raw_out = raw_mask = raw_mask_out = raw_fills = mask_out = _NOTHING
    pixel_bytes = row_bytes = mask_bytes = mask_row_bytes = 0
    if image is None:
        sampler, weights, taps_x, taps_y, result, out = L.NO_IMAGE, L.BOX, 1, 1, units, _NOTHING
    else:
        sampler, weights, taps_x, taps_y = _sampler(job, units, footprint)
        strays = weights != L.BOX or (footprint != _PLAIN and image.dtype.kind == "f")  # overshoot, or a long sum
        result = table.add_pixels([_CLIP, *job.pixels] if strays else job.pixels)
        if out is None:
            out = blocks.empty((result.bands, height, width) if planar else (height, width, result.bands), result.dtype)
        raw_out, (raw_image, pixel_bytes, row_bytes) = np.frombuffer(out, _BYTE), _window(image, job)
    if mask is not None:
        mask_out = blocks.empty((height, width, *mask.shape[2:]), mask.dtype)
        raw_mask_out, (raw_mask, mask_bytes, mask_row_bytes) = np.frombuffer(mask_out, _BYTE), _window(mask, job)
        raw_fills = np.frombuffer(b"".join(fills), _BYTE)

    tile_height, tile_width, *scratch = _buffers(job, sampler, taps_x, table.most_bands, table.takes_mean)
    a, _, d, e = job.linear  # how far on in the source the next tile lies, for prefetching
    across, down = (int(a * tile_width), int(d * tile_width)) if tile_width < width else (0, int(e * (tile_height + 2)))
    streams = (out if out.base is None else out.base).nbytes > CACHED
    # Plain tuples in the order of `layout.Source` and `layout.Target`, which Python makes several times faster.
    source = (
        L.DTYPES[units.dtype], units.bands, job.window[2], job.window[3], pixel_bytes, row_bytes,
        sampler, weights, taps_x, taps_y, table.nodata_at, down * row_bytes + across * pixel_bytes,
    )  # fmt: skip
    target = (
        L.DTYPES[result.dtype], result.bands, height, width, planar,
        tile_height, tile_width, table.most_bands * table.takes_mean,
        Table.MOVES_AT, len(job.moves), len(table.head), table.last_rescale_at() if planar else 0,
        table.fills or mask is not None, mask_bytes, mask_row_bytes,
        down * mask_row_bytes + across * mask_bytes, streams,
    )  # fmt: skip
    numbers, data = table.arrays()
    run = compiled()
    run(source, target, numbers, data, raw_image, raw_out, raw_mask, raw_fills, raw_mask_out, *scratch, IN_PYTHON)
    return out, mask_out, result
