"""How the PyTorch executor uses its device: few calls, few graphs, and no waiting."""

import shutil
from collections import Counter
from contextlib import ExitStack
from contextvars import copy_context

import pytest
import torch

import augwise as aw
from augwise.engine.steps import Blend, Gamma
from augwise.engine.torch import schedule
from augwise.engine.torch.executor import KERNELS
from tests.devices import DEVICES, uncompiled
from tests.engine.test_torch import assert_alike, pictures, targets
from tests.ops.examples import OPS, name_of
from tests.pictures import smooth


class Halves(aw.NoOp, abstract=True):
    def draw(self, rng, frame):
        return [Blend([[], [Gamma(2)]], [0.5, 0.5])]


def leaves(op):
    return "on the CPU" in aw.Compose([op]).explain((16, 16, 3))


LOOK_AT_MASKS = ("CropNonEmptyMaskIfExists", "CopyPaste")
STAYING = [
    *(op for op in OPS if not (op.finishes or op.family == "policy" or name_of(op) in LOOK_AT_MASKS or leaves(op))),
    *(aw.CoarseDropout(fill="random", p=1), aw.Sequential([aw.RandomGamma(p=1), aw.Rotate(p=1)], p=1), Halves(p=1)),
]
BUSY = [
    *(aw.RandomResizedCrop((24, 24), scale=(0.3, 1)), aw.D4(), aw.Affine(rotate=(-30, 30)), aw.ColorJitter(p=0.8)),
    *(aw.GaussNoise((0.02, 0.05)), aw.GaussianBlur(), aw.CoarseDropout((1, 5))),
]


@pytest.fixture
def compile_with(monkeypatch):
    def choose(**options):
        monkeypatch.setattr(schedule, "compile_options", lambda _: {"fullgraph": True, **options})

    schedule.compiled.cache_clear()
    yield choose
    schedule.compiled.cache_clear()
    torch.compiler.reset()


@pytest.fixture
def calls(monkeypatch):
    counts, call = Counter(), schedule._call
    monkeypatch.setattr(schedule, "_call", lambda requests: counts.update([requests[0].kernel]) or call(requests))
    return counts


def one_of(ops, device, count):
    """A call that has everything on the device beforehand, as in training."""
    singles, mixers = ([op for op in ops if (op.family == "mixing") == mixes] for mixes in (False, True))
    ops = [aw.OneOf(singles, p=1), aw.Resize(16, 16), aw.OneOf([*mixers, aw.NoOp(p=1)], p=0.1)]
    pipe = aw.Compose(ops, seed=0, num_classes=4, value_range=(0, 9999), nodata=7, mirror_classes=[(1, 2)])
    given = {"images": pictures(count, 16, 16, dtype="uint16"), **targets(count, 16, 16)}
    given = {name: tensor.to(device) for name, tensor in given.items()}
    return lambda: pipe.batch(**given, key=0, executor="torch")["images"]


@pytest.mark.parametrize("device", ["meta", *DEVICES[1:]])
def test_no_kernel_waits_for_the_device(device, calls):
    """A meta tensor has no values, so any look at one raises. CUDA is told to raise when it is waited for."""
    staying, leaving = one_of(STAYING, device, 400), one_of([aw.ImageCompression(p=1)], device, 2)
    with uncompiled(device), ExitStack() as stack:
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("error")
            stack.callback(torch.cuda.set_sync_debug_mode, "default")
        assert staying().device.type == device
        with pytest.raises(RuntimeError, match=r"meta|synchroniz"):
            leaving()
    assert set(calls) == set(KERNELS)


def test_calls_do_not_grow_with_the_batch(calls):
    aw.Compose(BUSY, seed=0).batch(pictures(256, 30, 40), key=0, executor="torch")
    assert calls.total() < 50
    calls.clear()
    aw.Compose([*BUSY[:3], aw.Normalize()], seed=0).batch(pictures(256, 30, 40), key=0, executor="torch")
    assert calls.total() == 1


def test_a_call_that_is_too_large_is_split(calls, monkeypatch):
    pipe, images = aw.Compose(BUSY, seed=0), pictures(48, 30, 40, make=smooth)
    whole, before = pipe.batch(images, key=0, executor="torch")["images"], calls.total()
    monkeypatch.setattr(schedule, "_MOST_EAGER_VALUES", 12 * 3 * 24 * 24)
    torch.testing.assert_close(pipe.batch(images, key=0, executor="torch")["images"], whole, atol=1, rtol=0)
    assert calls.total() - before > before + 10


def test_no_draw_size_or_pipeline_compiles_again(compile_with):
    graphs = []
    compile_with(backend=lambda graph, _: graphs.append(graph) or graph.forward)
    pipe = aw.Compose(BUSY, seed=0)
    assert_alike(pipe, pictures(32, 30, 40, make=smooth), "cpu", levels=3, strays=1e-3)
    assert 0 < (first := len(graphs)) <= len(KERNELS) / 2
    variables = len(copy_context())  # each patch of PyTorch's settings would leave one behind for good
    for key, count in enumerate([1, 2, 3, 24, 5]):
        pipe.batch(pictures(count, 24 + key, 40 - 4 * key), key=key, executor="torch")
    aw.Compose([aw.Rotate(), aw.RandomBrightnessContrast()]).batch(pictures(7), executor="torch")
    assert (len(graphs), len(copy_context())) == (first, variables)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_inductor_gives_the_same_noise(compile_with):
    compile_with()
    assert_alike(aw.Compose([aw.GaussNoise(p=1)], seed=0), pictures(dtype="float32"), "cpu", levels=0.01)


@pytest.mark.skipif("cuda" not in DEVICES, reason="needs a GPU")
def test_cuda_gives_the_same_picture_compiled(compile_with):
    compile_with()
    pipe, masks = aw.Compose([*BUSY, aw.ElasticTransform(30, 4)], seed=0), targets(32, 60, 80)["masks"].byte()
    assert_alike(pipe, pictures(32, 60, 80, make=smooth), "cuda", levels=3, strays=1e-3, masks=masks)
