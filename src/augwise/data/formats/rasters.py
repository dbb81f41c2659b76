"""TIFF, GeoTIFF and JPEG 2000, read by windows so that a scene never has to fit in memory."""

import os
import threading
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from augwise.data.formats.header import Header, Window
from augwise.errors import InputError

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

SUFFIXES = frozenset({".tif", ".tiff", ".jp2"})
_thread = threading.local()

warnings.filterwarnings("ignore", "Dataset has no geotransform")  # a plain TIFF is no fault


def header(path: Path) -> Header:
    with _open(path) as file:
        roles = [role.name for role in file.colorinterp]
        shown = _shown_colours(file)
        if shown is not None:
            return Header(file.shape, shown.shape[1], "uint8", rgb=(0, 1, 2) if shown.shape[1] == 3 else None)
        placed = not file.transform.is_identity
        colours = ("red", "green", "blue")
        return Header(
            file.shape,
            file.count,
            file.dtypes[0],
            nodata=file.nodata,
            names=tuple(name or "" for name in file.descriptions) if any(file.descriptions) else (),
            rgb=tuple(map(roles.index, colours)) if set(colours) <= set(roles) else None,
            crs=file.crs.to_wkt() if placed and file.crs else None,
            transform=tuple(file.transform)[:6] if placed else None,
        )


def pixels(path: Path, window: Window | None = None, bands: Sequence[int] | None = None) -> np.ndarray:
    """HWC, of the given bands (from 0) or of all."""
    with _for_part(path, window) as file:
        shown = _shown_colours(file)
        if shown is not None:
            return shown[_read(file, window)[..., 0]][..., slice(None) if bands is None else list(bands)]
        return _read(file, window, bands)


def indexed(path: Path, window: Window | None = None) -> np.ndarray:
    """HWC as stored, with no palette applied."""
    with _for_part(path, window) as file:
        return _read(file, window)


def overview(path: Path, side: int = 512) -> np.ndarray:
    """The first band, thinned to at most `side` pixels each way, with nodata masked."""
    with _open(path) as file:
        return file.read(1, out_shape=(min(file.height, side), min(file.width, side)), masked=True)


def on_grid(path: Path, grid: Header, window: Window | None, *, labels: bool) -> np.ndarray:
    """HWC, resampled onto another raster's grid. Labels come as floats, with NaN where the file doesn't reach."""
    from rasterio.enums import Resampling
    from rasterio.vrt import WarpedVRT

    height, width = window[2:] if window else grid.shape
    with _for_part(path, window) as file:
        # A file with no CRS is taken to share the other's; any CRS will do when neither has one.
        source_crs = file.crs or grid.crs or "EPSG:3857"
        how = {"dtype": "float64", "nodata": np.nan} if labels else {"resampling": Resampling.bilinear}
        target = {"crs": grid.crs or source_crs, "transform": grid.affine(window), "height": height, "width": width}
        with WarpedVRT(file, src_crs=source_crs, **target, **how) as warped:
            return _read(warped, None)


def _for_part(path: Path, window: Window | None) -> AbstractContextManager["DatasetReader"]:
    """A file that is read in windows stays open, so that GDAL doesn't decompress its blocks again for each.

    Neither threads nor forked processes can share an open file, so each has its own.
    """
    if window is None:
        return _open(path)
    if not hasattr(_thread, "open"):
        _thread.open = lru_cache(maxsize=16)(lambda path, *_: _open(path))
    status = path.stat()
    return nullcontext(_thread.open(path, status.st_ino, status.st_mtime_ns, status.st_size, os.getpid()))


def _open(path: Path) -> "DatasetReader":
    import rasterio

    # Without the setting, GDAL lists the whole folder at every open, in search of sidecar files.
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
        file = rasterio.open(path, driver={".jp2": "JP2OpenJPEG", ".png": "PNG"}.get(path.suffix.lower(), "GTiff"))
    if pages := len(file.subdatasets):
        file.close()
        raise InputError(f"{path} is a volume of {pages} pages, and augwise works in 2D. Save each page as a file.")
    return file


def _read(file: "DatasetReader", window: Window | None, bands: Sequence[int] | None = None) -> np.ndarray:
    ranges = tuple((part.start, part.stop) for part in window.slices) if window else None
    return np.moveaxis(file.read(None if bands is None else [band + 1 for band in bands], window=ranges), 0, -1)


def _shown_colours(file: "DatasetReader") -> np.ndarray | None:
    """The palette of a picture, with one column if it is all grey. A map's palette only styles its values."""
    if file.colorinterp[0].name != "palette" or not file.transform.is_identity:
        return None
    palette = np.array([colour[:3] for colour in file.colormap(1).values()], np.uint8)
    return palette[:, :1] if (palette == palette[:, :1]).all() else palette
