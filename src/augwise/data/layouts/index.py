"""From a folder to a list of labelled images."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from augwise.data import names
from augwise.data.classes import Classes
from augwise.data.formats import rasters, readers, vectors
from augwise.data.layouts import classification, foreign, glance, listing, pairing, roles, tables
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.subjects import Subjects, find_subjects
from augwise.data.options import DataOptions
from augwise.data.records import Findings, Sample, Source, some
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
    images, masks = images_and_masks(root, entries, options)
    if not (options.images or options.masks) and _are_a_class(masks, images):
        images, masks = sorted(images + masks), []
    pairs, orphans = pairing.pair(images, masks) if masks else ({}, [])
    segments = _is_segmentation(images, masks, pairs, options)
    example = (images[0], masks[0]) if images and masks else None
    if not segments:  # a file that is only named like a mask is then an image like any other
        spare = [mask for mask in (orphans if options.label else masks) if not roles.plainly_mask(mask)]
        images, pairs, orphans = images if options.images else sorted(images + spare), {}, []
    if not images:
        if masks and not any(map(listing.is_volume, entries)):
            raise InputError(f"{root} has only masks, such as {masks[0].path}. Check --images and --masks.")
        raise listing.no_images(root, entries)
    sheets = _sheets(root, entries, options.table)
    table = tables.join(sheets, images, own := Findings(), options.group)
    if not options.label and (listed := tables.listed_masks(table, images, masks)):
        images, pairs, orphans = pairing.as_listed(listed, images, masks, pairs)
        table, segments = tables.join(sheets, images, own := Findings(), options.group), True
    found.add(own)
    cells = None if segments else classification.label_cells(images, table, options.label, found)
    if not segments and not options.label and (cells is None or not table.columns):
        foreign.refuse_annotations(entries, other_labels=cells is not None)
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
        found.warn(f"{volume.path} is DICOM or a volume, which augwise doesn't read, and is not used.", volume.path)
    for mask in orphans:
        found.warn(f"{mask.path} has no image, and is not used.", mask.path)
    subjects = find_subjects(images, table, cells, options.group, found)
    return Index(root, samples, [source for source, _, _ in unlabelled], classes, table.columns, subjects)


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


def _sheets(root: Path, entries: list[Entry], stated: str | None) -> list[Entry]:
    if stated is None:
        return list(filter(tables.may_hold_truth, entries))
    matched = [] if stated == "none" else listing.matching(root, stated, "--table")
    return [entry for entry in matched if entry.kind not in readers.SUFFIXES]


def _is_segmentation(
    images: list[Entry], masks: list[Entry], pairs: dict[int, list[Entry]], options: DataOptions
) -> bool:
    if options.label and masks and masks[0].kind in vectors.SUFFIXES:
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


def images_and_masks(root: Path, entries: list[Entry], options: DataOptions) -> tuple[list[Entry], list[Entry]]:
    def pictures(among: Sequence[Entry]) -> list[Entry]:
        return listing.stack_bands(entry for entry in among if entry.kind in readers.SUFFIXES)

    def polygons(among: Sequence[Entry]) -> list[Entry]:
        return [e for e in among if e.kind in vectors.SUFFIXES and (e.kind != ".json" or vectors.is_geojson(e.path))]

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
        others = sorted(set(every) - set(images)) if options.images else every
        masks = polygons(entries) or roles.label_rasters(others)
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
    if len(set(parts)) > 1:
        return parts
    # One `test_3` may be a test tube. Most names must tell their part, and not just repeat their class.
    parts = [None if image.stem.isdecimal() else names.part_in(image.stem) for image in images]
    told = [part for part in parts if part]
    repeats_classes = labels and len(set(zip(parts, labels, strict=True))) == len(set(labels))
    if len(set(told)) < 2 or len(told) <= len(parts) / 2 or repeats_classes:
        return [None] * len(images)
    found.notes.append("The splits are those in the files' names.")
    return parts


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
    if named := classification.name_labels(images):
        return (
            f"{root} has no masks, class folders or column of labels. If the words in the files' names are the "
            f"classes ({some(sorted(set(named)))}), pass --label name."
        )
    if sheets:
        return (
            f"{sheets[0].path} has no column of labels beside a column of image names such as {images[0].path.name}. "
            "Check the names, or choose the column with --label."
        )
    return (
        f"{root} has {len(images):,} image{'s' * (len(images) > 1)} but no labels. Add a folder of masks, one folder "
        "per class, or a CSV or Excel table; or point at them with --masks or --table."
    )
