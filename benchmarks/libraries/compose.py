"""The four libraries that share the API of Albumentations 2.0.8."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from itertools import count
from typing import Any, ClassVar

import numpy as np

from benchmarks.libraries import Chosen, Library, Runner, Unsupported
from benchmarks.libraries.policies import POLICIES
from benchmarks.spec import Op, Sample, Workload

LAYOUTS = ("ToTensorV2", "cv2.split", "cv2.transpose", "numpy.transpose")

# What each choice of a setting adds to its op's arguments.
SHORTCUTS: dict[str, dict[str, Any]] = {
    "approximate": {"approximate": True},
    "approximate, one uniform field": {"approximate": True, "same_dxdy": True, "noise_distribution": "uniform"},
    "one uniform field": {"same_dxdy": True, "noise_distribution": "uniform"},
    "4x4 control grid": {"control_grid_shape": (4, 4)},
    "quarter-size map": {"map_resolution_range": (0.25, 0.25)},
}


class ComposeLibrary(Library):
    format_keyword = "format"
    target_options: ClassVar[dict[str, Any]] = {}

    def __init__(self) -> None:
        self.api: Any = import_module(self.modules[0])

    def arguments(self, op: Op) -> dict[str, Any]:
        return op.args

    def make(self, op: Op, chosen: Chosen) -> Any:
        if missing := {part.name for part in op.walk() if not hasattr(self.api, part.name)}:
            raise Unsupported(f"has no {', '.join(sorted(missing))}")
        members = [[self.make(member, chosen) for member in op.members]] if op.members else []
        shortcut = SHORTCUTS.get(chosen.get(op.name, ""), {})
        return getattr(self.api, op.name)(*members, p=op.p, **self.arguments(op) | shortcut)

    def targets(self, workload: Workload) -> dict[str, Any]:
        declared = {}
        if workload.source.boxes:
            declared["bbox_params"] = self.api.BboxParams(
                **{self.format_keyword: "pascal_voc"}, label_fields=["box_labels"], **self.target_options
            )
        if workload.source.keypoints:
            declared["keypoint_params"] = self.api.KeypointParams(**{self.format_keyword: "xy"}, **self.target_options)
        return declared

    @staticmethod
    def prepare(sample: Sample) -> dict[str, Any]:
        named = {"image": sample.image, "mask": sample.mask, "bboxes": sample.boxes, "keypoints": sample.keypoints}
        if sample.boxes is not None:
            named["box_labels"] = np.arange(len(sample.boxes))
        return {name: value for name, value in named.items() if value is not None}


class Augwise(ComposeLibrary):
    modules = ("augwise",)
    knows_nodata = True
    warm_calls = 100  # so that rarely drawn ops have loaded their kernels

    def make(self, op: Op, chosen: Chosen) -> Any:
        return self.api.recipe(op.name) if op.name == "derm-all" else super().make(op, chosen)

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        source, ops = workload.source, workload.ops
        if workload.side:
            ops += (workload.normalize(), Op("ToTensorV2"))
        made = [self.make(op, chosen) for op in ops]
        declared = self.targets(workload)
        if source.dtype != "uint8":
            declared["value_range"] = (0, source.top)
        if source.nodata is not None:
            declared["nodata"] = source.nodata
        pipe, keys = self.api.Compose(made, seed=0, **declared), count()

        def call(sample: dict[str, Any]) -> tuple[Any, Any]:
            out = pipe(**sample)
            return out["image"] if workload.side else np.ascontiguousarray(out["image"]), out.get("mask")

        def batch(samples: list[dict[str, Any]], threads: int) -> tuple[Any, Any]:
            masks = {"masks": [sample["mask"] for sample in samples]} if source.mask else {}
            out = pipe.batch(images=[sample["image"] for sample in samples], **masks, key=next(keys), threads=threads)
            return out["images"], out.get("masks")

        return Runner(self.prepare, call, batch)


class Albumentations(ComposeLibrary):
    modules: ClassVar[tuple[str, ...]] = ("albumentations", "albucore")
    target_options: ClassVar = {"check_each_transform": False}
    settings: ClassVar = {
        "ElasticTransform": ("exact", "approximate", "approximate, one uniform field"),
        "Normalize": LAYOUTS,
        "to float": ("first", "after the geometry"),
    }

    def __init__(self) -> None:
        super().__init__()
        import_module("cv2").setNumThreads(1)

    def spelled_out(self, workload: Workload) -> Workload:
        ops = [POLICIES[op.name](workload, **op.args) if op.name in POLICIES else op for op in workload.ops]
        return replace(workload, ops=tuple(ops))

    def applies(self, setting: str, workload: Workload) -> bool:
        return workload.source.dtype == "uint16"

    def pipeline(self, workload: Workload, chosen: Chosen) -> Any:
        ops, top = list(workload.ops), workload.source.top
        if workload.source.dtype == "uint16":  # their pixel ops take uint8 or float32 in 0..1
            top = 1.0
            if "to float" in self.settings:
                geometric = [isinstance(self.make(op, chosen), self.api.DualTransform) for op in ops]
                place = 0 if chosen.get("to float", "first") == "first" else [*geometric, False].index(False)
                ops.insert(place, Op("ToFloat", max_value=workload.source.top))
        if workload.side:
            ops.append(workload.normalize(top))
            if chosen["Normalize"] == "ToTensorV2":
                ops.append(Op("ToTensorV2"))
        # Only a strict pipeline refuses a misspelt argument, but it checks more on each call.
        self.api.Compose([self.make(op, chosen) for op in ops], strict=True, **self.targets(workload))
        made = [self.make(op, chosen) for op in ops]
        return self.api.Compose(made, seed=0, is_check_shapes=False, **self.targets(workload))

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        pipe = self.pipeline(workload, chosen)
        finish: Any = _to_tensor(chosen["Normalize"]) if workload.side else np.ascontiguousarray

        def call(sample: dict[str, Any]) -> tuple[Any, Any]:
            out = pipe(**sample)
            return finish(out["image"]), out.get("mask")

        return Runner(self.prepare, call)


class AlbumentationsX(Albumentations):
    """Written from its public call signatures alone: its licence is the AGPL."""

    format_keyword = "coord_format"
    settings: ClassVar = Albumentations.settings | {
        "ElasticTransform": ("its own defaults", "4x4 control grid"),
        "GridDistortion": ("full-size map", "quarter-size map"),
        "OpticalDistortion": ("full-size map", "quarter-size map"),
    }
    suffixed = ("brightness", "contrast", "saturation", "hue", "alpha", "lightness")
    # Where its defaults are not those of 2.0.8.
    defaults: ClassVar = {"GaussNoise": {"per_channel": True}, "RandomBrightnessContrast": {"brightness_by_max": True}}

    def arguments(self, op: Op) -> dict[str, Any]:
        if op.name == "ElasticTransform":  # a spline on a control grid, with no alpha or sigma
            return {name: value for name, value in op.args.items() if name == "border_mode"}
        renamed = {"limit": "angle_range"} | {name: f"{name}_range" for name in self.suffixed}
        given = {renamed.get(name, name.replace("_limit", "_range")): value for name, value in op.args.items()}
        return self.defaults.get(op.name, {}) | given


class Augrs(Albumentations):
    modules = ("augrs",)
    settings: ClassVar = {
        "ElasticTransform": ("its own coarse grid", "one uniform field", "approximate, one uniform field"),
        "Normalize": LAYOUTS[1:],
    }

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        runner = super().build(workload, chosen)
        if workload.source.dtype == "uint16":  # it has no ToFloat
            gain = np.float32(1 / workload.source.top)
            return Runner(self.prepare, lambda sample: runner.call(sample | {"image": sample["image"] * gain}))
        pipe, torch = self.pipeline(workload, chosen), import_module("torch")

        def batch(samples: list[dict[str, Any]], threads: int) -> tuple[Any, Any]:
            masks = {"mask": [sample["mask"] for sample in samples]} if workload.source.mask else {}
            outs = pipe.augment_batch([sample["image"] for sample in samples], **masks, num_threads=threads)
            images = np.empty((len(outs), workload.source.bands, workload.side, workload.side), np.float32)
            write = _layout_writer(chosen["Normalize"])
            for out, planes in zip(outs, images, strict=True):
                write(out["image"], planes)
            return torch.from_numpy(images), np.stack([out["mask"] for out in outs]) if masks else None

        return runner._replace(batch=batch)


def _layout_writer(way: str) -> Callable[[np.ndarray, np.ndarray], Any]:
    """A function that copies an HWC array into a CHW one."""
    cv2 = import_module("cv2")
    return {
        "cv2.split": lambda image, out: cv2.split(image, list(out)),
        "cv2.transpose": lambda image, out: cv2.transpose(image.reshape(-1, len(out)), out.reshape(len(out), -1)),
        "numpy.transpose": lambda image, out: np.copyto(out, image.transpose(2, 0, 1)),
    }[way]


def _to_tensor(way: str) -> Callable[[Any], Any]:
    if way == "ToTensorV2":
        return lambda tensor: tensor.contiguous()
    write, from_numpy = _layout_writer(way), import_module("torch").from_numpy

    def finish(image: np.ndarray) -> Any:
        height, width, bands = image.shape
        if bands == 1:
            return from_numpy(image.reshape(1, height, width))
        out = np.empty((bands, height, width), np.float32)
        write(image, out)
        return from_numpy(out)

    return finish
