"""Merging every reason for samples to stay together into groups, and cutting scenes so that there are enough."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from augwise.data import scenes
from augwise.data.formats.header import Header
from augwise.data.records import Findings, Sample

ENOUGH_GROUPS = 5  # for a verdict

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


def cut_and_group(images: list[Framed], links: list[Link], patch: int | None, found: Findings) -> list[Sample]:
    """Samples with groups: whole images, patches of large scenes, or blocks where the scenes are too few to split."""
    if not any(image.header.transform for image in images):
        return _cut_whole(images, regrouped([image.sample for image in images], links), patch, found)
    grouped = regrouped([image.sample for image in images], links + _ground_links(images, touching=True))
    groups = {sample.group for sample in grouped}
    has_given_validation = any(sample.split == "val" for sample in grouped)
    to_train_on = {sample.group for sample in grouped if sample.split != "test"}
    is_classification = not grouped[0].masks
    if len(to_train_on) >= ENOUGH_GROUPS or has_given_validation or (links and len(groups) > 1):
        if has_given_validation:  # mere neighbours on two sides of the user's split are no fault to report
            grouped = regrouped([image.sample for image in images], links + _ground_links(images, touching=False))
        if len(groups) < len(images):
            found.notes.append("Rasters that overlap or touch are kept together.")
        return _cut_whole(images, grouped, patch, found)
    if len({image.header.transform for image in images}) >= 4 * ENOUGH_GROUPS or is_classification:
        return _block_mosaics(images, grouped, patch, found)
    return _block_scenes(images, patch, found)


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


def _block_scenes(images: list[Framed], patch: int | None, found: Findings) -> list[Sample]:
    from augwise.data.footprints import footprint, neighbours

    patch = patch or scenes.block_patch(list({image.header.transform: image.sample.shape for image in images}.values()))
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
