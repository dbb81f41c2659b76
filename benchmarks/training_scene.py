"""Peak memory and time of `augwise predict` on a scene the size of a Sentinel-2 tile: 10,980 x 10,980 x 10, uint16.

    python benchmarks/training_scene.py --work /tmp/scene

The pixels are random, and the model is the default one after a few steps: neither changes the memory needed.
The scene takes 2.4 GB on disk.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

AUGWISE = (sys.executable, "-c", "from augwise.cli import main; main()")
BANDS = 10


def create(path, side, bands, left=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 300_000 + left, 0, -10, 5_000_000)}
    blocks = {"tiled": True, "blockxsize": 512, "blockysize": 512, "nodata": 0 if bands > 1 else None}
    return rasterio.open(path, "w", "GTiff", side, side, bands, dtype="uint16", **grid, **blocks)


def write_inputs(work, side):
    rng = np.random.default_rng(0)
    for number in range(6):
        pixels = rng.integers(1, 10_000, (BANDS, 256, 256), dtype=np.uint16)
        for folder, values in (("images", pixels), ("masks", pixels[:1] // 5000)):
            with create(work / "data" / folder / f"{number}.tif", 256, len(values), left=9000 * number) as raster:
                raster.write(values)
    rows = rng.integers(1, 10_000, (BANDS, 512, side), dtype=np.uint16)
    rows[:, :, :700] = 0
    with rasterio.Env(GDAL_CACHEMAX=64 << 20), create(work / "scene.tif", side, BANDS) as raster:
        for top in range(0, side, 512):
            raster.write(rows[:, : side - top], window=Window(0, top, side, min(512, side - top)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--side", type=int, default=10_980)
    given, more = parser.parse_known_args()
    work = given.work
    write_inputs(work, given.side)
    subprocess.run([*AUGWISE, "train", work / "data", "-o", work / "run", "--steps", "4", "--checks", "0"], check=True)
    start = time.monotonic()
    child = subprocess.Popen([*AUGWISE, "predict", work / "run", work / "scene.tif", "-o", work / "out", *more])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The prediction failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"Peak memory {peak:.2f} GB; {time.monotonic() - start:.0f} s wall, {usage.ru_utime + usage.ru_stime:.0f} s CPU"
    )


if __name__ == "__main__":
    main()
