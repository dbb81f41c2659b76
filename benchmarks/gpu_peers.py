"""The peers on a device, each giving every sample its own draw, from the stored dtype to a normalised NCHW batch."""

import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benchmarks.environments import PINS, ROOT
from benchmarks.libraries import factors, translate
from benchmarks.spec import Workload

Call = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor | None]]  # NCHW images, and NHW masks or None
Variants = Iterator[Call]  # the ways to set a library up, of which its fastest counts

_PINS = (*PINS["kornia"], "torchtransform==1.0.1")


def install() -> None:
    """Puts kornia and torchtransform on the path, installing them under .peers/ on first use."""
    home = ROOT / ".peers" / "-".join(_PINS).replace("=", "")
    if not home.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(home)]
        subprocess.run([*pip, *_PINS], check=False)  # without them, the table says which peers are missing
    sys.path.append(str(home))


def _normalizer(workload: Workload, device: torch.device, top: float = 1.0) -> Callable[[Tensor], Tensor]:
    """One kernel, which no library's own beats."""
    mean, std = (torch.tensor(values, device=device)[:, None, None] for values in workload.statistics.values())
    offset, gain = -mean / std, 1 / (top * std)
    return lambda images: torch.addcmul(offset, images, gain)


def kornia(workload: Workload, device: torch.device) -> Variants:
    import kornia.augmentation as ka

    from benchmarks.libraries.kornia import _table

    names, normalize = {op.name for op in workload.ops}, _normalizer(workload, device)
    keys = ["input", "mask"] if workload.source.mask else ["input"]

    def call(pipe: Any, images: Tensor, masks: Tensor | None) -> tuple[Tensor, Tensor | None]:
        images = images if images.is_floating_point() else images / workload.source.top
        if masks is None:
            return normalize(pipe(images)), None
        images, masks = pipe(images, masks[:, None])
        return normalize(images), masks[:, 0]

    for cropping in ("slice", "resample") if "RandomResizedCrop" in names else ("slice",):
        for jitter in ("ColorJitter", "ColorJiggle") if "ColorJitter" in names else ("ColorJitter",):
            table = _table(workload, {"ColorJitter": jitter})
            table["RandomResizedCrop"] = lambda mode=cropping, **given: partial(
                ka.RandomResizedCrop, **given, cropping_mode=mode
            )
            modules = [make(p=op.p) for op, make in translate(workload, table)]
            yield partial(call, ka.AugmentationSequential(*modules, data_keys=keys))


def torchtransform(workload: Workload, device: torch.device) -> Variants:
    import torchtransform as tt

    side = workload.side
    table = {
        "HorizontalFlip": lambda: tt.HorizontalFlip(1),
        "VerticalFlip": lambda: tt.VerticalFlip(1),
        "RandomRotate90": tt.QuarterTurn,
        "Resize": lambda height, width: tt.Resize((height, width)),
        "RandomResizedCrop": lambda size, scale: tt.RandomResizedCrop(size, scale),
        "Affine": lambda scale, keep_ratio, rotate, translate_px=(0, 0): tt.Affine(
            rotate, scale, translation=translate_px[1] / side
        ),
        "ElasticTransform": lambda alpha, sigma: tt.ElasticWarp(0.1 * alpha / sigma, 2 * sigma),
        "ColorJitter": tt.ColorJitter,
        # It fuses colour changes into one matrix, so one stands for the op where the others need RGB.
        "RandomBrightnessContrast": lambda brightness_limit, **_: tt.Brightness(factors(brightness_limit)),
        "HueSaturationValue": lambda hue_shift_limit, **_: tt.Hue(hue_shift_limit[1] / 180),
        "RandomGamma": lambda gamma_limit: tt.Gamma((gamma_limit[0] / 100, gamma_limit[1] / 100)),
        "GaussNoise": lambda std_range: tt.GaussianNoise(std_range),
        "GaussianBlur": lambda sigma_limit: tt.GaussianBlur(sigma_limit),
        "CoarseDropout": lambda num_holes_range, hole_height_range, **_: tt.Erasing(
            num_holes_range, (hole_height_range[0] / side, hole_height_range[1] / side)
        ),
    }
    steps = [step if op.p == 1 else tt.Maybe(step, op.p) for op, step in translate(workload, table)]
    pipe = tt.Compose(*steps, tt.Normalize(*workload.statistics.values()))

    def call(antialias: bool, images: Tensor, masks: Tensor | None) -> tuple[Tensor, Tensor | None]:
        # Given bytes, it would give the normalised values back as bytes.
        image = tt.Image(images if images.is_floating_point() else images / workload.source.top, antialias=antialias)
        if masks is None:
            return pipe(image=image)["image"], None
        result = pipe(image=image, mask=tt.Mask(masks[:, None]))
        return result["image"], result["mask"][:, 0]

    yield from (partial(call, antialias) for antialias in (False, True))


def torchvision(workload: Workload, device: torch.device) -> Variants:
    """One sample at a time, since its transforms draw once for a whole batch."""
    from torchvision import tv_tensors
    from torchvision.transforms.v2 import functional

    from benchmarks.libraries.torchvision import _table

    def elastic(alpha: float, sigma: float, sample: dict[str, Tensor]) -> dict[str, Tensor]:
        size = functional.get_size(sample["image"])
        coarse = torch.randn(1, 2, *(int(side / (2 * sigma)) + 2 for side in size), device=device)
        field = torch.nn.functional.interpolate(coarse * (alpha / (3 * sigma * size[0])), size, mode="bilinear")
        return {name: functional.elastic(target, field.permute(0, 2, 3, 1)) for name, target in sample.items()}

    table = _table(workload, False) | {"ElasticTransform": lambda alpha, sigma: partial(elastic, alpha, sigma)}
    steps, normalize = translate(workload, table), _normalizer(workload, device, workload.source.top)

    def call(images: Tensor, masks: Tensor | None) -> tuple[Tensor, Tensor | None]:
        samples = []
        for index, image in enumerate(images):
            sample = {"image": image} if masks is None else {"image": image, "mask": tv_tensors.Mask(masks[index])}
            for op, step in steps:
                sample = step(sample) if random.random() < op.p else sample
            samples.append(sample)
        images = normalize(torch.stack([sample["image"] for sample in samples]))
        return images, None if masks is None else torch.stack([sample["mask"] for sample in samples])

    yield call


PEERS = {"kornia": kornia, "torchtransform": torchtransform, "torchvision": torchvision}
