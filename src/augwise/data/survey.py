"""Opening every file of an index once: to name what is broken, settle the classes and bands, and find duplicates."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from augwise.data import duplicates, grouping, legend
from augwise.data.alignment import align
from augwise.data.classes import Classes
from augwise.data.duplicates import Duplicate
from augwise.data.formats import vectors
from augwise.data.formats.header import Header
from augwise.data.formats.readers import read_header
from augwise.data.grouping import Framed
from augwise.data.layouts import Index
from augwise.data.options import DataOptions
from augwise.data.records import Findings, PolygonLegend, Sample, some
from augwise.data.spec import ImageSpec, choose_spec, valid_pixels
from augwise.data.work import each
from augwise.errors import InputError

_GLANCE = (96, 96)  # the least that a JPEG is decoded at: four pixels for each of a thumbnail's


@dataclass(frozen=True)
class Survey:
    samples: tuple[Sample, ...]
    spec: ImageSpec
    classes: Classes
    duplicates: tuple[Duplicate, ...]
    digest: str  # of every sample's pixels and labels
    findings: Findings


@dataclass(frozen=True, slots=True)
class _Look:
    image_digest: bytes
    mask_digest: bytes
    thumbnail: np.ndarray
    tallies: list[legend.Tally]


def survey(
    index: Index,
    options: DataOptions,
    found: Findings,
    spec: ImageSpec | None = None,
    classes: Classes | None = None,
) -> Survey:
    """`spec` and `classes` are given for a test set, which has to be read as the training set was."""
    polygons = _polygon_legend(index, options)
    images = []
    for image, own in each(partial(_frame, polygons=polygons), index.samples, "Reading headers"):
        found.problems += own.problems
        images += [image] if image else []
    _require_some(images)
    spec = spec or choose_spec([i.sample.files[0] for i in images], [i.header for i in images], options, found)
    links = [link for way in index.subjects for link in grouping.links_by(way[i.sample.row] for i in images)]
    refused = {problem.file for problem in found.problems if problem.fatal}
    cut = [s for s in grouping.cut_and_group(images, links, options, found) if s.files[0] not in refused]

    samples, looks = [], []
    for sample, look in zip(cut, each(partial(_look, spec=spec), cut, "Checking files"), strict=True):
        if isinstance(look, InputError):
            _report_unreadable(look, sample, found)
        else:
            samples.append(sample)
            looks.append(look)
    _require_some(samples)
    if index.classes is None:
        tallies = [tally for look in looks for tally in look.tallies]
        classes = classes or legend.decide(tallies, options, found, polygons.names if polygons else ())
        legend.report_strays(tallies, classes, found)
        samples, looks = _with_counts(samples, looks, classes, found)
    classes = index.classes or classes
    assert classes is not None

    copies = duplicates.find_duplicates(np.stack([look.thumbnail for look in looks]), [k.image_digest for k in looks])
    _report_leaks(samples, copies, found)
    samples = grouping.regrouped(samples, [(copy.first, copy.second) for copy in copies])
    digest = hashlib.sha256(b"".join(look.image_digest + look.mask_digest for look in looks)).hexdigest()
    return Survey(tuple(samples), spec, classes, tuple(copies), digest, found)


def _require_some(usable: list) -> None:
    if not usable:
        raise InputError("No labelled image can be used.")


def _polygon_legend(index: Index, options: DataOptions) -> PolygonLegend | None:
    paths = {mask.path for s in index.samples for mask in s.masks if mask.path.suffix.lower() in vectors.SUFFIXES}
    if not paths:
        return None
    from augwise.data.polygons import choose_legend

    return choose_legend(sorted(paths), options.field)


def _frame(sample: Sample, polygons: PolygonLegend | None) -> tuple[Framed | None, Findings]:
    found = Findings()
    try:
        header = read_header(sample.files)
        owns: list[Header | PolygonLegend] = [
            polygons if polygons and mask.path.suffix.lower() in vectors.SUFFIXES else read_header(mask.path)
            for mask in sample.masks
        ]
    except InputError as error:
        _report_unreadable(error, sample, found)
        return None, found
    aligned = [align(mask, own, sample.files[0], header, found) for mask, own in zip(sample.masks, owns, strict=True)]
    masks = tuple(filter(None, aligned))
    if len(masks) < len(aligned):
        return None, found
    direct = [own if isinstance(own, Header) and not mask.grid else None for mask, own in zip(masks, owns, strict=True)]
    return Framed(replace(sample, masks=masks, shape=header.shape), header, direct), found


def _look(sample: Sample, spec: ImageSpec) -> _Look | InputError:
    try:
        image = spec.read(sample.files, sample.window, _GLANCE)
        valid = valid_pixels(image, spec.nodata) if spec.may_have_gaps and sample.masks else None
        tallies = [legend.tally(mask, valid) for mask in sample.masks]
    except InputError as error:
        return error
    # A patch stands for its own pixels, since its scene may be too large to read again for each.
    pixels = hashlib.sha256(image.data).digest() if sample.window else _file_digest(sample.files)
    labels = hashlib.sha256(b"".join(tally.digest for tally in tallies)).digest() if tallies else b""
    return _Look(pixels, labels, duplicates.thumbnail(image, spec.nodata), tallies)


def _file_digest(paths: tuple[Path, ...]) -> bytes:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return b"".join(digests)


def _report_unreadable(error: InputError, sample: Sample, found: Findings) -> None:
    """A damaged file costs one sample. Data of a kind that augwise doesn't learn from, such as volumes, stops it."""
    path = next((mask.path for mask in sample.masks if str(mask.path) in str(error)), sample.files[0])
    if error.__cause__:
        found.warn(f"{error} Until then it is left out.", path)
    else:
        found.refuse(str(error), path)


def _with_counts(
    samples: list[Sample], looks: list[_Look], classes: Classes, found: Findings
) -> tuple[list[Sample], list[_Look]]:
    """The samples that have labelled pixels, each with its count of every class."""
    kept, kept_looks, empty_patches = [], [], 0
    for sample, look in zip(samples, looks, strict=True):
        counts = np.ceil(np.mean([legend.class_counts(tally, classes) for tally in look.tallies], axis=0)).astype(int)
        if counts.any():
            kept.append(replace(sample, counts=tuple(counts.tolist())))
            kept_looks.append(look)
        elif sample.window:
            empty_patches += 1
        else:
            found.warn(
                f"{sample.masks[0].path} labels no valid pixel of its image, and is left out.", sample.masks[0].path
            )
    if empty_patches:
        found.notes.append(f"{empty_patches:,} patches with no valid, labelled pixel are left out.")
    _require_some(kept)
    return kept, kept_looks


def _report_leaks(samples: list[Sample], copies: list[Duplicate], found: Findings) -> None:
    """What crosses a split that the user gave, and copies whose labels differ."""
    for copy in copies:
        first, second = samples[copy.first], samples[copy.second]
        both = f"{second.files[0]} is {'an exact' if copy.exact else 'a near'} duplicate of {first.files[0]}"
        if first.split and second.split and first.split != second.split:
            found.warn(
                f"{both}, across the given split ({second.split} and {first.split}). Remove one.", second.files[0]
            )
        elif first.label != second.label:
            found.warn(f"{both}, but has another label. Correct one.", second.files[0])
    sides: dict[str, dict[str, Path]] = defaultdict(dict)
    for sample in samples:
        if sample.split:
            sides[sample.group].setdefault(sample.split, sample.files[0])
    for files in sides.values():
        if len(files) > 1:
            listed = some(f"{path} ({split})" for split, path in files.items())
            message = f"One patient, case or place is on several sides of the given split: {listed}"
            found.warn(f"{message}. Scores will look better than they are.", list(files.values())[-1])
