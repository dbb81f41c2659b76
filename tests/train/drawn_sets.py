"""Small generated data sets that a tiny model learns in a second or two."""

import numpy as np
import rasterio
from PIL import Image
from torch import nn

from augwise.train.settings import TrainSettings

QUICK = TrainSettings(model="tiny", size=32, steps=6, batch_size=4, checks=0, threads=1, device="cpu")
LEARNED = QUICK.replace(steps=60, batch_size=8)

COLOURS = [(60, 60, 60), (220, 70, 60), (70, 210, 80), (70, 90, 230), (230, 220, 70), (220, 80, 220), (80, 220, 220)]


def disc(rng, shape):
    rows, columns = np.indices(shape)
    row, column = rng.uniform(0.2, 0.8, 2) * shape
    return np.hypot(rows - row, columns - column) < rng.uniform(0.2, 0.35) * min(shape)


def painted(rng, classes):
    """Blotchy, so that no two images pass for duplicates."""
    blotches = Image.fromarray(rng.integers(0, 70, (6, 6), dtype=np.uint8)).resize(classes.shape[::-1])
    values = np.array(COLOURS)[classes] + np.asarray(blotches)[..., None] - 35.0 + rng.normal(0, 5, (*classes.shape, 3))
    return values.clip(0, 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def discs(folder, count=20, values=(0, 255), shape=(40, 48), annotators=0):
    """Simulated annotators draw the same disc, each a pixel further to the right."""
    rng = np.random.default_rng(0)
    for number in range(count):
        classes = disc(rng, shape) * (1 + number % (len(values) - 1))
        save(folder / "images" / f"p{number:02}.png", painted(rng, classes))
        mask = np.uint8(values)[classes]
        for shift in range(annotators or 1):
            ending = f"_mask_ann{shift}" if annotators else ""
            save(folder / "masks" / f"p{number:02}{ending}.png", np.roll(mask, shift, axis=1))
    return folder


def class_folders(folder, count=36, names=("red", "green", "blue")):
    rng = np.random.default_rng(0)
    for number in range(count):
        kind = number % len(names)
        save(folder / names[kind] / f"p{number:02}.png", painted(rng, disc(rng, (32, 32)) * (1 + kind)))
    return folder


def save_raster(path, pixels, *, pixel=10, left=500_000, nodata=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, bands = pixels.shape
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(pixel, 0, left, 0, -pixel, 4_000_000)}
    with rasterio.open(path, "w", "GTiff", width, height, bands, dtype=pixels.dtype, nodata=nodata, **grid) as raster:
        raster.write(pixels.transpose(2, 0, 1))


def scene(rng, shape=(48, 56)):
    """Five int16 bands with a corner of nodata, and the mask."""
    mask = disc(rng, shape)
    colours = painted(rng, mask.astype(int)).astype(np.int16)
    pixels = np.dstack([colours * 30, colours[..., :2] + 100])
    pixels[:5, :7] = -9999
    return pixels, mask.astype(np.uint8)


def scenes(folder, count=8):
    rng = np.random.default_rng(0)
    for number in range(count):
        pixels, mask = scene(rng)
        save_raster(folder / "images" / f"s{number}.tif", pixels, left=500_000 + 9000 * number, nodata=-9999)
        save_raster(folder / "masks" / f"s{number}.tif", mask[..., None], left=500_000 + 9000 * number)
    return folder


class Own(nn.Module):
    """A user's module, with BatchNorm in its encoder and dropout after it."""

    def __init__(self, outputs=1):
        super().__init__()
        self.encoder = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU())
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Conv2d(8, outputs, 1))

    def forward(self, images):
        return self.head(self.encoder(images))
