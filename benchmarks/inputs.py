"""Samples of a given size and kind, cut from real photos and rasters."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import rasterio
from PIL import Image, ImageOps

from benchmarks.spec import Sample, Source

POOL_BYTES = 48 << 20  # more than a core's private caches hold, so inputs arrive as cold as in training


class Inputs:
    def __init__(self, photo_folders: list[Path], raster_folder: Path | None = None) -> None:
        found = sorted(path for folder in photo_folders for path in _files(folder, ".jpg", ".jpeg", ".png"))
        if not found:
            raise SystemExit(f"--photos: no JPEG or PNG files under {', '.join(map(str, photo_folders))}")
        self.photos = [found[index] for index in np.random.default_rng(0).permutation(len(found))[:256]]
        rasters = map(_read_raster, _files(raster_folder, ".tif", ".tiff")[:16]) if raster_folder else ()
        self.rasters = [raster for raster in rasters if raster.shape[2] > 3]
        if raster_folder and not self.rasters:
            raise SystemExit(f"--rasters: no TIFF file with more than three bands under {raster_folder}")

    def samples(self, source: Source) -> list[Sample]:
        size = source.height * source.width * source.bands * np.dtype(source.dtype).itemsize
        # Photos that need little enlarging come first, since they have real detail.
        photos = sorted(self.photos, key=lambda path: 2.5 * _longer_side(path) < source.width)
        rng = np.random.default_rng(0)
        count = min(max(POOL_BYTES // size, 4), 64)
        return [_labelled(self._image(source, photos, index, rng), source, rng) for index in range(count)]

    def _image(self, source: Source, photos: list[Path], index: int, rng: np.random.Generator) -> np.ndarray:
        size = source.width, source.height
        if source.bands > 3 and self.rasters:
            raster = self.rasters[index % len(self.rasters)]
            spare = np.subtract(raster.shape[:2], (source.height, source.width)).clip(0)
            top, left = rng.integers(spare + 1)
            window = raster[top : top + source.height, left : left + source.width]
            planes = [cv2.resize(window[..., band % raster.shape[2]], size) for band in range(source.bands)]
            image = np.dstack(planes)
        else:  # beyond three bands, photos are stacked
            chosen = [photos[(index + step) % len(photos)] for step in range(-(-source.bands // 3))]
            image = np.dstack([_read_photo(path, size) for path in chosen])[..., : source.bands] / np.float32(255)
        return (image * source.top).astype(source.dtype, order="C")


def _labelled(image: np.ndarray, source: Source, rng: np.random.Generator) -> Sample:
    """Adds simulated labels: their cost depends on their number and size, not on their meaning."""
    extent = np.array([source.width, source.height], np.float32)
    mask = boxes = keypoints = None
    if source.mask:
        smooth = cv2.blur(image[..., 0].astype(np.float32), (15, 15))
        mask = (smooth < smooth.mean()).astype(np.uint8)
    if source.boxes:
        corners = rng.uniform(0, 0.6, (source.boxes, 2))
        boxes = np.hstack([corners * extent, (corners + rng.uniform(0.1, 0.4, corners.shape)) * extent])
        boxes = boxes.astype(np.float32)
    if source.keypoints:
        keypoints = (rng.uniform(0.1, 0.9, (source.keypoints, 2)) * extent).astype(np.float32)
    if source.nodata is not None:  # a corner, as at the edge of a swath
        rows, columns = np.indices(image.shape[:2])
        image[rows + columns < rng.uniform(0.3, 0.8) * source.width] = source.nodata
    return Sample(image, mask, boxes, keypoints)


def _files(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes)


@cache
def _longer_side(path: Path) -> int:
    with Image.open(path) as photo:
        return max(photo.size)


def _read_photo(path: Path, size: tuple[int, int]) -> np.ndarray:
    with Image.open(path) as photo:
        photo.draft("RGB", size)
        return np.asarray(ImageOps.fit(photo.convert("RGB"), size, Image.Resampling.BILINEAR))


def _read_raster(path: Path) -> np.ndarray:
    """HWC, each band stretched over 0..1."""
    with rasterio.open(path) as file:
        bands = np.nan_to_num(file.read(out_dtype="float32")).transpose(1, 2, 0)
    bright = np.maximum(np.percentile(bands, 99.9, axis=(0, 1)), 1e-6)
    return np.clip(bands / bright, 0, 1).astype(np.float32)
