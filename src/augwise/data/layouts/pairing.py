"""Finding each image's masks: by name, or by place on the map where names don't match."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile

from augwise.data import names
from augwise.data.formats import rasters, vectors
from augwise.data.formats.header import Header
from augwise.data.formats.readers import header_if_any
from augwise.data.layouts.listing import Entry
from augwise.data.layouts.roles import annotator_of, given_part, own_folders
from augwise.data.records import Annotation, Findings
from augwise.data.work import each

Key = Callable[[Entry], Hashable]


def pair(images: Sequence[Entry], masks: Sequence[Entry]) -> tuple[dict[int, list[Entry]], list[Entry]]:
    """The masks of each image, by its place in `images`, and the masks that have none."""
    pairs: dict[int, list[Entry]] = defaultdict(list)
    left = list(masks)
    for image_key, mask_key in _rules():
        if not left or (pairs and image_key is _without_last_word):
            break
        holders: dict[Hashable, list[int]] = defaultdict(list)
        for number, image in enumerate(images):
            holders[image_key(image)].append(number)
        waiting, left = left, []
        # Where other masks pair by whole names, `tile_7_1` has lost its image, and is not the mask of `tile_7`.
        numbers_are_names = bool(pairs) and mask_key is _before_last_word
        for mask in waiting:
            key = None if numbers_are_names and mask.stem.rpartition("_")[2].isdecimal() else mask_key(mask)
            fits = [n for n in holders.get(key, ()) if _same_part(images[n], mask)] if key else []
            if len(fits) == 1:
                pairs[fits[0]].append(mask)
            else:
                left.append(mask)
    return pairs, _pair_by_place(images, left, pairs) if left else []


def as_listed(
    listed: dict[Entry, list[Entry]], images: list[Entry], masks: list[Entry], by_name: dict[int, list[Entry]]
) -> tuple[list[Entry], dict[int, list[Entry]], list[Entry]]:
    """The images, their masks, and the masks left over, where a table lists masks. It overrules their names."""
    taken = {mask for own in listed.values() for mask in own}
    drawn = {images[number]: [mask for mask in own if mask not in taken] for number, own in by_name.items()} | listed
    images = [image for image in images if image not in taken]
    pairs = {number: drawn[image] for number, image in enumerate(images) if drawn.get(image)}
    used = {mask for own in pairs.values() for mask in own}
    return images, pairs, [mask for mask in masks if mask not in used]


def annotations(image: Entry, masks: list[Entry], as_annotators: bool, found: Findings) -> tuple[Annotation, ...]:
    """Several masks count as several annotators only if the files' own names or the user say so."""
    people = [annotator_of(mask) for mask in masks]
    if len(masks) > 1 and not _all_differ([names.split_annotator(mask.stem)[1] for mask in masks]):
        people = people if _all_differ(people) else _what_differs(masks)
        if not as_annotators:
            found.refuse(
                f"{image.path} has {len(masks)} possible masks: {', '.join(str(mask.path) for mask in masks)}. "
                f"Choose with {' or '.join(f'--masks {shlex.quote(_glob_for(mask, image))}' for mask in masks)}. "
                "If they are by different annotators, pass --annotators vote.",
                image.path,
            )
    by_name = sorted(zip(people, masks, strict=True), key=lambda item: names.natural(item[0]))
    return tuple(Annotation(person, mask.path) for person, mask in by_name)


def _rules() -> list[tuple[Key, Key]]:
    """Keys for images and for masks, from the strictest to the loosest. A rule pairs a mask if one image fits it."""

    def stem(entry: Entry) -> str:
        return names.split_annotator(entry.stem)[0]

    def exact(entry: Entry) -> str:
        bare = names.without_mask_words(stem(entry))
        inner, _, suffix = bare.rpartition(".")  # a.jpg.png
        return inner if inner and suffix in ("jpg", "jpeg", "png", "tif", "tiff") else bare

    def loose(entry: Entry) -> tuple[str, ...]:
        return names.plain_words(stem(entry))

    def case(entry: Entry) -> tuple[str, ...]:
        return tuple(map(names.folded, own_folders(entry.folders)))

    def folder_words(entry: Entry) -> tuple[str, ...]:
        return tuple(word for name in entry.folders for word in names.plain_words(names.split_annotator(name)[0]))

    def within(place: Key, name: Key) -> Key:
        return lambda entry: (given_part(entry.folders), place(entry), name(entry))

    def before_mask_word(entry: Entry) -> str:
        return names.before_mask_word(entry.stem)

    def leading_words(entry: Entry) -> tuple[str, ...]:
        return names.leading_words(entry.stem)

    both: list[Key] = [within(case, exact), within(folder_words, exact), exact, within(case, loose), loose]
    return [
        *((key, key) for key in both),
        (within(case, exact), within(case, before_mask_word)),
        (exact, before_mask_word),
        (exact, _before_last_word),
        (loose, leading_words),  # 21_training and 21_manual1
        (case, case),  # one folder per case, with one image in it
        (_without_last_word, leading_words),
    ]


def _before_last_word(mask: Entry) -> str:
    return names.folded(mask.stem).rpartition("_")[0]


def _without_last_word(image: Entry) -> tuple[str, ...]:
    """For `a_0000` and `a_leftImg8bit`. It is a guess, so it serves only where nothing else pairs any mask."""
    return names.plain_words(image.stem.rpartition("_")[0])


def _same_part(image: Entry, mask: Entry) -> bool:
    parts = given_part(image.folders), given_part(mask.folders)
    if parts == (None, None):
        parts = names.part_in(image.stem), names.part_in(mask.stem)
    return parts[0] == parts[1] or None in parts


def _pair_by_place(images: Sequence[Entry], masks: list[Entry], pairs: dict[int, list[Entry]]) -> list[Entry]:
    """Gives each raster that still has no mask those on its grid, or else those that cover it. Returns the rest."""
    waiting = [n for n, image in enumerate(images) if n not in pairs and image.kind in rasters.SUFFIXES]
    if not waiting:
        return masks
    import shapely

    from augwise.data import footprints, polygons

    placed = [(mask, header) for mask, header in zip(masks, each(_placed, masks), strict=True) if header]
    tree = shapely.STRtree([footprints.footprint(header) for _, header in placed])
    drawn = [mask for mask in masks if mask.kind in vectors.SUFFIXES]
    extents = shapely.STRtree([polygons.extent(mask.path) for mask in drawn] if len(drawn) > 1 else [])
    for number, grid in zip(waiting, each(_placed, [images[n] for n in waiting]), strict=True):
        if grid is None:
            continue
        area = footprints.footprint(grid)
        near = [n for n in sorted(tree.query(area)) if footprints.share(area, tree.geometries[n]) > 0.5]
        fits = [placed[n][0] for n in near if placed[n][1].same_grid(grid)] or [placed[n][0] for n in near]
        # A lone file of polygons labels every scene, even one where it shows nothing.
        nearby = (drawn[n] for n in sorted(extents.query(area) if grid.crs else range(len(drawn))))
        fits += drawn if len(drawn) == 1 else [mask for mask in nearby if polygons.touches(mask.path, grid)]
        if fits:
            pairs[number] = fits
    used = {mask for fits in pairs.values() for mask in fits}
    return [mask for mask in masks if mask not in used]


def _placed(entry: Entry) -> Header | None:
    header = header_if_any(entry.files) if entry.kind in rasters.SUFFIXES else None
    return header if header and header.transform else None


def _all_differ(people: list[str]) -> bool:
    return all(people) and len(set(people)) == len(people)


def _what_differs(masks: list[Entry]) -> list[str]:
    """A name for each mask's annotator: its folders that not all the others have, or else the end of its name."""
    shared = set(masks[0].folders).intersection(*(mask.folders for mask in masks))
    people = ["_".join(name for name in mask.folders if name not in shared) or "first" for mask in masks]
    if not _all_differ(people):
        start = _shared_start([mask.stem for mask in masks])
        people = [mask.stem.removeprefix(start).strip(" _-.") or "first" for mask in masks]
    return people if _all_differ(people) else [str(number + 1) for number in range(len(masks))]


def _shared_start(stems: list[str]) -> str:
    """The whole words that all these names begin with."""
    places = zip(*(re.split(r"([\W_])", stem) for stem in stems), strict=False)
    return "".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, places))


def _glob_for(mask: Entry, image: Entry) -> str:
    """A glob for the masks that are kept and named as this one is."""
    shared = _shared_start([mask.stem, image.stem])
    folders = ["*" if name in image.folders or names.part_named(name) else name for name in mask.folders]
    return "/".join([*folders, ("*" if shared else "") + mask.stem[len(shared) :] + mask.suffix])
