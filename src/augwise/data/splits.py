"""Train, validation and test splits: stratified by class, and never through a group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from augwise import files
from augwise.data.dataset import Dataset
from augwise.data.records import ENOUGH_GROUPS, some
from augwise.errors import InputError

FORMAT = 1
_HELD_OUT = 0.15  # each of validation and test
_GROUPS_FOR_TEST = 30
_GROUPS_FOR_ONE_SPLIT = 100
_FOLDS = 5

Indices = tuple[int, ...]


class Split(BaseModel):
    """Places in `Dataset.samples`."""

    model_config = ConfigDict(frozen=True)

    train: Indices
    val: Indices
    test: Indices = ()


class Splits(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    fingerprint: str
    seed: int
    groups: int
    folds: tuple[Split, ...]  # one split, or several that take turns to validate and share their test set
    notes: tuple[str, ...] = ()

    @property
    def approximate(self) -> bool:
        """Folds share training data, so an interval over them is not exact."""
        return len(self.folds) > 1

    @property
    def verdict(self) -> bool:
        return self.groups >= ENOUGH_GROUPS

    def replicate(self, number: int) -> Split:
        return self.folds[number % len(self.folds)]

    def save(self, path: Path) -> None:
        files.write_text(path, self.model_dump_json())

    @classmethod
    def load(cls, path: Path, dataset: Dataset) -> "Splits":
        try:
            splits = cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} can't be read as splits. Remove it to make them again.") from error
        if splits.format > FORMAT:
            raise InputError(f"{path} was written by a newer augwise (format {splits.format}). Upgrade augwise.")
        if splits.fingerprint != dataset.fingerprint:
            raise InputError(
                f"{path} was made for other data or options than {dataset.root} has now. Use a new folder."
            )
        return splits


def make_splits(dataset: Dataset, seed: int = 0, *, folds: int | None = None, hold_out_test: bool = True) -> Splits:
    """70/15/15 by groups, keeping any split that the user gave.

    Under 100 groups, or with `folds`, validation rotates over folds. Under 30, no test set is held out.
    """
    given = _given(dataset)
    pool, val, test = given["train"], given["val"], given["test"]
    notes = [f"The given {name} split is kept." for name, part in (("validation", val), ("test", test)) if part]
    if folds and val:
        pool, val, notes = tuple(sorted(pool + val)), (), notes[1:]
    groups = len(_members(dataset, pool))
    if not pool or (groups < 2 and not val):
        remedy = "Use a smaller --patch" if dataset.samples[0].window else "Add images of other patients or scenes"
        raise InputError(
            f"{dataset.root} has {groups} group{'s' * (groups != 1)} of related or duplicate images to train on, so "
            f"nothing is left to validate on. {remedy}, or state the groups with --group."
        )
    carved = hold_out_test and not test and dataset.groups >= _GROUPS_FOR_TEST and groups >= ENOUGH_GROUPS
    if carved:
        pool, test = _deal(dataset, pool, (1 - _HELD_OUT, _HELD_OUT), (seed, 0))
    elif hold_out_test and not test:
        notes.append(f"With {dataset.groups} groups, no test set is held out.")
    if val:
        parts = [Split(train=pool, val=val, test=test)]
    elif folds or dataset.groups < _GROUPS_FOR_ONE_SPLIT:
        parts = [
            fold.model_copy(update={"test": test}) for fold in k_fold(dataset, pool, folds or min(_FOLDS, groups), seed)
        ]
        notes.append(f"Validation rotates over {len(parts)} folds of the {dataset.groups} groups.")
    else:
        share = _HELD_OUT / (1 - _HELD_OUT) if carved else _HELD_OUT
        train, val = _deal(dataset, pool, (1 - share, share), (seed, 1))
        parts = [Split(train=train, val=val, test=test)]
    notes += _missing_classes(dataset, parts)
    return Splits(
        fingerprint=dataset.fingerprint, seed=seed, groups=dataset.groups, folds=tuple(parts), notes=tuple(notes)
    )


def carried_over(splits: Splits, made_for: Dataset, dataset: Dataset) -> Splits:
    """The same splits for another labelling of the same images. A sample that only it has goes with its group."""

    def carry(split: Split) -> Split:
        names = {made_for.samples[index].id: part for part, indices in split for index in indices}
        groups = {sample.group: names[sample.id] for sample in dataset.samples if sample.id in names}
        parts = [names.get(sample.id) or groups.get(sample.group, "train") for sample in dataset.samples]
        return Split(**{part: tuple(i for i, own in enumerate(parts) if own == part) for part, _ in split})

    folds = tuple(map(carry, splits.folds))
    notes = tuple(_missing_classes(dataset, list(folds)))
    return Splits(fingerprint=dataset.fingerprint, seed=splits.seed, groups=dataset.groups, folds=folds, notes=notes)


def divided_groups(dataset: Dataset, split: Split) -> int:
    """How many groups lie in more than one part. Only a split that the user gave can have any."""
    held = Counter(group for _, indices in split for group in {dataset.samples[index].group for index in indices})
    return sum(parts > 1 for parts in held.values())


def k_fold(dataset: Dataset, indices: Sequence[int], folds: int, seed: int = 0) -> list[Split]:
    """Splits in which each of the samples validates once."""
    groups = len(_members(dataset, indices))
    if not 2 <= folds <= groups:
        raise InputError(f"{folds} folds can't be made from {groups} groups. Ask for between 2 and {groups}.")
    parts = _deal(dataset, indices, [1 / folds] * folds, (seed, 2))
    return [Split(train=tuple(sorted(set(indices) - set(part))), val=part) for part in parts]


def nested_subsets(
    dataset: Dataset, indices: Sequence[int], fractions: Sequence[float], seed: int = 0
) -> list[Indices]:
    """A subset for each fraction, of whole groups and with every class. Each holds all the smaller ones."""
    if not all(0 < fraction <= 1 for fraction in fractions):
        raise InputError(f"Fractions of the data must be above 0 and at most 1, not {some(fractions)}.")
    subsets: list[list[int]] = [[] for _ in fractions]
    for stratum in _strata(dataset, indices, (seed, 3)):
        before = np.cumsum([0, *map(len, stratum)])
        for subset, fraction in zip(subsets, fractions, strict=True):
            count = max(int(np.abs(before - fraction * before[-1]).argmin()), 1)
            subset += [index for group in stratum[:count] for index in group]
    return [tuple(sorted(subset)) for subset in subsets]


def presence(dataset: Dataset, indices: Iterable[int]) -> np.ndarray:
    """For each of the samples, whether it has each class."""
    samples = [dataset.samples[index] for index in indices]
    if dataset.task == "segmentation":
        return np.array([sample.counts for sample in samples]).reshape(-1, len(dataset.classes)) > 0
    return np.array([sample.label for sample in samples], int)[:, None] == np.arange(len(dataset.classes))


def _given(dataset: Dataset) -> dict[str, Indices]:
    """The user's splits. A sample that they don't place follows its group, or else trains."""
    held_out = {sample.group: sample.split for sample in dataset.samples if sample.split in ("val", "test")}
    parts = [sample.split or held_out.get(sample.group) or "train" for sample in dataset.samples]
    if "train" not in parts:  # a folder that is all `test` was given to be split
        parts = ["train"] * len(parts)
    return {name: tuple(n for n, part in enumerate(parts) if part == name) for name in ("train", "val", "test")}


def _members(dataset: Dataset, indices: Iterable[int]) -> list[list[int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    for index in indices:
        groups[dataset.samples[index].group].append(index)
    return list(groups.values())


def _strata(dataset: Dataset, indices: Sequence[int], key: tuple[int, int]) -> list[list[list[int]]]:
    """The groups in random order, gathered under the rarest class that each has, from the rarest stratum up."""
    has = presence(dataset, range(len(dataset)))
    by_rarity = np.argsort(has[list(indices)].sum(axis=0), kind="stable")
    rarest = has[:, by_rarity].argmax(axis=1).tolist()
    groups = _members(dataset, indices)
    strata = defaultdict(list)
    for number in np.random.default_rng([key[0] % 2**64, key[1]]).permutation(len(groups)).tolist():
        strata[min(rarest[index] for index in groups[number])].append(groups[number])
    return [strata[rank] for rank in sorted(strata)]


def _deal(dataset: Dataset, indices: Sequence[int], shares: Sequence[float], key: tuple[int, int]) -> list[Indices]:
    """Gives each group to the part that is furthest behind its share of the stratum."""
    parts: list[list[list[int]]] = [[] for _ in shares]
    totals = [0] * len(shares)
    for stratum in _strata(dataset, indices, key):
        held = [0] * len(shares)
        size = sum(map(len, stratum))
        # Only groups that could upset the balance go first: sorting them all would fill a small part with the smallest.
        for group in sorted(stratum, key=lambda group: -len(group) if len(group) > size * min(shares) / 4 else 0):
            half = len(group) / 2
            behind = [((held[n] + half) / share, totals[n] / share) for n, share in enumerate(shares)]
            part = behind.index(min(behind))
            parts[part].append(group)
            held[part] += len(group)
            totals[part] += len(group)
    for part_groups in parts:
        if not part_groups:
            part_groups.append(max(parts, key=len).pop())
    return [tuple(sorted(index for group in part for index in group)) for part in parts]


def _missing_classes(dataset: Dataset, folds: list[Split]) -> list[str]:
    has = presence(dataset, range(len(dataset)))
    notes = []
    for name, part in (("training", "train"), ("validation", "val"), ("test", "test")):
        lacking = np.array([~has[list(getattr(fold, part))].any(axis=0) for fold in folds if getattr(fold, part)])
        for number in np.flatnonzero(lacking.any(axis=0)) if lacking.size else ():
            where = f" in {lacking[:, number].sum()} of {len(folds)} folds" if len(folds) > 1 and part != "test" else ""
            notes.append(f"The class {dataset.classes.names[number]!r} is missing from the {name} split{where}.")
    return notes
