"""Finding the true masks or polygons that predictions are scored against, as training would."""

from dataclasses import replace
from pathlib import Path

from augwise.data import Annotation, DataOptions, read_header
from augwise.data.alignment import align
from augwise.data.formats import vectors
from augwise.data.formats.readers import SUFFIXES
from augwise.data.layouts import pairing, roles
from augwise.data.layouts.index import images_and_masks as images_and_masks
from augwise.data.layouts.listing import Entry
from augwise.data.names import folded
from augwise.data.records import Findings, PolygonLegend, some
from augwise.errors import InputError
from augwise.predict.files import class_names
from augwise.predict.tables import entries_of


def pictures_in(path: Path) -> list[Entry]:
    if pictures := [entry for entry in entries_of(path) if entry.kind in SUFFIXES]:
        return pictures
    raise InputError(f"{path} has no masks. Give a mask file or a folder of them.")


def true_masks(truth: Path, options: DataOptions, predictions: set[Path]) -> list[Entry]:
    """`truth` may be a whole data set, and may have the predictions inside it."""
    every = entries_of(truth)
    entries = [entry for entry in every if entry.path.resolve() not in predictions] or every
    pictures = [entry for entry in entries if entry.kind in SUFFIXES]
    images, masks = images_and_masks(truth, entries, options)
    if options.masks or roles.separate(pictures)[1]:
        return masks
    # No name tells masks from images. Without a scene among them, all the pictures are masks.
    if masks and (masks[0].kind in vectors.SUFFIXES or any(read_header(each.files).bands > 1 for each in images)):
        return masks
    return pictures or [entry for entry in entries if entry.kind in vectors.SUFFIXES] or pictures_in(truth)


def polygon_legend(masks: list[Entry], field: str | None, prediction: Path, found: Findings) -> PolygonLegend | None:
    """Named classes get the numbers that the prediction's key has for them, since these polygons may lack some."""
    if not (paths := [mask.path for mask in masks if mask.kind in vectors.SUFFIXES]):
        return None
    from augwise.data.polygons import choose_legend

    legend, key = choose_legend(paths, field), class_names(prediction)
    if not legend.names:
        return legend
    known = [key.get(value, str(value)) for value in range(1, max(key, default=0) + 1)]
    others = [name for name in legend.names if folded(name) not in map(folded, known)]
    if len(others) == len(legend.names):
        numbered = (f"{value}={name}" for value, name in enumerate(others, 1))
        found.notes.append(f"The predictions don't name these classes, and are read as {some(numbered, 12)}.")
        return legend
    return replace(legend, names=(*known, *others))


def laid_over(
    image: Entry, masks: list[Entry], legend: PolygonLegend | None, options: DataOptions, found: Findings
) -> list[Annotation]:
    frame = read_header(image.path)
    drawn = pairing.annotations(image, masks, options.annotators is not None, found)
    return [laid for mask in drawn if (laid := align(mask, legend or read_header(mask.path), image.path, frame, found))]
