from pathlib import Path

import pytest

from augwise.data.options import DataOptions
from augwise.errors import InputError
from augwise.study.options import StudyOptions
from augwise.study.study_file import Request, with_study_file
from augwise.train.settings import TrainSettings


def read(tmp_path, text, *, data=None, options=None, settings=None):
    (tmp_path / "study.yaml").write_bytes(text.encode("utf-8-sig"))
    given = Request(tmp_path / "study.yaml", options or StudyOptions(), DataOptions(), settings or TrainSettings())
    return with_study_file(given, data)


def test_a_file_holds_any_option_and_its_paths_start_from_it(tmp_path):
    text = (
        "data: pics\nrecipes: [flips, mine.yaml]\ntest: other\nbatch-size: 4\nlabel: dx\ncross: {train_size: [10, all]}"
    )
    request = read(tmp_path, text)
    assert (request.data, request.options.test) == (tmp_path / "pics", tmp_path / "other")
    assert request.options.recipes == ("flips", str(tmp_path / "mine.yaml"))
    assert request.options.cross == {"train_size": ("10", "all")}
    assert (request.settings.batch_size, request.source.label) == (4, "dx")


def test_the_command_line_overrides_the_file(tmp_path):
    text = "data: pics\nseeds: 9\nepochs: 100\nmodel: resnet50\nrecipes: flips"
    request = read(tmp_path, text, data=Path("mine"), options=StudyOptions(seeds=2), settings=TrainSettings(steps=5))
    assert (request.data, request.options.seeds, request.options.recipes) == (Path("mine"), 2, ("flips",))
    assert (request.settings.steps, request.settings.epochs, request.settings.model) == (5, None, "resnet50")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("data: x\nseads: 3", "Did you mean 'seeds'"),
        ("data: x\nseeds: many", "study.yaml: seeds: "),
        ("data: x\ncross: {modle: [a]}", "Did you mean 'model'"),
        ("data: x\nformat: 2", "Upgrade augwise"),
        ("seeds: 3", "names no data"),
        ("- flips", "not a study file"),
        ("data: [x", "Can't load"),
        ("data: x\nseeds: 3\nseeds: 4", "a second time"),
        ("data: x\nrecipes:\n- &n0 [a]" + "".join(f"\n- &n{n + 1} [*n{n}, *n{n}]" for n in range(60)), "expands"),
        (
            "data: x\ncross:\n- &n0 {a: b}" + "".join(f"\n- &n{n + 1} {{<<: [*n{n}, *n{n}]}}" for n in range(60)),
            "expands",
        ),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize("file", sorted(Path(__file__).parents[2].glob("examples/small/*.yaml")), ids=lambda f: f.stem)
def test_each_small_example_keeps_the_recipes_of_its_full_size_one(file):
    small, full = (
        with_study_file(Request(each, StudyOptions(), DataOptions(), TrainSettings()))
        for each in (file, file.parents[1] / file.name)
    )
    assert set(full.options.recipes) <= set(small.options.recipes)
