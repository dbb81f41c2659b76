"""Runs a pipeline on one sample: the image, and every target that follows it."""

from collections.abc import Collection, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from augwise.engine.cpu.executor import run
from augwise.engine.points import mirrors
from augwise.engine.steps import Border, Field, Holes, Overlay, Paint, Step, Warp
from augwise.engine.units import units_of
from augwise.errors import InputError, suggest
from augwise.ops.base import Op
from augwise.ops.frame import Frame
from augwise.pipeline.arrays import as_image, as_mask, channels_first, check_many, is_tensor, to_tensor
from augwise.pipeline.mirror import swap_label, swap_planes, swap_values
from augwise.pipeline.settings import Settings

Members = Sequence[tuple[bytes, Op]]
_KINDS = ("image", "images", "mask", "masks", "soft_mask", "bboxes", "keypoints", "label")


def draw_frame(pipe: Settings, members: Members, frame: Frame, path: bytes) -> Frame:
    if pipe.ignore_index is not None:
        frame.ignore_index = pipe.ignore_index
    if pipe.frame:
        frame.scale = max(frame.height, frame.width) / pipe.frame
    for place, op in members:
        if op.p == 1:
            op.apply(frame, path + place)
        else:
            op.offer(frame, path + place)
    return frame


def new_frame(pipe: Settings, image: np.ndarray) -> tuple[Frame, np.ndarray]:
    """A frame for an HW or HWC image, and the image as HWC."""
    if image.ndim == 2:
        image = image[..., None]
    height, width, _ = image.shape
    return Frame(height, width, units_of(image, pipe.value_range, pipe.nodata, pipe.rgb)), image


def run_image(
    pipe: Settings,
    members: Members,
    frame: Frame,
    path: bytes,
    given: Any,
    image: np.ndarray,
    masks: Sequence[np.ndarray] = (),
) -> tuple[Any, list[np.ndarray]]:
    """Draws into a new frame, and runs its steps on the HW or HWC `image`. It comes back as it was `given`."""
    units, flat = frame.units, image.ndim == 2
    draw_frame(pipe, members, frame, path)
    tensor = frame.tensor or (given is not image and is_tensor(given))
    result, masks = run(frame.steps, image[..., None] if flat else image, units, masks, frame.ignore_index, tensor)
    if tensor:
        return to_tensor(result[0] if flat and not frame.tensor and len(result) == 1 else result, given), masks
    return result[..., 0] if flat and result.shape[2] == 1 else result, masks


def kinds_of(pipe: Settings) -> dict[str, str]:
    """The names that a call may use, and what each is."""
    kinds = {kind: kind for kind in _KINDS} | (pipe.additional_targets or {})
    for owner, params in ("bboxes", pipe.bbox_params), ("keypoints", pipe.keypoint_params):
        kinds |= dict.fromkeys((params and params.label_fields) or (), f"{owner} field")
    return kinds


def soft_steps(steps: Sequence[Step]) -> list[Step]:
    """A soft mask is interpolated through the geometry alone, and is 0 where pixels are invented."""
    followed: list[Step] = []
    for step in steps:
        if isinstance(step, (Warp, Field)):
            interpolation = step.interpolation and "linear"  # never overshoots
            followed.append(replace(step, border=step.border and Border(step.border.mode), interpolation=interpolation))
        elif isinstance(step, (Holes, Overlay)) and step.fill_mask is not None:
            followed.append(replace(step, fill=Paint()))
    return followed


def move_soft_mask(steps: Sequence[Step], soft: np.ndarray, name: str) -> np.ndarray:
    if soft.dtype.kind != "f":
        raise InputError(f"{name} must hold floats, such as class probabilities, not {soft.dtype}. Labels go in mask.")
    planes = np.atleast_3d(soft)
    moved = run(soft_steps(steps), planes, units_of(planes))[0]
    return moved if soft.ndim == 3 else moved[..., 0]


class Sample:
    """The targets of one call, read and checked."""

    def __init__(self, pipe: Settings, kinds: dict[str, str], targets: dict[str, Any]) -> None:
        self.pipe, self.kinds, self.targets = pipe, kinds, targets
        self.masks: list[np.ndarray] = []
        self.boxes: dict[str, np.ndarray] = {}
        self.given = self._first_image()
        self.image = as_image(self.given, "image")
        self._read_others()

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[:2]

    def _first_image(self) -> Any:
        targets = self.targets
        for name in targets:
            if name not in self.kinds:
                raise InputError(
                    f"Unknown target {name!r}.{suggest(name, self.kinds)} Declare further images or masks in "
                    "additional_targets, and the labels of boxes or keypoints in label_fields."
                )
        if "image" in targets:
            return targets["image"]
        check_many(targets.get("images", ()), "images")
        if not len(targets.get("images", ())):
            raise InputError("A call needs an image: pipe(image=image).")
        return targets["images"][0]

    def _read_others(self) -> None:
        for name, value in self.targets.items():
            kind = self.kinds[name]
            if kind == "mask":
                self.masks.append(as_mask(value, name, self.size))
            elif kind == "images":
                check_many(value, name)
            elif kind == "masks":
                if not (isinstance(value, Collection) or is_tensor(value)):
                    raise InputError(f"{name} must be a list or a stack of masks, not {type(value).__name__}.")
                self.masks += [as_mask(mask, f"{name}[{i}]", self.size) for i, mask in enumerate(value)]
            elif kind == "bboxes":
                self.boxes[name] = self._params(kind).read(value, name, *self.size)

    def _params(self, kind: str) -> Any:
        argument = "bbox_params" if kind == "bboxes" else "keypoint_params"
        if getattr(self.pipe, argument) is None:
            raise InputError(f"To move {kind}, give Compose {argument}, which say how they are written.")
        return getattr(self.pipe, argument)

    def frame_for(self, image: np.ndarray) -> Frame:
        frame = new_frame(self.pipe, image)[0]
        frame.source_masks = self.masks
        if self.boxes:
            frame.source_boxes = np.concatenate(list(self.boxes.values()))
        return frame

    def run(self, members: Members, path: bytes, log: list[Any] | None = None) -> tuple[dict[str, Any], Frame]:
        pipe, frame = self.pipe, self.frame_for(self.image)
        frame.applied = log
        image, masks = run_image(pipe, members, frame, path, self.given, self.image, self.masks)
        swaps = pipe.mirror_classes if pipe.mirror_classes and mirrors(frame.steps) else ()
        moved = iter([swap_values(mask, swaps) for mask in masks] if swaps else masks)
        result: dict[str, Any] = {}
        for name, value in self.targets.items():
            kind = self.kinds[name]
            if name == "image":
                result[name] = image
            elif kind == "mask":
                result[name] = _mask_like(next(moved), value, frame)
            elif kind == "masks":
                result[name] = _many_like([_mask_like(next(moved), mask, frame) for mask in value], value)
            elif kind == "image":
                result[name] = self._run_further(value, name, members, path)
            elif kind == "images":
                result[name] = _many_like([self._run_further(one, name, members, path) for one in value], value)
            elif kind == "soft_mask":
                soft = move_soft_mask(frame.steps, as_mask(value, name, self.size), name)
                result[name] = _mask_like(swap_planes(soft, swaps) if soft.ndim == 3 else soft, value, frame, True)
            elif kind == "label":
                result[name] = swap_label(value, swaps) if swaps else value
            elif kind in ("bboxes", "keypoints"):
                result |= self._follow(kind, name, frame, swaps)
            elif kind.split()[0] not in self.targets:
                raise InputError(f"{name} labels {kind.split()[0]}, which were not given.")
        return result, frame

    def _run_further(self, given: Any, name: str, members: Members, path: bytes) -> Any:
        """The same streams give the same draws, sized for this image's own bands and range."""
        image = as_image(given, name)
        if image.shape[:2] != self.size:
            raise InputError(f"{name} has shape {image.shape}, but the image is {self.size[0]}x{self.size[1]}.")
        return run_image(self.pipe, members, self.frame_for(image), path, given, image)[0]

    def _follow(self, kind: str, name: str, frame: Frame, swaps: Any) -> dict[str, Any]:
        params, given = self._params(kind), self.targets[name]
        fields: Sequence[str] = (params.label_fields or ()) if name == kind else ()
        if kind == "bboxes":
            rows, kept = params.follow(frame.steps, given, self.boxes[name], frame.height, frame.width)
            sources = kept
            for row in rows if swaps and not fields else ():  # with label fields, the classes are in the first
                row[4:5] = swap_values(row[4:5], swaps)
        else:
            rows, kept, sources = params.follow(frame.steps, given, name, *self.size)
        result, paired = {name: rows}, getattr(params, "mirror_pairs", ())
        for field in fields:
            labels = self.targets.get(field)
            if not isinstance(labels, Sized) or len(labels) != len(given):
                raise InputError(
                    f"label_fields names {field!r}, so the call needs it, with one item for each of {name}."
                )
            labels = _items(labels, kept if paired and params.names_rows(field, labels) else sources)
            # Only the first field holds classes, and keypoints that trade rows have no need to trade them.
            result[field] = swap_values(labels, swaps) if swaps and field == fields[0] and not paired else labels
        return result


def _items(labels: Any, places: np.ndarray) -> Any:
    """By position, which indexing a table's column would not be."""
    if isinstance(labels, np.ndarray) or is_tensor(labels):
        return labels[places]
    listed = list(labels)
    return [listed[place] for place in places]


def _mask_like(mask: np.ndarray, given: Any, frame: Frame, planar: bool = False) -> Any:
    was_tensor = type(given) is not np.ndarray and is_tensor(given)
    if not (frame.tensor or was_tensor):
        return mask
    planar = mask.ndim == 3 and (planar or was_tensor or frame.transpose_mask)
    return to_tensor(channels_first(mask) if planar else mask, given)


def _many_like(items: list[Any], given: Any) -> Any:
    if isinstance(given, (list, tuple)) or not items:
        return items
    return to_tensor(np.stack([item.cpu() for item in items]), given) if is_tensor(items[0]) else np.stack(items)
