"""Batches whose launches run on the crew's threads give what single calls give, whatever else goes on."""

import multiprocessing
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import augwise as aw
from augwise.engine.cpu import crew
from augwise.engine.cpu.kernel.tickets import POSTED, SLOTS
from tests.pictures import speckled

ZOOM, ENDING = aw.RandomResizedCrop((40, 56)), [aw.Normalize(), aw.ToTensorV2()]
IMAGES = [speckled(48, 64, seed=i) for i in range(24)]
MASKS = [image[..., 0] % 3 for image in IMAGES]


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr("augwise.pipeline.stage.cores", lambda: 4)


def posted():
    return int(crew._crew()._board[POSTED])


def assert_as_single_calls(pipe, images, masks, key=0):
    batch = pipe.batch(images, masks, key=key, threads=4)
    for i, (image, mask) in enumerate(zip(images, masks, strict=True)):
        single = pipe(image=image, mask=mask, key=(key, i))
        assert np.array_equal(batch["images"][i], single["image"])
        assert np.array_equal(batch["masks"][i], single["mask"])


@pytest.mark.parametrize(
    "ops",
    [
        [ZOOM, aw.HorizontalFlip(), aw.ColorJitter()],
        [ZOOM, aw.Rotate(fill_mask=9), *ENDING],
        [aw.PadIfNeeded(60, 70, fill_mask=9), aw.RandomCrop(48, 64), aw.VerticalFlip(), *ENDING],
        [aw.CenterCrop(20, 20), *ENDING],
        [ZOOM, aw.CoarseDropout(fill_mask=7, p=0.7), *ENDING],
        [ZOOM, aw.GaussianBlur(p=0.3)],
        [ZOOM, aw.GaussianBlur(p=0.7), *ENDING],
    ],
    ids=["colour", "turned", "exact", "unmoved", "painted", "some-blurred", "most-blurred"],
)
@pytest.mark.parametrize("mirror_classes", [(), ((1, 2),)])
def test_samples_are_those_of_single_calls(ops, mirror_classes):
    before = posted()
    for key in range(4):
        assert_as_single_calls(aw.Compose(ops, seed=0, mirror_classes=mirror_classes), IMAGES, MASKS, key)
    assert posted() > before


CHAINS = {
    "policy": [ZOOM, aw.RandAugment(num_ops=3, magnitude=15), *ENDING],
    "measured": [ZOOM, aw.Equalize(p=0.8), aw.Rotate(fill_mask=9), aw.AutoContrast(p=0.8)],
    "filtered twice": [ZOOM, aw.GaussianBlur(p=1), aw.MotionBlur(p=1)],
    "filtered first": [aw.MotionBlur(p=1), aw.Blur(p=0.5), ZOOM, *ENDING],
    "painted, then moved": [ZOOM, aw.CoarseDropout(fill_mask=7, p=1), aw.Rotate(p=1), aw.GaussNoise(), aw.Affine(p=1)],
}


@pytest.mark.parametrize("ops", CHAINS.values(), ids=CHAINS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_samples_of_several_launches_are_those_of_single_calls(ops, dtype):
    declared = {} if dtype is np.uint8 else {"value_range": (0, 255), "nodata": 0}
    pipe, images = aw.Compose(ops, seed=0, mirror_classes=((1, 2),), **declared), [x.astype(dtype) for x in IMAGES]
    before = posted()
    for key in range(3):
        assert_as_single_calls(pipe, images, MASKS, key)
    assert posted() - before > 3 * len(images)


def test_a_later_launch_sees_the_result_of_one_that_the_crew_refused():
    images = [speckled(4, width, seed=width) for width in (30, 20_000, 50, 30_000, 70) * 5]
    pipe = aw.Compose([aw.Resize(2, 8), aw.GaussianBlur(p=1), *ENDING], seed=0)
    assert_as_single_calls(pipe, images, [image[..., 0] % 3 for image in images])


def test_a_batch_whose_later_images_have_a_dtype_that_no_kernel_takes():
    pipe = aw.Compose([ZOOM, aw.GaussianBlur(), *ENDING], seed=0, value_range=(0, 255))
    assert_as_single_calls(pipe, [IMAGES[0], *(image.astype(np.float64) for image in IMAGES[1:])], MASKS)


def test_frames_between_launches_do_not_pile_up():
    pipe, images = aw.Compose([aw.GaussianBlur(p=1), aw.Resize(8, 8)], seed=0), [speckled(200, 200)] * 200
    pipe.batch(images[:4], threads=4)
    before = posted()
    tracemalloc.start()
    pipe.batch(images, threads=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert posted() - before == 2 * len(images)
    assert peak < 50 * images[0].nbytes


@pytest.mark.parametrize(
    ("ops", "image", "mask", "nodata"),
    [
        ([aw.Rotate(p=1), aw.GaussianBlur(p=1)], speckled(200, 200), np.zeros((200, 200, 20), np.float32), None),
        ([aw.ToRGB(), aw.Normalize(), aw.GaussianBlur(p=1)], speckled(200, 200)[..., 0].copy(), None, None),
        ([aw.Sharpen(p=1)], speckled(48, 64), None, 0),
    ],
    ids=["deep mask", "widened image", "gaps to fill in"],
)
def test_samples_with_large_frames_or_slow_filters_are_left_to_threads(ops, image, mask, nodata):
    pipe, before = aw.Compose([*ops, aw.Resize(8, 8)], seed=0, nodata=nodata), posted()
    pipe.batch([image] * 8, None if mask is None else [mask] * 8, threads=4)
    assert posted() == before


def test_more_samples_than_the_board_has_slots():
    times, before = SLOTS // len(IMAGES) + 2, posted()
    assert_as_single_calls(aw.Compose([ZOOM, *ENDING], seed=0), IMAGES * times, MASKS * times)
    assert posted() - before > SLOTS


def test_a_launch_that_needs_more_scratch_than_the_crew_has(monkeypatch):
    redone, plain = [], crew.call_kernel
    monkeypatch.setattr(crew, "call_kernel", lambda arguments: redone.append(plain(arguments)))
    images = [speckled(4, width, seed=width) for width in (30, 20_000, 50, 30_000, 70)]
    assert_as_single_calls(aw.Compose([aw.Resize(2, 8)]), images, [image[..., 0] % 3 for image in images])
    assert len(redone) == 2


def test_a_batch_after_one_that_failed_halfway():
    pipe = aw.Compose([aw.RandomCrop(40, 40), *ENDING], seed=0)
    with pytest.raises(aw.InputError, match="the crop needs"):
        pipe.batch([*IMAGES, speckled(8, 8)], threads=4)
    before = posted()
    assert_as_single_calls(pipe, IMAGES, MASKS)
    assert posted() - before == len(IMAGES)


def test_many_threads_ask_for_batches_at_once():
    pipe = aw.Compose([ZOOM, aw.Rotate(), *ENDING], seed=0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: assert_as_single_calls(pipe, IMAGES, MASKS, key), range(24)))


def in_child():
    assert_as_single_calls(aw.Compose([ZOOM], seed=0), IMAGES, MASKS)
    assert sum(thread.name == "augwise-crew" for thread in threading.enumerate()) == 3


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_was_forked_while_the_crew_was_busy_gets_its_own():
    with crew.helped_by(3):
        child = multiprocessing.get_context("fork").Process(target=in_child)
        child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("ops", [[aw.Resize(16, 16)], [aw.PixelDropout(p=1), aw.ToTensorV2()]], ids=["copies", "data"])
def test_waiting_launches_hold_little(ops):
    """Neither copies of masks that aren't contiguous, nor each sample's overlay, pile up."""
    image, pipe = speckled(512, 512), aw.Compose(ops, seed=0)
    images, masks = [image[..., :1].copy()] * 200, [image[..., 0]] * 200 if len(ops) == 1 else None
    pipe.batch(images[:4], threads=4)
    tracemalloc.start()
    result = pipe.batch(images, masks, threads=4)["images"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes < (10 if masks else 100) * 2**20


def test_a_batch_inside_a_batch():
    inner = aw.Compose([ZOOM], seed=0)
    nested = aw.Lambda(image=lambda image, **_: inner.batch([image] * 4, key=0, threads=4)["images"][3], p=0.3)
    assert_as_single_calls(aw.Compose([ZOOM, nested], seed=0), IMAGES, MASKS)
