"""Folders that could pass for something else without a word. Each is read rightly, or refused with the reason."""

import json

import cv2
import numpy as np
import pytest

import augwise as aw
from augwise import commands
from augwise.data import IGNORE, make_splits, read_header
from augwise.errors import InputError
from tests.data.making import box, grid, opened, pairs, photo, reflectance, save, save_raster, stripes
from tests.data.test_downloads import photos, table


@pytest.mark.parametrize("mask", [lambda n: box(n, value=254 + n % 2), lambda n: stripes([0, 254, 255, 253])])
def test_white_at_several_levels_is_one_class(tmp_path, mask):
    dataset = opened(pairs(tmp_path, masks=mask))
    assert dataset.classes.binary and not dataset.problems
    for number in range(2):
        np.testing.assert_array_equal(dataset.read_target(number), mask(number) > 0)


def test_the_levels_can_be_told_apart(tmp_path):
    pairs(tmp_path, masks=lambda _: stripes([0, 254, 255]))
    np.testing.assert_array_equal(opened(tmp_path, ignore="255").read_target(0), stripes([0, 1, IGNORE]))
    np.testing.assert_array_equal(opened(tmp_path, classes="0,254,255").read_target(0), stripes([0, 1, 2]))


@pytest.mark.parametrize("name", ["cat/9.png", "sheets/look.png", "preview.png"])
def test_a_contact_sheet_is_no_sample(tmp_path, name):
    before = opened(photos(tmp_path, *(f"{kind}/{n}.png" for kind in ("cat", "dog") for n in range(3))))
    commands.preview(tmp_path, tmp_path / name)
    after = opened(tmp_path)
    assert (after.fingerprint, after.problems) == (before.fingerprint, ())


@pytest.mark.parametrize(("heading", "options"), [("patient_id", {}), ("who", {"group": "who"})])
def test_an_id_holds_for_the_blank_rows_below_it(tmp_path, heading, options):
    rows = ["a0,P1", "a1,", "gone,P2", "a2,", "a3,", "a4,P3", "a5,"]
    table(pairs(tmp_path) / "meta.csv", f"image,{heading}", *rows)
    groups = [sample.group for sample in opened(tmp_path, **options).samples]
    assert groups[::2] == groups[1::2] and len(set(groups)) == 3


def test_blanks_among_ids_that_repeat_are_unknown(tmp_path):
    table(pairs(tmp_path) / "meta.csv", "image,patient_id", "a0,P1", "a1,P1", "a2,", "a3,P2", "a4,P2", "a5,")
    assert opened(tmp_path).groups == 4


def test_splits_in_file_names_are_kept(tmp_path):
    for seed, (part, number) in enumerate([("test", 1), ("test", 2), *(("train", n) for n in range(1, 5))]):
        save(tmp_path / f"images/{part}_img_{number}.png", photo(seed))
        save(tmp_path / f"masks/{part}_mask_{number}_.png", box(seed))
    dataset = opened(tmp_path)
    assert make_splits(dataset).folds[0].test == (0, 1)
    assert all(sample.masks[0].path.name[:4] == sample.files[0].name[:4] for sample in dataset.samples)


def test_names_that_only_sound_like_splits(tmp_path):
    photos(tmp_path, *(f"{kind}/{kind}_{n}.png" for kind in ("test_tube", "toy_train_engine") for n in range(3)))
    assert not any(sample.split for sample in opened(tmp_path, label="folder").samples)


@pytest.mark.parametrize("folders", [["train"] * 2, ["batch1", "batch2"]])
def test_labels_in_file_names_are_offered(tmp_path, folders):
    photos(tmp_path, *(f"{folders[n % 2]}/pet_{kind}.{n}.png" for kind in ("cat", "dog") for n in range(4)))
    with pytest.raises(InputError, match=r"cat, dog.*--label name"):
        opened(tmp_path)
    dataset = opened(tmp_path, label="name")
    assert all(dataset.classes.names[sample.label] in sample.id for sample in dataset.samples)


def test_two_cameras_are_no_classes(tmp_path):
    photos(tmp_path, *(f"{kind}/{name}_{n}.png" for kind in "ab" for name in ("DSC", "PXL") for n in range(2)))
    assert opened(tmp_path).classes.names == ("a", "b")


def test_mixing_is_not_exported_without_its_mixing(tmp_path):
    with pytest.raises(InputError, match="CutMix mixes samples"):
        commands.export(pairs(tmp_path), tmp_path / "out", aw.Compose([aw.HorizontalFlip(), aw.CutMix()]))


def test_geojson_named_json_is_read_and_other_json_is_not(tmp_path):
    save_raster(tmp_path / "scene.tif", reflectance(0))
    ring = [grid() @ corner for corner in ((0, 0), (24, 0), (24, 36), (0, 36), (0, 0))]
    feature = {"type": "Feature", "properties": None, "geometry": {"type": "Polygon", "coordinates": [ring]}}
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}
    document = {"type": "FeatureCollection", "crs": crs, "features": [feature]}
    (tmp_path / "burnt.json").write_text(json.dumps(document, sort_keys=True))
    (tmp_path / "items.json").write_text(json.dumps({"stac_version": "1.0.0"} | document))
    (tmp_path / "info.json").write_text('{"features": ["red"]}')
    np.testing.assert_array_equal(opened(tmp_path, patch=64).read_target(0), stripes([1, 0]))


@pytest.mark.parametrize(
    ("name", "heading", "image", "mask"),
    [
        ("pairs.csv", "image_path,mask_path", "images/{}.png", "masks/{}.png"),
        ("pairs.csv", "input,ground truth", "one/{}.png", "two/{}.png"),
        ("labels.txt", "", "all/{}.jpg", "all/{}.png"),
    ],
)
def test_a_table_of_mask_paths_overrules_the_names(tmp_path, name, heading, image, mask):
    pairs(tmp_path, image=image, mask=mask)
    table(tmp_path / name, heading, *(f"/data/{image.format(f'a{n}')},{mask.format(f'a{5 - n}')}" for n in range(6)))
    dataset = opened(tmp_path)
    assert len(dataset) == 6 and not dataset.problems
    for number in range(6):
        np.testing.assert_array_equal(dataset.read_target(number), box(5 - number, value=1))


@pytest.mark.parametrize("folders", [["images"] * 2, ["batch_1", "batch_2"]])
@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("COCO", "annotations.json", '{"images": [{"id": 1, "file_name": "0.png"}], "annotations": []}'),
        ("YOLO", "0.txt", "3 0.5 0.25 0.1 0.125\n"),
        ("LabelMe", "0.json", '{"version": "5.2.1", "shapes": [{"label": "a"}]}'),
    ],
)
def test_the_labels_of_detection_tools_are_refused_by_name(tmp_path, folders, kind, name, text):
    (photos(tmp_path, *(f"{folders[n % 2]}/{n}.png" for n in range(6))) / name).write_text(text)
    with pytest.raises(InputError, match=f"{name} holds {kind} annotations"):
        opened(tmp_path)


def test_dicom_is_refused_by_name(tmp_path):
    (tmp_path / "a.dcm").write_bytes(bytes(128) + b"DICM")
    with pytest.raises(InputError, match=r"a\.dcm is DICOM"):
        opened(tmp_path)


def test_a_table_that_may_hold_the_patients_is_not_skipped(tmp_path):
    (pairs(tmp_path) / "patients.xlsx").write_text("locked")
    with pytest.raises(InputError, match=r"patients\.xlsx can't be read.*--table none"):
        opened(tmp_path)
    assert len(opened(tmp_path, table="none")) == 6


def test_an_unknown_split_is_not_trained_on(tmp_path):
    table(pairs(tmp_path) / "l.csv", "file,split", *(f"a{n},{['train', 'val', 'external'][n % 3]}" for n in range(6)))
    with pytest.raises(InputError, match="external, which is no split"):
        opened(tmp_path)


def test_labels_placed_by_a_world_file_are_resampled(tmp_path):
    save_raster(tmp_path / "images/a.tif", reflectance(0))
    labels = save(tmp_path / "masks/a.tif", stripes([1, 2], (18, 24)))
    labels.with_suffix(".tfw").write_text("20\n0\n0\n-20\n500130\n4999990\n")
    assert read_header(labels).transform == tuple(grid(east=120, pixel=20))[:6]
    np.testing.assert_array_equal(opened(tmp_path, patch=64).read_target(0), stripes([IGNORE, 0, 0, 1]))
    labels.with_suffix(".tfw").write_text("20\n0\n0\n-20\n500010\n4999990\n")
    np.testing.assert_array_equal(opened(tmp_path, patch=64).read_target(0), stripes([0, 1]))


def test_a_tile_with_no_polygons_leaves_the_others_their_classes(tmp_path):
    for number in range(6):
        place = grid(east=5000 * number)
        save_raster(tmp_path / f"tile{number}.tif", reflectance(number), place)
        rings = ([place @ xy for xy in ((x, 0), (x + 24, 0), (x + 24, 36), (x, 36), (x, 0))] for x in (0, 24))
        features = [
            {"properties": {"class": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
            for name, ring in zip(("crop", "wood"), rings, strict=True)
        ]
        crs = {"properties": {"name": "EPSG:32633"}}
        document = {"type": "FeatureCollection", "crs": crs, "features": features * (number > 0)}
        (tmp_path / f"{'tile0' if number == 0 else f'survey{number + 10}'}.geojson").write_text(json.dumps(document))
    dataset = opened(tmp_path)
    assert (dataset.classes.names, len(dataset)) == (("crop", "wood"), 5)
    np.testing.assert_array_equal(dataset.read_target(0), stripes([0, 1]))


@pytest.mark.parametrize(("encoding", "name"), [(".ppm", "a.ppm"), (".tif", "a.png")])
def test_depth_that_pillow_would_cut_is_refused(tmp_path, encoding, name):
    (tmp_path / name).write_bytes(cv2.imencode(encoding, photo(0))[1])
    np.testing.assert_array_equal(aw.read_image(tmp_path / name), photo(0)[..., ::-1])
    (tmp_path / name).write_bytes(cv2.imencode(encoding, reflectance(0, bands=3))[1])
    with pytest.raises(InputError, match="over 8 bits"):
        aw.read_image(tmp_path / name)
