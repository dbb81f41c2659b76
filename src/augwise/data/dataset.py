"""A data set, opened: its samples and classes, and reading them at their own size."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from augwise.data.classes import IGNORE, Classes
from augwise.data.duplicates import Duplicate
from augwise.data.labels import resize_labels, vote
from augwise.data.names import natural
from augwise.data.options import DataOptions
from augwise.data.records import Annotation, Problem, Sample, Source
from augwise.data.spec import ImageSpec, valid_pixels
from augwise.errors import InputError

MERGES = (None, "vote", "soft", "random")  # any other value of `annotators` is a name


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """It holds no pixels and no open files, so it can be sent to other processes."""

    root: Path
    options: DataOptions
    samples: tuple[Sample, ...]
    classes: Classes
    spec: ImageSpec
    columns: dict[str, np.ndarray]  # the tables' cells as text, one for each sample
    unlabelled: tuple[Source, ...]
    duplicates: tuple[Duplicate, ...]
    fingerprint: str  # changes with any pixel, label, group or option, but not when the folder is moved
    notes: tuple[str, ...]  # what was found and decided
    problems: tuple[Problem, ...]  # none of them fatal

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"Dataset({self.root}: {self.task}, {len(self):,} samples, {len(self.classes)} classes)"

    @property
    def task(self) -> Literal["segmentation", "classification"]:
        return "segmentation" if self.samples[0].masks else "classification"

    @property
    def raster(self) -> bool:
        return self.spec.raster

    @cached_property
    def groups(self) -> int:
        return len({sample.group for sample in self.samples})

    @cached_property
    def annotators(self) -> tuple[str, ...]:
        """Their names, or none where there is only one."""
        names = {mask.annotator for sample in self.samples for mask in sample.masks}
        return tuple(sorted(names, key=natural)) if len(names) > 1 else ()

    def read_image(self, index: int) -> np.ndarray:
        """HWC, with the chosen bands."""
        sample = self.samples[index]
        return self.spec.read(sample.files, sample.window)

    def read_target(self, index: int) -> np.ndarray:
        """HW class indices at the labels' own size: the named annotator's, or else the majority's."""
        return vote(self.read_encoded(index, self.used_masks(index)), IGNORE)

    def read_masks(self, index: int) -> dict[str, np.ndarray]:
        """Every annotator's class indices, at the labels' own size."""
        masks = self.samples[index].masks
        return dict(zip((mask.annotator for mask in masks), self.read_encoded(index, masks), strict=True))

    def used_masks(self, index: int) -> tuple[Annotation, ...]:
        """The masks that the target is made from."""
        choice = self.options.annotators
        return tuple(mask for mask in self.samples[index].masks if choice in MERGES or mask.annotator == choice)

    def read_encoded(
        self, index: int, masks: tuple[Annotation, ...], image: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """Class indices, with IGNORE where the image has no valid band. Pass the image if it is already read."""
        encoded = [self.classes.read(mask) for mask in masks]
        if self.spec.may_have_gaps:
            valid = valid_pixels(self.read_image(index) if image is None else image, self.spec.nodata)
            for mask in encoded:
                mask[~resize_labels(valid, mask.shape)] = IGNORE
        return encoded


class UnusableData(InputError):
    """Training is impossible. The message has the first reasons, and `problems` has everything that was found."""

    def __init__(self, message: str, problems: tuple[Problem, ...] = (), rest: Dataset | None = None) -> None:
        super().__init__(message)
        self.problems = problems
        self.rest = rest  # the samples that have no fault, if they could be opened
