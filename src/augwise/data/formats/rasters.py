"""TIFF, GeoTIFF and JPEG 2000, read by windows so that a scene never has to fit in memory."""

import os
import threading
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from augwise.data.formats.header import Header, Window
from augwise.data.formats.limits import check_file, check_read
from augwise.errors import InputError

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

SUFFIXES = frozenset({".tif", ".tiff", ".jp2"})
_thread = threading.local()

warnings.filterwarnings("ignore", "Dataset has no geotransform")  # a plain TIFF is no fault


def header(path: Path, window: Window | None = None) -> Header:
    with _for_part(path, window) as file:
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


def some_values(path: Path) -> np.ndarray:
    """The distinct valid values in some rows of the first band."""
    with _open(path) as file:
        # Row by row, since for a thinned read GDAL opens overviews, which may be anything and lie anywhere.
        rows = range(0, file.height, file.height // 256 + 1)
        values = np.unique([_read(file, Window(row, 0, 1, file.width), [0]) for row in rows])
        return values[np.isfinite(values) & (values != file.nodata)]


def on_grid(path: Path, grid: Header, window: Window | None, *, labels: bool) -> np.ndarray:
    """HWC, resampled onto another raster's grid. Labels come as floats, with NaN where the file doesn't reach."""
    from rasterio.enums import Resampling
    from rasterio.vrt import WarpedVRT

    height, width = window[2:] if window else grid.shape
    # The warper would open a .msk sidecar, which may name a URL. So it sees the file alone, and is told the rest.
    with _for_part(path, window) as file, _for_part(path, window, sidecars=False) as alone, _gdal(sidecars=False):
        # A file with no CRS is taken to share the other's; any CRS will do when neither has one.
        source_crs = file.crs or grid.crs or "EPSG:3857"
        source = {"src_crs": source_crs, "src_transform": file.transform, "src_nodata": file.nodata}
        how = {"dtype": "float64", "nodata": np.nan} if labels else {"resampling": Resampling.bilinear}
        target = {"crs": grid.crs or source_crs, "transform": grid.affine(window), "height": height, "width": width}
        with WarpedVRT(alone, **source, **target, **how) as warped:
            return _read(warped, None, path=path)


def _for_part(path: Path, window: Window | None, sidecars: bool = True) -> AbstractContextManager["DatasetReader"]:
    """A file that is read in windows stays open, so that GDAL doesn't decompress its blocks again for each.

    Neither threads nor forked processes can share an open file, so each has its own.
    """
    if window is None:
        return _open(path, sidecars)
    if not hasattr(_thread, "open"):
        _thread.open = lru_cache(maxsize=32)(lambda path, sidecars, *_: _open(path, sidecars))
    status = path.stat()
    return nullcontext(_thread.open(path, sidecars, status.st_ino, status.st_mtime_ns, status.st_size, os.getpid()))


def _gdal(sidecars: bool) -> AbstractContextManager[object]:
    """Without this, GDAL lists the whole folder at every open, in search of sidecar files."""
    import rasterio

    return rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE" if sidecars else "EMPTY_DIR")


def _open(path: Path, sidecars: bool = True) -> "DatasetReader":
    import rasterio
    from rasterio.enums import Interleaving

    path.stat()  # GDAL takes the name of a missing file, or a dangling link, for a URL
    driver = {".jp2": "JP2OpenJPEG", ".png": "PNG"}.get(path.suffix.lower(), "GTiff")  # never VRT, whatever it holds
    with _gdal(sidecars), ExitStack() as refused:
        file = refused.enter_context(closing(rasterio.open(path.absolute(), driver=driver)))
        check_file(path, file.height, file.width, file.count)
        if pages := len(file.subdatasets):
            raise InputError(f"{path} is a volume of {pages} pages, and augwise works in 2D. Save each page as a file.")
        height, width = file.block_shapes[0]  # the least that can be decoded
        check_read(path, height, width, _pixel_bytes(file, 1 if file.interleaving is Interleaving.band else file.count))
        refused.pop_all()
    return file


def _read(
    file: "DatasetReader", window: Window | None, bands: Sequence[int] | None = None, path: Path | None = None
) -> np.ndarray:
    height, width = window[2:] if window else file.shape
    check_read(path or file.name, height, width, _pixel_bytes(file, len(bands or file.indexes)))
    ranges = tuple((part.start, part.stop) for part in window.slices) if window else None
    return np.moveaxis(file.read(None if bands is None else [band + 1 for band in bands], window=ranges), 0, -1)


def _pixel_bytes(file: "DatasetReader", bands: int) -> int:
    return bands * np.dtype(file.dtypes[0].replace("complex_int16", "complex64")).itemsize


def _shown_colours(file: "DatasetReader") -> np.ndarray | None:
    """The palette of a picture, with one column if it is all grey. A map's palette only styles its values."""
    if file.colorinterp[0].name != "palette" or not file.transform.is_identity:
        return None
    palette = np.array([colour[:3] for colour in file.colormap(1).values()], np.uint8)
    return palette[:, :1] if (palette == palette[:, :1]).all() else palette
