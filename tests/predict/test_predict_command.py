import csv
import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import rasterio
from PIL import Image

from augwise import commands
from augwise.errors import InputError
from augwise.predict.settings import PredictSettings
from tests.train.drawn_sets import LEARNED, disc, discs, painted, save, save_raster, scene


def read(path):
    return np.asarray(Image.open(path))


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_masks_are_0_and_1_at_the_images_size_and_subfolders_are_mirrored(photos, tmp_path):
    rng = np.random.default_rng(5)
    truth = disc(rng, (120, 150))
    for name in ("a.jpg", "ward 2/é.v2.png"):
        save(tmp_path / "in" / name, painted(rng, truth.astype(int)))
    commands.predict(photos / "run", tmp_path / "in", tmp_path / "out")
    assert names(tmp_path / "out") == ["a.png", "ward 2/é.v2.png"]
    mask = read(tmp_path / "out" / "a.png")
    assert set(np.unique(mask)) == {0, 1}
    assert (mask == truth).mean() > 0.95


def test_predicting_and_evaluating_gives_the_score_that_training_reported(photos, tmp_path):
    run = photos / "run"
    for index in json.loads((run / "training.json").read_text())["data"]["split"]["val"]:
        commands.predict(run, photos / "data" / "images" / f"p{index:02}.png", tmp_path)
    reported = json.loads((run / "scores.json").read_text())["validation"]
    assert commands.evaluate(tmp_path, photos / "data").confusion == reported["confusion"]


def test_labels_1_to_7_come_back_as_1_to_7(tmp_path):
    data = discs(tmp_path / "data", count=30, values=range(1, 8))
    commands.train(data, tmp_path / "run", "flips", settings=LEARNED.replace(steps=120, class_weights="balanced"))
    commands.predict(tmp_path / "run", data / "images", tmp_path / "out")
    predicted, truth = (np.stack([read(p) for p in sorted(f.iterdir())]) for f in (tmp_path / "out", data / "masks"))
    assert set(np.unique(predicted)) == set(range(1, 8))
    assert (predicted == truth).mean() > 0.85


def test_the_stored_preprocessing_is_used(photos, tmp_path):
    shutil.copytree(photos / "run", tmp_path / "run")
    card = json.loads((tmp_path / "run" / "model.json").read_text())
    card["mean"][0] -= 160
    (tmp_path / "run" / "model.json").write_text(json.dumps(card))
    for run, out in ((photos / "run", "true"), (tmp_path / "run", "shifted")):
        commands.predict(run, photos / "data" / "images" / "p00.png", tmp_path / out)
    assert read(tmp_path / "shifted" / "p00.png").mean() > 2 * read(tmp_path / "true" / "p00.png").mean()


def test_a_geotiff_keeps_its_grid_and_its_nodata(rasters, tmp_path):
    pixels, truth = scene(np.random.default_rng(7), (75, 131))
    save_raster(tmp_path / "new.tif", pixels, left=321_000, nodata=-9999)
    asked = PredictSettings(probabilities=True, overlays=True)
    assert not commands.predict(rasters / "run", tmp_path / "new.tif", tmp_path / "out", asked).warnings
    assert names(tmp_path / "out") == ["new.tif", "overlays/new.tif", "probabilities/new.tif"]
    with rasterio.open(tmp_path / "new.tif") as given:
        for name in names(tmp_path / "out"):
            with rasterio.open(tmp_path / "out" / name) as written:
                assert (written.crs, written.transform, written.shape) == (given.crs, given.transform, given.shape)
    mask, maps = (read_masked(tmp_path / "out" / name) for name in ("new.tif", "probabilities/new.tif"))
    assert (mask.mask == (pixels[..., 0] == -9999)).all()
    assert (maps.mask == mask.mask).all()
    assert (mask == truth).mean() > 0.95
    assert ((maps > 0.5) == mask).all()


def read_masked(path):
    with rasterio.open(path) as raster:
        return raster.read(1, masked=True)


def test_a_scenes_own_nodata_is_kept_though_training_had_none(photos, tmp_path):
    pixels = painted(np.random.default_rng(0), np.ones((40, 40), int))
    pixels[:9] = 0
    save_raster(tmp_path / "new.tif", pixels, nodata=0)
    commands.predict(photos / "run", tmp_path / "new.tif", tmp_path / "out")
    assert (read_masked(tmp_path / "out" / "new.tif").mask == (pixels == 0).all(axis=2)).all()


def test_other_bands_are_refused_before_anything_is_written(rasters, tmp_path):
    pixels, _ = scene(np.random.default_rng(0))
    save_raster(tmp_path / "in" / "a.tif", pixels)
    save_raster(tmp_path / "in" / "b.tif", pixels[..., :4])
    with pytest.raises(InputError, match=r"b\.tif has 4 bands"):
        commands.predict(rasters / "run", tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("gain", "pixel", "named"), [(0.01, 10, "units"), (50, 10, "units"), (1, 30, "pixel size")])
def test_far_off_units_or_pixel_size_are_named(rasters, tmp_path, gain, pixel, named):
    pixels, _ = scene(np.random.default_rng(0))
    save_raster(tmp_path / "odd.tif", (pixels[8:] * float(gain)).clip(0, 32767).astype(np.int16), pixel=pixel)
    (warning,) = commands.predict(rasters / "run", tmp_path / "odd.tif", tmp_path / "out").warnings
    assert f"odd.tif differs from the training data in {named}" in warning


def test_a_raster_that_does_not_fit_on_the_disk_is_an_error_and_leaves_no_file(rasters, tmp_path):
    resource = pytest.importorskip("resource")
    save_raster(tmp_path / "new.tif", scene(np.random.default_rng(0), (100, 100))[0])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"new\.tif.*Free some space"):
            commands.predict(
                rasters / "run", tmp_path / "new.tif", tmp_path / "out", PredictSettings(probabilities=True)
            )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not names(tmp_path / "out")


def test_a_mediqa_submission(photos, tmp_path):
    (tmp_path / "in" / "images_test").mkdir(parents=True)
    Image.open(photos / "data" / "images" / "p00.png").save(tmp_path / "in" / "images_test" / "IMG_ENC00714_00005.jpg")
    commands.predict(photos / "run", tmp_path / "in", tmp_path / "out", PredictSettings(mediqa=True))
    assert names(tmp_path / "out") == ["masks_preds/IMG_ENC00714_00005_mask_sys.tiff"]
    assert set(np.unique(read(tmp_path / "out" / names(tmp_path / "out")[0]))) == {0, 1}


@pytest.mark.parametrize("folder", ["images", "masks"])
def test_images_and_labels_are_never_written_over(photos, folder):
    before = (photos / "data" / folder / "p00.png").read_bytes()
    with pytest.raises(InputError, match="is not a prediction"):
        commands.predict(photos / "run", photos / "data" / "images", photos / "data" / folder)
    assert (photos / "data" / folder / "p00.png").read_bytes() == before


def test_a_second_run_replaces_its_own_files_and_does_not_take_them_for_input(photos, tmp_path):
    shutil.copy(photos / "data" / "images" / "p00.png", tmp_path)
    for _ in range(2):
        commands.predict(photos / "run", tmp_path, tmp_path / "out", PredictSettings(overlays=True, probabilities=True))
    assert names(tmp_path / "out") == ["overlays/p00.png", "p00.png", "probabilities/p00.tif"]


def test_a_classifier_writes_a_table_that_a_spreadsheet_will_not_run(classifier, tmp_path):
    commands.predict(classifier / "run", classifier / "data", tmp_path)
    with (tmp_path / "predictions.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0]) == ["file", "label", "probability_=red", "probability_blue", "probability_green"]
    assert (rows[0]["file"], rows[0]["label"]) == ("'=red/p00.png", "'=red")
    assert sum(map(float, list(rows[0].values())[2:])) == pytest.approx(1, abs=1e-4)
    scores = commands.evaluate(tmp_path, classifier / "data")
    assert scores.samples == 36
    assert scores.overall["accuracy"] > 0.9


def test_a_table_of_the_users_own_is_not_written_over(classifier, tmp_path):
    for _ in range(2):
        commands.predict(classifier / "run", classifier / "data" / "blue", tmp_path)
    (tmp_path / "predictions.csv").write_text("file,label\na.png,checked by hand\n")
    with pytest.raises(InputError, match="is not a prediction"):
        commands.predict(classifier / "run", classifier / "data" / "blue", tmp_path)
    assert "by hand" in (tmp_path / "predictions.csv").read_text()


def test_a_data_sets_masks_are_not_taken_for_images(photos, tmp_path):
    assert commands.predict(photos / "run", photos / "data", tmp_path).images == 20
    assert commands.evaluate(tmp_path, photos / "data").overall["jaccard"] > 0.8


@pytest.mark.parametrize("trained", ["photos", "rasters", "classifier"])
def test_the_draft_of_a_killed_prediction_is_cleared_by_the_next(trained, request, tmp_path, monkeypatch):
    folder = request.getfixturevalue(trained)
    image = min(path for path in (folder / "data").rglob("*.*") if path.suffix in (".png", ".tif"))
    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):
        killed.setattr("os.fsync", Mock(side_effect=KeyboardInterrupt))
        killed.setattr("augwise.files.remove", Mock())
        commands.predict(folder / "run", image, tmp_path)
    assert list(tmp_path.glob(".draft-*"))
    written = commands.predict(folder / "run", image, tmp_path).files
    assert list(tmp_path.iterdir()) == written
