"""Settings that suit the data and the machine. Nothing here is timed, so the same command makes the same choices."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch

from augwise.data import Dataset, Split
from augwise.errors import InputError
from augwise.metrics import default_metric
from augwise.metrics.summary import METRICS_OF
from augwise.models.devices import find_device
from augwise.models.names import CUSTOM, PLAIN, ModelName, fixed_size, learns_slowly, parse_name
from augwise.train.presets import published
from augwise.train.processes import launched
from augwise.train.settings import Plan, TrainSettings

_ENCODER = "mobilenetv3_large_100.ra_in1k"
_FROZEN = {
    "pointwise": ", depthwise filters frozen",
    "frozen": ", backbone frozen",
    "staged": ", backbone frozen at first",
}


@dataclass(frozen=True)
class _Budget:
    model: str
    lr: float
    """For that model. Any other gets the usual rate of its kind."""
    size: int
    batch_size: int
    epochs: int
    least_steps: int
    most_steps: int
    head_lr: float | None = None
    transfer: Literal["full", "pointwise"] = "full"

    def batch_size_at(self, size: int) -> int:
        """A batch of a few large crops becomes one of more, up to 16, where they are smaller."""
        return max(self.batch_size, min(16, self.batch_size * self.size**2 // size**2))


def _budget(given: TrainSettings, dataset: Dataset, crop: bool, device: str, trial: bool) -> _Budget:
    best = _best_on_cpu(dataset, crop)
    if best and device == "cpu" and not trial and given.model in (None, best.model) and given.weights != "random":
        return best
    return _general_budget(dataset, crop, device, trial)


def _best_on_cpu(dataset: Dataset, crop: bool) -> _Budget | None:
    """Where a ConvNeXt scored better for its time. These lengths and rates rely on its pretrained weights."""
    if dataset.task == "classification":
        return _Budget("convnext_tiny.in12k_ft_in1k", 1.5e-4, 128, 16, 20, 110, 550, 5, "pointwise")
    if crop:
        least_steps = 200 if len(dataset.classes) == 2 else 400  # rare classes are learned late
        return _Budget(_for_bands("convnext_atto.d2_in1k", dataset), 5e-4, 192, 4, 45, least_steps, 3200, 15)
    return None


def _for_bands(encoder: str, dataset: Dataset) -> str:
    return f"spectral-{encoder}" if dataset.spec.bands > 3 else encoder


def _general_budget(dataset: Dataset, crop: bool, device: str, trial: bool) -> _Budget:
    """On a CPU, a trial takes about a minute of one core, and a whole run seven."""
    if device != "cpu":
        model = "resnet18" if trial else "resnet34"
        return _Budget(model, 1e-3, 224, 32, *((30, 300, 1000) if trial else (80, 1000, 20_000)))
    if dataset.task == "classification":
        return _Budget("resnet18.a1_in1k", 2e-3, 128, 16, *((20, 150, 300) if trial else (45, 280, 1400)))
    if trial:
        return _Budget(_ENCODER, 1e-3, 128, 16, 20, 150, 350)
    if crop:
        return _Budget(_for_bands(_ENCODER, dataset), 3e-3, 192, 4, 45, 400, 3200)
    return _Budget(_ENCODER, 1e-3, 128, 16, 45, 360, 2400)


def resolve(
    settings: TrainSettings, dataset: Dataset, split: Split, *, trial: bool = False, recipe: str | None = None
) -> TrainSettings:
    """Fills in every default, and turns epochs into steps. Resolving twice changes nothing.

    `trial` picks the smaller defaults of a study's trial. `recipe` is a name, on which a preset's length may depend.
    """
    given = _with_preset(settings, dataset.task, recipe)
    device = str(find_device(given.device))
    segmenting = dataset.task == "segmentation"
    crop = segmenting and (dataset.raster or _in_patches(dataset)) if given.crop is None else given.crop
    budget = _budget(given, dataset, crop, device, trial)
    model = given.model or budget.model
    name = None if model == CUSTOM else parse_name(model, dataset.task)
    size = given.size or (name and fixed_size(name)) or min(budget.size, _useful_size(dataset, split, crop))
    batch_size = given.batch_size or budget.batch_size_at(size) * launched()
    per_epoch = steps_per_epoch(dataset, split, size if crop else None, batch_size)
    usual_steps = int(np.clip(budget.epochs * per_epoch, budget.least_steps, budget.most_steps))
    steps = given.steps or (math.ceil(given.epochs * per_epoch) if given.epochs else usual_steps)
    pretrained = name is not None and model not in PLAIN and given.weights != "random"
    photos = dataset.spec.dtype == "uint8" and dataset.spec.bands in (1, 3) and not dataset.raster
    # At the usual rate, a MobileNet classifier can lose its pretraining and stay near chance.
    fragile = pretrained and not segmenting and model.startswith("mobilenet")
    lr = given.lr or (budget.lr if model == budget.model else 3e-4 if fragile else _usual_rate(name))
    defaults = TrainSettings(
        model=model,
        transfer=budget.transfer,
        size=size,
        crop=crop,
        steps=steps,
        batch_size=batch_size,
        loss="ce+dice" if segmenting else "ce",
        optimizer="adamw",
        lr=lr,
        head_lr=budget.head_lr or (3 if pretrained and segmenting else 1),
        weight_decay=1e-2,
        schedule="one-cycle",
        keep="best-loss" if given.patience else "average",
        checks=0 if not split.val else math.ceil(steps / max(per_epoch, 10)) if given.steered else 4 if trial else 8,
        metric=default_metric(dataset.task, len(dataset.classes)),
        normalize="encoder" if pretrained and photos else "data",
        precision="mixed",
        threads=max(1, torch.get_num_threads()),
    )
    resolved = defaults.replace(**given.model_dump(exclude_none=True, exclude={"epochs", "device"}), device=device)
    _check(resolved, dataset, split)
    return resolved


def has_time_for(members: int, settings: TrainSettings, dataset: Dataset, split: Split) -> bool:
    """Whether that many default models take no longer than one does on a large set. Other costs are unknown."""
    if any((settings.preset, settings.model, settings.size, settings.batch_size, settings.steps, settings.epochs)):
        return False
    plan = Plan.of(resolve(settings, dataset, split))
    return members * plan.steps <= _budget(settings, dataset, plan.crop, plan.device, trial=False).most_steps


def _usual_rate(name: ModelName | None) -> float:
    if name and name.family == "tiny":
        return 1e-2
    return 1e-4 if name and learns_slowly(name) else 1e-3


def _with_preset(settings: TrainSettings, task: str, recipe: str | None) -> TrainSettings:
    if settings.preset is None:
        return settings
    paper = published(settings.preset, recipe)
    if paper.task != task:
        raise InputError(f"--preset {settings.preset} is for {paper.task}, and this data is for {task}.")
    length = {"epochs": None, "checks": None} if settings.steps or settings.epochs else {}
    return paper.settings.replace(**{**length, **settings.model_dump(exclude_none=True)})


def _check(settings: TrainSettings, dataset: Dataset, split: Split) -> None:
    if settings.metric not in (suited := METRICS_OF[dataset.task]):
        raise InputError(f"--metric {settings.metric} doesn't score {dataset.task}. Use one of {', '.join(suited)}.")
    if settings.crop and dataset.task == "classification":
        raise InputError("--crop is for segmentation: a crop may not show what the image's label names.")
    if not settings.crop and dataset.task == "segmentation" and _in_patches(dataset):
        raise InputError(
            "These images are cut into patches, so the model must predict in tiles at their resolution. Pass --crop."
        )
    if settings.steered and not (split.val and settings.checks):
        raise InputError(
            "--patience, --schedule plateau and --keep best-* need validation samples and --checks above 0. "
            "Add data, or use --keep last and --schedule cosine without --patience."
        )
    if settings.checks and not split.val:
        raise InputError("--checks needs validation samples, and this split has none.")
    if settings.transfer != "full" and (settings.model in PLAIN or settings.weights == "random"):
        raise InputError(f"--transfer {settings.transfer} would freeze random weights. Use a pretrained model.")
    if settings.batch_size and (settings.batch_size % launched() or settings.batch_size < 2 * launched()):
        raise InputError(f"--batch-size must give each of the {launched()} processes the same share, of 2 or more.")


def _in_patches(dataset: Dataset) -> bool:
    return any(sample.window for sample in dataset.samples)


def _useful_size(dataset: Dataset, split: Split, crop: bool) -> int:
    """A crop should fit inside most images. A resize gains little by going past their size, but encoders need 64."""
    sides = [(min if crop else max)(dataset.samples[index].shape) for index in split.train]
    return max(32 if crop else 64, int(np.median(sides)) // 32 * 32)


def steps_per_epoch(dataset: Dataset, split: Split, crop_size: int | None, batch_size: int) -> float:
    """With crops, an epoch draws as many pixels as the images hold."""
    if crop_size is None:
        return len(split.train) / batch_size
    return sum(max(1, math.prod(dataset.samples[index].shape) / crop_size**2) for index in split.train) / batch_size


def describe(settings: TrainSettings) -> str:
    """Resolved settings in a line."""
    start = "random weights" if settings.model in PLAIN else f"{settings.weights} weights"
    model = "your module" if settings.model == CUSTOM else f"{settings.model} from {start}"
    backbone = _FROZEN.get(settings.transfer or "", "")
    return (
        f"{model}{backbone}, on {settings.size} px {'crops' if settings.crop else 'images'}: {settings.steps} steps of "
        f"{settings.batch_size}, {settings.loss} loss, {settings.optimizer} at {settings.lr:g} ({settings.schedule}), "
        f"on {settings.device}"
    )


def default_recipe(dataset: Dataset, settings: TrainSettings) -> str:
    if settings.preset:
        return published(settings.preset).recipe
    if dataset.raster:
        return "eo-basic"
    return "any-way-up" if dataset.task == "segmentation" else "upright"
