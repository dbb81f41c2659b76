"""Holes, and dropped bands and pixels, against Albumentations and hand counts."""

import albumentations
import numpy as np
import pytest
from scipy import ndimage, stats

import augwise as aw
from tests.ops.pixel_peers import PHOTO, apply, assert_agrees, both, drawn, gap, theirs
from tests.pictures import speckled

WHITE = np.full((60, 80), 255, np.uint8)


def hole_sizes(image):
    return [(y.stop - y.start, x.stop - x.start) for y, x in ndimage.find_objects(ndimage.label(image == 0)[0])]


@pytest.mark.parametrize("sides", [((7, 7), (12, 12)), ((0.25, 0.25), (0.33, 0.33))], ids=["pixels", "shares"])
def test_holes_have_albumentations_sizes(sides):
    ours, expected = both(
        "CoarseDropout", WHITE, num_holes_range=(1, 1), hole_height_range=sides[0], hole_width_range=sides[1]
    )
    assert hole_sizes(ours) == hole_sizes(expected) != []


@pytest.mark.parametrize("fill", [9, (1, 2, 3), "inpaint_ns"], ids=str)
def test_holes_are_filled_as_albumentations_fills_them(fill):
    op = aw.CoarseDropout(3, fill=fill)
    expected = albumentations.CoarseDropout(fill=fill).apply(PHOTO.copy(), np.array(drawn(op)["holes"]), seed=0)
    assert gap(apply(op), expected).mean() <= (0.2 if fill == "inpaint_ns" else 0)


def test_overhanging_holes_reach_the_corner_as_often_as_their_centres_say():
    op, frame = aw.CoarseDropout(1, 0.4, 0.4, overhang=True), np.zeros((50, 50), np.uint8)
    holes = np.array([drawn(op, frame, key)["holes"][0] for key in range(1000)])
    assert (holes.min(), holes.max()) == (0, 50)
    assert (holes[:, 0] == 0).mean() == pytest.approx(0.21, abs=0.04)
    assert (holes[:, 3] == 50).mean() == pytest.approx(0.21, abs=0.04)
    assert set((holes[:, 2:] - holes[:, :2]).ravel()) == set(range(10, 21))


def test_each_grey_hole_has_its_own_grey():
    result = apply(aw.CoarseDropout(5, fill="random_grey"), np.tile(np.uint8([255, 0, 0]), (60, 60, 1)))
    colours = {tuple(colour) for colour in result.reshape(-1, 3).tolist()} - {(255, 0, 0)}
    assert len(colours) == 5
    assert all(len(set(colour)) == 1 for colour in colours)


def test_erasing_is_distributed_as_in_albumentations():
    arguments = {"scale": (0.02, 0.2), "ratio": (0.5, 2.5)}
    ours = np.array([hole_sizes(apply(aw.Erasing(**arguments), WHITE, key))[0] for key in range(200)])
    expected = np.array([hole_sizes(theirs("Erasing", WHITE, seed, **arguments))[0] for seed in range(200)])
    assert stats.ks_2samp(ours, expected).pvalue.min() > 0.01


def test_erasing_fits_a_long_frame_or_does_nothing():
    strip = WHITE[:10]
    assert all(hole_sizes(apply(aw.Erasing(), strip, key)) for key in range(20))
    assert apply(aw.Erasing((0.5, 0.9), 1), strip).all()


@pytest.mark.parametrize(
    "arguments",
    [{}, {"ratio": 0.3, "shift_xy": (2, 1)}, {"holes_number_xy": (4, 4)}, {"unit_size_range": (10, 11)}],
    ids=str,
)
def test_grid_agrees_with_albumentations(arguments):
    expected = theirs("GridDropout", WHITE, random_offset=False, **arguments)
    arguments = arguments | ({"unit_size_range": 10} if "unit_size_range" in arguments else {})  # its top end is open
    assert np.array_equal(apply(aw.GridDropout(random_offset=False, **arguments), WHITE), expected)
    assert not expected.all()


def test_grid_counts_x_across_and_keeps_each_hole_in_its_cell():
    hidden = apply(aw.GridDropout(holes_number_xy=(8, 3)), WHITE) == 0
    cells = hidden.reshape(3, 20, 8, 10).transpose(0, 2, 1, 3).reshape(24, -1)
    assert (cells.sum(axis=1) == 10 * 5).all()
    assert len(set(cells.argmax(axis=1))) > 10


def test_a_fine_grid_hides_no_more_in_a_smaller_frame():
    pipe = aw.Compose([aw.GridDropout(0.1, unit_size_range=10, p=1)], frame=1000)
    for side in 1000, 200:
        assert (pipe(image=np.ones((side, side), np.uint8))["image"] == 0).mean() == pytest.approx(0.01)


def test_hide_and_seek_hides_whole_cells_at_its_rate():
    pipe = aw.Compose([aw.HideAndSeek(4, 0.3, fill_mask=7, p=1)], seed=0)
    results = [pipe(image=WHITE, mask=WHITE, key=key) for key in range(60)]
    assert all(np.array_equal(result["image"] == 0, result["mask"] == 7) for result in results)
    cells = np.array([result["image"] == 0 for result in results]).reshape(-1, 4, 15, 4, 20).mean(axis=(2, 4))
    assert set(cells.ravel()) == {0, 1}
    assert cells.mean() == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("fill", [0, 77])
def test_dropped_bands_are_albumentations(fill):
    op, image = aw.ChannelDropout((2, 2), fill), speckled(9, 9, 5)
    expected = albumentations.ChannelDropout(fill=fill).apply(image.copy(), drawn(op, image)["channels"])
    assert np.array_equal(apply(op, image), expected)
    assert (expected == fill).all(axis=(0, 1)).sum() == 2


@pytest.mark.parametrize(
    ("bands", "least", "counts"), [(1, 1, {0}), (2, 2, {1}), (2, 3, {0}), (3, 3, {1, 2}), (9, 3, {1, 2, 3})]
)
def test_band_dropout_waits_for_enough_bands_and_leaves_one(bands, least, counts):
    op, image = aw.ChannelDropout((1, 3), min_channels=least), np.full((2, 2, bands), -3.5, np.float32)
    assert {(apply(op, image, key)[0, 0] == 0).sum() for key in range(30)} == counts


@pytest.mark.parametrize("per_channel", [False, True])
def test_pixel_dropout_has_albumentations_rates(per_channel):
    ours, expected = both("PixelDropout", dropout_prob=0.3, per_channel=per_channel, drop_value=(1, 2, 3))
    for reduce in np.any, np.all:
        assert reduce(ours == (1, 2, 3), 2).mean() == pytest.approx(reduce(expected == (1, 2, 3), 2).mean(), abs=0.02)
    assert ((ours == PHOTO) | (ours == (1, 2, 3))).all()
    assert_agrees("PixelDropout", 0, dropout_prob=1, per_channel=per_channel, drop_value=5)


def test_the_mask_drops_the_pixels_that_the_image_does():
    result = aw.Compose([aw.PixelDropout(0.2, mask_drop_value=9, p=1)])(image=WHITE, mask=WHITE)
    assert np.array_equal(result["image"] == 0, result["mask"] == 9)
    assert (result["mask"] == 9).any()
    with pytest.raises(aw.InputError, match="mask_drop_value"):
        aw.PixelDropout(per_channel=True, mask_drop_value=9)


def test_a_dropped_band_is_zero_even_below_the_declared_range():
    image = np.full((2, 2, 2), 900, np.uint16)
    assert sorted(apply(aw.ChannelDropout(), image, value_range=(500, 4000))[0, 0]) == [0, 900]
