"""No read or write outside a buffer. Inputs and outputs lie against guard pages, so a stray one crashes."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import augwise as aw
from augwise.engine.cpu.executor import run
from augwise.engine.steps import Border, Field, Warp
from augwise.engine.units import units_of
from tests.ops.examples import SINGLE
from tests.pictures import speckled

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="guard pages are made with mprotect")

images = st.builds(
    speckled,
    st.integers(1, 40),
    st.integers(1, 70),
    st.sampled_from([1, 2, 3, 4, 5, 9]),
    st.sampled_from(["uint8", "uint16", "int16", "float32"]),
)


def guarded(array, at_end):
    """A copy that ends where a guard page starts, or starts where one ends."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    block = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for start in 0, page + room:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(block.ctypes.data + start), ctypes.c_size_t(page), 0) == 0
    start = page + (room - array.nbytes if at_end else 0)
    copy = block[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def check(steps, image, at_end, planar):
    mask = image[..., 0].astype(np.int64 if planar else np.uint8)
    expected, [expected_mask] = run(steps, image, units_of(image), [mask], planar=planar)
    out, image = guarded(np.zeros_like(expected), at_end), guarded(image, at_end)
    _, [moved] = run(steps, image, units_of(image), [guarded(mask, at_end)], planar=planar, out=out)
    assert np.array_equal(out, expected, equal_nan=True)
    assert np.array_equal(moved, expected_mask)


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(SINGLE), min_size=1, max_size=4), images, st.booleans(), st.booleans(), st.integers(0, 999)
)
def test_random_pipelines(ops, image, at_end, planar, key):
    check(aw.Compose(ops).draw(image=image, mask=image[..., 0], key=key).steps, image, at_end, planar)


wild = st.sampled_from([0.0, 1.0, -1.0, 0.3, 1e9, -1e30, np.inf, np.nan])


@settings(max_examples=200)
@given(
    st.tuples(wild, wild),
    wild,
    st.sampled_from(["constant", "replicate", "reflect", "reflect_101", "wrap"]),
    st.sampled_from(["nearest", "linear", "cubic"]),
    images,
    st.booleans(),
)
def test_coordinates_however_wrong(shift, displacement, mode, interpolation, image, at_end):
    warp = Warp((1, 0.1, shift[0], 0, 1, shift[1]), 9, 21, interpolation, Border(mode))
    field = Field(np.full((2, 3, 2), displacement, np.float32), 9, 21, interpolation, Border(mode))
    check([warp, field], image, at_end, planar=False)


def test_memory_is_used_again_only_when_nothing_refers_to_it():
    pipe, image = aw.Compose([aw.Normalize(0, 1, 1), aw.ToTensorV2()]), np.full((400, 400, 3), 7, np.uint8)
    corner, row = pipe(image=image)["image"][:, :2, :2], pipe(image=image)["image"].numpy()[0, 0].view(np.float32)
    addresses = {pipe(image=image + 1)["image"].data_ptr() for _ in range(6)}
    assert (corner == 7).all()
    assert (row == 7).all()
    assert len(addresses) == 1
