"""Augmented copies on disk, for other trainers."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from augwise import files, recipes
from augwise.data import Cache, DataOptions, Dataset, Split, announce, band_statistics, make_splits, open_dataset
from augwise.data.copies import Copier, Variant, Written, operators
from augwise.data.loader import fitted
from augwise.data.work import each
from augwise.errors import InputError
from augwise.pipeline import Compose

log = logging.getLogger(__name__)

FORMAT = 1
_MOST_FILES = 10_000_000
_HEADINGS = ("file", "mask", "label", "split", "source", "window", "group_id", "operator", "key", "georeferenced")


@dataclass(frozen=True)
class Exported:
    out: Path
    table: Path
    copies: int
    originals: int


def export(
    data: str | PathLike[str],
    out: str | PathLike[str],
    recipe: str | PathLike[str] | Compose | None = None,
    source: DataOptions | None = None,
    *,
    copies: int = 1,
    per_operator: bool = False,
    originals: bool = False,
    seed: int = 0,
) -> Exported:
    """Writes `copies` augmented copies of each training sample into the new or empty folder `out`.

    With `per_operator`, each of the recipe's operators gets that many of its own. With `originals`, or with no recipe,
    the samples of all splits are written untouched: that is how scenes are cut into georeferenced patches.
    """
    out = Path(out)
    if out.exists() and (not out.is_dir() or any(not path.name.startswith(".") for path in out.iterdir())):
        raise InputError(f"{out} is not an empty folder, and export never overwrites. Give a new one.")
    if copies < 1:
        raise InputError(f"--copies must be 1 or more, not {copies}.")
    if recipe is None and (copies > 1 or per_operator):
        raise InputError("Copies need a recipe. Pass --recipe; `augwise recipes` lists them.")
    pipe = recipe if recipe is None or isinstance(recipe, Compose) else recipes.recipe(recipe)
    if pipe and pipe.mixes:
        mixers = ", ".join(dict.fromkeys(type(op).__name__ for op in pipe.leaves() if op.family == "mixing" and op.p))
        raise InputError(
            f"--recipe: {mixers} mixes samples and their labels, but an exported copy has one source. Remove it from "
            "the recipe (`augwise recipes NAME` prints one to edit), and mix in your trainer with pipe.collate."
        )
    dataset = open_dataset(data, source)
    split = _split(dataset)

    mirrored = pipe.mirror_classes if pipe else ()  # the saved recipe is for the labels' own values
    pipe = pipe and _for_files(pipe, dataset, split, seed)
    ways = [] if pipe is None else operators(pipe) if per_operator else [("", pipe)]
    if pipe and not ways:
        raise InputError(f"--per-operator: the recipe {pipe.name} has no operators.")
    if len(ways) * copies * len(split.train) > _MOST_FILES:
        raise InputError(f"--copies {copies} would write over {_MOST_FILES:,} images. Ask for fewer.")
    augmented = [Variant(way, name, number) for number, (name, way) in enumerate(ways * copies)]
    untouched = [Variant()] if originals or pipe is None else []
    variants = {"train": untouched + augmented, "val": untouched, "test": untouched}

    with _building(out) as draft:
        files.write_csv(draft / "export.csv", [_HEADINGS, *_write(dataset, split, variants, draft)])
        held = {name: [dataset.samples[index].id for index in indices] for name, indices in split}
        files.write_text(draft / "export.json", json.dumps({"format": FORMAT, "seed": seed, "splits": held}, indent=1))
        if pipe:
            recipes.save(pipe.replace(mirror_classes=mirrored), draft / "recipe.yaml")
    return Exported(out, out / "export.csv", len(augmented) * len(split.train), len(untouched) * len(dataset))


def _split(dataset: Dataset) -> Split:
    if dataset.groups == 1 and not any(sample.split for sample in dataset.samples):
        announce(dataset)
        log.warning("The samples are all one group, so nothing can be held out: all of them go to train.")
        return Split(train=tuple(range(len(dataset))), val=())
    splits = make_splits(dataset)
    announce(dataset, splits)
    return splits.replicate(0)


def _for_files(pipe: Compose, dataset: Dataset, split: Split, seed: int) -> Compose:
    """The recipe as it can be stored in image files, with the training split's value ranges."""
    pipe = fitted(pipe.keeping(lambda op: not op.finishes), dataset).replace(seed=seed)
    if dataset.spec.dtype != "uint8" and pipe.value_range is None:
        pipe = pipe.replace(value_range=band_statistics(Cache(dataset, limit=0), split.train).value_range)
    # Other trainers may know no ignored value, so invented pixels are background unless the labels already have one.
    plain = dataset.classes.has_background and not dataset.classes.ignored
    return pipe.replace(ignore_index=None) if plain else pipe


@contextmanager
def _building(out: Path) -> Iterator[Path]:
    """A hidden folder whose contents move into `out` once all are written."""
    draft = out / ".draft-export"
    with files.naming_full_disk(out), files.held(out):
        try:
            yield draft
            for path in sorted(draft.iterdir(), key=lambda path: path.name == "export.csv"):  # the table means done
                path.rename(out / path.name)
        finally:
            files.remove(draft)


def _write(dataset: Dataset, split: Split, variants: dict[str, list[Variant]], out: Path) -> list[tuple[object, ...]]:
    """Returns the table's rows."""
    copier = Copier(dataset)
    jobs = [(name, index) for name, indices in split if variants[name] for index in indices]
    results = each(lambda job: copier.write(job[1], variants[job[0]], out / job[0]), jobs, "Writing copies")
    with closing(results):  # after a fault, the threads must stop before their folders are removed
        done = zip(jobs, results, strict=True)
        return [_row(dataset, index, name, copy) for (name, index), written in done for copy in written]


def _row(dataset: Dataset, index: int, part: str, copy: Written) -> tuple[object, ...]:
    def final(path: Path) -> str:
        return f"{part}/{path.parent.name}/{path.name}"

    sample = dataset.samples[index]
    return (
        final(copy.image),
        ";".join(map(final, copy.masks)),
        copy.label,
        part,
        Path(os.path.relpath(sample.files[0], dataset.root)).as_posix(),
        " ".join(map(str, sample.window or ())),
        sample.group,
        copy.variant.operator,
        " ".join(map(str, copy.variant.key(index))) if copy.variant.pipe else "",
        "yes" if copy.georeferenced else "no",
    )
