"""A recipe, a run and a study that version 0.1.0 saved, from synthetic images. Every later release must open them.

Never regenerate `format-1/` to make these pass. `recorded.npz` holds what 0.1.0 made of one validation image.
"""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import augwise as aw
from augwise import commands, metrics
from augwise.commands.train import Trained
from augwise.data import Splits, open_dataset
from augwise.models.records import read_record
from augwise.study.folder import Folder
from augwise.study.options import StudyOptions
from augwise.study.summary import Summary
from augwise.train.run import Training
from augwise.train.settings import TrainSettings

SAVED = Path(__file__).with_name("format-1")
IMAGE, MASK = SAVED / "data/images/synthetic-008.png", SAVED / "data/masks/synthetic-008.png"


@pytest.fixture(scope="module")
def recorded():
    with np.load(SAVED / "recorded.npz") as arrays:
        return dict(arrays)


def assert_holds(opened, saved):
    """Everything in the file arrived. Later releases may add to it."""
    if isinstance(saved, dict):
        for key, value in saved.items():
            assert_holds(opened[key], value)
    elif isinstance(saved, list):
        for pair in zip(opened, saved, strict=True):
            assert_holds(*pair)
    else:
        assert opened == saved


@pytest.mark.parametrize(
    ("name", "open_record"),
    [
        ("run/model.json", lambda path: aw.load_model(path.parent).card),
        ("run/training.json", lambda path: read_record(path, Training)),
        ("run/scores.json", lambda path: read_record(path, Trained)),
        ("study/plan.json", lambda path: Folder(path.parent).plan()),
        ("study/summary.json", lambda path: read_record(path, Summary)),
        ("study/model/training.json", lambda path: read_record(path, Training)),
    ],
)
def test_each_record_opens_whole(name, open_record):
    opened = json.loads(open_record(SAVED / name).model_dump_json())
    assert_holds(opened, json.loads((SAVED / name).read_bytes()))


def test_the_recipe_gives_the_same_draws(recorded):
    pipe, image, mask = aw.load(SAVED / "recipe.yaml"), aw.read_image(IMAGE), aw.read_mask(MASK)
    draws = [pipe(image=image, mask=mask, key=key) for key in range(8)]
    # Another processor may round the other way.
    np.testing.assert_allclose([out["image"] for out in draws], recorded["images"].astype(int), atol=1)
    assert np.mean([out["mask"] for out in draws] != recorded["masks"]) < 0.001


@pytest.mark.parametrize("folder", ["run", "study"])
def test_the_model_gives_the_same_probabilities(recorded, folder):
    model = aw.load_model(SAVED / folder)
    with torch.no_grad():
        np.testing.assert_allclose(model(model.preprocess(model.read(IMAGE))[None])[0], recorded[folder], atol=1e-4)


def test_the_run_earns_its_saved_score_on_its_saved_split(tmp_path):
    dataset = open_dataset(SAVED / "data")
    test = Splits.load(SAVED / "run/splits.json", dataset).replicate(0).test
    assert list(test) == [9, 11, 13, 15] and aw.load(SAVED / "run/recipe.yaml").name == "flips"
    for place in test:
        commands.predict(SAVED / "run", SAVED / f"data/images/synthetic-{place:03}.png", tmp_path)
    saved = json.loads((SAVED / "run/scores.json").read_bytes())["test"]["overall"]["jaccard"]
    assert commands.evaluate(tmp_path, SAVED / "data/masks").overall["jaccard"] == pytest.approx(saved, abs=0.002)


def test_the_trials_give_the_saved_scores():
    with (SAVED / "study/results.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 4
    for row in rows:
        trial = Folder(SAVED / "study").trial(Path(row["file"]).stem)
        assert metrics.score(trial.rows["val"], "jaccard") == pytest.approx(float(row["score"]))


def test_a_study_goes_on_in_the_saved_folder(tmp_path):
    out = shutil.copytree(SAVED / "study", tmp_path / "study")
    assert aw.load(out / "recipe.yaml").name == json.loads((out / "summary.json").read_bytes())["recommended"]
    settings = TrainSettings(model="tiny", size=32, steps=2, batch_size=4, checks=0, threads=1, device="cpu")
    options = StudyOptions(recipes=("flips",), seeds=2, workers=1, no_images=True)
    assert commands.study(SAVED / "data", out, options, settings=settings).steps == 2
    assert {path.name for path in (SAVED / "study/trials").iterdir()} < {path.name for path in out.glob("trials/*")}
