import math

import pytest
import timm
import torch
from pydantic import ValidationError

from augwise.data import DataOptions, make_splits, open_dataset
from augwise.errors import InputError
from augwise.models.devices import mixed_dtype
from augwise.train.defaults import resolve
from augwise.train.inputs import class_weights
from augwise.train.schedules import rate_share
from augwise.train.settings import Plan, TrainSettings
from tests.train.drawn_sets import class_folders, scenes


def resolved(data, recipe=None, **given):
    return resolve(TrainSettings(device="cpu", **given), *data, recipe=recipe)


def opened(folder):
    dataset = open_dataset(folder)
    return dataset, make_splits(dataset).replicate(0)


def test_resolving_fills_every_default_once(disc_data):
    settings = resolved(disc_data, epochs=3, batch_size=4)
    left = {name for name, value in settings if value is None}
    assert left == {"preset", "epochs", "class_weights", "patience", "augment_seed"}
    assert settings.steps == math.ceil(3 * len(disc_data[1].train) / 4)
    assert resolve(settings, *disc_data, trial=True) == settings


def test_rasters_train_on_crops_that_fit_and_on_their_own_statistics(tmp_path):
    settings = resolved(opened(scenes(tmp_path)))
    assert (settings.crop, settings.size, settings.normalize) == (True, 32, "data")


def test_many_bands_get_the_spectral_model_and_small_crops_a_larger_batch(tmp_path):
    split = make_splits(dataset := open_dataset(scenes(tmp_path))).replicate(0)
    chosen = [resolve(TrainSettings(device="cpu", size=size), dataset, split) for size in (64, 128, 256)]
    assert [each.batch_size for each in chosen] == [16, 9, 4]
    assert chosen[0].model.startswith("spectral-")


def test_the_default_classifiers_settings_are_for_its_pretrained_weights_alone(tmp_path):
    default = resolved(data := opened(class_folders(tmp_path)))
    assert default.transfer == "pointwise"
    assert resolved(data, model=default.model) == default
    trial = resolve(TrainSettings(device="cpu"), *data, trial=True)
    for other in (trial, resolved(data, model="resnet18.a1_in1k"), resolved(data, weights="random")):
        assert (other.model, other.transfer, other.lr, other.head_lr) == ("resnet18.a1_in1k", "full", 2e-3, 1)


@pytest.mark.parametrize(("name", "dtype"), [("mobilenetv3_small_100", None), ("convnext_atto", torch.bfloat16)])
def test_depthwise_networks_use_bfloat16_only_where_it_is_faster(name, dtype, monkeypatch):
    monkeypatch.setattr("augwise.models.devices.cpu_has_bfloat16", lambda: True)
    assert mixed_dtype(timm.create_model(name), torch.device("cpu")) == dtype


@pytest.mark.parametrize("trial", [False, True])
def test_a_mobilenet_gets_a_lower_rate_as_a_classifier(disc_data, tmp_path, trial):
    given, classes = TrainSettings(device="cpu", model="mobilenetv3_small_100"), opened(class_folders(tmp_path))
    assert [resolve(given, *data, trial=trial).lr for data in (classes, disc_data)] == [3e-4, 1e-3]


def test_photos_cut_into_patches_are_never_resized(disc_folder):
    dataset = open_dataset(disc_folder, DataOptions(patch=32))
    data = dataset, make_splits(dataset).replicate(0)
    assert resolved(data).crop
    with pytest.raises(InputError, match="Pass --crop"):
        resolved(data, crop=False)


def test_transformers_get_their_own_size_and_a_lower_rate(disc_data):
    settings = resolved(disc_data, model="transunet-b16")
    assert (settings.size, settings.lr) == (224, 1e-4)


@pytest.mark.parametrize(
    ("recipe", "passes", "patience"), [("derm-all", 168, 210), ("derm-geometric", 180, 180), ("derm-noise", 120, 60)]
)
def test_the_dermatology_preset(disc_data, recipe, passes, patience):
    settings = resolved(disc_data, recipe, preset="dermatology")
    assert (settings.steps, settings.patience) == (math.ceil(passes * len(disc_data[1].train) / 8), patience)
    assert (settings.model, settings.size, settings.lr, settings.loss) == ("transunet-r50-b16", 224, 1e-5, "dice")
    assert resolve(settings, *disc_data) == settings


def test_options_override_a_preset(disc_data):
    settings = resolved(disc_data, preset="dermatology", model="tiny", steps=5)
    assert (settings.model, settings.steps, settings.schedule) == ("tiny", 5, "plateau")


@pytest.mark.parametrize(("preset", "transfer", "lr"), [("face-frozen", "frozen", 5e-4), ("face-full", "full", 2e-5)])
def test_the_face_presets(tmp_path, preset, transfer, lr):
    settings = resolved(opened(class_folders(tmp_path)), preset=preset, batch_size=2)
    assert (settings.transfer, settings.lr, settings.optimizer, settings.checks) == (transfer, lr, "adam", 20)
    assert (settings.keep, settings.metric) == ("best-score", "accuracy")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"preset": "face-full"}, "is for classification"),
        ({"model": "tiny", "transfer": "frozen"}, "would freeze random weights"),
        ({"patience": 3, "checks": 0}, "need validation"),
        ({"device": "tpu"}, "--device tpu is not available"),
    ],
)
def test_settings_that_cannot_work_are_refused(disc_data, given, message):
    with pytest.raises(InputError, match=message):
        resolve(TrainSettings(**given), *disc_data)


@pytest.mark.parametrize(
    "given",
    [{"loss": "ce+dise"}, {"loss": "-1*ce"}, {"steps": 1, "epochs": 1}, {"class_weights": (0, 0)}, {"metric": "auc"}],
)
def test_wrong_settings_are_refused_at_once(given):
    with pytest.raises(ValidationError):
        TrainSettings(**given)


def test_balanced_weights_give_each_class_the_same_total(disc_data):
    dataset, split = disc_data
    weights = class_weights(dataset, split.train, Plan.of(resolved(disc_data, class_weights="balanced")))
    pixels = [sum((dataset.read_target(index) == value).sum() for index in split.train) for value in (0, 1)]
    assert weights[0] * pixels[0] == pytest.approx(weights[1] * pixels[1])


@pytest.mark.parametrize("schedule", ["cosine", "one-cycle"])
def test_schedules_follow_pytorchs(schedule):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    reference = (
        torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 2000)
        if schedule == "cosine"
        else torch.optim.lr_scheduler.OneCycleLR(optimizer, 1, 2000, pct_start=0.1, cycle_momentum=False)
    )
    for step in range(2000):
        assert rate_share(schedule, step, 2000, 0) == pytest.approx(reference.get_last_lr()[0], abs=0.01)
        optimizer.step()
        reference.step()
