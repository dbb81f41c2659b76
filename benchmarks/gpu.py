"""Runs the GPU tests, and times the five main pipelines and a training run on a device, on generated images."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from time import perf_counter
from typing import Any

import cv2
import numpy as np
import torch

import augwise as aw
from augwise.data import make_splits, open_dataset
from augwise.pipeline.device import DeviceBatch
from augwise.pipeline.threads import cores
from augwise.train.fit import fit
from augwise.train.presets import published
from benchmarks import gpu_peers, tables
from benchmarks.command import progress
from benchmarks.environments import ROOT
from benchmarks.spec import Source, Workload
from benchmarks.workloads import MAIN

TESTS = ("tests/engine/test_torch.py", "tests/engine/test_torch_launches.py", "tests/ops/test_contract.py")
TESTS += ("tests/data/test_loader_device.py",)
TRAINING_CORES = 4


def generated(source: Source, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """An HWC image of blotches and grain, and a mask of its darker parts."""
    random, size = np.random.default_rng(seed), (source.width, source.height)
    blotches = np.dstack([cv2.resize(plane, size) for plane in random.random((source.bands, 9, 9), np.float32)])
    image = 0.9 * blotches + 0.1 * random.random(blotches.shape, np.float32)
    return (image * source.top).astype(source.dtype), (blotches[..., 0] < 0.5).astype(np.uint8)


def wait_for(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def timed(call: Callable[[], Any], device: torch.device, seconds: float, warm_calls: int = 1) -> float:
    """The median milliseconds from a call until the device is idle again. A late compilation doesn't move it."""
    times: list[float] = []
    while len(times) < 2 * warm_calls + 2 or sum(times[warm_calls:]) < seconds:
        start = perf_counter()
        call()
        wait_for(device)
        times.append(perf_counter() - start)
    return 1e3 * median(times[warm_calls:])


def bandwidth(device: torch.device) -> float:
    """Bytes read and written in a millisecond, by a copy far larger than any cache."""
    source = torch.zeros(2**25 if device.type == "cpu" else 2**28, device=device)
    return 2 * source.nbytes / timed(partial(torch.empty_like(source).copy_, source), device, 0.1)


def race(workload: Workload, count: int, device: torch.device, seconds: float, rate: float, gaps: list) -> list[str]:
    """One line of the table. Why a peer is missing goes into `gaps`."""
    source, side, keys = workload.source, workload.side, itertools.count()
    images, masks = (
        torch.from_numpy(np.stack(arrays)).to(device)[torch.arange(count, device=device) % len(arrays)]
        for arrays in zip(*(generated(source, seed) for seed in range(min(count, 8))), strict=True)
    )
    images, masks = images.permute(0, 3, 1, 2).contiguous(), masks if source.mask else None
    ops = [getattr(aw, op.name)(p=op.p, **op.args) for op in (*workload.ops, workload.normalize())]
    pipe = aw.Compose(ops, seed=0, value_range=(0, source.top))
    ours = timed(lambda: pipe.batch(images, masks, key=next(keys), executor="torch"), device, seconds, warm_calls=3)
    drawing = timed(lambda: DeviceBatch(pipe, device, next(keys), images=images, masks=masks), device, seconds / 2)
    read = workload.region * (images.nbytes + (0 if masks is None else masks.nbytes))
    floor = (read + count * side * side * (4 * source.bands + source.mask)) / rate
    peers = {}
    for name, variants in gpu_peers.PEERS.items():
        try:
            for call in variants(workload, device):
                with torch.inference_mode():
                    result, moved = call(images, masks)
                    assert result.shape == (count, source.bands, side, side) and result.dtype == torch.float32
                    assert masks is None or moved.shape == (count, side, side)
                    taken = timed(partial(call, images, masks), device, seconds, warm_calls=0)
                peers[name] = min(taken, peers.get(name, taken))
        except Exception as error:
            gaps.append((f"{workload.name} at {count}", name, repr(error)[:200]))
    times = [ours, drawing, floor, *map(peers.get, gpu_peers.PEERS)]
    best = min(peers.values(), default=None)
    ratios = [best and best / ours, best and best / (ours - drawing)]
    cells = [tables.NOTHING if time is None else f"{time:,.2f}" for time in times]
    return [workload.name, str(count), *cells, *map(tables.times, ratios)]


def training_wait(device: torch.device, steps: int, size: int | None) -> str:
    """The dermatology preset from random weights. Everything from the first batch on counts."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:TRAINING_CORES])
    preset = published("dermatology")
    changes = {"weights": "random", "epochs": None, "steps": steps, "checks": 0, "patience": None, "keep": "last"}
    changes |= {"schedule": "constant", "device": str(device), "threads": min(cores(), TRAINING_CORES)}
    settings = preset.settings.replace(**changes, size=size or preset.settings.size)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["AUGWISE_CACHE"], data = str(Path(folder, "cache")), Path(folder, "data")
        for seed in range(40):
            image, mask = generated(Source(768, 1024), seed)
            for name, pixels in (f"images/{seed}.jpg", image), (f"masks/{seed}.png", mask):
                (data / name).parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(data / name), pixels)
        recipe, dataset, times = aw.recipe(preset.recipe), open_dataset(data), []
        for key in range(50):  # so that loading the CPU kernel is not taken for waiting
            recipe(image=image[:64, :64], mask=mask[:64, :64], key=key)
        split = make_splits(dataset).replicate(0)
        fitted = fit(dataset, split, recipe, settings, on_step=lambda *_: times.append(perf_counter()))
    return (
        f"{settings.model} with {preset.recipe}, {steps} steps of {settings.batch_size} at {settings.size} pixels, "
        f"cores: {settings.threads}. It waited for data **{fitted.waiting:.1%}** of the time, "
        f"at {1e3 * fmean(np.diff(times)):.0f} ms a step."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    add, names = parser.add_argument, [workload.name for workload in MAIN]
    add("--device", default="cuda", help="default %(default)s")
    add("--batches", type=int, nargs="+", default=[64, 256], metavar="N", help="batch sizes (default 64 and 256)")
    add("--workloads", nargs="*", choices=names, default=names, metavar="NAME", help=", ".join(names))
    add("--seconds", type=float, default=0.5, help="timed seconds for each figure (default %(default)s)")
    add("--steps", type=int, default=300, help="training steps, or 0 for none (default %(default)s)")
    add("--size", type=int, help="the side that is trained on, if not the preset's")
    add("--no-tests", action="store_true")
    add("-o", "--out", type=Path, default=ROOT / "out" / "benchmarks", metavar="DIR", help="where gpu.md goes")
    options = parser.parse_args()
    device = torch.device(options.device)
    if device.type == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device. To try the command itself: --device cpu --batches 2 --steps 0")
    pytest = [sys.executable, "-m", "pytest", *TESTS, "-k", device.type]
    failed = not options.no_tests and subprocess.run(pytest, cwd=ROOT, check=False).returncode != 0
    gpu_peers.install()
    lines, gaps, rate = [], [], bandwidth(device)
    for workload, count in itertools.product(
        (each for each in MAIN if each.name in options.workloads), options.batches
    ):
        lines.append(race(workload, count, device, options.seconds, rate, gaps))
        progress(" ".join(lines[-1]))
    header = ["Pipeline", "Batch", "augwise", "Its drawing", "Floor", *gpu_peers.PEERS, "Speed-up", "Without drawing"]
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    parts = [
        f"Milliseconds a batch on {name}, which copies {rate / 1e6:,.0f} GB/s. PyTorch {torch.__version__}.",
        tables.table(header, lines) + tables.gaps(gaps),
        f"Tests: {'not run' if options.no_tests else 'FAILED' if failed else 'passed'}.",
    ]
    print("\n\n".join(parts), end="\n\n", flush=True)
    if options.steps:
        parts.append(training_wait(device, options.steps, options.size))
        print(parts[-1])
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "gpu.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    sys.exit(failed)


if __name__ == "__main__":
    main()
