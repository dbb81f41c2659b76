"""Writing a prediction to disk a strip at a time, atomically, and never over a file that isn't a prediction."""

import errno
import json
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from PIL import Image, PngImagePlugin
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window

from augwise.data import Header
from augwise.errors import InputError
from augwise.files import atomic

Write = Callable[[int, np.ndarray], None]
"""Takes the top row, and rows as HWC."""

TABLE, PROBABILITIES, OVERLAYS, SUBMISSION = "predictions.csv", "probabilities", "overlays", "masks_preds"
_SIGNATURE = "augwise predict"


class Key(NamedTuple):
    """What a map's values stand for. A GIS draws it in these colours, and `evaluate` matches polygons by the names."""

    names: Mapping[int, str]
    colours: Mapping[int, tuple[int, int, int]]


def class_names(path: Path) -> dict[int, str]:
    """The names in a predicted map's key, by value. Empty for any other file."""
    with suppress(RasterioIOError, KeyError, ValueError, AttributeError), _open(path) as found:
        return {int(value): str(name) for value, name in json.loads(found.tags()["CLASSES"]).items()}
    return {}


def check_replaceable(path: Path) -> None:
    """Each file that we write is signed, which tells an earlier prediction from someone's image or label."""
    if not path.exists():
        return
    with suppress(RasterioIOError), _open(path) as found:
        if _SIGNATURE in found.tags().values():
            return
    raise not_a_prediction(path)


def not_a_prediction(path: Path) -> InputError:
    return InputError(f"{path} exists and is not a prediction, so it won't be replaced. Choose another folder with -o.")


@contextmanager
def writing(path: Path, header: Header, nodata: float | None = None, key: Key | None = None) -> Iterator[Write]:
    """A PNG, or a TIFF on the grid of `header`, by the suffix. Strips must come in order, from the top."""
    with (
        atomic(path, sole_writer=True) as draft,
        _png(draft) if path.suffix == ".png" else _tiff(draft, header, nodata, key) as write,
    ):
        yield write


@contextmanager
def _png(path: Path) -> Iterator[Write]:
    strips: list[np.ndarray] = []
    yield lambda _, rows: strips.append(rows)
    pixels, text = np.concatenate(strips), PngImagePlugin.PngInfo()
    text.add_text("Software", _SIGNATURE)
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(path, pnginfo=text)


@contextmanager
def _tiff(path: Path, header: Header, nodata: float | None, key: Key | None) -> Iterator[Write]:
    height, width = header.shape
    grid = {"crs": header.crs, "transform": rasterio.Affine(*header.transform)} if header.transform else {}
    options = {"compress": "deflate", "BIGTIFF": "IF_SAFER", "nodata": nodata, **grid}
    raster: Any = None
    written: list[tuple[Window, int]] = []

    def write(top: int, rows: np.ndarray) -> None:
        nonlocal raster
        if raster is None:
            shape = {"height": height, "width": width, "count": rows.shape[2], "dtype": rows.dtype}
            raster = stack.enter_context(_open(path, "w", **shape, **options))
            raster.update_tags(TIFFTAG_SOFTWARE=_SIGNATURE)
            if key:
                raster.update_tags(CLASSES=json.dumps(key.names))
                raster.write_colormap(1, key.colours)
        window, bands = Window(0, top, width, len(rows)), np.ascontiguousarray(rows.transpose(2, 0, 1))
        # A failure here shows when the file is read back.
        with suppress(RasterioIOError):
            raster.write(bands, window=window)
        written.append((window, zlib.crc32(bands.data)))

    with ExitStack() as stack:
        yield write
    # GDAL only logs a write that fails while it closes the file, so what was written is read back.
    with suppress(RasterioIOError), _open(path) as found:
        if all(zlib.crc32(found.read(window=window).data) == checksum for window, checksum in written):
            return
    raise OSError(errno.ENOSPC, "The raster was not written whole.")


def _open(path: Path, mode: str = "r", **options: Any) -> Any:
    """Always as a PNG or a GeoTIFF: left to itself, GDAL picks a driver by the content, and some fetch URLs."""
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(path.absolute(), mode, "PNG" if path.suffix == ".png" else "GTiff", **options)
