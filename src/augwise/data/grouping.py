"""Merging every reason for samples to stay together into groups, and cutting scenes so that there are enough."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from augwise.data import scenes
from augwise.data.formats.header import Header
from augwise.data.options import DataOptions
from augwise.data.records import ENOUGH_GROUPS, Findings, Sample

Link = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Framed:
    """A sample with the headers of its image and its masks. A mask that is read on the image's grid has None."""

    sample: Sample
    header: Header
    masks: list[Header | None]


def links_by(keys: Iterable[Hashable]) -> list[Link]:
    """Links between the places that hold the same key. An empty key links nothing."""
    first: dict[Hashable, int] = {}
    return [(other, n) for n, key in enumerate(keys) if key and (other := first.setdefault(key, n)) != n]


def components(size: int, links: Sequence[Link]) -> list[int]:
    """For each place, the first place that it is linked to, however indirectly."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    ends = np.array(links, int).reshape(-1, 2).T
    labels = connected_components(coo_array((np.ones(len(links), bool), tuple(ends)), (size, size)), directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels].tolist()


def regrouped(samples: Sequence[Sample], links: list[Link]) -> list[Sample]:
    """The samples with their groups merged along the links. A group is named after its first member's."""
    firsts = components(len(samples), links + links_by(sample.group for sample in samples))
    groups = (samples[first].group or samples[first].id for first in firsts)
    return [s if s.group == group else replace(s, group=group) for s, group in zip(samples, groups, strict=True)]


def cut_and_group(images: list[Framed], links: list[Link], options: DataOptions, found: Findings) -> list[Sample]:
    """Samples with groups: whole images, patches of large scenes, or blocks where the scenes are too few to split."""
    samples, patch = [image.sample for image in images], options.patch
    if options.group or not any(image.header.transform for image in images):
        return _cut_whole(images, regrouped(samples, links), patch, found)
    # Mere neighbours on two sides of the user's own split are no fault to report.
    has_validation = any(sample.split == "val" for sample in samples)
    grouped = regrouped(samples, links + _ground_links(images, touching=not has_validation))
    groups = _count(grouped)
    too_few = _count([sample for sample in grouped if sample.split != "test"]) < ENOUGH_GROUPS
    if too_few and not has_validation and not (links and groups > 1):
        least = max(groups + 1, min(len(images), ENOUGH_GROUPS - 1))
        for way in (_block_mosaics, _block_scenes):
            own = Findings()
            if _count(blocked := way(images, grouped, patch, own)) >= least:
                found.notes += own.notes
                return blocked
    if groups == 1 < len(images) and len({image.header.transform for image in images}) == 1:
        found.warn(
            f"All {len(images):,} rasters, such as {samples[0].files[0]}, claim the same place, which is too small to "
            "cut into blocks. They are taken as unrelated; if they do show one place, scores will look too good.",
            samples[0].files[0],
        )
        grouped = regrouped(samples, links)
    elif groups < len(images):
        found.notes.append("Rasters that overlap or touch are kept together.")
    return _cut_whole(images, grouped, patch, found)


def _count(samples: Sequence[Sample]) -> int:
    return len({sample.group for sample in samples})


def _ground_links(images: Sequence[Framed], touching: bool) -> list[Link]:
    from augwise.data.footprints import footprint, neighbours

    placed = [n for n, image in enumerate(images) if image.header.transform]
    pairs = neighbours([footprint(images[n].header) for n in placed], touching=touching)
    return [(placed[first], placed[second]) for first, second in pairs.T.tolist()]


def _cut_whole(images: Sequence[Framed], grouped: list[Sample], patch: int | None, found: Findings) -> list[Sample]:
    samples = []
    for image, sample in zip(images, grouped, strict=True):
        large = max(sample.shape) > (patch or (scenes.LARGE if image.header.transform else np.inf))
        if large and sample.masks and all(mask.turn == 1 for mask in sample.masks):
            samples += [scenes.patch_of(sample, window, image.masks) for window, _ in scenes.tiles(sample.shape, patch)]
        else:
            samples.append(sample)
    if len(samples) > len(grouped):
        found.notes.append(f"{len(grouped):,} images are cut into {len(samples):,} patches at their own resolution.")
    return samples


def _block_mosaics(images: list[Framed], grouped: list[Sample], patch: int | None, found: Findings) -> list[Sample]:
    """For tiles that were cut from a few scenes beforehand."""
    from augwise.data.footprints import blocks_of_tiles, footprint

    few = ENOUGH_GROUPS * (4 if any(max(sample.shape) > scenes.LARGE for sample in grouped) else 1)
    if len(images) < few and grouped[0].masks:  # scenes, and not tiles
        return []
    mosaics: dict[str, list[int]] = defaultdict(list)
    for number, sample in enumerate(grouped):
        mosaics[sample.group].append(number)
    kept = {}
    for name, members in mosaics.items():
        for number, block in zip(members, blocks_of_tiles([footprint(images[n].header) for n in members]), strict=True):
            if block is not None:
                kept[number] = replace(grouped[number], group=f"{name} block {block}")
    note = (
        f"The tiles join up into {len(mosaics)} mosaic{'s' * (len(mosaics) > 1)}, so they are grouped in spatial blocks"
    )
    lost = len(images) - len(kept)
    found.notes.append(f"{note}; {lost:,} that overlap another block are left out." if lost else f"{note}.")
    order = sorted(kept)
    return _cut_whole([images[n] for n in order], [kept[n] for n in order], patch, found)


def _block_scenes(images: list[Framed], grouped: list[Sample], patch: int | None, found: Findings) -> list[Sample]:
    from augwise.data.footprints import footprint, neighbours

    if not grouped[0].masks:  # a class belongs to the whole image
        return []
    shapes = list({image.header.transform: image.sample.shape for image in images}.values())
    patch = patch or scenes.block_patch(shapes, least=32 if len(images) < ENOUGH_GROUPS else 64)
    samples, areas, owners = [], [], []
    for image in images:
        # Scenes on one grid, such as several dates, get the same blocks.
        owner = next(other for other in images if other is image or other.header.same_grid(image.header)).sample.id
        for window, block in scenes.blocks(image.sample.shape, patch):
            samples.append(replace(scenes.patch_of(image.sample, window, image.masks), group=f"{owner} block {block}"))
            areas.append(footprint(image.header, window))
            owners.append(owner)
    # Where scenes on different grids overlap, the land is used once.
    twice = {second for first, second in neighbours(areas, touching=False).T if owners[first] != owners[second]}
    samples = [sample for number, sample in enumerate(samples) if number not in twice]
    found.notes.append(
        f"There are too few scenes to split, so they are cut into {len({s.group for s in samples})} blocks of "
        f"{patch} px patches, with buffers of {patch // 8} px or more between blocks."
    )
    return samples
