import json

import numpy as np
import pytest
import rasterio
from typer.testing import CliRunner

from augwise import commands
from augwise.cli import build_app
from augwise.data import DataOptions
from augwise.errors import InputError
from tests.train.drawn_sets import LEARNED, painted, save, save_raster


def bar(width, value=1, background=0):
    """10 by 10, with the first columns marked."""
    return np.where(np.indices((10, 10))[1] < width, value, background).astype(np.uint8)


def evaluated(folder, predictions, truths, **arguments):
    for side, masks in (("pred", predictions), ("truth", truths)):
        for name, mask in masks.items():
            save(folder / side / name, mask)
    return commands.evaluate(folder / "pred", folder / "truth", **arguments)


@pytest.mark.parametrize(("predicted", "true"), [(1, 1), (1, 255), (255, 1), (255, 255), (1, 7)])
def test_binary_masks_score_alike_whatever_marks_the_foreground(tmp_path, predicted, true):
    scores = evaluated(tmp_path, {"a.png": bar(4, predicted)}, {"a_segmentation.png": bar(6, true)})
    assert scores.confusion == [[40, 0], [20, 40]]
    assert (scores.overall["jaccard"], scores.overall["dice"]) == pytest.approx((4 / 6, 0.8))


@pytest.mark.parametrize(
    ("predicted", "true", "dice", "both_empty"), [(3, 0, 0, 0), (0, 3, 0, 0), (0, 0, 1, 1), (10, 10, 1, 0)]
)
def test_empty_and_full_masks(tmp_path, predicted, true, dice, both_empty):
    scores = evaluated(tmp_path, {"a.png": bar(predicted)}, {"a.png": bar(true, 255)})
    assert (scores.overall["dice"], scores.overall["dice_per_image"], scores.both_empty) == (dice, dice, both_empty)


def test_a_class_that_is_only_predicted_counts_as_wrong(tmp_path):
    prediction = bar(4, 2) + np.fliplr(bar(2, 1))
    scores = evaluated(tmp_path, {"a.png": prediction}, {"a.png": bar(4, 2)})
    assert scores.overall["accuracy"] == 0.8


def test_classes_keep_their_values_where_the_prediction_has_one_alone(tmp_path):
    scores = evaluated(tmp_path, {"a.png": bar(0, 0, 3)}, {"a.png": bar(2, 1, 3) + np.fliplr(bar(1, 4))})
    assert {name: each["recall"] for name, each in scores.per_class.items()} == {"1": 0, "3": 1, "7": 0}


def test_predictions_in_other_values_are_refused(tmp_path):
    with pytest.raises(InputError, match="hold 0, 1, 2, but the true masks hold 0, 128, 255"):
        evaluated(tmp_path, {"a.png": bar(3) + bar(6)}, {"a.png": bar(3, 127) + bar(6, 128)})


def test_ignored_truth_and_nodata_predictions_are_left_out(tmp_path):
    save_raster(tmp_path / "p.tif", np.where(bar(2), 255, bar(5))[..., None].astype(np.uint8), nodata=255)
    save_raster(tmp_path / "t.tif", np.where(bar(9), bar(6).astype(np.int16), -1)[..., None])
    assert commands.evaluate(tmp_path / "p.tif", tmp_path / "t.tif").confusion == [[30, 0], [10, 30]]


def test_a_smaller_prediction_is_scored_at_the_truths_size_and_another_aspect_is_refused(tmp_path):
    assert evaluated(tmp_path, {"a.png": bar(4)[::2, ::2]}, {"a.png": bar(4)}).confusion == [[60, 0], [0, 40]]
    with pytest.raises(InputError, match=r"truth/a\.png.*pred/a\.png"):
        evaluated(tmp_path, {"a.png": bar(4)[:4]}, {})


def test_the_mediqa_scores_by_hand(tmp_path):
    """The first image's vote is 5 columns wide. The second has two annotators, and its tie goes to the foreground."""
    widths = {"1_mask_ann0": 4, "1_mask_ann1": 5, "1_mask_ann3": 8, "2_mask_ann1": 2, "2_mask_ann2": 6}
    truths = {f"IMG_ENC00001_0000{name}.tiff": bar(width) for name, width in widths.items()}
    evaluated(tmp_path, {f"masks_preds/IMG_ENC00001_0000{n}_mask_sys.tiff": bar(5 - n) for n in (1, 2)}, truths)
    result = CliRunner().invoke(build_app(), ["evaluate", str(tmp_path / "pred"), str(tmp_path / "truth"), "--json"])
    scores = json.loads(result.stdout)
    assert (scores["jaccard"], scores["dice"]) == pytest.approx((7 / 11, 14 / 18))
    assert scores["jaccard_meanofmax"] == pytest.approx((1 + 2 / 3) / 2)
    assert scores["jaccard_meanofmean"] == pytest.approx(((1 + 4 / 5 + 1 / 2) / 3 + (2 / 3 + 1 / 2) / 2) / 2)
    assert evaluated(tmp_path, {}, {}, source=DataOptions(annotators="ann3")).overall["jaccard"] == 0.5


def test_what_has_no_partner_is_named(tmp_path, caplog):
    scores = evaluated(tmp_path, {"a.png": bar(3), "stray.png": bar(3)}, {"a.png": bar(3), "missed.png": bar(3)})
    assert scores.samples == 1
    assert "stray" in caplog.text
    assert "missed" in caplog.text


def test_masks_break_down_by_a_table_beside_them(tmp_path):
    (tmp_path / "meta.csv").write_text("image;skin type\na.jpg;II\nb.jpg;VI\nc.jpg;vi\n")
    predictions = {"a.png": bar(4), "b.png": bar(2), "c.png": bar(1)}
    by = evaluated(tmp_path, predictions, dict.fromkeys(predictions, bar(4)), by="skin type").by
    assert {value.upper(): each["jaccard"] for value, each in by.items()} == {"II": 1, "VI": 3 / 8}


def test_labels_are_scored_against_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "p.csv").write_text("file,label\nd.jpg,no\nsub/a.jpg,yes\nb.jpg,yes\nc.jpg,no\n")
    (tmp_path / "t.csv").write_text("\ufeffphoto;smile;site\na;Yes;x\nb;NO ;x\n\nc;yes;y\nd;no;y\ne;no;y\n")
    arguments = ["evaluate", str(tmp_path / "p.csv"), str(tmp_path / "t.csv"), "--label", "smile", "--by", "site"]
    scores = json.loads(CliRunner().invoke(build_app(), [*arguments, "--json"]).stdout)
    assert (scores["accuracy"], scores["f1"], scores["confusion"]) == (0.5, 0.5, [[1, 1], [1, 1]])
    assert scores["by"]["y"]["samples"] == 2
    assert "true \\ predicted" in CliRunner().invoke(build_app(), arguments).stdout


def test_a_table_without_the_columns_is_refused(tmp_path):
    (tmp_path / "p.csv").write_text("name,guess\na,b\n")
    with pytest.raises(InputError, match="needs the columns 'file' and 'label'"):
        commands.evaluate(tmp_path / "p.csv", tmp_path / "p.csv")


def test_labels_in_another_spelling_are_refused_and_a_stray_one_is_named(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("photo,smile\na,-1\nb,1\nc,-1\n")
    (tmp_path / "p.csv").write_text("file,label\na,0\nb,1\nc,0\n")
    with pytest.raises(InputError, match=r"holds 0, but the labels of .* are -1, 1"):
        commands.evaluate(tmp_path / "p.csv", tmp_path / "t.csv")
    (tmp_path / "p.csv").write_text("file,label\na,-1\nb,1\nc,0\n")
    assert commands.evaluate(tmp_path / "p.csv", tmp_path / "t.csv").overall["accuracy"] == 2 / 3
    assert "hold 0, which no true label is" in caplog.text


def test_a_sample_submission_beside_the_labels_is_no_truth(tmp_path):
    (tmp_path / "truth").mkdir()
    (tmp_path / "truth/labels.csv").write_text("file,label\na,0\nb,1\n")
    (tmp_path / "truth/sample_submission.csv").write_text("file,label\nc,0\nd,0\n")
    (tmp_path / "p.csv").write_text("file,label\na,0\nb,1\nc,1\nd,1\n")
    scores = commands.evaluate(tmp_path / "p.csv", tmp_path / "truth")
    assert (scores.samples, scores.overall["accuracy"]) == (2, 1)


def save_polygons(path, *columns):
    """Each is a name, and its first and last column on the grid of `save_raster`."""

    def feature(name, first, last):
        left, right = 500_000 + 10 * first, 500_000 + 10 * last
        ring = [[left, 3_990_000], [right, 3_990_000], [right, 4_000_000], [left, 4_000_000], [left, 3_990_000]]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"class": name}, "geometry": geometry}

    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32633"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature(*c) for c in columns]}))
    return path


def test_polygons_of_one_class_are_truth_on_the_predictions_grid(tmp_path):
    save_raster(tmp_path / "pred" / "a.tif", bar(4)[..., None])
    truth = save_polygons(tmp_path / "burnt.geojson", ("burnt", 0, 5))
    assert commands.evaluate(tmp_path / "pred", truth).overall["jaccard"] == 0.8


def test_polygons_that_lack_a_class_are_matched_by_the_names_in_the_map(tmp_path):
    data, classes = tmp_path / "data", np.indices((192, 192))[1] // 64
    save_raster(data / "scene.tif", np.dstack([painted(np.random.default_rng(0), classes)] * 2).astype(np.int16))
    save_polygons(data / "labels.geojson", ("crop", 0, 64), ("forest", 64, 128), ("water", 128, 192))
    commands.train(data, tmp_path / "run", "none", DataOptions(patch=32), LEARNED)
    commands.predict(tmp_path / "run", data / "scene.tif", tmp_path / "maps")
    with rasterio.open(tmp_path / "maps" / "scene.tif") as found:
        assert len({found.colormap(1)[value] for value in (1, 2, 3)}) == 3
    assert commands.evaluate(tmp_path / "maps", data).overall["mean_iou"] > 0.8
    fewer = save_polygons(tmp_path / "fewer.geojson", ("Forest", 80, 110), ("water", 140, 192))
    assert commands.evaluate(tmp_path / "maps", fewer).per_class["water"]["recall"] > 0.9


def test_a_scene_beside_its_label_raster_is_no_truth(tmp_path):
    save_raster(tmp_path / "data" / "a.tif", np.arange(500, dtype=np.int16).reshape(10, 10, 5))
    save_raster(tmp_path / "data" / "strata.tif", bar(5)[..., None])
    save_raster(tmp_path / "pred" / "a.tif", bar(4)[..., None])
    assert commands.evaluate(tmp_path / "pred", tmp_path / "data").overall["jaccard"] == 0.8
