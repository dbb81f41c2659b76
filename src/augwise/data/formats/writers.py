"""Writing pixels without loss: PNG where it can hold them, and TIFF for the rest."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from augwise.data.formats.header import Header, Window


def write_pixels(
    stem: Path,
    pixels: np.ndarray,
    *,
    tiff: bool = False,
    nodata: float | None = None,
    names: Sequence[str] = (),
    place: tuple[Header, Window | None] | None = None,
) -> Path:
    """Writes HW or HWC under `stem` plus a suffix, and returns the path. `place` is where on a scene's grid it lies."""
    pixels = np.atleast_3d(pixels)
    stem.parent.mkdir(parents=True, exist_ok=True)
    if not tiff and nodata is None and pixels.shape[2] in (1, 3) and pixels.dtype in (np.uint8, np.uint16):
        path = stem.with_name(f"{stem.name}.png")
        with path.open("xb") as file:  # OpenCV's own opening fails on some accented paths, and overwrites
            file.write(cv2.imencode(".png", pixels[..., ::-1])[1].data)
        return path
    if pixels.dtype == np.float16:  # which few TIFF readers take
        path = stem.with_name(f"{stem.name}.npy")
        np.save(path, pixels)
        return path
    import rasterio

    path = stem.with_name(f"{stem.name}.tif")
    height, width, bands = pixels.shape
    grid = {"crs": place[0].crs, "transform": place[0].affine(place[1])} if place and place[0].transform else {}
    # Left to itself, GDAL would call the fourth of four 8-bit bands transparency.
    layout = {"compress": "deflate"} | ({} if bands == 3 else {"photometric": "minisblack"})
    with rasterio.open(
        path, "w", "GTiff", width, height, bands, dtype=pixels.dtype, nodata=nodata, **grid, **layout
    ) as raster:
        raster.write(np.moveaxis(pixels, 2, 0))
        if names:
            raster.descriptions = tuple(names)
    return path
