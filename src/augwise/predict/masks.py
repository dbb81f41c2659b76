"""From an image file to its mask files."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio

from augwise.data import IGNORE, Classes, Header, Source, Window, valid_pixels
from augwise.models import Model
from augwise.models.card import Views
from augwise.predict.drift import Drift
from augwise.predict.files import OVERLAYS, PROBABILITIES, SUBMISSION, Key, writing
from augwise.predict.overlay import colours, overlay
from augwise.predict.settings import PredictSettings
from augwise.predict.tiles import Strip, strips
from augwise.predict.whole import enlarged, likeliest, predict_each
from augwise.progress import Bar

# GDAL would otherwise let its block cache grow to 5% of the machine's memory.
_GDAL_CACHE_BYTES = 128 << 20

Refine = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From an image and its mask of class indices to a better mask."""


@dataclass(frozen=True)
class Destinations:
    mask: Path
    probabilities: Path | None
    overlay: Path | None

    @classmethod
    def of(cls, source: Source, header: Header, model: Model, out: Path, settings: PredictSettings) -> "Destinations":
        fits_png = _label_table(model.card.classes).dtype in (np.uint8, np.uint16)
        suffix = ".png" if fits_png and not header.transform and not model.card.images.raster else ".tif"
        submission = out / SUBMISSION / f"{Path(source.id).name}_mask_sys.tiff"
        return cls(
            submission if settings.mediqa else out / f"{source.id}{suffix}",
            out / PROBABILITIES / f"{source.id}.tif" if settings.probabilities else None,
            out / OVERLAYS / f"{source.id}{suffix}" if settings.overlays else None,
        )

    def paths(self) -> list[Path]:
        return [path for path in (self.mask, self.probabilities, self.overlay) if path]


@dataclass(frozen=True)
class MaskWriter:
    model: Model
    settings: PredictSettings
    drift: Drift
    refine: Refine | None = None

    def write(self, source: Source, header: Header, to: Destinations, bar: Bar) -> None:
        """Advances `bar` by the image's pixels."""
        model = self.model.for_file(header)
        card, table = model.card, _label_table(model.card.classes)
        with rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE_BYTES), ExitStack() as files:
            nodata = None if self.settings.mediqa else table[IGNORE].flat[0].item()
            key = _key(card.classes, table) if header.transform else None
            write_mask = files.enter_context(writing(to.mask, header, nodata, key))
            write_maps = to.probabilities and files.enter_context(writing(to.probabilities, header, np.nan))
            write_overlay = to.overlay and files.enter_context(writing(to.overlay, header))
            for strip in _strips(model, source, header, self.settings.views):
                image, shape = strip.image, strip.image.shape[:2]
                labels, missing = likeliest(strip.probabilities, shape), ~valid_pixels(image, card.images.nodata)
                if self.refine:
                    labels = self.refine(image, labels)
                labels[missing] = 0 if self.settings.mediqa else IGNORE
                write_mask(strip.top, table[labels])
                if write_maps:
                    maps = enlarged(strip.probabilities[1:] if card.classes.binary else strip.probabilities, shape)
                    write_maps(strip.top, np.where(missing, np.float32("nan"), maps).transpose(1, 2, 0))
                if write_overlay:
                    write_overlay(strip.top, overlay(image, labels, card))
                self.drift.see(image, card.images.nodata)
                bar.advance(labels.size)
        self.drift.end_of(str(source.files[0]), header)


def _strips(model: Model, source: Source, header: Header, views: Views | None) -> Iterator[Strip]:
    """A model of whole images gives one strip, with probabilities still at its own size."""
    spec = model.card.images
    if model.card.crop and header.transform:

        def read(top: int, bottom: int) -> np.ndarray:
            return spec.read(source.files, Window(top, 0, bottom - top, header.shape[1]))

        return strips(model, read, header.shape, views)
    image = spec.read(source.files)
    if model.card.crop:
        return strips(model, lambda top, bottom: image[top:bottom], image.shape[:2], views)
    return iter([Strip(0, image, next(predict_each(model, [image], views)))])


def _key(classes: Classes, table: np.ndarray) -> Key | None:
    """For a map of several classes, in bytes, which is what a colour table takes."""
    if classes.binary or classes.coloured or table.dtype != np.uint8:
        return None
    values = table[: len(classes), 0].tolist()
    return Key(dict(zip(values, classes.names, strict=True)), dict(zip(values, colours(classes), strict=True)))


def _label_table(classes: Classes) -> np.ndarray:
    """(256, 1 or 3): each class index's value in the user's masks, and at IGNORE a value that no class has."""
    values = classes.decode(np.arange(len(classes), dtype=np.uint8)[None])[0].reshape(len(classes), -1)
    unused = next(value for value in range(255, -1, -1) if value not in values)
    table = np.full((IGNORE + 1, values.shape[1]), unused, np.result_type(values, np.uint8))
    table[: len(classes)] = values
    return table
