"""Whole studies on a training function that only makes up scores, so that they take no time."""

import csv
import json
import shutil
import zlib

import numpy as np
import pytest

import augwise as aw
from augwise import commands
from augwise.commands import study
from augwise.errors import InputError
from augwise.study.folder import held
from augwise.study.options import StudyOptions
from augwise.train.settings import TrainSettings


class Made:
    """Makes up scores: 0.7, plus the recipe's gain on validation or test samples, plus a little noise."""

    def __init__(self, gains=None, test_gains=None, fails=lambda name, seed: None):
        self.calls = []

        def train(pipeline, split, seed):
            self.calls.append((pipeline.name, seed, split))
            fails(pipeline.name, seed)
            random = np.random.default_rng([seed, pipeline.seed, zlib.crc32(pipeline.name.encode())])
            gain = (gains or {}).get(pipeline.name, 0)
            on_test = gain if test_gains is None else test_gains.get(pipeline.name, 0)
            means = np.repeat([gain, on_test], [len(split.val), len(split.test)])
            return 0.7 + means + random.normal(0, 0.01, len(means))

        self.train = train

    def study(self, data, out, settings=None, **options):
        self.calls.clear()
        options = {"recipes": ("flips", "eo-basic"), "seeds": 3, "no_images": True, **options}
        return study(data, out, StudyOptions(**options), settings=settings, train=self.train)


def rows(out):
    with (out / "results.csv").open() as file:
        return [{**row, "seconds": None} for row in csv.DictReader(file)]


def test_the_folder_holds_the_verdict_and_the_recipe(spots, tmp_path):
    made = Made({"flips": 0.05, "eo-basic": -0.05})
    made.study(spots(110), tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["baseline"], summary["winner"], summary["recommended"]) == ("none", "flips", "flips")
    for arm, gain in zip(summary["arms"], (0, 0.05, -0.05), strict=True):
        assert arm["mean"] == pytest.approx(
            np.mean([float(r["score"]) for r in rows(tmp_path) if r["recipe"] == arm["recipe"]])
        )
        assert arm["low"] <= gain <= arm["high"]
    assert "Flip" in (tmp_path / "recipe.yaml").read_text()
    assert len({(split.train, split.val) for _, _, split in made.calls}) == 1
    assert not summary["approximate"]


def test_test_scores_never_affect_the_choice_and_only_the_chosen_are_shown(spots, tmp_path):
    summary = Made({"flips": 0.05}, {"flips": -0.05, "eo-basic": 0.2}).study(spots(110), tmp_path)
    assert summary.recommended == "flips"
    assert [arm.recipe for arm in summary.test.arms] == ["none", "flips"]
    assert "which is a loss" in (tmp_path / "report.html").read_text() and "lost on the test" in summary.verdict


def test_a_gain_that_only_the_test_images_show_names_no_winner_but_is_in_the_verdict(spots, tmp_path):
    summary = Made({"flips": 0.0005, "eo-basic": -0.05}, {"flips": 0.05}).study(spots(110), tmp_path)
    assert summary.winner is None and "flips, beat no augmentation on the test images" in summary.verdict


def test_looks_at_the_test_set_are_counted_across_folders(spots, tmp_path):
    made = Made({"flips": 0.05})
    assert [made.study(spots(110), tmp_path / "a").test.looks for _ in range(2)] == [1, 1]
    assert made.study(spots(110), tmp_path / "b", seeds=2).test.looks == 2


def test_a_training_run_is_a_look_at_the_test_set_too(spots, tmp_path):
    commands.train(
        spots(40), tmp_path / "run", "none", settings=TrainSettings(model="tiny", size=32, steps=1, threads=1)
    )
    assert Made().study(spots(40), tmp_path / "out").test.looks == 2


def test_small_sets_use_folds_and_tiny_ones_get_no_verdict(spots, tmp_path):
    made = Made({"flips": 0.2})
    summary = made.study(spots(15), tmp_path / "small", seeds=5)
    assert (summary.approximate, summary.test, summary.winner) == (True, None, "flips")
    assert sorted(i for name, _, split in made.calls if name == "none" for i in split.val) == list(range(15))
    summary = made.study(spots(4), tmp_path / "tiny")
    assert (summary.winner, summary.recommended, summary.arm("flips").low) == (None, "flips", None)
    assert summary.verdict.startswith("No verdict")


def test_an_interrupted_study_resumes_to_the_same_scores(spots, tmp_path):
    stops = [KeyboardInterrupt]

    def interrupt(name, seed):
        if (name, seed) == ("flips", 1) and stops:
            raise stops.pop()

    made = Made(fails=interrupt)
    with pytest.raises(KeyboardInterrupt):
        made.study(spots(40), tmp_path / "stopped")
    made.study(spots(40), tmp_path / "stopped")
    assert len(made.calls) == 5
    made.study(spots(40), tmp_path / "whole")
    assert rows(tmp_path / "stopped") == rows(tmp_path / "whole")


def test_trials_are_reused_only_while_they_still_apply(spots, tmp_path):
    made, data, out = Made(), shutil.copytree(spots(40), tmp_path / "data"), tmp_path / "out"
    made.study(data, out, seeds=2)
    made.study(data, out)
    assert [seed for _, seed, _ in made.calls] == [2, 2, 2]
    next((out / "trials").glob("*.npz")).write_bytes(b"PK\x03\x04 cut short")
    made.study(data, out)
    assert len(made.calls) == 1
    made.study(data, out, TrainSettings(lr=0.5))
    assert len(made.calls) == 9
    shutil.copy(data / "masks/synthetic-001.png", data / "masks/synthetic-000.png")
    made.study(data, out)
    assert len(made.calls) == 9


def test_a_failed_trial_is_reported_and_tried_again(spots, tmp_path):
    def fail(name, seed):
        if name == "eo-basic" or (name, seed) == ("flips", 0):
            raise MemoryError("no room")

    made = Made({"flips": 0.1}, fails=fail)
    summary = made.study(spots(110), tmp_path)
    assert (summary.winner, [arm.seeds for arm in summary.arms], summary.dropped) == ("flips", [3, 2], ())
    assert [failure.error for failure in summary.failures] == ["MemoryError: no room"] * 4
    made.study(spots(110), tmp_path)
    assert len(made.calls) == 4


def test_a_function_that_never_works_stops_the_study_with_its_reason(spots, tmp_path):
    with pytest.raises(InputError, match="finite scores, one for each"):
        study(spots(40), tmp_path, StudyOptions(recipes="flips"), train=lambda pipeline, split, seed: 0.5)


def test_many_arms_are_dropped_between_seeds_but_never_the_baseline(spots, tmp_path):
    gains = {"a": 0.02, "b": 0.1, "c": 0.04, "d": 0.06, "e": 0.08}
    for name in gains:
        aw.save(aw.Compose([aw.HorizontalFlip()]), tmp_path / f"{name}.yaml")
    recipes = [str(tmp_path / f"{name}.yaml") for name in gains]
    summary = Made(gains).study(spots(110), tmp_path, recipes=recipes, seeds=5)
    assert [arm.seeds for arm in summary.arms] == [5, 2, 5, 2, 2, 3]
    assert (summary.winner, len(summary.dropped)) == ("b", 4)


def test_a_recipe_named_twice_runs_with_other_draws(spots, tmp_path):
    summary = Made().study(spots(40), tmp_path, baseline="flips", recipes=("flips", "flips"))
    assert [arm.recipe for arm in summary.arms] == ["flips", "flips (2)"]
    assert summary.arms[1].delta != 0


def test_crossed_training_sizes_are_nested(spots, tmp_path):
    made = Made({"flips": 0.05})
    summary = made.study(spots(110), tmp_path, cross={"train_size": (10, 40, "all")})
    small, medium, whole = sorted({split.train for _, _, split in made.calls}, key=len)
    assert (len(small), len(medium)) == (10, 40) and set(small) < set(medium) < set(whole)
    assert [(each.levels["train_size"], each.winner) for each in summary.conditions] == [
        (size, "flips") for size in ("10", "40", "all")
    ]
    assert len(rows(tmp_path)) == 27
    assert f"Training used 10, 40 and {len(whole)} of" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_ablation_finds_the_family_that_matters(spots, tmp_path):
    def train(pipeline, split, seed):
        families = {op.family for op in pipeline.leaves() if op.p > 0}
        noise = np.random.default_rng([seed, zlib.crc32(pipeline.name.encode())]).normal(
            0, 0.01, len(split.val + split.test)
        )
        return 0.7 + 0.1 * ("photometric" in families) + noise

    aw.save(aw.Compose([aw.Affine(), aw.OneOf([aw.RandomGamma(), aw.GaussNoise()])]), tmp_path / "whole.yaml")
    summary = study(spots(110), tmp_path, StudyOptions(ablate=str(tmp_path / "whole.yaml"), seeds=3), train=train)
    helped = {arm.recipe for arm in summary.arms if arm.low > 0.05}
    assert helped == {"whole", "only-photometric", "without-geometric", "without-noise"}
    assert [arm.recipe for arm in summary.removals.arms if arm.high < -0.05] == ["without-photometric"]


def test_a_second_command_on_one_folder_is_refused(spots, tmp_path):
    with held(tmp_path), pytest.raises(InputError, match="Another command"):
        Made().study(spots(40), tmp_path)


@pytest.mark.parametrize("name", ["results.csv", "model", "recipe.yaml"])
def test_files_that_no_study_wrote_are_never_overwritten(spots, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="would be lost"):
        Made().study(spots(40), tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_a_newer_study_is_refused(spots, tmp_path):
    with held(tmp_path):
        (tmp_path / "plan.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade augwise"):
        Made().study(spots(40), tmp_path)


def test_a_condition_that_always_fails_leaves_the_others_standing(spots, tmp_path):
    def train(pipeline, split, seed):
        if len(split.train) == 10:
            raise MemoryError
        return np.full(len(split.val + split.test), 0.7 + 0.1 * (pipeline.name == "flips") + 0.01 * seed)

    options = StudyOptions(recipes="flips", seeds=4, cross={"train_size": (10, 20, 40)})
    summary = study(spots(110), tmp_path, options, train=train)
    assert [each.levels["train_size"] for each in summary.conditions] == ["20", "40"]
    assert (summary.winner, len(summary.failures)) == ("flips", 8)


def test_an_edited_recipe_is_not_written_over_by_the_study_that_tries_it(spots, tmp_path):
    Made().study(spots(40), tmp_path)
    aw.save(aw.Compose([aw.RandomGamma()]), tmp_path / "recipe.yaml")
    with pytest.raises(InputError, match="Copy it to another name"):
        Made().study(spots(40), tmp_path, recipes=(str(tmp_path / "recipe.yaml"),))
    assert "RandomGamma" in (tmp_path / "recipe.yaml").read_text()


def test_a_recipe_for_larger_images_than_the_report_has_does_not_cost_the_report(spots, tmp_path):
    aw.save(aw.Compose([aw.RandomCrop(224, 224)]), tmp_path / "large.yaml")
    Made().study(spots(8), tmp_path / "out", recipes=(str(tmp_path / "large.yaml"),), no_images=False)
    assert "<h3>large</h3>" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
