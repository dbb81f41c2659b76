"""Folders as public data sets are downloaded, where names alone can mislead."""

import re
import shlex

import numpy as np
import pytest

from augwise.data import make_splits
from augwise.errors import InputError
from tests.data.making import box, opened, pairs, photo, save


def photos(root, *names):
    for number, name in enumerate(names):
        save(root / name, photo(number))
    return root


def table(path, *rows):
    path.write_text("\n".join(rows))


def labels_of(dataset):
    return {sample.id: dataset.classes.names[sample.label] for sample in dataset.samples}


def groups_of(dataset):
    return sorted([s.id for s in dataset.samples if s.group == group] for group in {s.group for s in dataset.samples})


def assert_own_masks(dataset):
    for index in range(6):
        np.testing.assert_array_equal(dataset.read_target(index), box(index, value=1))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        pytest.param("imagesTr/{}_0000.png", "labelsTr/{}.png", id="nnU-Net"),
        pytest.param("train/{}.png", "trainannot/{}.png", id="CamVid"),
        pytest.param("leftImg8bit/ulm/{}_leftImg8bit.png", "gtFine/ulm/{}_gtFine_labelIds.png", id="Cityscapes"),
        pytest.param("images/{}_training.tif", "1st_manual/{}_manual1.gif", id="DRIVE"),
    ],
)
def test_benchmarks_pair_without_options(tmp_path, image, mask):
    assert_own_masks(opened(pairs(tmp_path, image=image, mask=mask)))


def test_the_field_of_view_is_not_taken_for_the_vessels(tmp_path):
    pairs(tmp_path, image="images/{}_training.tif", mask="mask/{}_training_mask.gif", masks=lambda _: box(9))
    pairs(tmp_path, image="images/{}_training.tif", mask="1st_manual/{}_manual1.gif")
    with pytest.raises(InputError, match="2 possible masks") as raised:
        opened(tmp_path)
    offered = re.search(r"--masks ('1st[^']*')", str(raised.value))[1]
    assert_own_masks(opened(tmp_path, masks=shlex.split(offered)[0]))


def test_masks_that_do_not_pair_are_no_class(tmp_path):
    pairs(pairs(tmp_path, image="A/{}.png", mask="label/{}.png"), image="B/{}.png", mask="label/{}.png")
    with pytest.raises(InputError, match=r"label.a0\.png and the files beside it look like masks"):
        opened(tmp_path)
    assert_own_masks(opened(tmp_path, images="A"))
    assert opened(tmp_path, label="folder").classes.names == ("A", "B", "label")


@pytest.mark.parametrize("classes", [("mask", "nomask"), ("automatic", "manual"), ("invalid", "valid")])
def test_classes_may_be_named_like_masks_or_splits(tmp_path, classes):
    dataset = opened(photos(tmp_path, *(f"{name}/{n}.png" for name in classes for n in range(3))))
    assert labels_of(dataset) == {f"{name}/{n}": name for name in classes for n in range(3)}


@pytest.mark.parametrize(
    ("train", "test"), [("training", "evaluation"), ("Train_Folder", "Test_Folder"), ("trainset", "holdout")]
)
def test_split_folders_are_no_classes(tmp_path, train, test):
    names = [f"{part}/{name}/{n}.png" for part in (train, test) for name in "ab" for n in range(2)]
    dataset = opened(photos(tmp_path, *names, "seg_pred/1.png"))
    assert dataset.classes.names == ("a", "b")
    assert {(s.id.split("/")[0], s.split) for s in dataset.samples} == {(train, "train"), (test, "test")}


def test_folders_that_may_be_splits_are_asked_about(tmp_path):
    photos(tmp_path, *(f"{part}_fruit/{n}.png" for part in ("train", "test") for n in range(3)))
    with pytest.raises(InputError, match="could be splits or classes"):
        opened(tmp_path)


def test_two_levels_that_cross_are_asked_about(tmp_path):
    photos(tmp_path, *(f"{site}/{name}/{n}.png" for site in ("north", "south") for name in "abc" for n in range(2)))
    with pytest.raises(InputError, match="--label folder or --label subfolder"):
        opened(tmp_path)
    assert opened(tmp_path, label="folder").classes.names == ("north", "south")
    assert opened(tmp_path, label="subfolder").classes.names == ("a", "b", "c")


@pytest.mark.parametrize("layout", ["88{case}/{kind}/x.png", "{label}/SOB_{case}/{kind}00X/x.png"])
def test_a_patient_stays_whole_over_their_subfolders(tmp_path, layout):
    names = [layout.format(case=n, kind=kind, label="ab"[n % 2]) for n in range(6) for kind in (1, 2)]
    ids = [name.removesuffix(".png") for name in names]
    assert groups_of(opened(photos(tmp_path, *names))) == sorted(ids[n : n + 2] for n in range(0, 12, 2))


@pytest.mark.parametrize("endings", [("", "_aug3"), ("", " rot30"), (f"_jpg.rf.{'0a' * 16}", f"_jpg.rf.{'1b' * 16}")])
def test_copies_made_on_disk_stay_with_their_original(tmp_path, endings):
    families = [[f"{name}/x{n}{ending}" for ending in endings] for name in "ab" for n in range(2)]
    dataset = opened(photos(tmp_path, *(f"{name}.png" for family in families for name in family)))
    assert groups_of(dataset) == families


@pytest.mark.parametrize("name", ["sample_submission.csv", "predictions.csv"])
def test_guesses_are_no_labels(tmp_path, name):
    photos(tmp_path, *(f"{'train' if n < 4 else 'test'}_images/a{n}.png" for n in range(6)))
    table(tmp_path / "train.csv", "id_code,diagnosis", *(f"a{n},{n % 2}" for n in range(4)))
    table(tmp_path / name, "id_code,diagnosis", "a4,0", "a5,0")
    dataset = opened(tmp_path)
    assert (len(dataset), len(dataset.unlabelled), dataset.problems) == (4, 2, ())


def test_a_lone_test_list_is_kept(tmp_path):
    table(pairs(tmp_path) / "test.txt", "a4 1 1", "a5 1 1")
    assert make_splits(opened(tmp_path)).folds[0].test == (4, 5)


@pytest.fixture
def six(tmp_path):
    return photos(tmp_path, *(f"img/{n}.png" for n in range(6)))


@pytest.mark.parametrize(("heading", "last"), [("dataset", "train"), ("Usage", "Training"), ("split", "")])
def test_a_column_of_splits_is_kept(six, heading, last):
    parts = ["train"] * 3 + ["PublicTest"] * 2 + [last]
    table(six / "l.csv", f"file,kind,{heading}", *(f"{n}.png,{n % 2},{parts[n]}" for n in range(6)))
    dataset = opened(six)
    assert make_splits(dataset).folds[0].test == (3, 4)


@pytest.mark.parametrize("heading", ["PatientName", "Patient #", "Patient No.", "pat_id", "MRN"])
def test_columns_that_name_patients(six, heading):
    table(six / "l.csv", f"file,label,{heading}", *(f"{n}.png,{n % 2},p{n // 2}" for n in range(6)))
    assert opened(six).groups == 3


def test_patient_numbers_are_not_taken_for_the_files(six):
    table(six / "l.csv", "Patient ID,Photo,label", *(f"{n},{5 - n},{'ab'[n < 2]}" for n in range(6)))
    assert list(labels_of(opened(six)).values()) == list("aaaabb")


def test_minus_is_a_label_beside_plus(six):
    table(six / "l.csv", "file,result", *(f"{n}.png,{['-', '+', '++'][n % 3]}" for n in range(6)))
    assert list(labels_of(opened(six)).values()) == ["-", "+", "++"] * 2


def test_lists_of_labels_are_refused(six):
    table(six / "l.csv", "file,label", *(f"{n}.png,{['haze|road', 'haze|water'][n % 2]}" for n in range(6)))
    with pytest.raises(InputError, match="several labels"):
        opened(six)


def test_a_stray_numbered_mask_is_not_given_to_an_image_without_one(tmp_path):
    photos(pairs(tmp_path), "images/tile_7.png")
    save(tmp_path / "masks/tile_7_1.png", box(0, value=1))
    assert len(opened(tmp_path)) == 6
