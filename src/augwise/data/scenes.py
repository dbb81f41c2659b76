"""Cutting scenes into patches at their own resolution, and a lone scene into blocks that can be split."""

import math
from dataclasses import replace
from itertools import product

from augwise.data.formats.header import Header, Window
from augwise.data.records import ENOUGH_GROUPS, Annotation, Sample

LARGE = 1024  # a raster with a longer side is cut
_PATCH = 512
_BLOCK_PATCHES = (256, 128, 64)
_ENOUGH_BLOCKS = 30  # to hold out a test set
_MOST_BLOCKS = 150  # more would only lose more land to buffers

Cut = list[tuple[Window, int]]  # each patch, and the number of its block


def tiles(shape: tuple[int, int], patch: int | None) -> Cut:
    """Patches that cover the whole image, overlapping evenly where it is no multiple of them. All are in block 0."""
    height, width = (min(patch or _PATCH, length) for length in shape)
    tops, lefts = (
        _spread(length, side, math.ceil(length / side)) for length, side in zip(shape, (height, width), strict=True)
    )
    return [(Window(top, left, height, width), 0) for top, left in product(tops, lefts)]


def block_patch(shapes: list[tuple[int, int]], least: int) -> int:
    """The largest usual patch that cuts these scenes into enough blocks for a test set, or else for a verdict."""
    counts = {p: sum(len({block for _, block in blocks(shape, p)}) for shape in shapes) for p in _BLOCK_PATCHES}
    return next(
        (p for p in _BLOCK_PATCHES if counts[p] >= _ENOUGH_BLOCKS), 64 if counts[64] >= ENOUGH_GROUPS else least
    )


def blocks(shape: tuple[int, int], patch: int) -> Cut:
    """Square blocks of whole patches, with a strip of at least an eighth of a patch left unused between them."""
    buffer = patch // 8
    across = max(int(math.sqrt(shape[0] * shape[1] / _MOST_BLOCKS) / patch), 1)
    axes = []
    for length in shape:
        side = min(patch, length)
        count = min(across, length // side)
        starts = _spread(length, count * side, (length + buffer) // (count * side + buffer))
        axes.append([(start + step * side, side, block) for block, start in enumerate(starts) for step in range(count)])
    return [
        (Window(top, left, height, width), row * len(axes[1]) + column)
        for (top, height, row), (left, width, column) in product(*axes)
    ]


def patch_of(sample: Sample, window: Window, masks: list[Header | None]) -> Sample:
    """The sample for a window of a scene. `masks` are its masks' headers, None for those read on the scene's grid."""

    def cropped(mask: Annotation, header: Header | None) -> Annotation:
        down, across = (
            (1.0, 1.0) if header is None else (m / i for m, i in zip(header.shape, sample.shape, strict=True))
        )
        top, left = int(window.top * down), int(window.left * across)
        return replace(
            mask, window=Window(top, left, max(int(window.height * down), 1), max(int(window.width * across), 1))
        )

    return replace(
        sample,
        id=f"{sample.id}_{window.top}_{window.left}",
        window=window,
        shape=(window.height, window.width),
        masks=tuple(map(cropped, sample.masks, masks)),
    )


def _spread(length: int, side: int, count: int) -> list[int]:
    """The starts of `count` stretches, evenly spaced from one end to the other."""
    return (
        [round(number * (length - side) / (count - 1)) for number in range(count)]
        if count > 1
        else [(length - side) // 2]
    )
