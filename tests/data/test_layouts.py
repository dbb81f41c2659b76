"""Finding images and masks under the names that people give them."""

import re
import shlex
import shutil
import unicodedata

import numpy as np
import pytest

from augwise.data import Cache, DataOptions, UnusableData, make_splits, open_dataset
from augwise.errors import InputError
from tests.data.making import box, opened, pairs, photo, save, stripes, warnings_of


def assert_paired(dataset, count=6):
    """Each image has the mask that was made with it."""
    numbers = {photo(number).tobytes(): number for number in range(count)}
    assert len(dataset) == count
    for index in range(count):
        number = numbers[dataset.read_image(index).tobytes()]
        np.testing.assert_array_equal(dataset.read_target(index), box(number, value=1))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{}.png", "masks/{}.png"),
        ("img/{}.bmp", "gt/{}.gif"),
        ("Images/{}.PNG", "Ground Truth/{}_GT.tif"),
        ("images/{}.png", "labels/{}_mask.png"),
        ("imgs/{}.npy", "annotations/{}.npy"),
        ("photos/{}.png", "masks/{}.png.png"),
        ("{}.png", "{}_mask.png"),
        ("{}.png", "masks/{}.png"),
        ("{}_sat.png", "{}-segmentation.png"),
        ("all/image_{}.png", "all/mask_{}.png"),
        ("ISIC2018_Task1_Training_Input/{}.png", "ISIC2018_Task1_Training_GroundTruth/{}_segmentation.png"),
        ("skin_segmentation/images/{}.png", "skin_segmentation/masks/{}.png"),
        ("{}/image.png", "{}/mask.png"),
        ("{}/{}.png", "{}/label.png"),
        ("{}/images/front.png", "{}/masks/outline.png"),
        ("{}/{}_Dermoscopic_Image/{}.bmp", "{}/{}_lesion/{}_lesion.bmp"),
        ("images/{}/1.png", "masks/{}/1.png"),
        ("img_dir/{}.png", "ann_dir/{}.png"),
    ],
)
def test_usual_names_pair_without_options(tmp_path, image, mask):
    dataset = opened(pairs(tmp_path, image=image, mask=mask))
    assert_paired(dataset)
    assert not dataset.problems


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("PART/images/N.png", "PART/masks/N.png"),
        ("images/PART/N.png", "masks/PART/N.png"),
        ("PART_images/N.png", "PART_masks/N.png"),
        ("Patch/PART/images/patch_N.tif", "Patch/PART/labels/patch_N.tif"),
    ],
)
def test_given_splits_are_kept_even_where_names_repeat(tmp_path, image, mask):
    for number, part in enumerate(["train"] * 3 + ["validation"] * 2 + ["test"]):
        name = {"PART": part, "N": str(number % 3)}
        save(tmp_path / re.sub("PART|N", lambda found: name[found[0]], image), photo(number))  # noqa: B023
        save(tmp_path / re.sub("PART|N", lambda found: name[found[0]], mask), box(number))  # noqa: B023
    dataset = opened(tmp_path)
    assert_paired(dataset)
    (split,) = make_splits(dataset).folds
    for (part, indices), count in zip(split, (3, 2, 1), strict=True):
        assert [part in dataset.samples[index].id for index in indices] == [True] * count


def test_pascal_voc(tmp_path):
    root = tmp_path / "VOCdevkit/VOC2012"
    palette = [0, 0, 0, 128, 0, 0, 0, 128, 0] + [224, 224, 192] * 253
    pairs(root, 6, "JPEGImages/{}.jpg", "SegmentationClass/{}.png", lambda _: stripes([0, 1, 2, 255]), palette=palette)
    pairs(root, 6, "JPEGImages/{}.jpg", "SegmentationObject/{}.png")
    lists = {"Segmentation/train": "a0 a1 a2 a3", "Segmentation/val": "a4 a5", "Main/val": "a0 a1 a2"}
    for name, ids in (lists | {"Segmentation/trainval": "a0 a1 a2 a3 a4 a5"}).items():
        (root / "ImageSets" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / f"ImageSets/{name}.txt").write_text(ids.replace(" ", "\n"))
    dataset = opened(tmp_path)
    assert (dataset.classes.values, dataset.classes.ignored) == ((0, 1, 2), (255,))
    assert [sample.split for sample in dataset.samples] == ["train"] * 4 + ["val"] * 2


def test_litter_and_odd_names_change_nothing(tmp_path):
    names = ["a b", "café", "Ünï 2", "x.v2", "=1+1", "[z]"]
    for number, name in enumerate(names):
        save(tmp_path / f"images/{unicodedata.normalize('NFD', name)}.{'PNG' if number % 2 else 'bmp'}", photo(number))
        save(tmp_path / f"masks/{name}.png", box(number))
    clean = opened(tmp_path)
    for litter in (".DS_Store", "images/._x.jpg", "images/Thumbs.db", "masks/x.tif.aux.xml", "__MACOSX/images/a.png"):
        (tmp_path / litter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / litter).write_bytes(b"\0\5\26")
    (tmp_path / "images/loop").symlink_to(tmp_path)
    littered = opened(tmp_path)
    assert_paired(littered)
    assert (littered.fingerprint, littered.problems) == (clean.fingerprint, ())


@pytest.mark.parametrize("second", ["masks_v2/{}.png", "labels/{}.png", "masks/{}_mask.png", "masks/{}_mask_old.png"])
def test_two_candidate_masks_give_options_that_work(tmp_path, second):
    pairs(pairs(tmp_path, mask="masks/{}_seg.png"), mask=second)
    with pytest.raises(InputError, match="2 possible masks") as raised:
        opened(tmp_path)
    offered = re.findall(r"--masks ('[^']*')", str(raised.value).splitlines()[0])
    assert len(offered) == 2
    for pattern in offered:
        assert_paired(opened(tmp_path, masks=shlex.split(pattern)[0]))
    assert len(opened(tmp_path, annotators="vote").annotators) == 2


def test_unusual_names_can_be_stated(tmp_path):
    pairs(tmp_path, image="one/{}.png", mask="two/{}_drawn.png")
    assert_paired(opened(tmp_path, images="one", masks="two/*_drawn.png"))
    assert_paired(opened(tmp_path, masks=str(tmp_path / "two")))
    with pytest.raises(InputError, match="--masks 'three' matches nothing"):
        opened(tmp_path, masks="three")


def test_strays_and_broken_files_are_all_named_and_left_out(tmp_path):
    pairs(tmp_path, count=9)
    (tmp_path / "masks/a6.png").unlink()
    (tmp_path / "images/a7.png").unlink()
    (tmp_path / "images/a8.png").write_bytes((tmp_path / "images/a8.png").read_bytes()[:300])
    dataset = opened(tmp_path)
    assert_paired(dataset)
    assert [p.file.relative_to(tmp_path).as_posix() for p in dataset.problems] == [
        "images/a6.png",
        "masks/a7.png",
        "images/a8.png",
    ]


def test_grey_rgb_rgba_and_16_bit_photos_all_become_rgb(tmp_path):
    pairs(tmp_path)
    save(tmp_path / "images/a0.png", photo(0)[..., 0])
    save(tmp_path / "images/a1.png", np.dstack([photo(1), box()]))
    save(tmp_path / "images/a2.png", photo(2)[..., 0].astype(np.uint16) * 257)
    dataset = opened(tmp_path)
    for index, expected in enumerate([photo(0)[..., [0, 0, 0]], photo(1), photo(2)[..., [0, 0, 0]]]):
        np.testing.assert_array_equal(dataset.read_image(index), expected, strict=True)
    assert "All are read as RGB" in warnings_of(dataset)


def test_an_image_in_other_units_is_refused(tmp_path):
    save(pairs(tmp_path) / "images/a2.png", photo(2)[..., 0].astype(np.uint16) * 8)
    with pytest.raises(InputError, match=r"a2\.png holds uint16 values"):
        opened(tmp_path)


def test_every_fatal_problem_is_found_at_once(tmp_path):
    pairs(tmp_path, count=8)
    save(tmp_path / "masks/a1.png", box(0, (20, 50)))
    save(tmp_path / "masks/a2_mask.png", box())
    (tmp_path / "images/a3.png").write_bytes(b"")
    with pytest.raises(UnusableData) as raised:
        opened(tmp_path)
    assert {(p.file.name, p.fatal) for p in raised.value.problems} == {
        ("a1.png", True),
        ("a2.png", True),
        ("a3.png", False),
    }


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ([], "has no images"),
        (["a.png", "b.png"], "2 images but no labels"),
        (["images/a.png", "masks/b.png"], "No mask .* pairs with an image"),
        (["imagesTr/a.nii.gz", "labelsTr/a.nii.gz"], r"a\.nii\.gz is in a format for volumes"),
    ],
)
def test_a_folder_that_is_no_data_set_says_what_it_needs(tmp_path, files, said):
    for name in files:
        save(tmp_path / "draft.png", photo(0))
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / "draft.png").rename(tmp_path / name)
    with pytest.raises(InputError, match=said):
        opened(tmp_path)


@pytest.fixture
def mediqa(tmp_path):
    """Simulated annotators: number k marks the first k + 1 stripes of five."""
    for number, part in enumerate(["train"] * 8 + ["valid"] * 2 + ["test"] * 2):
        name = f"IMG_ENC{number // 2:05}_{number % 2:05}"
        save(tmp_path / f"images_final/images_{part}/images_{part}/{name}.jpg", photo(number))
        for k in [(0, 1, 3), (1, 2)][number % 2] if part != "test" else ():
            mask = stripes([1] * (k + 1) + [0] * (4 - k))
            save(tmp_path / f"dermavqa-segmentations/{part}/{name}_mask_ann{k}.tiff", mask)
    return tmp_path


def test_mediqa_as_downloaded(mediqa):
    dataset = opened(mediqa)
    assert (len(dataset), dataset.groups, len(dataset.unlabelled), dataset.problems) == (10, 5, 2, ())
    assert dataset.annotators == ("ann0", "ann1", "ann2", "ann3")
    assert list(dataset.read_masks(0)) == ["ann0", "ann1", "ann3"]
    np.testing.assert_array_equal(dataset.read_target(0), stripes([1, 1, 0, 0, 0]))
    np.testing.assert_array_equal(dataset.read_target(1), stripes([1, 1, 1, 0, 0]))  # a tie is foreground
    assert make_splits(dataset).folds[0].val == (8, 9)


def test_a_named_annotator(mediqa):
    dataset = opened(mediqa, annotators="ann3")
    assert len(dataset) == 5
    np.testing.assert_array_equal(Cache(dataset).target(0), stripes([1, 1, 1, 1, 0]))
    with pytest.raises(InputError, match="one of ann0, ann1, ann2, ann3"):
        opened(mediqa, annotators="ann9")


def test_folders_are_annotators_only_when_the_user_says_so(tmp_path):
    for rater in ("rater_1", "rater_2"):
        pairs(tmp_path, mask=f"masks/{rater}/{{}}.png")
    with pytest.raises(InputError, match="pass --annotators vote"):
        opened(tmp_path)
    assert opened(tmp_path, annotators="vote").annotators == ("rater_1", "rater_2")


def test_the_fingerprint_follows_the_content_and_not_the_place(tmp_path):
    first = opened(pairs(tmp_path / "here"))
    assert opened(shutil.copytree(tmp_path / "here", tmp_path / "there")).fingerprint == first.fingerprint
    save(tmp_path / "here/masks/a0.png", box(1))
    save(tmp_path / "there/images/a0.png", photo(99))
    assert len({first.fingerprint, opened(tmp_path / "here").fingerprint, opened(tmp_path / "there").fingerprint}) == 3


def test_a_test_set_is_read_with_the_training_classes(tmp_path):
    training = opened(pairs(tmp_path / "a", masks=lambda _: stripes([1, 2, 3])))
    test = open_dataset(pairs(tmp_path / "b", masks=lambda _: stripes([2, 3])), DataOptions(), like=training)
    np.testing.assert_array_equal(test.read_target(0), stripes([1, 2]))
