"""Studies that really train, for a few steps of the tiny model, through the command line."""

import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image
from typer.testing import CliRunner

import augwise as aw
from augwise.cli import build_app

EXAMPLES = Path(__file__).parents[2] / "examples"
BRIEF = "--model tiny --size 32 --steps 3 --batch-size 4 --checks 1 --workers 1 --threads 1"


def run(command, data, out, options="", brief=BRIEF):
    result = CliRunner().invoke(build_app(), [command, str(data), "-o", str(out), *f"{brief} {options} --json".split()])
    assert result.exit_code == 0, (result.stderr, result.exception)
    summary = json.loads(result.stdout)
    assert summary == json.loads((out / "summary.json").read_text()) and not summary["failures"]
    return summary, result.stderr


def rows(out):
    with (out / "results.csv").open() as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    def __init__(self, out):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed((out / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def photos(self):
        return sum(address.startswith("data:image/jpeg") for address in self.addresses)


def test_a_study_leaves_a_report_a_recipe_and_a_model(spots, tmp_path):
    options = f"--recipes flips --seeds 2 --test {spots(8, seed=1)}"
    summary, messages = run("study", spots(40), tmp_path, options)
    assert messages.index("This should take about") < messages.index("seed 0")
    assert [(row["recipe"], row["seed"], row["steps"]) for row in rows(tmp_path)] == [
        (recipe, seed, "3") for recipe in ("none", "flips") for seed in "01"
    ]
    assert [arm["recipe"] for arm in summary["other_source"]["arms"]] == ["none", "flips"]
    assert (
        aw.load(tmp_path / "recipe.yaml").name == aw.load(tmp_path / "model/recipe.yaml").name == summary["recommended"]
    )
    assert aw.load_model(tmp_path / "model").card.size == 32
    page = Page(tmp_path)
    assert summary["verdict"] in page.text and "contains pictures" in page.text and page.photos == 18
    assert all(address.startswith("data:") for address in page.addresses)

    again, messages = run("study", spots(40), tmp_path, options + " --no-images")
    assert again == summary and "seed 0" not in messages
    assert Page(tmp_path).photos == 0 and "synthetic-0" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_what_was_added_to_a_model_outlives_a_new_one(spots, tmp_path):
    options = "--recipes flips --seeds 1 --no-images --seed "
    run("study", spots(8), tmp_path, options + "0")
    run("study", spots(8), tmp_path, options + "1")
    assert not list(tmp_path.glob("earlier-*"))
    (tmp_path / "model/refinement.safetensors").write_text("hours of tuning")
    weights = (tmp_path / "model/model.safetensors").read_bytes()
    _, messages = run("study", spots(8), tmp_path, options + "2")
    assert (tmp_path / "earlier-model-1/refinement.safetensors").read_text() == "hours of tuning"
    assert (tmp_path / "earlier-model-1/model.safetensors").read_bytes() == weights
    assert (tmp_path / "model/model.safetensors").read_bytes() != weights and "earlier-model-1" in messages


def test_models_that_learn_nothing_are_no_evidence_against_augmentation(spots, tmp_path):
    options = "--recipes flips --seeds 2 --no-images"
    idle, _ = run("study", spots(8), tmp_path / "idle", f"{options} --lr 1e-9 --metric recall")
    assert idle["verdict"].startswith("No verdict") and (idle["learned"], idle["outlook"]) == (False, None)
    assert "one answer to everything" in Page(tmp_path / "idle").text
    assert run("study", spots(8), tmp_path / "busy", f"{options} --steps 30")[0]["learned"]


def test_a_recipe_that_cannot_run_is_named_before_any_trial(spots, tmp_path):
    recipe = aw.Compose([aw.RandomCrop(224, 224, p=0.01)])
    aw.save(recipe, tmp_path / "large.yaml")
    options = f"--recipes {tmp_path / 'large.yaml'},flips --seeds 1 --no-images"
    arguments = ["study", str(spots(8)), "-o", str(tmp_path / "out"), *f"{BRIEF} {options}".split()]
    result = CliRunner().invoke(build_app(), arguments)
    assert result.exit_code == 2 and "recipe large can't run" in result.stderr and not (tmp_path / "out").exists()
    aw.save(recipe.replace(frame=256), tmp_path / "large.yaml")
    run("study", spots(8), tmp_path / "out", options)


def test_arms_differ_in_their_recipe_alone_and_processes_agree(spots, tmp_path):
    aw.save(aw.Compose([aw.HorizontalFlip(p=0)]), tmp_path / "nothing.yaml")
    options = f"--recipes {tmp_path / 'nothing.yaml'},flips --seeds 1 --steps 12"
    run("study", spots(40), tmp_path / "one", options)
    run("study", spots(40), tmp_path / "two", options + " --workers 2")
    one, two = (
        [np.load(tmp_path / out / row["file"])["curve"][-1, 1] for row in rows(tmp_path / out)]
        for out in ("one", "two")
    )
    assert one == two and one[0] == one[1] != one[2]


def test_a_classifiers_report_keeps_names_as_text(spots, tmp_path):
    aw.save(aw.Compose([aw.MixUp()]), tmp_path / "mix.yaml")
    names = ["<script>alert(1)", "=2+$x_{$ 猫"]
    for place, file in enumerate(sorted((spots(40) / "images").iterdir())):
        (tmp_path / "data" / names[place % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, tmp_path / "data" / names[place % 2] / f"<b>{file.name}")
    run("study", tmp_path / "data", tmp_path / "out", f"--recipes {tmp_path / 'mix.yaml'} --seeds 2")
    page = Page(tmp_path / "out")
    assert not page.tags & {"script", "b"} and all(name in page.text for name in names)
    looks = page.text.partition("Where each classifier looks")[2]
    assert looks.count("(right)") + looks.count("(wrong)") == 2 * 6
    assert "\n'=2+" in (tmp_path / "out/tables/classes.csv").read_text(encoding="utf-8")


def test_a_search_meets_a_built_in_recipe_on_fresh_seeds_and_resumes(spots, tmp_path):
    pytest.importorskip("optuna")
    summary, _ = run("search", spots(40), tmp_path, "--seeds 2 --no-images")
    assert summary["baseline"] in aw.recipes.names() and summary["arms"][1]["recipe"] == "searched"
    assert {row["seed"] for row in rows(tmp_path)} == {"1", "2"}
    assert summary["winner"] or "found nothing" in summary["verdict"]
    trials = set((tmp_path / "trials").iterdir())
    assert run("search", spots(40), tmp_path, "--seeds 2 --no-images")[0] == summary
    assert set((tmp_path / "trials").iterdir()) == trials


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--recipes flipz", "flips"),
        ("--recipes none", "only the baseline"),
        ("--budget 20", "with its unit"),
        ("--cross train_size=500", "more than the"),
        ("--cross transfer=thawed", "--cross transfer=thawed"),
        ("--ablate flips", "--ablate-by op"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(spots, tmp_path, options, words):
    result = CliRunner().invoke(build_app(), ["study", str(spots(40)), "-o", str(tmp_path / "out"), *options.split()])
    assert result.exit_code == 2 and words in result.stderr
    assert not (tmp_path / "out").exists()


def pairs(spots, count):
    for name in sorted(file.name for file in (spots(40) / "images").iterdir())[:count]:
        yield Image.open(spots(40) / "images" / name), Image.open(spots(40) / "masks" / name)


def saved(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


@pytest.mark.parametrize(
    ("example", "options", "trials"), [("families", "", 4), ("models", "--cross model=tiny,nnunet", 4)]
)
def test_the_dermatology_examples_in_miniature(spots, tmp_path, example, options, trials):
    for place, (image, mask) in enumerate(pairs(spots, 12)):
        part, name = "train" if place < 8 else "valid", f"IMG_ENC{place:05}_00001"
        saved(image, tmp_path / f"data/images_final/images_{part}/{name}.jpg")
        for annotator in range(3):
            saved(mask, tmp_path / f"data/dermavqa-segmentations/{part}/{name}_mask_ann{annotator}.tiff")
    options += f" --data {tmp_path / 'data'} --seeds 1 --no-images"
    run("study", EXAMPLES / f"dermatology-{example}.yaml", tmp_path / "out", options)
    assert len(rows(tmp_path / "out")) == trials


def test_the_earth_observation_example_in_miniature(spots, tmp_path):
    for place, (image, mask) in enumerate(pairs(spots, 12)):
        part = ("train", "train", "validation", "test")[place % 4]
        grid = {
            "crs": "EPSG:32611",
            "transform": rasterio.Affine(10, 0, 5000 * place, 0, -10, 0),
            "width": 64,
            "height": 64,
        }
        bands = 30 * np.asarray(image, np.uint16).transpose(2, 0, 1)[[0, 1, 2, 0, 1]]
        for folder, pixels in (("images", bands), ("labels", np.asarray(mask)[None] // 255)):
            (tmp_path / "Patch" / part / folder).mkdir(parents=True, exist_ok=True)
            file = tmp_path / "Patch" / part / folder / f"patch_{place}.tif"
            with rasterio.open(file, "w", count=len(pixels), dtype=pixels.dtype, **grid) as raster:
                raster.write(pixels)
    summary, _ = run(
        "study", EXAMPLES / "earth-observation.yaml", tmp_path / "out", f"--data {tmp_path / 'Patch'} --seeds 1"
    )
    assert [arm["recipe"] for arm in summary["arms"]] == [
        "none",
        "eo-basic",
        "eo-advanced",
        "eo-aggressive",
        "eo-extreme",
    ]


def test_the_face_example_in_miniature(spots, tmp_path):
    attributes, partition = ["16", "Attractive Mouth_Slightly_Open "], []
    for place, (image, _) in enumerate(pairs(spots, 16)):
        saved(image, tmp_path / f"data/img_align_celeba/{place + 1:06}.jpg")
        attributes.append(f"{place + 1:06}.jpg {1 - 2 * (place % 2):2} {1 - 2 * (place // 2 % 2):2}")
        partition.append(f"{place + 1:06}.jpg {max(0, place // 4 - 1)}")
    (tmp_path / "data/list_attr_celeba.txt").write_text("\n".join(attributes))
    (tmp_path / "data/list_eval_partition.txt").write_text("\n".join(partition))
    # The tiny model has nothing pretrained to freeze, so one preset stands for both.
    cross = "--cross label=Mouth_Slightly_Open,Attractive --cross preset=face-full --cross train_size=4,8"
    summary, _ = run(
        "study", EXAMPLES / "faces.yaml", tmp_path / "out", f"--data {tmp_path / 'data'} {cross} --steps 1"
    )
    assert len(rows(tmp_path / "out")) == 24 and len(summary["conditions"]) == 4
    assert "standard deviations" in Page(tmp_path / "out").text
