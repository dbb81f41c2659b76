import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from augwise.data import Classes, Sample, Splits, k_fold, make_splits, nested_subsets
from augwise.errors import InputError
from tests.data.making import box, opened, pairs, photo, save, warnings_of


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Makes a data set with given labels and groups, and no files."""
    model = opened(pairs(tmp_path_factory.mktemp("model")))

    def make(labels, groups=None, splits=None):
        names = tuple(map(str, range(max(labels) + 1)))
        rows = zip(labels, groups or range(len(labels)), splits or [None] * len(labels), strict=True)
        samples = [Sample(str(n), (), label=label, group=str(g), split=part) for n, (label, g, part) in enumerate(rows)]
        return replace(model, samples=tuple(samples), classes=Classes(names=names, values=names))

    return make


@settings(max_examples=60)
@given(rows=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 150)), max_size=300), seed=st.integers(-5, 5))
def test_splits_partition_the_samples_and_never_cut_a_group(labelled, rows, seed):
    labels, groups = zip(*rows, (0, 0), (1, 1), strict=True)
    splits = make_splits(labelled(labels, groups), seed)
    for fold in splits.folds:
        assert fold.train and fold.val and fold.test == splits.folds[0].test
        assert sorted(fold.train + fold.val + fold.test) == list(range(len(labels)))
        assert sum(len({groups[index] for index in part}) for _, part in fold) == len(set(groups))


def test_sorted_classes_are_split_70_15_15_each(labelled):
    labels = np.repeat([0, 1, 2], [800, 180, 20])
    (split,) = make_splits(labelled(labels.tolist())).folds
    assert [np.bincount(labels[list(part)]).tolist() for _, part in split] == [
        [560, 126, 14],
        [120, 27, 3],
        [120, 27, 3],
    ]


@pytest.mark.parametrize(
    ("groups", "folds", "has_test", "verdict"),
    [
        (4, 4, False, False),
        (5, 5, False, True),
        (29, 5, False, True),
        (30, 5, True, True),
        (99, 5, True, True),
        (100, 1, True, True),
    ],
)
def test_the_number_of_groups_decides_the_design(labelled, groups, folds, has_test, verdict):
    splits = make_splits(labelled([0, 1] * groups, [n // 2 for n in range(2 * groups)]))
    assert (len(splits.folds), bool(splits.folds[0].test), splits.verdict) == (folds, has_test, verdict)
    assert splits.approximate == (folds > 1) and splits.replicate(folds) == splits.replicate(0)


def test_one_group_is_refused(labelled):
    with pytest.raises(InputError, match="has 1 group"):
        make_splits(labelled([0, 1], ["a", "a"]))


def test_what_a_given_split_lacks_is_carved_from_its_training_part(labelled):
    with_val = make_splits(labelled([0, 1] * 60, splits=["train"] * 100 + ["val"] * 20)).folds[0]
    assert (with_val.val, len(with_val.train)) == (tuple(range(100, 120)), pytest.approx(85, abs=1))
    with_test = make_splits(labelled([0, 1] * 60, splits=["train"] * 100 + ["test"] * 20)).folds[0]
    assert (with_test.test, len(with_test.train)) == (tuple(range(100, 120)), pytest.approx(85, abs=1))


def test_a_class_missing_from_a_split_is_named_and_still_trains(labelled):
    splits = make_splits(labelled([0] * 60 + [1] * 60 + [2]))
    assert 120 in splits.folds[0].train
    assert "The class '2' is missing from the validation split." in splits.notes


def test_each_sample_validates_once_in_k_folds(labelled):
    folds = k_fold(labelled([0] * 30 + [1] * 9), range(39), 3)
    assert sorted(index for fold in folds for index in fold.val) == list(range(39))
    assert [sum(index >= 30 for index in fold.val) for fold in folds] == [3, 3, 3]


def test_subsets_nest_and_keep_groups_and_classes(labelled):
    dataset = labelled([0] * 180 + [1] * 20, [n // 2 for n in range(200)])
    small, half, whole = nested_subsets(dataset, range(200), [0.1, 0.5, 1])
    assert set(small) < set(half) < set(whole) and list(map(len, (small, half, whole))) == [20, 100, 200]
    assert sum(index >= 180 for index in small) == 2 and all(index ^ 1 in small for index in small)


def test_saved_splits_load_only_for_their_data_and_format(labelled, tmp_path):
    dataset, path = labelled([0, 1] * 20), tmp_path / "splits.json"
    splits = make_splits(dataset, seed=3)
    splits.save(path)
    assert Splits.load(path, dataset) == splits == make_splits(dataset, seed=3)
    assert splits.folds != make_splits(dataset, seed=4).folds
    with pytest.raises(InputError, match="other data"):
        Splits.load(path, replace(dataset, fingerprint="changed"))
    splits.model_copy(update={"format": 2}).save(path)
    with pytest.raises(InputError, match="newer augwise"):
        Splits.load(path, dataset)


@pytest.mark.parametrize(("heading", "group"), [("lesion_id", None), ("Patient ID", None), ("owner", "owner")])
def test_two_photos_of_one_lesion_are_one_group(tmp_path, heading, group):
    (pairs(tmp_path) / "meta.csv").write_text(f"image,{heading}\na0,P1\na1,p1 \na2,P2\na3,\na4,\na5,P2\n")
    groups = [sample.group for sample in opened(tmp_path, group=group).samples]
    assert list(map(groups.index, groups)) == [0, 0, 2, 3, 4, 2]


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("lake{g}_{n}_256", None),
        ("lake{g}_patch{n}", None),
        ("patient{g}/{n}", None),
        ("x{g}/{n}", "folder"),
        ("{g}x{n}", r"(\d)x"),
    ],
)
def test_names_give_groups(tmp_path, name, group):
    for number in range(6):
        save(tmp_path / f"images/{name.format(g=number // 2, n=number % 2)}.png", photo(number))
        save(tmp_path / f"masks/{name.format(g=number // 2, n=number % 2)}.png", box())
    groups = [sample.group for sample in opened(tmp_path, group=group).samples]
    assert list(map(groups.index, groups)) == [0, 0, 2, 2, 4, 4]


@pytest.mark.parametrize(
    "copy",
    [
        pytest.param(lambda image: image, id="recompressed"),
        pytest.param(np.fliplr, id="flipped"),
        pytest.param(np.rot90, id="turned"),
        pytest.param(lambda image: image // 2 + 40, id="dimmed"),
        pytest.param(lambda image: np.asarray(Image.fromarray(image).resize((96, 72))), id="resized"),
    ],
)
def test_a_duplicate_joins_its_original_and_nothing_else(tmp_path, copy):
    pairs(tmp_path, count=12)
    image = copy(photo(4))
    save(tmp_path / "images/z.jpg", image, quality=85)
    save(tmp_path / "masks/z.png", box(0, image.shape[:2]))
    dataset = opened(tmp_path)
    assert dataset.groups == 12
    assert [sample.id for sample in dataset.samples if sample.group == dataset.samples[-1].group] == [
        "images/a4",
        "images/z",
    ]


def test_lookalikes_are_not_duplicates(tmp_path):
    random = np.random.default_rng(0)
    for number in range(30):
        save(tmp_path / f"images/{number}.png", (box(value=150) + random.integers(0, 20, box().shape)).astype(np.uint8))
        save(tmp_path / f"masks/{number}.png", box())
    assert opened(tmp_path).groups == 30


def test_a_duplicate_across_a_given_split_is_reported(tmp_path):
    pairs(pairs(tmp_path / "train").parent / "val", first=10)
    shutil.copy(tmp_path / "train/images/a0.png", tmp_path / "val/images/a10.png")
    said = warnings_of(opened(tmp_path))
    assert (
        "val/images/a10.png is an exact duplicate of" in said and "train/images/a0.png, across the given split" in said
    )


def test_real_lesions_never_cross(real_data):
    dataset = opened(real_data / "lesions")
    lesions = [set(dataset.columns["lesion_id"][list(part)]) for _, part in make_splits(dataset).folds[0]]
    assert sum(map(len, lesions)) == len(set(dataset.columns["lesion_id"]))
    assert dataset.groups > 0.99 * sum(map(len, lesions))


def test_a_class_in_the_names_is_not_a_scene(tmp_path):
    for number in range(8):
        save(tmp_path / "{0}/{0}_patch{1}.png".format(["benign", "malignant"][number % 2], number), photo(number))
    assert opened(tmp_path).groups == 8
