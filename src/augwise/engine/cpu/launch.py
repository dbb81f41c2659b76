"""Makes one call of a kernel: describes the pass or the filter, and finds it buffers."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from augwise.engine.cpu import blocks
from augwise.engine.cpu.kernel import filters
from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.entry import compiled
from augwise.engine.cpu.kernel.loading import Compiled
from augwise.engine.cpu.kernel.turns import IN_PYTHON
from augwise.engine.cpu.table import Table
from augwise.engine.plan import PLAIN, Pass
from augwise.engine.steps import Gain
from augwise.engine.units import UINT8, Units
from augwise.errors import InputError

MOST_BYTES = 2**31 - 64  # offsets are 32-bit
MOST_KEPT = 1 << 22  # bytes of scratch memory that a thread keeps

_NOTHING: Any = b""  # NumPy takes several times as long to lend its memory
_NO_IMAGE, _CLIP = np.zeros(0, np.uint8), Gain()
_NOWHERE: tuple[int, ...] = (0, 0, 1, 1)
_NO_REQUEST = (0,) * len(L.Request._fields)
_WEIGHTS = {None: L.EXACT, "nearest": L.CLOSEST, "linear": L.BOX, "area": L.BOX, "cubic": L.CUBIC, "lanczos": L.LANCZOS}

Arguments = tuple[Compiled, tuple[Any, ...]]  # a kernel, and its arguments up to its scratch memory
Launcher = Callable[[Arguments], None]
Rows = Sequence[Sequence[float]]


class _Scratch(threading.local):
    memory: Any = b""


_scratch = _Scratch()


def call_kernel(arguments: Arguments) -> None:
    (kernel, given), scratch = arguments, _scratch.memory
    while needed := kernel.call(*given, scratch, IN_PYTHON):
        scratch = blocks.empty((needed,), UINT8).data
        if needed <= MOST_KEPT:
            _scratch.memory = scratch


@cache
def _for_copies(dtype: np.dtype) -> Compiled:
    """Every dtype's kernel copies any pixels, so none is compiled for that while another is there."""
    loaded = (get for get in compiled.values() if get.cache_info().currsize)  # type: ignore[attr-defined]
    return next(loaded, compiled.get(dtype, compiled[UINT8]))()


def _readable(array: np.ndarray, job: Pass) -> tuple[np.ndarray, tuple[int, ...]]:
    """A contiguous array that holds the window: the window's left and top in it, and its own height and width."""
    if array.flags.c_contiguous and array.nbytes <= MOST_BYTES:
        return array, job.window[:2] + array.shape[:2]
    array = job.cut(array)
    if array.nbytes > MOST_BYTES:
        raise InputError(f"This would read {array.nbytes / 2**30:.1f} GiB at once, and the limit is 2. Crop first.")
    return np.ascontiguousarray(array), (0, 0, *job.window[2:])


def launch(
    job: Pass,
    image: np.ndarray | None,
    units: Units,
    mask: np.ndarray | None = None,
    fills: Sequence[bytes] = (),
    planar: bool = False,
    out: np.ndarray | None = None,
    mask_out: np.ndarray | None = None,
    call: Launcher = call_kernel,
) -> tuple[np.ndarray, np.ndarray, Units]:
    """Runs a pass on an HWC image of a kernel dtype, on a mask of any dtype, or on both with shared coordinates.

    Returns the image (CHW if `planar`), the mask, and the image's units. They go into `out` and `mask_out` if given.
    """
    height, width, footprint = job.height, job.width, job.footprint
    weights = _WEIGHTS[job.interpolation] if footprint == PLAIN else L.BOX
    if image is None:
        assert mask is not None
        kernel, table = _for_copies(mask.dtype), Table(job, footprint, units, ())
        image, place, out, bands = _NOTHING, _NOWHERE, _NO_IMAGE, 0
    else:
        strays = weights > L.BOX or (footprint != PLAIN and image.dtype.kind == "f")  # overshoot, or a long sum
        table = Table(job, footprint, units, [_CLIP, *job.pixels] if strays else job.pixels)
        kernel, (image, place), bands = compiled[units.dtype](), _readable(image, job), units.bands
    result = table.units
    if out is None:
        out = blocks.empty((result.bands, height, width) if planar else (height, width, result.bands), result.dtype)
    if mask is None:
        mask, mask_place, mask_out = _NOTHING, _NOWHERE, _NOTHING
    else:
        if mask_out is None:
            mask_out = blocks.empty((height, width, *mask.shape[2:]), mask.dtype)
        mask, mask_place = _readable(mask, job)

    # A plain tuple in the order of `layout.Request`, which Python makes several times faster.
    request = (
        job.window[2], job.window[3], height, width, job.upright, weights,
        len(job.moves), table.nodata_at, table.steps_at, table.most_bands,
        L.DTYPES[units.dtype], bands, L.DTYPES[result.dtype], result.bands, planar,
        (out if out.base is None else out.base).nbytes, *place, *mask_place,
    )  # fmt: skip
    numbers, data = table.packed()
    call((kernel, (request, numbers, data, image, out, mask, b"".join(fills), mask_out)))
    return out, mask_out, result


def launch_filter(
    image: np.ndarray, down: Rows, across: Rows, limits: Rows, total: float, call: Launcher
) -> np.ndarray:
    """Filters a contiguous HWC image of a kernel dtype. `filters.py` says what the numbers mean."""
    numbers = np.array([*image.shape, len(down), len(down[0]), len(across[0]), total], np.float64)
    floats, out = np.array([*chain(*down, *across, *limits)], np.float32), blocks.empty(image.shape, image.dtype)
    call((filters.compiled[image.dtype](), (_NO_REQUEST, numbers, floats, image, out, _NOTHING, _NOTHING, _NOTHING)))
    return out
