"""The pipeline that users call."""

import itertools
import secrets
from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np

from augwise.engine.explain import describe
from augwise.engine.keys import Key, fires, spell
from augwise.errors import InputError, suggest
from augwise.ops.base import Op
from augwise.ops.frame import Frame
from augwise.ops.identity import NoOp
from augwise.ops.mixing import Mixing
from augwise.pipeline.arrays import as_image, check_many, to_tensor
from augwise.pipeline.batch import Batch, torch_device
from augwise.pipeline.calls import next_key
from augwise.pipeline.containers import Container
from augwise.pipeline.draw import Draw
from augwise.pipeline.mixer import mix, probabilities
from augwise.pipeline.sample import Members, Sample, draw_frame, kinds_of, new_frame, run_image
from augwise.pipeline.settings import Settings
from augwise.pipeline.stage import Stage

_PLURALS = {"image": "images", "mask": "masks", "soft_mask": "soft_masks", "label": "labels"}


def _live_leaves(op: Op) -> Iterator[Op]:
    if op.p and isinstance(op, Container):
        for member in op.transforms:
            yield from _live_leaves(member)
    elif op.p:
        yield op


def _mixers(op: Op) -> list[Mixing]:
    return [leaf for leaf in _live_leaves(op) if isinstance(leaf, Mixing)]


def _finishes(op: Op) -> bool:
    return any(leaf.finishes for leaf in _live_leaves(op))


def _finishing(members: Members) -> Members:
    """What a skipped pipeline still runs: it normalises and makes tensors, so that its results stay of one kind."""
    return [(place, op.keeping(lambda leaf: leaf.finishes)) for place, op in members if _finishes(op)]


class Compose(Settings):
    """A pipeline. Its ops draw in order, and what they drew runs in as few passes over the pixels as it can.

    - `seed`: with a call's `key`, fixes every draw, in any process.
    - `value_range`: (low, high), or one pair per band. Strengths scale with it, and results are clipped to it. Without
      it, uint8 has 0..255, and other images the smallest interval that holds 0, 1 and their values.
    - `nodata`: a value, or one per band, that stays as it is and harms no neighbour. NaN always counts.
    - `ignore_index`: the label that masks get where pixels are invented.
    - `rgb`: which bands are red, green and blue, counted from 0. By default the first three.
    - `num_classes`: needed where mixing turns class numbers into probabilities.
    - `bbox_params`, `keypoint_params`, `additional_targets`: further targets, by name.
    - `mirror_classes`: pairs of left and right classes, which trade places in masks and labels under a mirror.
    - `save_applied_params`: adds "applied_transforms" and "draw" to each result.
    - `frame`: the longer side that the ops were written for. Their lengths in pixels then scale with the image.
    - `oversample`: a class, or "rarest", for the loader to draw more often.

    A pipeline takes the seed and the settings about data that it leaves out from the pipelines nested in it.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        self.__dict__["_calls"] = itertools.count()
        self.__dict__["_entropy"] = secrets.randbits(64) if self.seed is None else 0
        self._stages  # noqa: B018 - refuses now what can't be mixed

    def __call__(self, *positional: Any, key: Key | None = None, **targets: Any) -> dict[str, Any]:
        """Augments `image` and what goes with it: mask, masks, images, soft_mask, bboxes, keypoints, label."""
        if positional:
            raise InputError("Name each target: pipe(image=image, mask=mask).")
        if len(self._stages) > 1:
            raise InputError(
                f"{type(_mixers(self)[0]).__name__} mixes samples, so a single call can't run it. Use pipe.batch(...), "
                "or pipe.per_sample in the Dataset with collate_fn=pipe.collate in the DataLoader."
            )
        key, path = self._start(key)
        members = self._chosen(0, path)
        if len(targets) == 1 and "image" in targets and not self.save_applied_params:
            image = as_image(given := targets["image"], "image")
            return {"image": run_image(self, members, new_frame(self, image)[0], path, given, image)[0]}
        sample = Sample(self, self._kinds, targets)
        result, frame = sample.run(members, path, [] if self.save_applied_params else None)
        if frame.applied is not None:
            result |= {"applied_transforms": frame.applied, "draw": self._record(key, sample, frame)}
        return result

    def draw(self, *, key: Key, **targets: Any) -> Draw:  # type: ignore[override]
        """What the call with this key and these targets draws, without touching a pixel of the image."""
        key, path = self._start(key)
        sample = Sample(self, self._kinds, targets)
        frame = sample.frame_for(sample.image)
        frame.applied = []
        for stage in range(len(self._stages)):
            frame.batch_masks = sample.masks or None
            draw_frame(self, self._chosen(stage, path), frame, path)
        return self._record(key, sample, frame)

    def batch(
        self,
        images: Any = None,
        masks: Any = None,
        labels: Any = None,
        soft_masks: Any = None,
        *,
        key: Key | None = None,
        threads: int | None = None,
        num_classes: int | None = None,
        executor: Literal["numba", "torch"] | None = None,
        **unknown: Any,
    ) -> dict[str, Any]:
        """Augments a list of arrays, an NHWC array or an NCHW tensor, on threads, and returns them stacked.

        Sample i is what `pipe(key=(key, i))` gives, mixing aside. The result doesn't depend on `threads`.
        Tensors on a GPU are worked on there, by PyTorch, and all else by Numba, unless `executor` says which.
        """
        for name in unknown:
            if name in ("bboxes", "keypoints"):
                raise InputError(f"batch doesn't move {name}. Call the pipeline on one sample at a time.")
            takes = [*_PLURALS.values(), "key", "threads", "num_classes", "executor"]
            raise InputError(f"batch has no argument {name!r}.{suggest(name, takes)} It takes {', '.join(takes)}.")
        check_many(images, "images")
        if (device := torch_device(images, executor)) is not None:
            from augwise.pipeline.device import DeviceBatch

            given = {"images": images, "masks": masks, "soft_masks": soft_masks, "labels": labels}
            return DeviceBatch(self, device, key, **given).run(num_classes)
        batch = Batch.read(images, masks, soft_masks, labels)
        return self._run_batch(batch, key, threads, num_classes, skip_first=False).finish(images[0])

    @cached_property
    def per_sample(self) -> "Compose":
        """The ops before the first that mixes, normalises or makes tensors, for a Dataset. `collate` does the rest.

        A pipeline that doesn't mix is its own `per_sample`.
        """
        return self.copy(transforms=[op for _, op in self._stages[0][: self._handover]]) if self.mixes else self

    @property
    def from_mixing_on(self) -> "Compose":
        """The ops that `per_sample` leaves out."""
        return self.copy(transforms=[op for stage in self._stages for _, op in stage][self._handover :])

    def collate(self, samples: Sequence[Any]) -> Any:
        """A DataLoader's `collate_fn`, for the results of `per_sample`: stacks them, mixes, and runs the remaining ops.

        Dictionaries give a dictionary with plural names, as from `batch`. (image, mask or label) pairs give a pair.
        """
        if not len(samples):
            raise InputError("collate needs at least one sample.")
        paired = isinstance(samples[0], (tuple, list))
        if paired and len(samples[0]) == 2:
            second = "mask" if np.ndim(samples[0][1]) >= 2 else "label"
            samples = [{"image": image, second: other} for image, other in samples]
        takes = f"collate takes (image, mask or label) pairs, or dictionaries of {', '.join(_PLURALS)}"
        if not all(isinstance(sample, dict) and "image" in sample for sample in samples):
            raise InputError(f"{takes}.")
        for name in (name for sample in samples for name in sample):
            if name not in _PLURALS or not all(name in sample for sample in samples):
                raise InputError(f"{takes}, all with the same names. Take {name!r} out of the samples.")
        columns = {
            plural: [s[name] for s in samples] if name in samples[0] else None for name, plural in _PLURALS.items()
        }
        batch = self._run_batch(Batch.read(**columns), None, None, None, skip_first=True)
        result = batch.finish(None)
        if not batch.tensor:  # a DataLoader's batches are tensors
            result = {name: to_tensor(a) if a.dtype.kind in "biuf" else a for name, a in result.items()}
        return tuple(result.values()) if paired else result

    def explain(self, shape: Sequence[int], dtype: Any = np.uint8) -> str:
        """The passes that run on an HW or HWC image of this shape, in a draw where every op fires."""
        try:
            image = np.broadcast_to(np.zeros((), dtype), tuple(shape))
        except (TypeError, ValueError):
            raise InputError("explain takes an image's shape and dtype: explain(image.shape, image.dtype).") from None
        sample = Sample(self, self._kinds, {"image": image})
        sample.masks = [np.broadcast_to(np.uint8(0), sample.size)]
        frame = sample.frame_for(sample.image)
        frame.always, frame.batch_masks, lines = True, sample.masks, []
        bands, rgb = frame.bands, frame.rgb
        for number, members in enumerate(self._stages):
            start, size = len(frame.steps), (frame.height, frame.width)
            if number % 2:
                lines.append(f"on the batch: {', '.join(type(m).__name__ for _, op in members for m in _mixers(op))}")
            else:
                lines += describe(draw_frame(self, members, frame, self._seed).steps[start:], *size)
        lines = [f"{number}. {line}" for number, line in enumerate(lines or ["pass: exact copy"], 1)]
        lines.append(
            f"Result: {frame.height}x{frame.width}x{frame.bands}, as {'a CHW tensor' if frame.tensor else 'an array'}."
        )
        coloured = ", ".join(dict.fromkeys(type(op).__name__ for op in _live_leaves(self) if op.needs_colour))
        if coloured and rgb is None:
            lines.append(f"{coloured}: the image is grey, so changes of hue and saturation are left out.")
        elif coloured and bands > 3:
            lines.append(f"{coloured}: colour changes act on the rgb bands {rgb}, and leave the others alone.")
        return "\n".join(lines)

    @property
    def mixes(self) -> bool:
        """Whether an op combines samples."""
        return len(self._stages) > 1

    @property
    def blends(self) -> bool:
        """Whether masks come back from `batch` as class probabilities."""
        return any(op.blends_masks for op in _mixers(self))

    def replace(self, **changes: Any) -> Self:
        """A copy with other arguments."""
        return self.copy(**changes)

    def offer(self, frame: Frame, path: bytes) -> bool:
        if super().offer(frame, path):
            return True
        for place, op in self._skipped[0]:
            op.offer(frame, path + place)
        return False

    def apply(self, frame: Frame, path: bytes) -> None:
        outer = frame.scale
        if self.frame:
            frame.scale = max(frame.height, frame.width) / self.frame
        super().apply(frame, path)
        frame.scale = outer

    @cached_property
    def _stages(self) -> list[list[tuple[bytes, Op]]]:
        """The ops in runs that alternate between single samples and mixing. Each mixing op is a run of its own."""
        stages: list[list[tuple[bytes, Op]]] = [[]]
        for place, op in self.members:
            if not _mixers(op):
                stages[-1].append((place, op))
            elif isinstance(op, Compose) and op.p == 1:
                stages[-1].append((place, op.copy(transforms=[member for _, member in op._stages[0]])))
                for stage in op._stages[1:]:
                    stages.append([(place + inner, Compose([member], frame=op.frame)) for inner, member in stage])
            elif all(isinstance(leaf, (Mixing, NoOp)) for leaf in _live_leaves(op)):
                stages += [[(place, op)], []]
            else:
                holder = f"a nested pipeline with p={op.p:g}" if isinstance(op, Compose) else type(op).__name__
                raise self.refuse(f"{holder} holds ops that mix beside ops that don't. List them apart.")
        return stages

    @cached_property
    def _skipped(self) -> list[Members]:
        return [_finishing(stage) for stage in self._stages]

    @cached_property
    def _handover(self) -> int:
        """How many ops `per_sample` runs. `collate` must get the input's own units, which the settings describe."""
        first = self._stages[0]
        return next((place for place, (_, op) in enumerate(first) if self.mixes and _finishes(op)), len(first))

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return kinds_of(self)

    @cached_property
    def _seed(self) -> bytes:
        return spell(self.seed or 0) + b":"

    def _start(self, key: Key | None) -> tuple[Key, bytes]:
        """The call's key, and the path that its streams start from."""
        if key is None:
            key = next_key(self.__dict__["_calls"], self.__dict__["_entropy"])
            return key, self._seed + b"%d,%d,%d," % key
        return key, self._seed + spell(key)

    def _chosen(self, stage: int, path: bytes) -> Members:
        if self.p == 1 or fires(path + b"?", self.p):
            return self._stages[stage]
        return self._skipped[stage]

    def _record(self, key: Key, sample: Sample, frame: Frame) -> Draw:
        size = (frame.height, frame.width)
        return Draw(key, frame.applied or [], frame.steps, sample.size, size, self.mirror_classes, self.ignore_index)

    def _run_batch(
        self, batch: Batch, key: Key | None, threads: int | None, classes: int | None, skip_first: bool
    ) -> Batch:
        path = self._start(key)[1]
        paths = [path + b"%d," % index for index in range(len(batch.images))]
        for stage, members in enumerate(self._stages):
            chosen = [members] * len(paths) if self.p == 1 else [self._chosen(stage, path) for path in paths]
            if skip_first and not stage:
                done = dict(members[: self._handover])
                chosen = [[(place, op) for place, op in ops if place not in done] for ops in chosen]
            last = stage == len(self._stages) - 1
            if stage % 2:
                batch = mix(self, chosen, batch, paths, threads)
            elif members or not stage or (last and batch.tensor):
                batch = Stage(self, chosen, batch, paths, last).run(threads)
            if stage == 0 and self.mixes:
                self._soften(batch, classes or self.num_classes)
        return batch

    def _soften(self, batch: Batch, classes: int | None) -> None:
        """Whether labels come back as probabilities depends on the pipeline alone, never on what was drawn."""
        if classes is not None and not (isinstance(classes, Integral) and classes > 0):
            raise InputError(f"num_classes must be a whole number above 0, not {classes!r}.")
        if batch.labels is not None and any(op.shares_labels for op in _mixers(self)):
            batch.labels = probabilities(batch.labels, 1, classes, self.ignore_index, "labels")
        if batch.masks is not None and self.blends:
            batch.blended_masks = probabilities(batch.masks, 3, classes, self.ignore_index, "masks")
