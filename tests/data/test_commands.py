"""check, preview and export."""

import csv
import io
import json

import numpy as np
import pytest
import rasterio
from PIL import Image
from typer.testing import CliRunner

import augwise as aw
from augwise import commands
from augwise.cli import build_app
from augwise.data import IGNORE, DataOptions, make_splits, read_header, read_image, read_mask
from augwise.data.display import class_colour, displayable, outlined
from augwise.errors import InputError
from tests.data.making import box, grid, opened, pairs, photo, reflectance, save, save_raster, scenes, stripes

FLIP = aw.Compose([aw.HorizontalFlip(p=1)])
TURN = aw.Compose([aw.Affine(rotate=(20, 40), p=1)])


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)))


def rows_of(out):
    with (out / "export.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def data(tmp_path):
    return pairs(tmp_path / "data", count=10)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_check_reports_what_it_found_and_warnings_exit_with_0(data):
    (data / "masks/a9.png").unlink()
    save(data / "images/a8.png", photo(0))
    result = run("check", data, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0
    assert [found[key] for key in ("task", "samples", "bands", "dtype")] == ["segmentation", 9, 3, "uint8"]
    assert found["classes"] == ["background", "foreground"]
    assert found["balance"][1] == {"name": "foreground", "samples": 9, "share": pytest.approx(12 * 24 / 36 / 48)}
    assert [problem["file"] for problem in found["problems"]] == [str(data / "images/a9.png")]
    assert found["duplicates"] == [{"files": [str(data / f"images/a{n}.png") for n in (0, 8)], "exact": True}]


def test_check_names_every_error_and_exits_with_2(data):
    for number in range(7):
        save(data / f"masks/a{number}.png", box(0, (50, 20)))
    result = run("check", data)
    assert result.exit_code == 2 and all(f"masks/a{number}.png is 20x50" in result.stdout for number in range(7))
    assert json.loads(run("check", data / "nowhere", "--json").stdout)["usable"] is False


def test_check_measures_agreement(tmp_path):
    for name, marked in (("ann1", [1, 0, 0, 0]), ("ann2", [1, 1, 1, 0])):
        pairs(tmp_path, mask=f"masks/{{}}_{name}.png", masks=lambda n, marked=marked: stripes(marked) * (n < 3))
    (pair,) = commands.check(tmp_path).agreement
    assert (pair.annotators, pair.images, pair.jaccard) == (("ann1", "ann2"), 6, pytest.approx((1 / 3 + 1) / 2))


def test_outlines_lie_just_inside_the_class():
    drawn = outlined(np.zeros((36, 48, 3), np.uint8), box(value=1))
    expected = box().astype(bool)
    expected[3:13, 4:26] = False
    np.testing.assert_array_equal((drawn == class_colour(1)).all(axis=2), expected)


def test_a_composite_uses_the_colour_bands_and_leaves_nodata_out(tmp_path):
    spec = opened(scenes(tmp_path), rgb="4,3,2", nodata=65535).spec
    image = stripes([(0, 100, 100, 900), (0, 900, 100, 100), (65535,) * 4], dtype=np.uint16)
    np.testing.assert_array_equal(displayable(image, spec), stripes([(255, 0, 0), (0, 0, 255), (70, 70, 70)]))


def test_the_sheet_shows_the_recipe_and_is_the_same_in_a_notebook(data, tmp_path):
    sheet = commands.preview(data, tmp_path / "sheet.png", FLIP, samples=1, draws=1)
    assert sheet._repr_png_() == (tmp_path / "sheet.png").read_bytes()
    lines = (np.asarray(Image.open(io.BytesIO(sheet._repr_png_()))) == class_colour(1)).all(axis=2)[:200]
    assert lines.sum() > 500 and (lines == lines[:, ::-1])[lines].mean() > 0.95


def test_a_sheet_replaces_only_a_sheet(data, tmp_path):
    assert [run("preview", data, "--recipe", "flips", "-o", tmp_path / "s.png").exit_code for _ in range(2)] == [0, 0]
    assert run("preview", data, "-o", data / "images/a0.png").exit_code == 2
    np.testing.assert_array_equal(read_image(data / "images/a0.png"), photo(0))


def test_export_copies_the_training_split_and_traces_each_copy(data, out):
    done = commands.export(data, out, TURN, copies=3, seed=5)
    dataset, rows = opened(data), rows_of(out)
    train = [dataset.samples[index].id + ".png" for index in make_splits(dataset).folds[0].train]
    assert sorted(row["source"] for row in rows) == sorted(train * 3) and done.copies == 24
    assert sorted(out.rglob("*.png")) == sorted(out / row[kind] for row in rows for kind in ("file", "mask"))
    pipe = aw.load(out / "recipe.yaml")
    for row in rows:
        image, mask = read_image(data / row["source"]), read_mask(data / row["source"].replace("images", "masks"))
        again = pipe(image=image, mask=mask, key=tuple(map(int, row["key"].split())))
        np.testing.assert_array_equal(read_image(out / row["file"]), again["image"], strict=True)
        np.testing.assert_array_equal(read_mask(out / row["mask"]), again["mask"], strict=True)
    assert opened(out).groups == 8  # copies of one source stay together


def test_export_keeps_depth_and_ignores_invented_pixels_where_there_is_no_background(tmp_path, out):
    for number in range(5):
        save(tmp_path / f"data/images/{number}.png", reflectance(number, bands=1))
        save(tmp_path / f"data/masks/{number}.png", stripes([3, 7]))
    commands.export(tmp_path / "data", out, aw.Compose([*TURN.transforms, aw.Normalize(), aw.ToTensorV2()]))
    row = rows_of(out)[0]
    image = read_image(out / row["file"])
    assert image.dtype == np.uint16 and image.max() > 5000
    assert set(np.unique(read_mask(out / row["mask"]))) == {3, 7, 255}
    assert set(np.unique(opened(out).read_target(0))) == {0, 1, IGNORE}


def test_only_unmoved_copies_keep_their_georeference(tmp_path, out):
    data = scenes(tmp_path / "data")
    commands.export(data, out, aw.Compose([aw.HorizontalFlip(), aw.RandomGamma(p=1)]), copies=4)
    for row in rows_of(out):
        source = data / row["source"]
        flipped = not np.array_equal(read_mask(out / row["mask"]), read_mask(data / "masks" / source.name))
        expected = (None, None) if flipped else (read_header(source).crs, read_header(source).transform)
        for header in (read_header(out / row["file"]), read_header(out / row["mask"])):
            assert (header.crs, header.transform) == expected
        assert row["georeferenced"] == ("no" if flipped else "yes")
    assert {row["georeferenced"] for row in rows_of(out)} == {"yes", "no"}


def test_a_scene_is_cut_into_patches_that_lie_where_they_say(tmp_path, out):
    scene = save_raster(tmp_path / "data/scene.tif", reflectance(0, (200, 300)), grid(), nodata=0)
    save_raster(tmp_path / "data/labels.tif", stripes([1, 2], (200, 300)))
    assert run("export", tmp_path / "data", "--patch", 32, "-o", out).exit_code == 0
    assert {row["split"] for row in rows_of(out)} == {"train", "val", "test"}
    with rasterio.open(scene) as whole:
        for row in rows_of(out):
            with rasterio.open(out / row["file"]) as patch:
                assert (patch.crs, patch.nodata, patch.shape) == (whole.crs, 0, (32, 32))
                np.testing.assert_array_equal(patch.read(), whole.read(window=whole.window(*patch.bounds)), strict=True)


@pytest.mark.parametrize("wrap", [list, lambda ops: [aw.OneOf(ops, p=0.5)]], ids=["in a row", "one of"])
def test_one_copy_per_operator(data, out, wrap):
    commands.export(data, out, aw.Compose(wrap([aw.HorizontalFlip(p=0.1), aw.VerticalFlip(p=0.1)])), per_operator=True)
    assert len(rows_of(out)) == 16
    for row in rows_of(out):
        axis = {"VerticalFlip": 0, "HorizontalFlip": 1}[row["operator"]]
        np.testing.assert_array_equal(read_image(out / row["file"]), np.flip(read_image(data / row["source"]), axis))


def test_labels_cannot_lead_out_of_the_folder_or_run_in_a_spreadsheet(tmp_path, out):
    labels = ["../../up", "=SUM(A1)"]
    for number in range(10):
        save(tmp_path / f"data/{number}.png", photo(number))
    (tmp_path / "data/t.csv").write_text("file,label\n" + "".join(f"{n}.png,{labels[n % 2]}\n" for n in range(10)))
    commands.export(tmp_path / "data", out, FLIP)
    assert sorted(tmp_path.iterdir()) == [tmp_path / "data", out] and len(list((out / "train").iterdir())) == 2
    assert {row["label"] for row in rows_of(out)} == {"../../up", "'=SUM(A1)"}


def test_each_annotator_is_exported_where_they_are_not_merged(tmp_path, out):
    for k in (1, 2):
        pairs(tmp_path / "data", mask=f"masks/{{}}_ann{k}.png", masks=lambda _, k=k: box(k))
    commands.export(tmp_path / "data", out, FLIP, DataOptions(annotators="soft"))
    masks = opened(out).read_masks(0)
    np.testing.assert_array_equal([masks["ann1"], masks["ann2"]], [box(k, value=1)[:, ::-1] for k in (1, 2)])


def test_export_never_overwrites_and_a_failure_leaves_nothing(data, out):
    with pytest.raises(InputError, match="never overwrites"):
        commands.export(data, data / "images", FLIP)
    with pytest.raises(InputError):
        commands.export(data, out, aw.Compose([aw.RandomCrop(500, 500)]))
    assert {path.name for path in out.iterdir()} <= {".lock"}


def test_an_export_inside_the_data_does_not_become_data(data):
    before = opened(data).fingerprint
    commands.export(data, data / "augmented", FLIP)
    assert opened(data).fingerprint == before


def test_a_scene_too_small_to_split_is_still_cut(tmp_path, out):
    save_raster(tmp_path / "data/scene.tif", reflectance(0, (100, 110)))
    save_raster(tmp_path / "data/labels.tif", stripes([1, 2], (100, 110)))
    commands.export(tmp_path / "data", out, source=DataOptions(patch=64))
    assert [row["window"] for row in rows_of(out)] == ["0 0 64 64", "0 46 64 64", "36 0 64 64", "36 46 64 64"]


def test_mirrored_classes_are_exported_and_saved_in_the_labels_own_values(tmp_path, out):
    pairs(tmp_path, masks=lambda _: stripes([1, 2, 3]))
    commands.export(tmp_path, out, aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[(1, 2)]))
    np.testing.assert_array_equal(read_mask(next((out / "train/masks").iterdir())), stripes([3, 1, 2]))
    assert aw.load(out / "recipe.yaml").mirror_classes == ((1, 2),)
