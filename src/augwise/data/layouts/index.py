"""From a folder to a list of labelled images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from augwise.data import names
from augwise.data.classes import Classes
from augwise.data.formats import rasters, readers
from augwise.data.layouts import classification, glance, listing, pairing, roles, tables
from augwise.data.layouts.listing import POLYGON_SUFFIXES, Entry
from augwise.data.layouts.subjects import Subjects, find_subjects
from augwise.data.options import DataOptions
from augwise.data.records import Findings, Sample, Source
from augwise.errors import InputError

_FEW_FOLDERS = 20


@dataclass(frozen=True)
class Index:
    root: Path
    samples: list[Sample]  # `row` is the place in `columns` and `subjects`
    unlabelled: list[Source]
    classes: Classes | None  # None where the labels are masks
    columns: dict[str, np.ndarray]
    subjects: list[Subjects]


def index_folder(path: Path, options: DataOptions, found: Findings) -> Index:
    """`path` is the folder of the data, or a table or a scene in it."""
    root, options = _located(path, options)
    entries = listing.walk(root)
    images, masks = _images_and_masks(root, entries, options)
    if not (options.images or options.masks) and _are_a_class(masks, images):
        images, masks = sorted(images + masks), []
    pairs, orphans = pairing.pair(images, masks) if masks else ({}, [])
    segments = _is_segmentation(images, masks, pairs, options)
    example = (images[0], masks[0]) if images and masks else None
    if not segments:  # a file that is only named like a mask is then an image like any other
        spare = [mask for mask in (orphans if options.label else masks) if not roles.plainly_mask(mask)]
        images, pairs, orphans = images if options.images else sorted(images + spare), {}, []
    if not images:
        listing.refuse_volumes(entries)
        if masks:
            raise InputError(f"{root} has only masks, such as {masks[0].path}. Check --images and --masks.")
        raise InputError(f"{root} has no images. augwise reads {' '.join(sorted(readers.SUFFIXES))}.")
    sheets = (
        listing.matching(root, options.table, "--table") if options.table else [*filter(tables.may_hold_truth, entries)]
    )
    table = tables.join([entry for entry in sheets if entry.kind not in readers.SUFFIXES], images, found)
    cells = None if segments else classification.label_cells(images, table, options.label, found)
    if not pairs and cells is None:
        listing.refuse_volumes(entries)
        raise InputError(_no_labels(root, images, example, sheets, found))
    if cells and not options.label:
        _refuse_masks_as_class(root, images, cells, example)

    classes, labels = classification.number_labels(cells, options) if cells else (None, [None] * len(images))
    parts = _given_parts(images, table, pairs, cells, found)
    samples, unlabelled = [], []
    for row, (name, image) in enumerate(zip(listing.distinct_ids(images), images, strict=True)):
        drawn = pairing.annotations(image, pairs[row], options.annotators is not None, found) if row in pairs else ()
        if drawn or labels[row] is not None:
            samples.append(Sample(name, image.files, drawn, labels[row], split=parts[row], row=row))
        else:
            unlabelled.append((Source(name, image.files), parts[row], bool(cells and cells[row])))
    _report_unlabelled(unlabelled, samples, "mask" if pairs else "label", options, found)
    for volume in filter(listing.is_volume, entries):
        found.warn(f"{volume.path} is in a format for volumes, and is not used: augwise works in 2D.", volume.path)
    for mask in orphans:
        found.warn(f"{mask.path} has no image, and is not used.", mask.path)
    subjects = find_subjects(images, table, cells, options.group, found)
    return Index(root, samples, [source for source, _, _ in unlabelled], classes, table.columns, subjects)


def read_labels(table: Path, images: Sequence[str], label: str | None = None) -> list[str]:
    """The labels that a table gives to the images with these names, as it spells them. Empty where it gives none."""
    found = Findings()
    paths = [Path(name) for name in images]
    entries = [
        Entry("", p.parent.parts, *((p.stem, p.suffix) if p.suffix.lower() in readers.SUFFIXES else (p.name, "")))
        for p in paths
    ]
    joined = tables.join(listing.matching(table.parent, table.name, "The table"), entries, found)
    cells = classification.label_cells(entries, joined, label, found) if joined.columns else None
    if cells is None or any(problem.fatal for problem in found.problems):
        reason = f"{table} has no column of labels beside a column of names such as {images[0]}."
        raise InputError(found.problems[0].message if found.problems else reason)
    return cells


def _located(path: Path, options: DataOptions) -> tuple[Path, DataOptions]:
    if not path.exists():
        raise InputError(f"{path} doesn't exist. Give the folder that holds the images and their labels.")
    if path.is_dir():
        return path.resolve(), options
    root = path.parent.resolve()
    option = "images" if path.suffix.lower() in readers.SUFFIXES else "table"
    if option == "table" and not tables.is_table(listing.matching(root, path.name, "DATA")[0]):
        raise InputError(f"{path} is not a folder, a table or an image. If it is an archive, unpack it first.")
    return root, options.model_copy(update={option: path.name})


def _is_segmentation(
    images: list[Entry], masks: list[Entry], pairs: dict[int, list[Entry]], options: DataOptions
) -> bool:
    if options.label and masks and masks[0].kind in POLYGON_SUFFIXES:
        raise InputError(f"--label classifies whole images. For the polygons' class, pass --field {options.label}.")
    if options.label:
        return False
    # Among class folders, a stray `target_1.jpg` may pair with `img_1.jpg`.
    by_chance = len(pairs) < len(images) / 10 and not any(map(roles.plainly_mask, masks))
    return bool(options.masks or (pairs and not (by_chance and classification.class_folders(images))))


def _are_a_class(masks: list[Entry], images: list[Entry]) -> bool:
    """True of `mask/` beside `nomask/`, or `manual/` beside `automatic/`, when the files in it are photos."""
    apart = not {mask.folders for mask in masks} & {image.folders for image in images}
    if not (masks and images and apart) or any(map(roles.plainly_mask, masks)):
        return False
    among_classes = not any(names.says_image(name) for image in images[:1] for name in image.folders[-1:])
    return among_classes and glance.hold(masks, "photos")


def _refuse_masks_as_class(
    root: Path, images: list[Entry], labels: list[str], unpaired: tuple[Entry, Entry] | None
) -> None:
    """Images beside masks that did not pair with them look, by their names, just like one folder per class."""
    folders: dict[str, list[Entry]] = defaultdict(list)
    for image, label in zip(images, labels, strict=True):
        if label in image.folders or (unpaired and not label and names.says_mask(image.id)):
            folders[label].append(image)
    if len(folders) > _FEW_FOLDERS:
        return
    masks = next((files for files in folders.values() if glance.hold(files, "masks")), None)
    if masks and any(glance.hold(files, "photos") for files in folders.values()):
        raise InputError(
            f"{masks[0].path} and the files beside it look like masks, but they don't each pair with one image in "
            f"{root}. Say which is which with --images and --masks. If the folders are classes, pass --label folder."
        )


def _images_and_masks(root: Path, entries: list[Entry], options: DataOptions) -> tuple[list[Entry], list[Entry]]:
    def pictures(among: Sequence[Entry]) -> list[Entry]:
        return listing.stack_bands(entry for entry in among if entry.kind in readers.SUFFIXES)

    def polygons(among: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in among if entry.kind in POLYGON_SUFFIXES]

    every = pictures(entries)
    images, masks = roles.separate(every)
    if options.masks:
        stated = listing.matching(root, options.masks, "--masks")
        masks = [entry for entry in stated if entry.kind in readers.SUFFIXES] or polygons(stated)
        if not masks:
            listing.refuse_volumes(stated)
            raise InputError(f"--masks {options.masks!r} matches no masks or polygons. Check the suffix.")
    if options.images:
        stated = pictures(listing.matching(root, options.images, "--images"))
        # A folder may hold both. If every file in it is named like a mask, the user knows better.
        images = roles.separate(stated)[0] or stated
        masks = masks if options.masks else list(set(masks) - set(images))
    if not masks and any(image.kind in rasters.SUFFIXES for image in images):
        masks = polygons(entries) or roles.label_rasters([e for e in every if not options.images or e not in images])
    taken = set(masks)
    return [image for image in images if image not in taken], sorted(masks)


def _given_parts(
    images: list[Entry], table: tables.Table, pairs: dict[int, list[Entry]], labels: list[str] | None, found: Findings
) -> list[names.Part | None]:
    column = classification.split_column(table, found) or [None] * len(images)
    parts = [
        column[row]
        or roles.given_part(image.folders[:-1] if labels and image.folders[-1:] == (labels[row],) else image.folders)
        or table.parts.get(row)
        or (roles.given_part(pairs[row][0].folders) if row in pairs else None)
        for row, image in enumerate(images)
    ]
    return parts if len(set(parts)) > 1 else [None] * len(images)


def _report_unlabelled(
    unlabelled: list[tuple[Source, names.Part | None, bool]],
    samples: list[Sample],
    lacking: str,
    options: DataOptions,
    found: Findings,
) -> None:
    """A test folder with no labels at all is there to be predicted, and classes may be left out on purpose."""
    blind_test = not any(sample.split == "test" for sample in samples)
    to_predict = left_out = 0
    for source, part, has_cell in unlabelled:
        if part == "test" and blind_test:
            to_predict += 1
        elif has_cell and (options.classes or options.ignore):
            left_out += 1
        else:
            found.warn(f"{source.files[0]} has no {lacking}, and is left out.", source.files[0])
    if to_predict:
        found.notes.append(f"The {to_predict:,} test images have no {lacking}s, so they are only for prediction.")
    if left_out:
        found.notes.append(f"{left_out:,} images of other classes are left out.")


def _no_labels(
    root: Path, images: list[Entry], unpaired: tuple[Entry, Entry] | None, sheets: list[Entry], found: Findings
) -> str:
    if unpaired:
        return (
            f"No mask in {root} pairs with an image: {unpaired[1].path} and {unpaired[0].path}, for example, share "
            "neither a name nor a place. Name each mask after its image, or choose with --images and --masks."
        )
    if found.problems:
        return found.problems[0].message
    if sheets:
        return (
            f"{sheets[0].path} has no column of labels beside a column of image names such as {images[0].path.name}. "
            "Check the names, or choose the column with --label."
        )
    return (
        f"{root} has {len(images):,} image{'s' * (len(images) > 1)} but no labels. Add a folder of masks, one folder "
        "per class, or a CSV or Excel table; or point at them with --masks or --table."
    )
