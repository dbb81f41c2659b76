import errno
from pathlib import Path

import pytest
import torch

import augwise as aw
from augwise.data import DataOptions, make_splits, open_dataset
from augwise.errors import InputError
from augwise.metrics import score
from augwise.train.checkpoints import Checkpoint
from augwise.train.fit import fit, identity
from augwise.train.learner import Learner
from augwise.train.scoring import count
from tests.train.drawn_sets import LEARNED, QUICK, Own, class_folders, discs

NONE = aw.Compose([])
FLIPS = aw.Compose([aw.HorizontalFlip(), aw.VerticalFlip()])


def opened(folder, **options):
    dataset = open_dataset(folder, DataOptions(**options))
    return dataset, make_splits(dataset).replicate(0)


def same_weights(first, second):
    pairs = zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def held_out_score(fitted, dataset, split):
    return score(count(fitted.model, dataset, split.val + split.test).samples, fitted.settings.metric)


def stop_at(step, error):
    def on_step(done, _):
        if done == step:
            raise error

    return on_step


def test_it_learns_binary_masks_and_records_a_curve(disc_data):
    fitted = fit(*disc_data, FLIPS, LEARNED.replace(checks=3))
    assert held_out_score(fitted, *disc_data) > 0.85
    assert [point.step for point in fitted.curve if point.validation_score is not None] == [20, 40, 60]
    assert fitted.curve[-1].loss < fitted.curve[0].loss / 2
    assert 0 < fitted.waiting < 1


def test_it_learns_classes(tmp_path):
    data = opened(class_folders(tmp_path))
    assert held_out_score(fit(*data, FLIPS, LEARNED.replace(class_weights="balanced")), *data) > 0.9


def test_it_learns_from_blended_masks_of_several_classes(tmp_path):
    data = opened(discs(tmp_path, values=(0, 1, 2)))
    fitted = fit(*data, aw.Compose([aw.MixUp(p=0.5)]), LEARNED.replace(loss="focal+tversky"))
    assert held_out_score(fitted, *data) > 0.7


def test_it_learns_from_the_average_of_several_annotators(tmp_path):
    data = opened(discs(tmp_path, annotators=3), annotators="soft")
    assert held_out_score(fit(*data, FLIPS, LEARNED), *data) > 0.75


def test_a_seed_repeats_and_leaves_the_callers_state_alone(disc_data):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (fit(*disc_data, FLIPS, QUICK.replace(seed=seed)).model for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_arms_differ_in_nothing_but_their_augmentation(disc_data):
    def trained(recipe, **changes):
        return fit(*disc_data, recipe, QUICK.replace(**changes)).model

    plain = trained(NONE)
    assert same_weights(plain, trained(aw.Compose([aw.HorizontalFlip(p=0)])))
    assert same_weights(plain, trained(NONE, augment_seed=9))
    assert same_weights(plain, trained(NONE, checks=3))
    assert not same_weights(trained(FLIPS), trained(FLIPS, augment_seed=9))


@pytest.mark.parametrize(
    "changes", [{"transfer": "staged", "steps": 24}, {"keep": "best-loss", "schedule": "plateau", "checks": 8}]
)
@pytest.mark.parametrize("stop", [3, 17])
def test_a_stopped_run_resumes_to_the_same_result(disc_data, tmp_path, monkeypatch, changes, stop):
    monkeypatch.setattr(Checkpoint, "seconds_between", 0)
    arguments, own = (*disc_data, FLIPS, QUICK.replace(**{"steps": 24, **changes})), Own()
    whole = fit(*arguments, network=own)
    with pytest.raises(KeyboardInterrupt):
        fit(*arguments, network=own, checkpoint=tmp_path / "c", on_step=stop_at(stop, KeyboardInterrupt))
    steps = []
    resumed = fit(*arguments, network=own, checkpoint=tmp_path / "c", on_step=lambda done, _: steps.append(done))
    assert steps[0] == stop + 1
    assert same_weights(whole.model, resumed.model)
    assert whole.curve == resumed.curve


def test_a_checkpoint_of_other_settings_is_not_reused(disc_data, tmp_path):
    fit(*disc_data, FLIPS, QUICK, checkpoint=tmp_path / "c")
    with pytest.raises(InputError, match="other data or settings"):
        fit(*disc_data, NONE, QUICK, checkpoint=tmp_path / "c")


def test_a_full_disk_gives_advice_and_keeps_the_last_checkpoint(disc_data, tmp_path, monkeypatch):
    def half_written(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_disk(done, _):
        if done == 3:
            disk.setattr(Path, "write_bytes", half_written)

    monkeypatch.setattr(Checkpoint, "seconds_between", 0)
    with monkeypatch.context() as disk, pytest.raises(OSError, match=r"Free some space.*resumes"):
        fit(*disc_data, FLIPS, QUICK, checkpoint=tmp_path / "c", on_step=fill_disk)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    resumed = fit(*disc_data, FLIPS, QUICK, checkpoint=tmp_path / "c")
    assert same_weights(resumed.model, fit(*disc_data, FLIPS, QUICK).model)


def test_running_out_of_memory_gives_advice(disc_data):
    with pytest.raises(OSError, match=r"Out of memory.*--batch-size under 4"):
        fit(*disc_data, NONE, QUICK, on_step=lambda *_: torch.empty(1 << 60, dtype=torch.uint8))


@pytest.mark.parametrize(("transfer", "first_change"), [("full", 1), ("staged", 4), ("frozen", None)])
def test_a_frozen_encoder_keeps_its_weights_and_statistics_until_it_is_unfrozen(
    disc_data, monkeypatch, transfer, first_change
):
    own, changed, step = Own(), [], Learner.step

    def watched(learner, *arguments):
        loss, now = step(learner, *arguments), learner.network
        assert not same_weights(now.head, own.head)
        changed.append(
            (
                not torch.equal(now.encoder[0].weight, own.encoder[0].weight),
                not torch.equal(now.encoder[1].running_mean, own.encoder[1].running_mean),
            )
        )
        return loss

    monkeypatch.setattr(Learner, "step", watched)
    fit(*disc_data, NONE, QUICK.replace(transfer=transfer, steps=12, checks=6), network=own)
    assert changed == [(done >= (first_change or 99),) * 2 for done in range(1, 13)]


def test_pointwise_transfer_holds_the_encoders_depthwise_filters_alone(disc_data):
    own = Own()
    own.encoder.append(torch.nn.Conv2d(8, 8, 3, padding=1, groups=8, bias=False))
    own.head.insert(0, torch.nn.Conv2d(8, 8, 3, padding=1, groups=8, bias=False))
    trained = fit(*disc_data, NONE, QUICK.replace(transfer="pointwise"), network=own).model.networks[0]
    held = [name for name, each in trained.named_parameters() if torch.equal(each, own.get_parameter(name))]
    assert held == ["encoder.3.weight"]
    assert all(each.requires_grad for each in trained.parameters())


def test_a_stalled_validation_halves_the_rate_then_stops_with_the_best_weights(disc_data, monkeypatch):
    """An epoch is 7 steps, with a check after each."""
    losses, seen = iter([0.9, 0.5, 0.6, 0.7, 0.6, 0.8, 0.1]), []

    def validate(model, *_):
        seen.append(model.networks[0].head.weight.clone())
        return next(losses), 0.0

    monkeypatch.setattr("augwise.train.fit.validate", validate)
    dataset, split = disc_data
    split = split.model_copy(update={"train": split.train[:14]})
    settings = QUICK.replace(steps=None, epochs=10, batch_size=2, checks=None, patience=4, schedule="plateau", lr=0.01)
    fitted = fit(dataset, split, NONE, settings.replace(checks=10))
    assert fitted.steps == 42
    assert [point.lr for point in fitted.curve if point.validation_loss] == [0.01] * 4 + [0.005] * 2
    assert torch.equal(fitted.model.networks[0].head.weight, seen[1])


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_sixteen_bit_arithmetic_follows_float32(disc_data, precision):
    own = Own()
    full, half = (fit(*disc_data, NONE, QUICK.replace(precision=p, steps=3), network=own) for p in ("32", precision))
    assert half.curve[0].loss != full.curve[0].loss
    assert half.curve[0].loss == pytest.approx(full.curve[0].loss, abs=0.01)


def test_a_diverging_loss_is_an_error_and_not_a_model(disc_data):
    with pytest.raises(InputError, match="lower --lr"):
        fit(*disc_data, NONE, QUICK.replace(lr=1e30))


def test_a_module_of_the_wrong_shape_is_refused(disc_data):
    with pytest.raises(InputError, match=r"\(1, 5, 32, 32\), but this data needs \(1, 2, 32, 32\)"):
        fit(*disc_data, NONE, QUICK, network=Own(outputs=5))


def batches_trained_on(monkeypatch, dataset, split, recipe, steps):
    targets = []
    monkeypatch.setattr(
        Learner, "step", lambda self, images, target, *_: targets.append(torch.as_tensor(target)) or 0.0
    )
    fit(dataset, split, recipe, QUICK.replace(steps=steps, keep="last"))
    return torch.cat(targets)


def test_a_recipes_oversampling_reaches_training(tmp_path, monkeypatch):
    data = opened(discs(tmp_path, count=28, values=range(7)))
    plain, more = (
        (batches_trained_on(monkeypatch, *data, NONE.replace(oversample=each), 40) == 1).any(dim=(1, 2)).float().mean()
        for each in (None, 1)
    )
    assert plain < 0.3 and 0.4 < more < 0.6


def test_a_metric_for_masks_is_refused_for_classes(tmp_path):
    with pytest.raises(InputError, match="--metric jaccard doesn't score classification"):
        fit(*opened(class_folders(tmp_path, count=9)), NONE, QUICK.replace(metric="jaccard"))


def test_other_weights_under_one_name_make_another_run(disc_data, tmp_path):
    file, digests = tmp_path / "encoder.safetensors", set()
    for content in ("first", "the second"):
        file.write_text(content)
        digests.add(identity(*disc_data, NONE, QUICK.replace(weights=str(file)), None))
    assert len(digests) == 2
