"""What the values in masks mean, and how masks line up with their images."""

import cv2
import numpy as np
import pytest

from augwise.data import IGNORE, Cache, Classes, read_mask
from augwise.errors import InputError
from tests.data.making import SHAPE, box, opened, pairs, photo, save, scenes, stripes, warnings_of

RED, GREEN, BLACK = (200, 0, 0), (0, 200, 0), (0, 0, 0)


@pytest.mark.parametrize(
    ("stored", "options", "indices", "said"),
    [
        ([0, 255], {}, [0, 1], "binary (0, 255)"),
        ([0, 1, 255], {}, [0, 1, IGNORE], "binary (0, 1); ignored: 255"),
        ([0, 128, 255], {}, [0, 1, 2], "3 classes"),
        ([0, 85, 170, 255], {}, [0, 1, 2, 3], "4 classes"),
        ([0, 2, 7, 15, 255], {}, [0, 1, 2, 3, IGNORE], "ignored: 255"),
        ([1, 2, 7], {}, [0, 1, 2], "3 classes (1, 2, 7)"),
        ([0, 1, 255], {"ignore": "none"}, [0, 1, 2], "3 classes"),
        ([0, 1, 255], {"classes": "0,1,255"}, [0, 1, 2], "3 classes"),
        ([0, 128, 255], {"ignore": "128"}, [0, IGNORE, 1], "binary (0, 255); ignored: 128"),
        ([0, 128, 255], {"classes": "0,255,128"}, [0, 2, 1], "3 classes (0, 255, 128)"),
    ],
)
def test_values_become_classes(tmp_path, stored, options, indices, said):
    dataset = opened(pairs(tmp_path, masks=lambda _: stripes(stored)), **options)
    np.testing.assert_array_equal(dataset.read_target(0), stripes(indices), strict=True)
    assert said in " ".join(dataset.notes)
    assert not dataset.problems


def test_values_are_decided_for_the_set_and_not_for_each_file(tmp_path):
    dataset = opened(pairs(tmp_path, masks=lambda n: stripes([0, 1, 255] if n else [0, 255])))
    np.testing.assert_array_equal(dataset.read_target(0), stripes([0, IGNORE]))


def test_one_and_255_that_never_meet_are_both_foreground(tmp_path):
    dataset = opened(pairs(tmp_path, masks=lambda n: box(value=255 if n else 1)))
    for index in (0, 1):
        np.testing.assert_array_equal(dataset.read_target(index), box(value=1))
    assert "a0.png" in warnings_of(dataset)


def test_classes_can_be_named_and_the_rest_is_reported(tmp_path):
    dataset = opened(pairs(tmp_path, masks=lambda _: stripes([0, 1, 2])), classes="0=soil,1=crop")
    assert dataset.classes.names == ("soil", "crop")
    assert "a0.png has 576 pixels of 2" in warnings_of(dataset)


@pytest.mark.parametrize("quality", [50, 75, 95, 100])
def test_a_binary_mask_saved_as_jpeg_has_two_classes(tmp_path, quality):
    dataset = opened(pairs(tmp_path, mask="masks/{}.jpg", quality=quality))
    assert dataset.classes.binary
    np.testing.assert_array_equal(dataset.read_target(2), box(2, value=1))


@pytest.mark.parametrize("sigma", [0.5, 3])
def test_smoothed_edges_are_split_at_the_middle(tmp_path, sigma):
    dataset = opened(pairs(tmp_path, masks=lambda n: cv2.GaussianBlur(box(n, (108, 144)), (0, 0), sigma)))
    assert dataset.classes.binary
    np.testing.assert_array_equal(dataset.read_target(1), read_mask(tmp_path / "masks/a1.png") > 127)


def test_fractions_are_split_at_the_middle(tmp_path):
    dataset = opened(pairs(tmp_path, mask="masks/{}.npy", masks=lambda _: stripes([0, 0.4, 0.6, 1], dtype="float32")))
    np.testing.assert_array_equal(dataset.read_target(0), stripes([0, 0, 1, 1]))


def test_three_classes_saved_as_jpeg_stay_three(tmp_path):
    dataset = opened(pairs(tmp_path, mask="masks/{}.jpg", masks=lambda _: stripes([0, 128, 255], (150, 200))))
    assert dataset.classes.values == (0, 128, 255)
    target = dataset.read_target(0)
    assert ((target == stripes([0, 1, 2], (150, 200))) | (target == IGNORE)).all() and (target == IGNORE).mean() < 0.1


def test_colours_share_one_table_and_a_stray_is_reported_and_ignored(tmp_path):
    pairs(tmp_path, masks=lambda n: stripes([[BLACK, RED, GREEN], [RED, GREEN], [BLACK]][n % 3]))
    slipped = stripes([RED, GREEN])
    slipped[5:8, 5:8] = (1, 2, 3)
    save(tmp_path / "masks/a1.png", slipped)
    dataset = opened(tmp_path)
    assert dataset.classes.values == (BLACK, GREEN, RED)
    expected = stripes([2, 1])
    expected[5:8, 5:8] = IGNORE
    np.testing.assert_array_equal(dataset.read_target(1), expected)
    assert not dataset.read_target(2).any()
    assert "a1.png has 9 pixels of #010203" in warnings_of(dataset)
    np.testing.assert_array_equal(dataset.classes.decode(dataset.read_target(0)), stripes([BLACK, RED, GREEN]))


@pytest.mark.parametrize("suffix", ["png", "gif"])
def test_a_palette_gives_classes_by_index(tmp_path, suffix):
    palette = [*GREEN, *BLACK, *RED]
    dataset = opened(pairs(tmp_path, mask=f"masks/{{}}.{suffix}", masks=lambda _: stripes([0, 1, 2]), palette=palette))
    np.testing.assert_array_equal(dataset.read_target(0), stripes([0, 1, 2]))


def test_palettes_that_were_renumbered_in_each_file_go_by_colour(tmp_path):
    pairs(tmp_path, masks=lambda n: box(n, value=1), palette=[0, 0, 0, 255, 255, 255])
    save(tmp_path / "masks/a1.png", 1 - box(1, value=1), palette=[255, 255, 255, 0, 0, 0])
    dataset = opened(tmp_path)
    for index in (0, 1):
        np.testing.assert_array_equal(dataset.read_target(index), box(index, value=1))


@pytest.mark.parametrize(
    ("dtype", "void", "tag"),
    [("float32", -99999, None), ("int16", -1, None), ("uint8", 9, 9), ("float32", np.nan, None)],
)
def test_void_values_in_label_rasters_are_ignored(tmp_path, dtype, void, tag):
    labels = stripes([1, 2, 3], dtype=dtype)
    labels[0, 0] = void
    dataset = opened(scenes(tmp_path, masks=lambda _: labels, nodata=tag))
    assert dataset.classes.values == (1, 2, 3)
    assert np.argwhere(dataset.read_target(0) == IGNORE).tolist() == [[0, 0]]


def test_a_background_that_is_tagged_as_nodata_stays_background(tmp_path):
    np.testing.assert_array_equal(opened(scenes(tmp_path, nodata=0)).read_target(0), box(value=1))


def test_large_values_come_back_as_they_were(tmp_path):
    mask = stripes([0, 256, 257, 1203], dtype="uint16")
    classes = Classes.model_validate_json(opened(pairs(tmp_path, masks=lambda _: mask)).classes.model_dump_json())
    np.testing.assert_array_equal(classes.encode(mask), stripes([0, 1, 2, 3]))
    np.testing.assert_array_equal(classes.decode(classes.encode(mask)), mask, strict=True)


@pytest.mark.parametrize("mask_is_stored", [False, True])
def test_a_turned_jpeg_lines_up_with_either_kind_of_mask(tmp_path, mask_is_stored):
    for n in range(3):
        save(tmp_path / f"images/{n}.jpg", np.rot90(np.dstack([box(n)] * 3)), orientation=6, quality=95)
        save(tmp_path / f"masks/{n}.png", np.rot90(box(n)) if mask_is_stored else box(n))
    dataset = opened(tmp_path)
    np.testing.assert_array_equal(dataset.read_target(1), box(1, value=1))
    np.testing.assert_array_equal(dataset.read_image(1)[..., 0] > 127, box(1, value=1))
    assert "EXIF" not in warnings_of(dataset)


def test_where_sizes_cannot_tell_the_mask_is_upright_and_check_says_so(tmp_path):
    pairs(tmp_path, image="images/{}.jpg")
    save(tmp_path / "images/a0.jpg", photo(0), orientation=3)
    dataset = opened(tmp_path)
    np.testing.assert_array_equal(dataset.read_target(0), box(value=1))
    assert "a0.jpg is stored turned" in warnings_of(dataset) and "taken as upright" in warnings_of(dataset)


def test_masks_at_three_times_the_size_are_scored_large_and_trained_small(tmp_path):
    dataset = opened(pairs(tmp_path, masks=lambda n: box(n).repeat(3, 0).repeat(3, 1)))
    assert dataset.read_target(0).shape == (108, 144)
    np.testing.assert_array_equal(Cache(dataset).target(0), box(value=1))


def test_another_aspect_names_both_files(tmp_path):
    save(pairs(tmp_path) / "masks/a2.png", box(0, SHAPE[::-1]))
    with pytest.raises(InputError, match=r"masks/a2\.png is 36x48, .*images/a2\.png is 48x36"):
        opened(tmp_path)


def test_one_plane_per_class_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"a0\.npy has 5 planes"):
        opened(pairs(tmp_path, mask="masks/{}.npy", masks=lambda n: np.dstack([box(n + k) for k in range(5)])))


def test_empty_masks_are_refused(tmp_path):
    with pytest.raises(InputError, match="only the value 0"):
        opened(pairs(tmp_path, masks=lambda _: box(value=0)))


def test_real_lesions_are_foreground_in_both_kinds_of_file(real_data):
    dataset = opened(real_data / "lesions")
    assert (len(dataset), dataset.classes.binary, dataset.problems) == (1000, True, ())
    targets = np.array([dataset.read_target(index) for index in range(200)])
    assert targets[:, 75, 100].mean() > 0.9 and targets[:, 0, 0].mean() < 0.05


@pytest.mark.parametrize("bands", [1, 3])
def test_photos_given_as_masks_are_refused(tmp_path, bands):
    with pytest.raises(InputError, match=r"masks/a0\.jpg, look like photos"):
        opened(pairs(tmp_path, mask="masks/{}.jpg", masks=lambda n: photo(n, bands=bands)))


def test_names_alone_go_to_the_values_in_order(tmp_path):
    classes = opened(pairs(tmp_path), classes="skin,lesion").classes
    assert (classes.names, classes.values) == (("skin", "lesion"), (0, 255))


@pytest.mark.parametrize("stated", ["2", "3,4", "0,0", "a,b,c"])
def test_classes_that_do_not_fit_say_what_the_masks_hold(tmp_path, stated):
    with pytest.raises(InputError, match=r"--classes .* 0, 255"):
        opened(pairs(tmp_path), classes=stated)
