import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import augwise as aw
from augwise import commands
from augwise.cli import build_app
from augwise.data import make_splits, open_dataset
from augwise.errors import InputError
from augwise.models import load_model
from augwise.train.fit import fit
from augwise.train.folds import folds_to_train
from augwise.train.run import claimed
from augwise.train.settings import RunOptions, TrainSettings
from tests.train.drawn_sets import LEARNED, QUICK, Own, discs

TINY = [
    "--model",
    "tiny",
    "--size",
    "32",
    "--batch-size",
    "8",
    "--threads",
    "1",
    "--device",
    "cpu",
    "--recipe",
    "flips",
]


def test_the_command_says_what_it_chose_and_how_long_it_waited(disc_folder, tmp_path):
    result = CliRunner().invoke(build_app(), ["train", str(disc_folder), "-o", str(tmp_path), "--steps", "4", *TINY])
    assert result.exit_code == 0, result.output
    assert "4 steps of 8" in result.stderr
    assert "waiting for data" in result.stdout
    assert {path.name for path in tmp_path.iterdir()} - {".lock"} == {
        *("model.json", "model.safetensors", "recipe.yaml", "scores.json", "splits.json", "training.json")
    }


def test_a_killed_process_resumes_to_the_same_weights(disc_folder, tmp_path):
    settings = QUICK.replace(steps=20)
    script = f"""
import os
from augwise import commands, progress
from augwise.train.checkpoints import Checkpoint
from augwise.train.settings import TrainSettings
Checkpoint.seconds_between, steps = 0, iter(range(1, 99))
progress.Bar.advance = lambda _, amount=1, note=None: note and next(steps) == 13 and os.kill(os.getpid(), 9)
settings = TrainSettings.model_validate_json({settings.model_dump_json()!r})
commands.train({str(disc_folder)!r}, {str(tmp_path / "killed")!r}, "flips", settings=settings)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert (tmp_path / "killed" / "checkpoints" / "fold-1.safetensors").exists()
    for name in ("killed", "whole"):
        commands.train(disc_folder, tmp_path / name, "flips", settings=settings)
    resumed, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("killed", "whole"))
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


def test_two_processes_train_one_model(disc_folder, tmp_path):
    """Without BatchNorm and dropout, the averaged gradients of two half batches are those of the whole batch."""
    script = f"""
import sys, torch
from torch import nn
from augwise import commands
from augwise.train.settings import TrainSettings
torch.manual_seed(0)
own = nn.Sequential()
own.encoder, own.head = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(4, 1, 1)
settings = TrainSettings(size=32, steps=12, batch_size=8, loss="ce", transfer="staged", threads=1, device="cpu")
commands.train({str(disc_folder)!r}, out, "none", settings=settings, network=own)
"""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    if sys.platform == "linux":
        shared["GLOO_SOCKET_IFNAME"] = "lo"
    command = [sys.executable, "-c", f"out = {str(tmp_path / 'two')!r}\n{script}"]
    ranks = [subprocess.Popen(command, env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
    try:
        exec(script, {"out": tmp_path / "one"})
        assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    one, two = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-5, rtol=0)


def test_folds_are_models_that_know_nothing_of_their_validation_samples(disc_folder, disc_data, tmp_path):
    result = commands.train(disc_folder, tmp_path, "flips", settings=QUICK, options=RunOptions(folds=3))
    assert result.validation.samples + result.test.samples == 40
    model, image = load_model(tmp_path), disc_data[0].read_image(0)
    folds = make_splits(dataset := disc_data[0], folds=3).folds
    alone = [fit(dataset, fold, aw.recipe("flips"), QUICK.replace(seed=n)).model for n, fold in enumerate(folds)]
    assert len({member.card.mean for member in alone}) == 3
    found = [each(each.preprocess(image)[None]) for each in (model, *alone)]
    torch.testing.assert_close(found[0], sum(found[1:]) / 3)


def chosen_folds(folder, settings=TrainSettings(device="cpu"), **options):  # noqa: B008 (it is frozen)
    dataset = open_dataset(folder)
    splits = make_splits(dataset)
    return splits.folds[0], folds_to_train(dataset, splits, settings, RunOptions(**options))


def test_a_small_set_trains_every_fold_unless_the_user_sets_the_cost(disc_folder):
    assert len(chosen_folds(disc_folder)[1]) == 5
    first, folds = chosen_folds(disc_folder, folds=1)
    assert folds == (first,) == chosen_folds(disc_folder, QUICK)[1]


def test_validation_that_steers_nothing_gives_training_its_surplus(tmp_path, monkeypatch):
    monkeypatch.setattr("augwise.train.folds._ENOUGH_TO_WATCH", 2)
    data = discs(tmp_path / "data", count=120)
    whole, (used,) = chosen_folds(data)
    assert len(used.val) == len(whole.val) // 3
    assert (sorted(used.train + used.val), used.test) == (sorted(whole.train + whole.val), whole.test)
    assert chosen_folds(data, QUICK.replace(patience=2, checks=2))[1] == (whole,)
    parts = ["val"] * 20 + ["test"] * 20 + ["train"] * 80
    (data / "parts.csv").write_text("file,split\n" + "".join(f"p{n:02},{part}\n" for n, part in enumerate(parts)))
    assert len(chosen_folds(data)[1][0].val) == 20


def test_all_data_takes_in_validation_but_not_test(disc_folder, disc_data, tmp_path):
    result = commands.train(disc_folder, tmp_path, "none", settings=QUICK, options=RunOptions(all_data=True))
    trained = json.loads((tmp_path / "training.json").read_text())["data"]["split"]["train"]
    assert set(trained) == set(range(40)) - set(disc_data[1].test)
    assert result.validation is None


def test_curves_go_to_tensorboard(disc_folder, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    commands.train(
        disc_folder, tmp_path, "none", settings=QUICK.replace(checks=2), options=RunOptions(tensorboard=True)
    )
    written = events.EventAccumulator(str(tmp_path / "tensorboard" / "fold-1")).Reload()
    assert [event.step for event in written.Scalars("validation_score")] == [3, 6]


def test_scores_break_down_by_a_column(tmp_path):
    data = discs(tmp_path / "data")
    (data / "meta.csv").write_text("file,skin\n" + "".join(f"p{n:02},I\n" for n in range(20)))
    scores = commands.train(data, tmp_path / "run", "none", settings=QUICK, options=RunOptions(by="Skin")).validation
    assert scores.by == {"I": {"samples": scores.samples, **scores.overall}}


def test_a_finished_run_is_neither_repeated_nor_replaced(disc_folder, tmp_path):
    first = commands.train(disc_folder, tmp_path, "none", settings=QUICK)
    assert commands.train(disc_folder, tmp_path, "none", settings=QUICK) == first
    with pytest.raises(InputError, match="holds a run with other data or settings"):
        commands.train(disc_folder, tmp_path, "flips", settings=QUICK)


def test_two_commands_never_share_a_folder(disc_folder, tmp_path):
    with claimed(tmp_path), pytest.raises(InputError, match="Another command is working"):
        commands.train(disc_folder, tmp_path, "none", settings=QUICK)


def test_a_users_file_is_not_replaced(disc_folder, tmp_path):
    (tmp_path / "recipe.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"recipe\.yaml exists"):
        commands.train(disc_folder, tmp_path, "none", settings=QUICK)


def test_a_failed_start_does_not_block_the_folder(disc_folder, tmp_path):
    with pytest.raises(InputError, match="needs 2 numbers"):
        commands.train(disc_folder, tmp_path, "none", settings=QUICK.replace(class_weights=(1, 2, 3)))
    (tmp_path / "checkpoints").mkdir(exist_ok=True)
    (tmp_path / "checkpoints" / "mine.pt").touch()
    assert commands.train(disc_folder, tmp_path, "none", settings=QUICK).steps == 6
    assert [file.name for file in (tmp_path / "checkpoints").iterdir()] == ["mine.pt"]


def test_a_module_of_ones_own_is_trained_saved_and_loaded(disc_folder, tmp_path):
    result = commands.train(
        disc_folder, tmp_path / "run", aw.Compose([]), settings=LEARNED.replace(lr=0.03), network=Own()
    )
    assert result.test.overall["jaccard"] > 0.8
    with pytest.raises(InputError, match="other data or settings"):
        commands.train(disc_folder, tmp_path / "run", aw.Compose([]), settings=result.settings, network=Own(outputs=2))
    with pytest.raises(InputError, match="network="):
        load_model(tmp_path / "run")
    commands.predict(tmp_path / "run", disc_folder / "images", tmp_path / "masks", network=Own())
    assert commands.evaluate(tmp_path / "masks", disc_folder).overall["jaccard"] > 0.8


def test_a_module_is_known_by_its_code_its_attributes_and_its_initial_weights(disc_folder, tmp_path):
    def module(seed=0, factor=1, squared=False):
        class Scaled(Own):
            def forward(self, images):
                return super().forward(images) * self.factor

            if squared:

                def forward(self, images):
                    return super().forward(images) ** 2

        torch.manual_seed(seed)
        made = Scaled()
        made.factor = factor
        return made

    first, again = (commands.train(disc_folder, tmp_path, "none", settings=QUICK, network=module()) for _ in "12")
    assert first == again
    for other in (module(seed=1), module(factor=2), module(squared=True)):
        assert repr(other) == repr(module())
        with pytest.raises(InputError, match="another module or initial weights"):
            commands.train(disc_folder, tmp_path, "none", settings=QUICK, network=other)


def test_real_lesions_are_learned(real_data, tmp_path):
    settings = QUICK.replace(size=48, steps=80, batch_size=8)
    assert (
        commands.train(real_data / "lesions", tmp_path, "flips", settings=settings).validation.overall["jaccard"] > 0.6
    )
