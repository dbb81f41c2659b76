"""The loader's choice between augmenting on the host and on the model's device. The times here are made up."""

import pytest
import torch

import augwise as aw
from augwise.data import Cache, Loader
from augwise.data.loader import Choice
from augwise.pipeline.device import DeviceBatch
from tests.data.making import opened, pairs
from tests.devices import every_device

OPS = [aw.RandomCrop(12, 14), aw.Affine(rotate=(-30, 30)), aw.GaussNoise(), aw.CutMix()]
PIPE = aw.Compose([*OPS, aw.ToTensorV2()], seed=0)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(opened(pairs(tmp_path_factory.mktemp("pairs"), count=6)))


@pytest.mark.parametrize(
    ("host_wait", "device_wait", "steps", "tried", "kept"),
    [
        (0.0005, 0.0, 10**6, False, False),  # the host keeps up
        (0.05, 0.0, 500, False, False),  # compiling would take longer than all the waiting
        (0.05, 0.01, 10**4, True, True),
        (0.05, 0.08, 10**4, True, False),
    ],
)
def test_the_faster_place_is_chosen(host_wait, device_wait, steps, tried, kept):
    choice, places = Choice(), [False] * 5  # the queue
    for step in range(400):
        places.append(choice.on_device)
        compiling, validating = 20 * (step in (70, 72, 120)), 5 * (step % 50 == 0)
        choice.note(places[step], device_wait + compiling if places[step] else host_wait, 0.05 + validating, steps)
    assert (any(places), choice.on_device) == (tried, kept)


@every_device
@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("pipe", [PIPE, aw.Compose(OPS, seed=0)], ids=["tensors", "arrays"])
def test_batches_look_the_same_from_either_place(cache, pipe, on_device, device, monkeypatch):
    expected = list(Loader(cache, range(6), PIPE, 4, steps=3))
    loader = Loader(cache, range(6), pipe, 4, steps=3, threads=2, device=device)
    loader.choice = Choice(on_device=on_device)
    monkeypatch.delattr(*(aw.Compose, "batch") if on_device else (DeviceBatch, "run"))
    for batch, wanted in zip(loader, expected, strict=True):
        assert (batch.step, batch.indices, batch.images.device.type) == (wanted.step, wanted.indices, device)
        torch.testing.assert_close(batch.images.cpu(), wanted.images, atol=1, rtol=0)
        assert torch.equal(batch.masks.cpu(), wanted.masks)


def test_a_device_that_fails_costs_no_batch(cache, monkeypatch):
    def fail(_):
        raise torch.OutOfMemoryError("out of memory")

    monkeypatch.setattr(DeviceBatch, "run", fail)
    loader = Loader(cache, range(6), PIPE, 4, steps=6, threads=1, device=torch.device("cpu"))
    loader.choice = Choice(on_device=True)
    with pytest.warns(UserWarning, match="Augmenting on the CPU.*out of memory") as warned:
        batches = list(loader)
    assert len(warned) == 1
    assert [torch.equal(batch.images, loader.batch(step).images) for step, batch in enumerate(batches)] == [True] * 6
