"""Opening a data set: index its folder, survey its files unless that is already done, and judge what was found."""

import hashlib
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from augwise import files
from augwise.data import storage
from augwise.data.classes import Classes
from augwise.data.dataset import MERGES, Dataset, UnusableData
from augwise.data.formats.readers import AnyPath, with_sidecars
from augwise.data.layouts import Index, index_folder
from augwise.data.layouts.tables import canonical
from augwise.data.options import DataOptions
from augwise.data.records import Findings, Problem, Sample, some
from augwise.data.splits import Splits
from augwise.data.survey import Survey, survey
from augwise.errors import InputError, suggest

log = logging.getLogger(__name__)

_SHOWN = 5  # problems, where only `check` lists all


def open_dataset(path: AnyPath, options: DataOptions | None = None, *, like: Dataset | None = None) -> Dataset:
    """Works out what a folder holds, and checks every file. Raises `UnusableData` if training on it is impossible.

    With `like`, the folder is a test set: it is read with that data set's classes and bands.
    """
    options = options or DataOptions()
    found, dataset = Findings(), None
    try:
        index = index_folder(Path(path), options, found)
        index = _with_annotator(_with_classes(index, like) if like else index, options.annotators, found)
        surveyed = _survey_once(index, options, like, found)
        if not like:
            _judge_classes(surveyed, found)
        dataset = _assemble(index, surveyed, options, found)
    except InputError as error:
        found.refuse(str(error))
    problems = tuple(dict.fromkeys(found.problems))
    fatal = [problem for problem in problems if problem.fatal]
    if fatal or dataset is None:
        raise UnusableData(_summary(fatal, problems), problems, dataset)
    return dataset


def announce(dataset: Dataset, splits: Splits | None = None) -> None:
    """Logs what was found and decided, and the first warnings."""
    for note in (*dataset.notes, *(splits.notes if splits else ())):
        log.info("%s", note)
    for problem in dataset.problems[:_SHOWN]:
        log.warning("%s", problem.message)
    if len(dataset.problems) > _SHOWN:
        log.warning("There are %d more warnings. `augwise check` lists them all.", len(dataset.problems) - _SHOWN)


def _assemble(index: Index, surveyed: Survey, options: DataOptions, found: Findings) -> Dataset:
    rows = np.array([sample.row for sample in surveyed.samples])
    return Dataset(
        root=index.root,
        options=options,
        samples=surveyed.samples,
        classes=surveyed.classes,
        spec=surveyed.spec,
        columns={name: column[rows] for name, column in index.columns.items()},
        unlabelled=tuple(index.unlabelled),
        duplicates=surveyed.duplicates,
        fingerprint=_fingerprint(surveyed, options),
        notes=tuple(found.notes),
        problems=tuple(dict.fromkeys(found.problems)),
    )


def _summary(fatal: list[Problem], problems: tuple[Problem, ...]) -> str:
    if len(fatal) == 1 and fatal[0].file is None:
        fatal = fatal + [p for p in problems if not p.fatal][:1]  # it is often the cause
    lines = [problem.message for problem in fatal[:_SHOWN]]
    if len(fatal) > _SHOWN:
        lines.append(f"There are {len(fatal) - _SHOWN:,} more such problems. `augwise check` lists them all.")
    return "\n".join(lines)


def _with_classes(index: Index, like: Dataset) -> Index:
    """Numbers a test set's labels as the training set's are."""
    if (index.classes is None) != (like.task == "segmentation"):
        raise InputError(f"{index.root} is not labelled for {like.task}, as {like.root} is. Check --label and --masks.")
    if index.classes is None:
        return index
    known = {canonical(str(value)): number for number, value in enumerate(like.classes.values)}
    own = [canonical(str(value)) for value in index.classes.values]
    if unknown := [value for value in own if value not in known]:
        raise InputError(f"{index.root} has classes that {like.root} lacks: {some(unknown)}. Remove them.")
    samples = [replace(sample, label=known[own[sample.label or 0]]) for sample in index.samples]
    return replace(index, samples=samples, classes=like.classes)


def _with_annotator(index: Index, choice: str | None, found: Findings) -> Index:
    people = Counter(mask.annotator for sample in index.samples for mask in sample.masks)
    if choice in MERGES:
        if len(people) > 1 and not any(problem.fatal for problem in found.problems):
            how = {"soft": "their average", "random": "one of them at each draw"}.get(choice or "", "their majority")
            found.notes.append(f"There are {len(people)} annotators ({some(sorted(people))}). The target is {how}.")
        return index
    if choice not in people:
        names = [name for name in sorted(people) if name]
        known = (
            f"vote, soft, random or one of {', '.join(names)}" if names else "it only where images have several masks"
        )
        hint = suggest(choice or "", [*names, *filter(None, MERGES)])
        raise InputError(f"--annotators: no mask is by {choice!r}. Use {known}.{hint}")
    found.notes.append(
        f"The target is the mask by {choice}, who drew {people[choice]:,} of {len(index.samples):,} images."
    )
    return replace(index, samples=[s for s in index.samples if any(mask.annotator == choice for mask in s.masks)])


def _survey_once(index: Index, options: DataOptions, like: Dataset | None, found: Findings) -> Survey:
    """The saved survey, if no file has changed since; otherwise a new one."""
    given = (like.spec, like.classes) if like else (None, None)
    folder = storage.cache_folder(index.root)
    entry = folder / f"{_state(index, options, given)}.survey" if folder else None
    adapter = TypeAdapter(Survey)
    surveyed = None
    if entry:
        with suppress(OSError, ValidationError):
            surveyed = adapter.validate_json(entry.read_bytes())
            entry.touch()
    own = surveyed.findings if surveyed else Findings()
    try:
        if surveyed is None:
            surveyed = survey(index, options, own, *given)
            # A file that could not be read may be readable next time, with no change that shows.
            if entry and not any(p.fatal or "can't be read" in p.message for p in own.problems):
                with suppress(OSError, ValueError), files.atomic(entry) as draft:
                    draft.write_bytes(adapter.dump_json(surveyed))
    finally:
        found.add(own)
    return surveyed


def _state(index: Index, options: DataOptions, given: object) -> str:
    """A name for the files as they are now, for what was asked, and for the code that reads them."""
    state = hashlib.sha256(repr((options, given, index.classes, index.subjects)).encode())
    own = dict.fromkeys(path for s in index.samples for path in (*s.files, *(mask.path for mask in s.masks)))
    for path in [*chain.from_iterable(map(with_sidecars, own)), *sorted(Path(__file__).parent.rglob("*.py"))]:
        with suppress(OSError):
            status = path.stat()
            state.update(f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode(errors="replace"))
    state.update(repr([(_identity(sample), sample.row) for sample in index.samples]).encode())
    return state.hexdigest()[:32]


def _identity(sample: Sample) -> tuple[object, ...]:
    return sample.id, sample.label, sample.group, sample.split, [mask.annotator for mask in sample.masks]


def _fingerprint(surveyed: Survey, options: DataOptions) -> str:
    settings = surveyed.spec.model_dump_json(), surveyed.classes.model_dump_json(), options.annotators or "vote"
    described = repr((surveyed.digest, settings, list(map(_identity, surveyed.samples))))
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def _judge_classes(surveyed: Survey, found: Findings) -> None:
    samples, classes = surveyed.samples, surveyed.classes
    present = _samples_with(samples, classes)
    if np.count_nonzero(present) < 2:
        held = f"Every label is {classes.names[present.argmax()]!r}" if len(classes) else "No image has a label"
        raise InputError(f"{held}, so there is nothing to tell apart. Check --label, --masks and --classes.")
    if samples[0].label is not None and len(classes) > max(len(samples) * 0.8, 2):
        raise InputError(
            f"Nearly each image has a label of its own ({some(classes.names, 3)}). Choose another with --label."
        )
    for number in np.flatnonzero(present < 2).tolist():
        holder = next((s for s in samples if s.label == number or (s.counts and s.counts[number])), None)
        if holder is None:
            found.warn(f"No sample has the class {classes.names[number]!r}.")
        elif len(samples) > 1:
            path = holder.masks[0].path if holder.masks else holder.files[0]
            where = f"one patch of {path}" if holder.window else path
            found.warn(
                f"Only {where} has the class {classes.names[number]!r}, so it can't be both learned and scored.", path
            )


def _samples_with(samples: tuple[Sample, ...], classes: Classes) -> np.ndarray:
    if samples[0].label is None:
        return np.count_nonzero([sample.counts for sample in samples], axis=0)
    return np.bincount([sample.label or 0 for sample in samples], minlength=len(classes))
