"""Recipe files as people write and name them."""

import json

import pytest

import augwise as aw

PIPE = aw.Compose([aw.HorizontalFlip()], name="1e4")


def test_exponents_are_numbers_and_a_name_like_one_stays_text(tmp_path):
    (tmp_path / "a.yaml").write_text("value_range: [0, 1.5e4]\ntransforms:\n- GaussNoise: {std_range: 1e-2}\n")
    assert aw.load(tmp_path / "a.yaml") == aw.Compose([aw.GaussNoise(0.01)], value_range=(0, 15_000))
    aw.save(PIPE, tmp_path / "a.yaml")
    assert aw.load(tmp_path / "a.yaml") == PIPE


def test_a_second_list_of_ops_doesnt_silently_replace_the_first(tmp_path):
    (tmp_path / "a.yaml").write_text("transforms: [Blur]\ntransforms: [D4]\n")
    with pytest.raises(aw.InputError, match="Line 2 gives 'transforms' a second time"):
        aw.load(tmp_path / "a.yaml")


def test_data_format_overrules_the_name(tmp_path):
    aw.save(PIPE, tmp_path / "a.txt", data_format="json")
    assert json.loads((tmp_path / "a.txt").read_text())["name"] == "1e4"
    assert aw.load(tmp_path / "a.txt", data_format="json") == PIPE


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda folder: aw.save(folder / "a.yaml", PIPE), r"save\(pipe, path\)"),
        (lambda folder: aw.save(PIPE, folder), "Can't write the recipe"),
        (lambda folder: aw.load(None), "text or a Path"),
        (lambda folder: aw.recipe(PIPE), "neither a built-in recipe nor a file"),
        (lambda folder: aw.recipe("a" * 400), "neither a built-in recipe nor a file"),
    ],
)
def test_a_wrong_path_gets_one_clear_error(mistake, message, tmp_path):
    with pytest.raises(aw.InputError, match=message):
        mistake(tmp_path)
