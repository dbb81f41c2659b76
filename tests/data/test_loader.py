import subprocess
import sys
import threading
from itertools import islice

import numpy as np
import pytest

import augwise as aw
from augwise.data import IGNORE, Cache, Loader
from augwise.data.order import Order
from augwise.errors import InputError
from tests.data.making import box, opened, pairs, photo, save, stripes

PLAIN = aw.Compose([], seed=0)
BUSY = aw.Compose([aw.HorizontalFlip(), aw.Affine(rotate=(-30, 30), p=1), aw.GaussNoise(p=1)], seed=0)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(opened(pairs(tmp_path_factory.mktemp("pairs"), count=10)))


def contents(loader):
    return [(batch.step, batch.indices, batch.images.tobytes(), batch.masks.tobytes()) for batch in loader]


def test_an_epoch_has_each_chosen_sample_once_with_its_own_mask(cache):
    chosen = [1, 2, 3, 5, 7, 8, 9]
    batches = list(Loader(cache, chosen, PLAIN, 3, steps=7))
    drawn = [index for batch in batches for index in batch.indices]
    assert [sorted(drawn[start : start + 7]) for start in (0, 7, 14)] == [chosen] * 3 and drawn[:7] != drawn[7:14]
    for batch in batches:
        np.testing.assert_array_equal(batch.images, [photo(index) for index in batch.indices])
        np.testing.assert_array_equal(batch.masks, [box(index, value=1) for index in batch.indices])


def test_threads_and_the_starting_step_change_nothing(cache):
    whole = contents(Loader(cache, range(10), BUSY, 4, seed=3, steps=8, threads=1))
    assert contents(Loader(cache, range(10), BUSY, 4, seed=3, steps=8, threads=5)) == whole
    assert contents(Loader(cache, range(10), BUSY, 4, seed=3, start=5, steps=8)) == whole[5:]


def test_recipes_share_the_order_and_seeds_do_not(cache):
    def order(pipe, seed):
        return [batch.indices for batch in Loader(cache, range(10), pipe, 4, seed=seed, steps=5)]

    assert order(PLAIN, 0) == order(BUSY, 0) != order(BUSY, 1)


def test_a_sample_is_drawn_afresh_each_time(cache):
    assert len({image.tobytes() for batch in Loader(cache, [0], BUSY, 3, steps=3) for image in batch.images}) == 9


def test_processes_share_out_each_step(cache):
    parts = [Loader(cache, range(10), PLAIN, 2, rank=rank, world=2).batch(3).indices for rank in (0, 1)]
    assert parts[0] + parts[1] == Loader(cache, range(10), PLAIN, 4).batch(3).indices


def test_invented_pixels_are_ignored(cache):
    assert set(np.unique(Loader(cache, range(10), BUSY, 4).batch(0).masks)) == {0, 1, IGNORE}


def test_leaving_early_stops_the_threads(cache):
    assert len(list(islice(Loader(cache, range(10), PLAIN, 2), 30))) == 30
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("augwise-data")]


def test_class_labels_follow_their_images(tmp_path):
    for number in range(6):
        save(tmp_path / f"{'ab'[number // 3]}/{number}.png", photo(number))
    batch = Loader(Cache(opened(tmp_path)), range(6), PLAIN, 6).batch(0)
    assert batch.masks is None and batch.labels.tolist() == [index // 3 for index in batch.indices]


@pytest.fixture
def three_annotators(tmp_path):
    for k in range(3):
        pairs(tmp_path, 2, mask=f"masks/{{}}_ann{k}.png", masks=lambda _, k=k: stripes([1] * (k + 1) + [0] * (3 - k)))
    return tmp_path


def test_soft_targets_are_shares_of_the_votes(three_annotators):
    cache = Cache(opened(three_annotators, annotators="soft"))
    masks = Loader(cache, [0], aw.Compose([aw.HorizontalFlip(p=1)]), 1).batch(0).masks
    expected = stripes([0, 1 / 3, 2 / 3, 1], dtype=float)
    np.testing.assert_allclose(masks[0], np.dstack([1 - expected, expected]), atol=1e-6)
    np.testing.assert_array_equal(cache.target(0), stripes([1, 1, 0, 0]))


def test_a_random_annotator_is_chosen_at_each_draw(three_annotators):
    masks = Loader(Cache(opened(three_annotators, annotators="random")), [0], PLAIN, 300).batch(0).masks
    shares, counts = np.unique(masks.mean(axis=(1, 2)), return_counts=True)
    assert shares.tolist() == [0.25, 0.5, 0.75] and counts.min() > 75


@pytest.mark.parametrize(("holders", "share"), [(1, 10 / 40), (8, 0.5), (30, 30 / 40)])
def test_the_minority_is_drawn_half_the_time_within_bounds(tmp_path, holders, share):
    dataset = opened(pairs(tmp_path, 40, masks=lambda n: box(value=n < holders)))
    order = Order(dataset, range(40), 0, "foreground")
    assert np.mean([dataset.samples[index].counts[1] > 0 for index in order.batch(0, 8000)]) == pytest.approx(
        share, abs=0.02
    )


def test_oversampled_patches_get_a_further_turn_with_their_masks(tmp_path):
    for number in range(4):
        save(tmp_path / f"images/{number}.png", np.dstack([box(0, (24, 24)), photo(number, (24, 24), 2)]))
        save(tmp_path / f"masks/{number}.png", box(0, (24, 24), value=number == 0))
    cache = Cache(opened(tmp_path))
    batch = Loader(cache, range(4), PLAIN.replace(oversample="rarest"), 80).batch(0)
    rare = np.equal(batch.indices, 0)
    np.testing.assert_array_equal(batch.masks[rare] * 255, batch.images[rare][..., 0])
    assert [len(np.unique(batch.images[which][..., 0], axis=0)) for which in (rare, ~rare)] == [4, 1]
    with pytest.raises(InputError, match="oversamples the class 'water'"):
        Loader(cache, range(4), PLAIN.replace(oversample="water"), 2)


def test_it_needs_no_pytorch(tmp_path):
    script = (
        "import sys; import augwise as aw; from augwise.data import *;"
        "print(Loader(Cache(open_dataset(sys.argv[1])), range(6), aw.recipe('flips'), 2).batch(0).images.shape);"
        "print('torch' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script, pairs(tmp_path)], capture_output=True, text=True)
    assert ran.stdout == "(2, 36, 48, 3)\nFalse\n", ran.stderr


@pytest.mark.parametrize("pair", [(1, 2), ("left", "right")])
def test_mirror_classes_are_named_as_in_the_labels(tmp_path, pair):
    dataset = opened(pairs(tmp_path, masks=lambda _: stripes([1, 2, 3])), classes="left,right,nose")
    recipe = aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[pair])
    batch = Loader(Cache(dataset), [0], aw.Compose([recipe]), 1).batch(0)
    np.testing.assert_array_equal(batch.masks[0], stripes([2, 0, 1]))
    with pytest.raises(InputError, match="mirror_classes has 0"):
        Loader(Cache(dataset), [0], recipe.replace(mirror_classes=[(0, 1)]), 1)


@pytest.mark.parametrize(
    ("values", "fill", "index"), [([1, 2, 3], 2, 1), ([1, 2, 3], 0, 255), ([0, 255], 255, 1), ([0, 255], 0, 0)]
)
def test_fill_mask_is_a_value_of_the_labels(tmp_path, values, fill, index):
    dataset = opened(pairs(tmp_path, masks=lambda _: stripes(values)))
    recipe = aw.Compose([aw.OneOf([aw.Pad(4, fill_mask=fill)], p=1)])
    assert Loader(Cache(dataset), [0], recipe, 1).batch(0).masks[0, 0, 0] == index
