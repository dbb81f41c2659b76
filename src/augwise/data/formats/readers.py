"""One way in for every format. A file that can't be read raises an InputError that names it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from augwise.data.formats import arrays, limits, photos, rasters
from augwise.data.formats.header import Header, Window
from augwise.data.names import split_band
from augwise.errors import InputError
from augwise.files import start_of

SUFFIXES = photos.SUFFIXES | rasters.SUFFIXES | arrays.SUFFIXES
VOLUME_SUFFIXES = (".nii", ".nii.gz", ".nrrd", ".mha", ".mhd", ".dcm", ".dicom")
_JPEG_NOISE = 24  # how far JPEG moves the bands of a grey picture apart

AnyPath = str | os.PathLike[str]


def read_image(path: AnyPath) -> np.ndarray:
    """The image as an upright HWC array, with the file's own dtype and bands. Colour is RGB; grey has one band."""
    return np.require(read_pixels(Path(path)), requirements=["C", "W", "O", "E"])


def read_mask(path: AnyPath) -> np.ndarray:
    """The mask as an upright HW array of the file's own dtype. A palette file gives its indices.

    A mask painted in true colours has no numbers to give, and comes as HW3.
    """
    return np.require(read_indexed(Path(path))[0], requirements=["C", "W", "O", "E"])


def read_header(files: AnyPath | Sequence[Path], window: Window | None = None) -> Header:
    """The header of one file, or of several files of one band each, stacked on the finest of their grids.

    With a `window` that is about to be read, a raster that is already open for its windows isn't opened again.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else files
    if len(paths) == 1:
        with _reading(paths[0]) as suffix:
            if suffix in rasters.SUFFIXES:
                return rasters.header(paths[0], window)
            return (photos if suffix in photos.SUFFIXES else arrays).header(paths[0])
    headers = [read_header(path, window) for path in paths]
    finest = max(headers, key=lambda header: header.shape)
    for path, header in zip(paths, headers, strict=True):
        if header.bands != 1 or (header.shape != finest.shape and not (header.transform and finest.transform)):
            raise InputError(f"{path} is named like one band of a scene, but doesn't stack with the others beside it.")
    dtype = np.result_type(*(header.dtype for header in headers)).name
    names = tuple(split_band(path.stem)[1] for path in paths)
    return replace(finest, bands=len(paths), dtype=dtype, names=names, rgb=None)


def header_if_any(files: Sequence[Path]) -> Header | None:
    """For working out a layout. A file that can't be read is named later, with all the others."""
    try:
        return read_header(files)
    except InputError:
        return None


def read_pixels(
    path: Path,
    window: Window | None = None,
    bands: Sequence[int] | None = None,
    at_least: tuple[int, int] | None = None,
) -> np.ndarray:
    """HWC, perhaps as a read-only view. `at_least` allows a quicker, smaller decoding that still covers that shape."""
    with _reading(path) as suffix:
        if suffix in rasters.SUFFIXES:
            return rasters.pixels(path, window, bands)
        if suffix in arrays.SUFFIXES:
            pixels = arrays.pixels(path, window)
        elif window:
            pixels = _whole(photos.pixels, path, path.stat().st_mtime_ns)[window.slices].copy()
        else:
            pixels = photos.pixels(path, at_least)
        if bands is not None and list(bands) != list(range(pixels.shape[2])):
            pixels = pixels[..., list(bands)]
        return pixels.astype(np.uint8 if pixels.dtype == bool else pixels.dtype.newbyteorder("="), copy=False)


def read_on_grid(path: Path, grid: Header, window: Window | None, *, labels: bool = False) -> np.ndarray:
    with _reading(path):
        return rasters.on_grid(path, grid, window, labels=labels)


def read_indexed(path: Path, window: Window | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """A mask, as `read_mask` gives it, and its palette if it has one."""
    with _reading(path) as suffix:
        if suffix in rasters.SUFFIXES:
            return _one_plane(rasters.indexed(path, window), path), None
        if suffix in arrays.SUFFIXES:
            return _one_plane(arrays.pixels(path, window), path), None
        pixels, palette = _whole(photos.indexed, path, path.stat().st_mtime_ns) if window else photos.indexed(path)
        return _one_plane(pixels[window.slices] if window else pixels, path), palette


def with_sidecars(path: Path) -> list[Path]:
    """A shapefile keeps its attributes and CRS in files beside it, and a raster may keep its place and nodata there."""
    suffix = path.suffix.lower()
    beside = (".dbf", ".prj") if suffix == ".shp" else (".tfw", f"{path.suffix}.aux.xml") * (suffix in rasters.SUFFIXES)
    return [path, *filter(Path.exists, map(path.with_suffix, beside))]


def is_lossy(path: Path) -> bool:
    if path.suffix.lower() == ".webp":  # which names its codec in its first chunks
        start = start_of(path)
        return b"VP8 " in start and b"VP8L" not in start
    return path.suffix.lower() in (".jpg", ".jpeg", ".jfif", ".heic", ".heif")


@lru_cache(maxsize=4)
def _whole(read: Callable[[Path], Any], path: Path, stamp: int) -> Any:
    """A photo can't be decoded in part, so the last few that patches were cut from are kept."""
    return read(path)


def _one_plane(mask: np.ndarray, path: Path) -> np.ndarray:
    bands = mask.shape[2]
    if bands in (2, 4) and path.suffix.lower() != ".npy" and mask.dtype == np.uint8:
        paint, alpha = mask[..., :-1], mask[..., -1:]
        # Painting tools leave the background transparent, and its colour is then arbitrary.
        only_alpha = (paint == paint[0, 0]).all() and alpha.min() != alpha.max()
        mask = alpha if only_alpha else np.where(alpha == 0, 0, paint)
    if mask.shape[2] == 1:
        return mask[..., 0]
    if mask.shape[2] == 3:
        red, green, blue = np.moveaxis(mask, -1, 0)
        spread = np.maximum(np.maximum(red, green), blue).astype(float) - np.minimum(np.minimum(red, green), blue)
        if spread.max() <= (_JPEG_NOISE if is_lossy(path) else 0):
            return green
        if mask.dtype == np.uint8:
            return mask
    raise InputError(
        f"{path} has {bands} planes, so it is a volume or holds several labels for a pixel. "
        "Save one class number or one colour per pixel."
    )


@contextmanager
def _reading(path: Path) -> Iterator[str]:
    """Yields the file's suffix, and turns whatever a decoder raises into an error that names the file."""
    suffix = path.suffix.lower()
    if suffix in (".dcm", ".dicom"):
        raise InputError(f"{path} is DICOM, which augwise doesn't read. Save each image as a 16-bit PNG or a TIFF.")
    if path.name.lower().endswith(VOLUME_SUFFIXES):
        raise InputError(f"{path} is in a format for volumes, and augwise works in 2D. Save slices as PNG or TIFF.")
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not in a format that augwise reads: {' '.join(sorted(SUFFIXES))}.")
    try:
        yield suffix
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is {limits.AT_ONCE}") from None
    except Exception as error:  # decoders raise nearly anything, and rasterio doesn't export GDAL's errors
        if not path.exists():
            raise InputError(f"{path} doesn't exist.") from error
        raise InputError(f"{path} can't be read ({error.__cause__ or error}). Replace it or remove it.") from error
