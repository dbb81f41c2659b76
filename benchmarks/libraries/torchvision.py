"""torchvision's v2 transforms, with its functional API where it has no ready transform."""

import random
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from benchmarks.libraries import Chosen, Library, Runner, factors, kernel_side, translate
from benchmarks.spec import AREA, Sample, Workload

BILINEAR, BOX = v2.InterpolationMode.BILINEAR, v2.InterpolationMode.BOX
Step = Callable[[dict[str, Any]], dict[str, Any]]


def _on_image(change: Callable[[Any], Any]) -> Step:
    return lambda sample: sample | {"image": change(sample["image"])}


def _elastic(alpha: float, sigma: float) -> Step:
    """A field drawn on a coarse grid: v2.ElasticTransform blurs one at full size, which is far slower."""

    def step(sample: dict[str, Any]) -> dict[str, Any]:
        size = functional.get_size(sample["image"])
        coarse = torch.randn(1, 2, *(int(side / (2 * sigma)) + 2 for side in size)) * alpha / (3 * sigma * size[0])
        field = torch.nn.functional.interpolate(coarse, size, mode="bilinear").permute(0, 2, 3, 1)
        return {name: functional.elastic(target, field) for name, target in sample.items()}

    return step


def _tone(brightness_limit: tuple[float, float], contrast_limit: tuple[float, float], top: float) -> Step:
    """Plain arithmetic, since ColorJitter takes only one or three bands."""

    def change(image: torch.Tensor) -> torch.Tensor:
        scaled = image * random.uniform(*factors(contrast_limit))
        return scaled.add_(top * random.uniform(*brightness_limit)).clamp_(0, top).to(image.dtype)

    return _on_image(change)


def _table(workload: Workload, antialias: bool, pil: bool) -> dict[str, Callable[..., Step]]:
    source, side = workload.source, workload.side or workload.source.width

    def pad(image: Any, height: int, width: int, fill: int) -> Any:
        tall, wide = functional.get_size(image)
        return functional.pad(image, [(width - wide) // 2, (height - tall) // 2], fill)

    return {
        "HorizontalFlip": lambda: v2.RandomHorizontalFlip(1),
        "VerticalFlip": lambda: v2.RandomVerticalFlip(1),
        "RandomRotate90": lambda: v2.RandomChoice([v2.RandomRotation((a, a), expand=True) for a in (0, 90, 180, 270)]),
        "Resize": lambda height, width, interpolation=1: v2.Resize(
            (height, width),
            BOX if pil and interpolation == AREA else BILINEAR,  # tensors have no box
            antialias=antialias or interpolation == AREA,
        ),
        "CenterCrop": lambda height, width: v2.CenterCrop((height, width)),
        "RandomCrop": lambda height, width: v2.RandomCrop((height, width)),
        "RandomResizedCrop": lambda size, scale: v2.RandomResizedCrop(size, scale, antialias=antialias),
        "LongestMaxSize": lambda max_size: v2.Resize(None, max_size=max_size, antialias=antialias),
        "PadIfNeeded": lambda min_height, min_width, fill: _on_image(lambda x: pad(x, min_height, min_width, fill)),
        "Perspective": lambda scale, fill: v2.RandomPerspective(2 * scale[1], p=1, fill=fill),
        "Affine": lambda scale, keep_ratio, rotate, translate_px=(0, 0): v2.RandomAffine(
            rotate, (translate_px[1] / side,) * 2, scale, interpolation=BILINEAR
        ),
        "Rotate": lambda limit, border_mode=0: v2.RandomRotation(limit, BILINEAR),
        "ShiftScaleRotate": lambda shift_limit, scale_limit, rotate_limit, border_mode: v2.RandomAffine(
            rotate_limit, (shift_limit[1],) * 2, factors(scale_limit), interpolation=BILINEAR
        ),  # with a constant border, the only kind that it has
        "Transpose": lambda: (
            lambda sample: {
                name: tv_tensors.wrap(x.mT, like=x) if name == "mask" else x.mT for name, x in sample.items()
            }
        ),
        "SmallestMaxSize": lambda max_size: v2.Resize(max_size, antialias=antialias),
        "ElasticTransform": _elastic,
        "ColorJitter": v2.ColorJitter,
        "RandomBrightnessContrast": lambda brightness_limit, contrast_limit: (
            v2.ColorJitter(factors(brightness_limit), factors(contrast_limit))
            if source.bands in (1, 3)
            else _tone(brightness_limit, contrast_limit, 255 if source.dtype == "uint8" else 1)
        ),
        "HueSaturationValue": lambda hue_shift_limit, sat_shift_limit, val_shift_limit: v2.ColorJitter(
            factors(val_shift_limit, 128), None, factors(sat_shift_limit, 128), hue_shift_limit[1] / 180
        ),
        "RandomGamma": lambda gamma_limit: _on_image(
            lambda image: functional.adjust_gamma(image, random.uniform(*gamma_limit) / 100)
        ),
        "GaussNoise": lambda std_range: _on_image(
            lambda image: functional.gaussian_noise(functional.to_image(image), sigma=random.uniform(*std_range))
        ),
        "GaussianBlur": lambda sigma_limit: v2.GaussianBlur(kernel_side(sigma_limit), sigma_limit),
        "CoarseDropout": lambda **_: _on_image(v2.RandomErasing(1, scale=(0.01, 0.03))),  # one hole of the same area
        "RandAugment": v2.RandAugment,
    }


class Torchvision(Library):
    modules = ("torchvision",)
    settings: ClassVar = {"input": ("channels-last tensor", "planar tensor", "PIL"), "antialias": ("off", "on")}

    def applies(self, setting: str, workload: Workload) -> bool:
        return setting == "input" or any("Size" in op.name or "Resize" in op.name for op in workload.ops)

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        source, container = workload.source, chosen["input"]
        table = _table(workload, chosen.get("antialias") == "on", container == "PIL")
        steps = [(op.p, step) for op, step in translate(workload, table)]
        if source.dtype == "uint16":
            steps.insert(0, (1.0, _on_image(lambda image: image.float().div_(source.top))))
        top = 255 if source.dtype == "uint8" else 1
        mean, std = ([value * top for value in values] for values in workload.statistics.values())
        random.seed(0)
        torch.manual_seed(0)

        def prepare(sample: Sample) -> dict[str, Any]:
            named: dict[str, Any]
            if container == "PIL":
                named = {"image": Image.fromarray(sample.image.squeeze())}
            else:
                image = torch.from_numpy(sample.image).permute(2, 0, 1)
                named = {"image": image.contiguous() if container == "planar tensor" else image}
            size = source.height, source.width
            if sample.mask is not None:
                named["mask"] = tv_tensors.Mask(sample.mask)
            if sample.boxes is not None:
                named["boxes"] = tv_tensors.BoundingBoxes(sample.boxes, format="XYXY", canvas_size=size)
            if sample.keypoints is not None:
                named["keypoints"] = tv_tensors.KeyPoints(sample.keypoints, canvas_size=size)
            return named

        def call(sample: dict[str, Any]) -> tuple[Any, Any]:
            for p, step in steps:
                if random.random() < p:
                    sample = step(sample)
            image = sample["image"]
            if isinstance(image, Image.Image):
                image = functional.pil_to_tensor(image)
            image = image.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
            return functional.normalize(image, mean, std, inplace=True), sample.get("mask")

        return Runner(prepare, call)
