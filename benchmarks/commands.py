"""Times `check`, `preview` and `export` on generated data of a usual size, and of ten times that.

python -m benchmarks.commands --work FOLDER
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import table
from tests.data.making import save_raster


def texture(seed: int, height: int, width: int, bands: int = 3) -> np.ndarray:
    """Detail at two scales, so that it compresses about as a photo does and is no other's duplicate."""
    random = np.random.default_rng(seed)
    layers = (
        random.integers(0, top, (height // step, width // step, bands), np.uint8) for step, top in ((20, 220), (2, 24))
    )
    return cv2.add(*(cv2.resize(layer, (width, height)) for layer in layers))


def lesions(folder: Path, times: int) -> None:
    for name in "images", "masks":
        (folder / name).mkdir()
    for number in range(300 * times):
        mask = cv2.ellipse(np.zeros((450, 600), np.uint8), ((300, 225), (100 + number % 300, 200), number), 255, -1)
        cv2.imwrite(str(folder / f"images/{number}.jpg"), texture(number, 450, 600))
        cv2.imwrite(str(folder / f"masks/{number}.png"), mask)


def faces(folder: Path, times: int) -> None:
    rows = [f"{number}.jpg,{number % 2},p{number // 3}" for number in range(2000 * times)]
    (folder / "labels.csv").write_text("\n".join(["file,label,identity", *rows]))
    for number in range(len(rows)):
        cv2.imwrite(str(folder / f"{number}.jpg"), texture(number, 218, 178))


def scene(folder: Path, times: int) -> None:
    side = round(2000 * times**0.5)
    image, layout = texture(0, side, side, 4), {"tiled": True, "compress": "deflate", "zlevel": 1}
    save_raster(folder / "scene.tif", image * np.uint16(40) + 1, nodata=0, **layout)
    save_raster(folder / "labels.tif", cv2.blur(image[..., 0], (31, 31)) // 64 + 1, **layout)


SETS: dict[str, tuple[Callable[[Path, int], None], str]] = {
    "300 photos of 600x450 with masks": (lesions, "derm-geometric"),
    "2,000 faces of 178x218 with a table": (faces, "face-affine"),
    "A 2000x2000 scene, 4 bands of uint16": (scene, "eo-advanced"),
}


def made(work: Path, make: Callable[[Path, int], None], times: int) -> Path:
    folder = work / f"{make.__name__}-{times}"
    if not (folder / ".made").exists():
        folder.mkdir(parents=True)
        make(folder, times)
        (folder / ".made").touch()
    return folder


def timed(cache: Path, *arguments: object) -> float:
    """Seconds for a whole command, start-up included."""
    command = [sys.executable, "-c", "from augwise.cli import main; main()", *map(str, arguments)]
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"AUGWISE_CACHE": str(cache)}, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(data: Path, recipe: str, scratch: Path) -> dict[str, float]:
    cache = scratch / "cache"
    seconds = {
        "`check`, the first time": timed(cache, "check", data),
        "`check` again": timed(cache, "check", data),
        "`preview`": timed(cache, "preview", data, "--recipe", recipe, "-o", scratch / "sheet.png"),
        "`export`": timed(cache, "export", data, "--recipe", recipe, "-o", scratch / "out"),
    }
    shutil.rmtree(scratch)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, help="keeps the generated data, and takes up to 3 GB")
    work = parser.parse_args().work
    rows = []
    for name, (make, recipe) in SETS.items():
        usual, large = (measure(made(work, make, times), recipe, work / "scratch") for times in (1, 10))
        for number, (command, seconds) in enumerate(usual.items()):
            figures = f"{seconds:.1f} s", f"{large[command]:.1f} s", f"{large[command] / seconds:.1f}x"
            rows.append(("" if number else name, command, *figures))
    print(table(("Usual size", "Command", "Usual", "Ten times", "Growth"), rows, words=2))


if __name__ == "__main__":
    main()
