"""What does a recipe do to these images?"""

from os import PathLike
from pathlib import Path

import numpy as np

from augwise import recipes
from augwise.data import IGNORE, Cache, DataOptions, Dataset, Window, announce, band_statistics, open_dataset
from augwise.data.cache import shrink
from augwise.data.display import class_colour, displayable, outlined
from augwise.data.labels import resize_labels
from augwise.data.loader import fitted
from augwise.data.sheet import Row, Sheet, check_replaceable, draw_sheet
from augwise.data.splits import presence
from augwise.errors import InputError
from augwise.pipeline import Compose

_SIDE = 224  # a picture's longer side
_MOST_PICTURES = 1000
_FOR_RANGES = 64  # samples that value ranges are measured on


def preview(
    data: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    recipe: str | PathLike[str] | Compose | None = None,
    source: DataOptions | None = None,
    *,
    samples: int = 6,
    draws: int = 5,
    seed: int = 0,
) -> Sheet:
    """A row for each sample: the original, then `draws` of the recipe, with label outlines. `out` is optional."""
    if min(samples, draws) < 1 or samples * (draws + 1) > _MOST_PICTURES:
        raise InputError(f"--samples and --draws must be 1 or more, and make at most {_MOST_PICTURES:,} pictures.")
    if out is not None:
        check_replaceable(Path(out))
    pipe = recipe if recipe is None or isinstance(recipe, Compose) else recipes.recipe(recipe)
    dataset = open_dataset(data, source)
    announce(dataset)
    chosen = _choose(dataset, samples, seed)
    size = _frame(dataset, chosen)
    cache = Cache(dataset, None if dataset.raster else size, limit=0)
    images, masks = _originals(cache, chosen, size)
    columns = [(images, masks)]
    if pipe:
        framed = fitted(recipes.in_frame(pipe, size), dataset).replace(seed=seed)
        if dataset.spec.dtype != "uint8":
            some = sorted({*chosen, *range(0, len(dataset), len(dataset) // _FOR_RANGES + 1)})
            framed = framed.replace(value_range=band_statistics(cache, some).value_range)
        batches = (framed.batch(images, masks, key=draw) for draw in range(draws))
        columns += [(batch["images"], batch.get("masks")) for batch in batches]

    shown = (round(size[0] * _SIDE / max(size)), round(size[1] * _SIDE / max(size)))
    rows = []
    for row, index in enumerate(chosen):
        # One stretch for the whole row lets changes of brightness show.
        together = [column[row] for column, _ in columns]
        cells = [
            _picture(
                dataset,
                displayable(column[row], dataset.spec, together),
                None if labels is None else labels[row],
                shown,
            )
            for column, labels in columns
        ]
        sample = dataset.samples[index]
        label = "" if sample.label is None else f"{dataset.classes.names[sample.label]}: "
        rows.append(Row(label + sample.id, cells))
    drawn = range(dataset.classes.has_background, len(dataset.classes)) if masks else ()
    legend = [(dataset.classes.names[number], class_colour(number)) for number in drawn]
    sheet = draw_sheet(["original", *([pipe.name or "augmented"] if pipe else [])], rows, legend)
    if out is not None:
        sheet.save(Path(out))
    return sheet


def _choose(dataset: Dataset, count: int, seed: int) -> list[int]:
    """A random sample of each class in turn, the rarest first."""
    order = np.random.default_rng(seed % 2**64).permutation(len(dataset))
    has = presence(dataset, order.tolist())
    holders = [order[has[:, number]][:count] for number in np.argsort(has.sum(axis=0), kind="stable")]
    in_turn = (int(indices[turn]) for turn in range(count) for indices in holders if turn < len(indices))
    return list(dict.fromkeys(in_turn))[:count]


def _frame(dataset: Dataset, chosen: list[int]) -> tuple[int, int]:
    """A native crop of a raster, or the photos' usual aspect."""
    shapes = np.array([dataset.samples[index].shape for index in chosen])
    if dataset.raster:
        return (side := min(int(shapes.min()), 512)), side
    aspect = float(np.median(shapes[:, 0] / shapes[:, 1]).clip(0.4, 2.5))
    return round(_SIDE * min(aspect, 1)), round(_SIDE / max(aspect, 1))


def _originals(
    cache: Cache, chosen: list[int], size: tuple[int, int]
) -> tuple[list[np.ndarray], list[np.ndarray] | None]:
    """The samples' images and masks. Of a raster, the middle at its own resolution."""
    images, masks = [], []
    for image, planes in map(cache.read, chosen):
        height, width = size if cache.dataset.raster else image.shape[:2]
        middle = Window((image.shape[0] - height) // 2, (image.shape[1] - width) // 2, height, width).slices
        images.append(image[middle])
        masks += [plane[middle] for plane in planes[:1]]
    return images, masks or None


def _picture(dataset: Dataset, picture: np.ndarray, mask: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    # A raster's pixels stay visible as squares when it is enlarged.
    blocky = dataset.raster and picture.shape[0] < shape[0]
    picture = resize_labels(picture, shape) if blocky else shrink(picture, shape, None)
    if mask is None:
        return picture
    if mask.ndim == 3:  # blended labels show as their likeliest class
        mask = np.where(mask.any(axis=2), mask.argmax(axis=2), IGNORE)
    return outlined(picture, mask, background=dataset.classes.has_background)
