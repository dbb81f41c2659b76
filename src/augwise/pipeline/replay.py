"""Repeating one call's draws on other targets, as Albumentations spells it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from augwise.engine.keys import Key
from augwise.errors import InputError
from augwise.ops.frame import Frame
from augwise.pipeline.compose import Compose
from augwise.pipeline.sample import Sample


@dataclass(frozen=True)
class Replay:
    """What fixes a call's draws: its pipeline and key, and the masks and boxes that a crop may have looked at."""

    pipe: "ReplayCompose"
    key: Key
    size: tuple[int, ...]
    masks: list[np.ndarray]
    boxes: dict[str, np.ndarray]


class _Repeated(Sample):
    first: Replay

    def frame_for(self, image: np.ndarray) -> Frame:
        frame = super().frame_for(image)
        frame.source_masks = self.first.masks
        frame.source_boxes = np.concatenate(list(self.first.boxes.values())) if self.first.boxes else None
        return frame


class ReplayCompose(Compose):
    """A `Compose` whose results also hold "replay". `ReplayCompose.replay(result["replay"], image=other)` repeats the
    draws on other targets of the same size. To read the drawn values, see `save_applied_params`.
    """

    def __call__(self, *positional: Any, key: Key | None = None, **targets: Any) -> dict[str, Any]:
        key = self._start(key)[0]
        result = super().__call__(*positional, key=key, **targets)
        sample = Sample(self, self._kinds, targets)
        return result | {"replay": Replay(self, key, sample.size, [mask.copy() for mask in sample.masks], sample.boxes)}

    @staticmethod
    def replay(saved_augmentations: Replay, **targets: Any) -> dict[str, Any]:
        first = saved_augmentations
        if not isinstance(first, Replay):
            raise InputError('replay takes the "replay" of a result from augwise\'s ReplayCompose.')
        pipe, path = first.pipe, first.pipe._start(first.key)[1]
        sample = _Repeated(pipe, pipe._kinds, targets)
        if sample.size != first.size:
            raise InputError(f"The replay was drawn for an image of size {first.size}, but this one is {sample.size}.")
        sample.first = first
        return sample.run(pipe._chosen(0, path), path)[0] | {"replay": first}
