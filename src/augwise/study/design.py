"""A study's design: its arms, crossed with the conditions under which each is trained."""

import hashlib
import itertools
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from augwise.data import DataOptions, Dataset, Split, Splits, announce, make_splits, nested_subsets, open_dataset
from augwise.data.splits import carried_over
from augwise.errors import InputError
from augwise.study.arms import Arm
from augwise.study.options import DATA_FACTORS
from augwise.study.other_source import open_other_source
from augwise.train.settings import TrainSettings


def digest(*parts: object) -> str:
    """A short, stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Condition:
    """One level of every crossed factor. A study that crosses nothing has one condition, with no levels."""

    levels: dict[str, str]
    dataset: Dataset
    splits: Splits
    settings: TrainSettings
    other_source: Dataset | None = None

    @property
    def name(self) -> str:
        return ", ".join(f"{factor.replace('_', ' ')} {level}" for factor, level in self.levels.items())

    def split(self, replicate: int) -> Split:
        split = self.splits.replicate(replicate)
        if (level := self.levels.get("train_size", "all")) == "all":
            return split
        if (size := int(level)) > len(split.train):
            raise InputError(f"train_size {size} is more than the {len(split.train)} training samples. Write 'all'.")
        (subset,) = nested_subsets(self.dataset, split.train, [size / len(split.train)])
        return Split(train=subset, val=split.val, test=split.test)

    @cached_property
    def groups(self) -> np.ndarray:
        return groups_of(self.dataset)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything on disk that could change a score."""
        return digest(
            self.settings.weights_stamp(),
            self.dataset.fingerprint,
            self.splits.model_dump_json(),
            self.levels.get("train_size"),
            self.other_source and self.other_source.fingerprint,
        )


@dataclass(frozen=True)
class Design:
    arms: tuple[Arm, ...]
    conditions: tuple[Condition, ...]

    @property
    def baseline(self) -> str:
        return self.arms[0].name

    def arm(self, name: str) -> Arm:
        return {arm.name: arm for arm in self.arms}[name]


def groups_of(dataset: Dataset) -> np.ndarray:
    return np.array([str(sample.group) for sample in dataset.samples])


def open_conditions(
    data: Path, source: DataOptions, settings: TrainSettings, cross: dict[str, tuple[str, ...]], test: Path | None
) -> tuple[Condition, ...]:
    """Reads the data once for each way of labelling it. All share the first one's splits, and so its test images."""
    conditions: list[Condition] = []

    @cache
    def opened(options: DataOptions) -> tuple[Dataset, Splits, Dataset | None]:
        dataset = open_dataset(data, options)
        first = conditions[0] if conditions else None
        splits = carried_over(first.splits, first.dataset, dataset) if first else make_splits(dataset)
        announce(dataset, splits)
        return dataset, splits, open_other_source(test, dataset, splits) if test else None

    for combination in itertools.product(*cross.values()):
        levels = dict(zip(cross, combination, strict=True))
        crossed = _crossed(settings, levels)
        of_data = {factor: level for factor, level in levels.items() if factor in DATA_FACTORS}
        dataset, splits, other = opened(source.model_copy(update=of_data))
        conditions.append(Condition(levels, dataset, splits, crossed, other))
        for fold in range(len(splits.folds)):
            conditions[-1].split(fold)  # Refuses a size that some fold lacks, before any training.
    return tuple(conditions)


def _crossed(settings: TrainSettings, levels: dict[str, str]) -> TrainSettings:
    try:
        return settings.replace(**{name: level for name, level in levels.items() if name in TrainSettings.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"--cross {'.'.join(map(str, first['loc'][:1]))}={first['input']}: {first['msg']}") from None
