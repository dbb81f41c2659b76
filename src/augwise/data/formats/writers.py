"""Writing pixels without loss: PNG where it can hold them, and TIFF for the rest."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from augwise.data.formats.header import Header, Window

Place = tuple[Header, Window | None]  # a scene, and where on its grid the pixels lie


def write_pixels(
    stem: Path,
    pixels: np.ndarray,
    *,
    tiff: bool = False,
    nodata: float | None = None,
    names: Sequence[str] = (),
    place: Place | None = None,
) -> Path:
    """Writes HW or HWC under `stem` plus a suffix, and returns the path."""
    pixels = np.atleast_3d(pixels)
    # Encoded in memory, since GDAL doesn't report a full disk that it meets while closing a file.
    if not tiff and nodata is None and pixels.shape[2] in (1, 3) and pixels.dtype in (np.uint8, np.uint16):
        stored = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.shape[2] == 3 else pixels
        suffix, encoded = "png", cv2.imencode(".png", stored)[1].tobytes()
    elif pixels.dtype == np.float16:  # which few TIFF readers take
        np.save(buffer := io.BytesIO(), pixels)
        suffix, encoded = "npy", buffer.getvalue()
    else:
        suffix, encoded = "tif", _tiff(pixels, nodata, names, place)
    path = stem.with_name(f"{stem.name}.{suffix}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(encoded)
    return path


def _tiff(pixels: np.ndarray, nodata: float | None, names: Sequence[str], place: Place | None) -> bytes:
    from rasterio.io import MemoryFile

    height, width, bands = pixels.shape
    grid = {"crs": place[0].crs, "transform": place[0].affine(place[1])} if place and place[0].transform else {}
    # Left to itself, GDAL would call the fourth of four 8-bit bands transparency.
    layout = {"compress": "deflate"} | ({} if bands == 3 else {"photometric": "minisblack"})
    with MemoryFile() as memory:
        with memory.open("GTiff", width, height, bands, dtype=pixels.dtype, nodata=nodata, **grid, **layout) as raster:
            raster.write(np.moveaxis(pixels, 2, 0))
            if names:
                raster.descriptions = tuple(names)
        return bytes(memory.getbuffer())
