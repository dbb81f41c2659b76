"""Small data sets on disk, written with Pillow and rasterio as a user's tools would write them."""

import numpy as np
import rasterio
from affine import Affine
from PIL import Image

from augwise.data import DataOptions, open_dataset

SHAPE = (36, 48)


def photo(seed, shape=SHAPE, bands=3):
    """Blocky noise: unlike any other seed's, and it survives JPEG."""
    blocks = np.random.default_rng(seed).integers(0, 256, (shape[0] // 3 + 1, shape[1] // 3 + 1, bands), np.uint8)
    return blocks.repeat(3, 0).repeat(3, 1)[: shape[0], : shape[1]]


def box(seed=0, shape=SHAPE, value=255):
    """A rectangle that no flip or turn maps onto itself."""
    mask = np.zeros(shape, np.uint8)
    top, left = 2 + seed % 5, 3 + seed % 7
    mask[top : top + shape[0] // 3, left : left + shape[1] // 2] = value
    return mask


def stripes(values, shape=SHAPE, dtype=np.uint8):
    """An upright band of each value, or of each colour."""
    return np.array(values, dtype)[np.arange(shape[1]) * len(values) // shape[1]][None].repeat(shape[0], 0)


def save(path, array, palette=None, orientation=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, array)
        return path
    picture = Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    if palette:
        picture.putpalette(palette)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][0x0112] = orientation
    picture.save(path, **options)
    return path


def grid(east=0, south=0, pixel=10):
    """A place in UTM zone 33, so many metres from a fixed corner."""
    return Affine(pixel, 0, 500_000 + east, 0, -pixel, 5_000_000 - south)


def save_raster(path, array, transform=None, crs="EPSG:32633", names=None, driver="GTiff", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    bands = np.moveaxis(np.atleast_3d(array), 2, 0)
    size = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(
        path, "w", driver, **size, dtype=array.dtype, crs=crs, transform=transform or grid(), **options
    ) as f:
        f.write(bands)
        if names:
            f.descriptions = names
    return path


def reflectance(seed, shape=SHAPE, bands=4):
    return photo(seed, shape, bands).astype(np.uint16) * 39 + 1


def pairs(root, count=6, image="images/{}.png", mask="masks/{}.png", masks=box, first=0, **options):
    """`masks` gives the mask of each number."""
    for number in range(first, first + count):
        save(root / image.replace("{}", f"a{number}"), photo(number))
        save(root / mask.replace("{}", f"a{number}"), masks(number), **options)
    return root


def scenes(root, count=6, masks=lambda number: box(number, value=1), **options):
    """Rasters that lie far apart."""
    for number in range(count):
        save_raster(root / f"images/s{number}.tif", reflectance(number), grid(east=5000 * number))
        save_raster(root / f"masks/s{number}.tif", masks(number), grid(east=5000 * number), **options)
    return root


def opened(root, **options):
    return open_dataset(root, DataOptions(**options))


def warnings_of(dataset):
    return "\n".join(problem.message for problem in dataset.problems)
