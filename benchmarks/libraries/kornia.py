"""kornia's augmentation modules, run eagerly on a batch of one."""

from functools import partial
from typing import Any, ClassVar

import kornia.augmentation as ka
import torch

from benchmarks.libraries import Chosen, Library, Runner, factors, kernel_side, translate
from benchmarks.spec import AREA, Sample, Workload


def _table(workload: Workload, chosen: Chosen) -> dict[str, Any]:
    """Each entry gives a module that still awaits its `p`."""
    side = workload.side or workload.source.width
    jitter = getattr(ka, chosen.get("ColorJitter", "ColorJitter"))
    return {
        "HorizontalFlip": lambda: ka.RandomHorizontalFlip,
        "VerticalFlip": lambda: ka.RandomVerticalFlip,
        "RandomRotate90": lambda: partial(ka.RandomRotation90, (0, 3), resample="nearest"),
        "Transpose": lambda: None,  # it has no module for this
        "Resize": lambda height, width, interpolation=1: partial(
            ka.Resize, (height, width), antialias=interpolation == AREA
        ),
        "CenterCrop": lambda height, width: partial(ka.CenterCrop, (height, width)),
        "RandomCrop": lambda height, width: partial(ka.RandomCrop, (height, width)),
        "RandomResizedCrop": lambda size, scale: partial(ka.RandomResizedCrop, size, scale),
        "LongestMaxSize": lambda max_size: partial(ka.LongestMaxSize, max_size),
        "SmallestMaxSize": lambda max_size: partial(ka.SmallestMaxSize, max_size),
        "PadIfNeeded": lambda min_height, min_width, fill: (
            lambda p: ka.PadTo((min_height, min_width), pad_value=fill / 255)
        ),
        "Perspective": lambda scale, fill: partial(ka.RandomPerspective, 2 * scale[1]),
        "Affine": lambda scale, keep_ratio, rotate, translate_px=(0, 0): partial(
            ka.RandomAffine, rotate, (translate_px[1] / side,) * 2, scale
        ),
        "Rotate": lambda limit, border_mode=0: partial(ka.RandomRotation, limit),
        "ShiftScaleRotate": lambda shift_limit, scale_limit, rotate_limit, border_mode: partial(
            ka.RandomAffine, rotate_limit, (shift_limit[1],) * 2, factors(scale_limit)
        ),
        # The short kernel of Albumentations' approximate mode, and a strength that moves pixels about as far.
        "ElasticTransform": lambda alpha, sigma: partial(
            ka.RandomElasticTransform, (17, 17), (sigma, sigma), (alpha / side / 3,) * 2
        ),
        "ColorJitter": lambda **ranges: partial(jitter, **ranges),
        # Contrast alone: its modules that also shift brightness cost more, or need RGB.
        "RandomBrightnessContrast": lambda brightness_limit, contrast_limit: partial(
            ka.RandomContrast, factors(contrast_limit)
        ),
        # Hue alone: one trip through HSV, as the whole op needs.
        "HueSaturationValue": lambda hue_shift_limit, **_: partial(
            ka.RandomHue, (hue_shift_limit[0] / 180, hue_shift_limit[1] / 180)
        ),
        "RandomGamma": lambda gamma_limit: partial(ka.RandomGamma, (gamma_limit[0] / 100, gamma_limit[1] / 100)),
        "CLAHE": lambda clip_limit: partial(ka.RandomClahe, clip_limit),
        "GaussNoise": lambda std_range: partial(ka.RandomGaussianNoise, std=sum(std_range) / 2),
        "GaussianBlur": lambda sigma_limit: partial(ka.RandomGaussianBlur, kernel_side(sigma_limit), sigma_limit),
        "CoarseDropout": lambda **_: partial(ka.RandomErasing, (0.01, 0.03)),
        "RandAugment": lambda num_ops, magnitude: lambda p: ka.auto.RandAugment(num_ops, magnitude),
    }


class Kornia(Library):
    modules = ("kornia",)
    settings: ClassVar = {
        "input": ("planar tensor", "channels-last tensor"),
        "ColorJitter": ("ColorJitter", "ColorJiggle"),
    }

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        source = workload.source
        torch.manual_seed(0)
        present = {"input": True, "mask": source.mask, "bbox_xyxy": source.boxes, "keypoints": source.keypoints}
        keys = [key for key, there in present.items() if there]

        def on_all_targets(make: Any) -> Any:
            if make is None:
                return lambda *targets: [target.mT for target in targets]
            # Its modules do their work even where their draw says no, so the draw is made here.
            module = make(p=1.0)
            return ka.AugmentationSequential(module, data_keys=keys) if len(keys) > 1 else lambda x: [module(x)]

        steps = [(op.p, on_all_targets(make)) for op, make in translate(workload, _table(workload, chosen))]
        normalize = ka.Normalize(*map(torch.tensor, workload.statistics.values()))

        def prepare(sample: Sample) -> list[torch.Tensor]:
            image, *labels = (torch.from_numpy(array)[None] for array in sample if array is not None)
            image = image.permute(0, 3, 1, 2)
            if source.mask:
                labels[0] = labels[0][None]
            return [image.contiguous() if chosen["input"] == "planar tensor" else image, *labels]

        @torch.inference_mode()
        def call(targets: list[torch.Tensor]) -> tuple[Any, Any]:
            if source.dtype != "float32":
                targets = [targets[0].float().div_(source.top), *targets[1:]]
            for (p, step), draw in zip(steps, torch.rand(len(steps)).tolist(), strict=True):
                if draw < p:
                    targets = step(*targets)
            return normalize(targets[0])[0].contiguous(), targets[1][0, 0] if source.mask else None

        return Runner(prepare, call)
