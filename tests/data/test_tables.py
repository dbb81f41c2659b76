"""Labels from class folders and from tables."""

import openpyxl
import pytest

from augwise.data import DataOptions, make_splits, open_dataset
from augwise.errors import InputError
from tests.data.making import opened, pairs, photo, save, warnings_of

TRUTH = ["yes", "no", "yes", "no", "no", "yes"]
CLEAN = "file,smile,yaw\n" + "".join(f"{n + 1:03}.png,{label},0.{n + 1}\n" for n, label in enumerate(TRUTH))


@pytest.fixture
def faces(tmp_path):
    for number in range(6):
        save(tmp_path / f"images/{number + 1:03}.png", photo(number))
    return tmp_path


def labels_of(dataset):
    return [dataset.classes.names[sample.label] for sample in dataset.samples]


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CLEAN.encode(), id="clean"),
        pytest.param(CLEAN.replace(",", ";").replace("0.", "0,").replace("00", "00", 1).encode(), id="semicolons"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="Excel's Unicode text"),
        pytest.param(CLEAN.replace("yaw", "déviation").encode("cp1252"), id="Windows code page"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), id="BOM and CRLF"),
        pytest.param(("Smiles, second round\n,,\n" + CLEAN).encode(), id="title"),
        pytest.param(("sep=;\n" + CLEAN.replace(",", ";")).encode(), id="sep line"),
        pytest.param(CLEAN.replace("\n", "\n\n,,\n").encode(), id="blank rows"),
        pytest.param(CLEAN.replace("yes", "Yes ", 1).replace("no", " NO", 1).encode(), id="case and spaces"),
        pytest.param(CLEAN.replace(".png", "").encode(), id="no extensions"),
        pytest.param(CLEAN.replace(".png", "").replace("00", "").encode(), id="zeros dropped"),
        pytest.param(CLEAN.replace(".png", ".JPG").encode(), id="other extension"),
        pytest.param(CLEAN.replace("00", "C:\\data\\images\\00").encode(), id="Windows paths"),
        pytest.param(
            (CLEAN.replace("yaw\n", "yaw\n000.png,maybe,0\n") + "9.png,no,0\nTotal,6,\n").encode(), id="extra"
        ),
        pytest.param((CLEAN + "001.png,Yes,0.1\n").encode(), id="a row twice"),
        pytest.param("".join(f"{n or ''},{row}\n" for n, row in enumerate(CLEAN.split())).encode(), id="row numbers"),
        pytest.param(CLEAN.partition("\n")[2].encode(), id="no header"),
    ],
)
def test_tables_as_they_are_saved(faces, saved):
    (faces / "labels.csv").write_bytes(saved)
    dataset = opened(faces)
    assert (labels_of(dataset), dataset.classes.names, dataset.problems) == (TRUTH, ("no", "yes"), ())


def test_excel_with_a_title_a_notes_sheet_and_numbers(faces):
    book = openpyxl.Workbook()
    book.active.append(["Labels are on the next sheet"])
    sheet = book.create_sheet("labels")
    for row in (["Smiles"], [], ["Image", "Smile"], *([n + 1, float(t == "yes")] for n, t in enumerate(TRUTH))):
        sheet.append(row)
    book.save(faces / "labels.xlsx")
    (faces / "~$labels.xlsx").write_bytes(b"lock")
    dataset = opened(faces / "labels.xlsx", label="smile")
    assert labels_of(dataset) == ["1", "0", "1", "0", "0", "1"] and not dataset.problems


def test_a_patient_merged_down_over_rows_owns_them_all(faces):
    book = openpyxl.Workbook()
    for row in ([], [None, "patient", "file", "smile"], *([None, f"p{n}", n + 1, t] for n, t in enumerate(TRUTH))):
        book.active.append(row)
    book.active.merge_cells("B3:B5")
    book.save(faces / "labels.xlsx")
    assert opened(faces).columns["patient"].tolist() == ["p0", "p0", "p0", "p3", "p4", "p5"]


def test_one_column_per_class(faces):
    rows = "".join(f"{n + 1:03},{float(t == 'yes')},{float(t == 'no')}\n" for n, t in enumerate(TRUTH))
    (faces / "truth.csv").write_text("image,yes,no\n" + rows)
    assert labels_of(opened(faces)) == TRUTH


def test_an_image_without_a_label_is_named(faces):
    (faces / "labels.csv").write_text(CLEAN.replace("001.png,yes", "001.png,").replace("002.png", "x.png"))
    dataset = opened(faces)
    assert labels_of(dataset) == TRUTH[2:]
    assert [problem.file.name for problem in dataset.problems] == ["001.png", "002.png"]


@pytest.mark.parametrize(
    "table",
    [
        CLEAN + "001.png,no,0\n",
        CLEAN.replace("001.png,yes", "001.png,yes|no"),
        CLEAN.replace("1.png,yes", '1.png,"yes, no"'),
    ],
)
def test_several_labels_for_one_image_are_refused_by_name(faces, table):
    (faces / "labels.csv").write_text(table)
    with pytest.raises(InputError, match=r"001\.png several labels"):
        opened(faces, label="smile")


def test_an_unclear_or_mistyped_column_lists_the_choices(faces):
    (faces / "labels.csv").write_text("file,smile,hat\n" + "".join(f"00{n},{n % 2},{n // 4}\n" for n in range(1, 7)))
    with pytest.raises(InputError, match=r"any of smile, hat .* --label smile"):
        opened(faces)
    with pytest.raises(InputError, match="Did you mean 'smile'"):
        opened(faces, label="smiel")


def test_label_means_classification_even_beside_masks(tmp_path):
    (pairs(tmp_path) / "meta.csv").write_text("image_id,dx\n" + "".join(f"a{n},{t}\n" for n, t in enumerate(TRUTH)))
    assert opened(tmp_path).task == "segmentation"
    assert labels_of(opened(tmp_path, label="dx")) == TRUTH


def test_a_table_for_each_split(faces):
    header, *rows = CLEAN.splitlines(keepends=True)
    (faces / "train.csv").write_text(header + "".join(rows[:5]))
    (faces / "test.csv").write_text(header + rows[5])
    dataset = opened(faces)
    assert (labels_of(dataset), [s.split for s in dataset.samples]) == (TRUTH, ["train"] * 5 + ["test"])


@pytest.mark.parametrize("form", ["official", "kaggle"])
def test_celeba(tmp_path, form):
    names = [f"{number + 1:06}.jpg" for number in range(8)]
    folder = "Img/img_align_celeba" if form == "official" else "img_align_celeba/img_align_celeba"
    for number, name in enumerate(names):
        save(tmp_path / folder / name, photo(number))
    attributes = [(name, n // 4 * 2 - 1, n % 2 * 2 - 1) for n, name in enumerate(names)]
    parts = list(zip(names, "00001122", strict=True))
    if form == "official":
        tables = {
            "Anno/list_attr_celeba.txt": "8\nMale Smiling \n"
            + "".join("{} {:2} {:2}\n".format(*a) for a in attributes),
            "Anno/identity_CelebA.txt": "".join(f"{name} {n // 2}\n" for n, name in enumerate(names)),
            "Eval/list_eval_partition.txt": "".join("{} {}\n".format(*part) for part in parts),
        }
    else:
        tables = {
            "list_attr_celeba.csv": "image_id,Male,Smiling\n" + "".join("{},{},{}\n".format(*a) for a in attributes),
            "list_eval_partition.csv": "image_id,partition\n" + "".join("{},{}\n".format(*part) for part in parts),
            "list_bbox_celeba.csv": "image_id,x_1\n" + "".join(f"{name},{n}\n" for n, name in enumerate(names)),
        }
    for name, text in tables.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    dataset = opened(tmp_path, label="Smiling")
    assert labels_of(dataset) == ["-1", "1"] * 4 and dataset.columns["Male"].tolist() == ["-1"] * 4 + ["1"] * 4
    assert dataset.groups == (4 if form == "official" else 8)
    assert dict(make_splits(dataset).folds[0]) == {"train": (0, 1, 2, 3), "val": (4, 5), "test": (6, 7)}


@pytest.mark.parametrize(
    ("pattern", "classes"),
    [
        ("{c}/{n}.png", ("cat", "dog")),
        ("pets/images/{c}/{n}.png", ("cat", "dog")),
        ("{p}/{c}/{n}.png", ("cat", "dog")),
        ("seg_{p}/seg_{p}/{c}/{n}.png", ("cat", "dog")),
        ("{c}/patient{n}/a.png", ("cat", "dog")),
        ("patient{n}/{c}/a.png", ("cat", "dog")),
        ("{c}/{n}.png", ("with_mask", "without_mask")),
        ("{c}/{n}.png", ("mask", "no_mask")),
        ("{c}/{n}.png", ("cat_photos", "test_tube")),
        ("{c}/{n}.png", ("2", "10")),
        ("{c}/{n}.png", ("car", "train")),
        ("{c}/{n}.png", ("cooked", "raw")),
    ],
)
def test_one_folder_per_class(tmp_path, pattern, classes):
    for number in range(8):
        name = pattern.format(c=classes[number % 2], n=number // 2, p="train" if number < 6 else "test")
        save(tmp_path / name, photo(number))
    (tmp_path / "LICENSE.txt").write_text("Not a table.")
    dataset = opened(tmp_path)
    assert (len(dataset), dataset.classes.names, dataset.problems) == (8, classes, ())
    assert all(classes[sample.label] in sample.id.split("/") for sample in dataset.samples)
    assert sum(sample.split is not None for sample in dataset.samples) == (8 if "{p}" in pattern else 0)
    assert dataset.groups == (4 if "patient" in pattern else 8)


def test_a_copy_under_another_label_is_named(tmp_path):
    for name, seed in (("cat/a", 0), ("cat/b", 1), ("dog/c", 2), ("dog/d", 0)):
        save(tmp_path / f"{name}.png", photo(seed))
    assert "d.png is an exact duplicate of" in warnings_of(opened(tmp_path))


def test_a_test_set_takes_the_training_numbers(tmp_path):
    for number, name in enumerate(["a/ant", "a/bee", "a/cow"] * 2 + ["b/bee", "b/cow"]):
        save(tmp_path / f"{name}/{number}.png", photo(number))
    test = open_dataset(tmp_path / "b", DataOptions(), like=opened(tmp_path / "a"))
    assert [sample.label for sample in test.samples] == [1, 2]


def test_real_faces_are_labelled_by_smile(real_data):
    dataset = opened(real_data / "faces")
    assert (len(dataset), dataset.classes.names) == (2000, ("0", "1"))
    assert labels_of(dataset) == dataset.columns["smile"].tolist()


def test_an_image_named_like_a_mask_keeps_its_class(tmp_path):
    for number in range(12):
        save(tmp_path / f"{'ab'[number % 2]}/img_{number}.png", photo(number))
    save(tmp_path / "a/target_2.png", photo(20))
    assert labels_of(opened(tmp_path)) == ["a"] * 7 + ["b"] * 6
