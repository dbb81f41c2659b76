"""The built-in recipes run on any image; recipe files include them; the command lists and prints them."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import augwise as aw
from augwise.cli import build_app
from tests.pictures import smooth

NAMES = aw.recipes.names()


@pytest.mark.parametrize("name", NAMES)
def test_runs_on_grey_colour_and_many_bands(name):
    pipe = aw.recipes.in_frame(aw.recipe(name, seed=0, ignore_index=255, num_classes=4), (32, 40))
    mask = np.where(smooth(45, 37, 1)[..., 0] > 128, 3, 0).astype(np.uint8)
    for image in smooth(45, 37, 1, "float32")[..., 0], smooth(45, 37), smooth(45, 37, 10, "uint16"):
        out = pipe.batch(images=[image] * 16, masks=[mask] * 16, key=0, threads=1)
        assert out["images"].shape == (16, 32, 40, *image.shape[2:]) and out["images"].dtype == image.dtype
        assert np.isfinite(out["images"]).all()
        if pipe.blends:
            assert out["masks"].shape == (16, 32, 40, 4) and not out["masks"][..., 1:3].any()
        else:
            assert out["masks"].shape == (16, 32, 40) and set(np.unique(out["masks"])) <= {0, 3, 255}
        alike = (out["images"] == out["images"][0]).all()
        assert (
            alike == (name in ("none", "derm-pad-if-needed", "derm-horizontal-flip", "derm-vertical-flip", "face-mix"))
            or name == "derm-center-crop"
        )


@pytest.mark.parametrize("name", ["derm-noise", "derm-random-sized-crop-0.1", "eo-extreme", "face-affine", "none"])
@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_a_saved_recipe_stands_alone(name, suffix, tmp_path):
    aw.save(aw.recipe(name), path := tmp_path / f"saved.{suffix}")
    assert "recipe" not in path.read_text()
    assert aw.load(path) == aw.recipe(name) and aw.load(path).name == name


def written(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return tmp_path / "mine.yaml"


def test_a_file_includes_built_in_recipes(tmp_path):
    pipe = aw.recipe(written(tmp_path, "transforms: [recipe: eo-aggressive, recipe: {name: flips, p: 0.25}, Blur]"))
    level, flips, blur = pipe.transforms
    assert level.transforms == aw.recipe("eo-aggressive").transforms
    assert (flips.name, flips.p, blur) == ("flips", 0.25, aw.Blur())
    assert (pipe.name, pipe.oversample) == ("mine", 1)
    assert aw.load(written(tmp_path, "{oversample: null, transforms: [recipe: eo-aggressive]}")).oversample is None


def test_an_included_recipe_still_mixes(tmp_path):
    assert aw.load(written(tmp_path, "transforms: [recipe: eo-extreme, ToFloat]")).blends


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("recipe: flip", "mine.yaml.*no built-in recipe. Did you mean 'flips'"),
        ("recipe: mine.yaml", "no built-in recipe"),
        ("recipe: [flips]", "no built-in recipe"),
        ("recipe: {name: flips, seed: 1}", "takes only name and p"),
    ],
)
def test_a_bad_include_is_named(entry, message, tmp_path):
    with pytest.raises(aw.InputError, match=message):
        aw.load(written(tmp_path, f"transforms: [{entry}]"))


def test_each_call_gives_a_pipeline_of_its_own():
    image = smooth(16, 16)
    first, second = (aw.recipe("derm-additive-noise", seed=0)(image=image)["image"] for _ in range(2))
    assert np.array_equal(first, second)


def command(*arguments):
    return CliRunner().invoke(build_app(), ["recipes", *arguments])


def test_the_command_lists_each_with_one_line():
    lines = [line.split(maxsplit=1) for line in command().stdout.splitlines()]
    assert lines == [[name, aw.recipe(name).description] for name in NAMES]
    assert [each["name"] for each in json.loads(command("--json").stdout)] == NAMES


@pytest.mark.parametrize("name", ["derm-all", "eo-extreme"])
def test_what_the_command_prints_loads(name, tmp_path):
    path = written(tmp_path, command(name).stdout)
    assert aw.load(path).transforms == aw.recipe(name).transforms
    assert aw.load(written(tmp_path, command(str(path)).stdout)).transforms == aw.recipe(name).transforms


def test_the_command_suggests_a_name():
    result = command("eo-agressive")
    assert result.exit_code == 2 and "Did you mean 'eo-aggressive'" in result.stderr
