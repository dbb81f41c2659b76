"""From JPEG files to batches, beside Albumentations in a PyTorch DataLoader; and opening a set of CelebA's size.

python -m benchmarks.loader batches --photos FOLDER...
python -m benchmarks.loader index --photos FOLDER...
"""

import argparse
import io
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import psutil
from PIL import Image

import augwise as aw
from augwise.data import Cache, DataOptions, Loader, duplicates, make_splits, open_dataset
from augwise.data.layouts import index_folder
from augwise.data.records import Findings
from augwise.pipeline.threads import cores

BATCH = 32
CELEBA_ROWS = 202_599


@dataclass(frozen=True)
class Workload:
    name: str
    stored: tuple[int, int]  # width and height of the files
    count: int
    masks: bool
    cached: tuple[int, int] | None  # the size that augwise is told it will train at
    ops: Callable[[Any], list[Any]]  # from either library's module


WORKLOADS = (
    Workload(
        "crop", (500, 375), 1536, False, None, lambda a: [a.RandomResizedCrop(size=(224, 224)), a.HorizontalFlip()]
    ),
    Workload(
        "colour",
        (500, 375),
        1536,
        False,
        None,
        lambda a: [a.RandomResizedCrop(size=(224, 224)), a.HorizontalFlip(), a.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1)],
    ),
    Workload(
        "face",
        (178, 218),
        2048,
        False,
        (224, 224),
        lambda a: [a.Resize(224, 224), a.Affine(scale=(0.85, 1.15), rotate=(-15, 15), p=1), a.HorizontalFlip()],
    ),
    Workload(
        "lesion",
        (1024, 768),
        384,
        True,
        (256, 256),
        lambda a: [
            a.Resize(256, 256),
            a.HorizontalFlip(),
            a.VerticalFlip(),
            a.Affine(scale=(0.85, 1.15), rotate=(-30, 30), p=0.7),
            a.RandomBrightnessContrast(),
            a.HueSaturationValue(),
        ],
    ),
)


class Files:
    """The Dataset that Albumentations' users write, with OpenCV, its quickest reader."""

    def __init__(self, root: Path, pipe: Any) -> None:
        self.paths, self.pipe = sorted(root.rglob("*.jpg")), pipe

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        path = self.paths[index]
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        if path.parent.name != "images":
            return self.pipe(image=image)["image"], int(path.parent.name)
        out = self.pipe(image=image, mask=cv2.imread(str(path.parents[1] / f"masks/{path.stem}.png"), 0))
        return out["image"], out["mask"]


def crops(photos: list[Path], size: tuple[int, int], count: int) -> Iterator[Image.Image]:
    """Random parts of real photos. Those that need enlarging least are used, since detail is what costs a decoder."""
    random = np.random.default_rng(0)
    widths = {path: Image.open(path).width for path in photos}
    enough = min(size[0], sorted(widths.values())[-min(len(photos), 7)])
    sources = [Image.open(path).convert("RGB") for path in photos if widths[path] >= enough][:2000]
    for number in range(count):
        source = sources[number % len(sources)]
        extent = np.multiply(size, min(np.divide(source.size, size).min() * random.uniform(0.7, 1), 1))
        corner = random.uniform(0, source.size - extent)
        yield source.resize(size, box=(*corner, *(corner + extent)))


def write_workload(root: Path, workload: Workload, photos: list[Path]) -> None:
    for number, photo in enumerate(crops(photos, workload.stored, workload.count)):
        folder = root / ("images" if workload.masks else str(number % 2))
        folder.mkdir(parents=True, exist_ok=True)
        photo.save(folder / f"{number}.jpg", quality=90)
        if workload.masks:  # simulated: the darker half of the photo
            grey = cv2.blur(np.asarray(photo.convert("L")), (31, 31))
            (root / "masks").mkdir(exist_ok=True)
            cv2.imwrite(str(root / f"masks/{number}.png"), (grey < grey.mean()).astype(np.uint8))


class Taken(NamedTuple):
    """Seconds. Unlike the clock's, those of the processor hardly depend on what else the machine is doing."""

    clock: float
    processor: float  # of this process and its workers

    def __str__(self) -> str:
        return f"{self.clock:.1f} s ({self.processor:.1f} s of processor time)"


def seconds(work: Callable[[], object]) -> Taken:
    def now() -> tuple[float, float]:
        workers = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
        return time.perf_counter(), time.process_time() + workers

    began = now()
    work()
    return Taken(*np.subtract(now(), began).tolist())


def race(root: Path, workload: Workload, epochs: int) -> str:
    """Epochs of the two alternate, so that a change in the machine's load falls on both."""
    import albumentations
    from torch.utils.data import DataLoader

    pipes = [a.Compose([*workload.ops(a), a.Normalize(), a.ToTensorV2()], seed=0) for a in (aw, albumentations)]
    blank = np.zeros((*workload.stored[::-1], 3), np.uint8)
    for _ in range(8):  # compiling kernels happens once per installation, so it is no part of an epoch
        pipes[0].batch(images=[blank] * 4, masks=[blank[..., 0].copy()] * 4)
    theirs = DataLoader(Files(root, pipes[1]), BATCH, shuffle=True, num_workers=cores(), persistent_workers=True)  # type: ignore[arg-type]
    steps, opened = workload.count // BATCH, []

    def our_epoch(epoch: int) -> int:
        if not opened:
            opened.append(Cache(open_dataset(root), workload.cached))
        window = {"start": epoch * steps, "steps": (epoch + 1) * steps}
        return sum(len(batch.images) for batch in Loader(opened[0], range(len(opened[0])), pipes[0], BATCH, **window))

    times = [
        (seconds(lambda: sum(len(images) for images, _ in theirs)), seconds(lambda: our_epoch(epoch)))  # noqa: B023
        for epoch in range(epochs + 1)
    ]
    first, later = np.array(times[0]), np.median(times[1:], axis=0)  # a row for each library
    rates = [f"{workload.count / clock:,.0f}" for clock in (*first[:, 0], *later[:, 0])]
    costs = [f"{processor / workload.count * 1e6:,.0f}" for processor in (*first[:, 1], *later[:, 1])]
    ratios = later[0] / later[1]
    return (
        f"| {workload.name} | samples a second | {' | '.join(rates)} | {ratios[0]:.1f}x |\n"
        f"| | processor µs a sample | {' | '.join(costs)} | {ratios[1]:.1f}x |"
    )


def batches(scratch: Path, photos: list[Path], epochs: int) -> None:
    cv2.setNumThreads(0)  # as Albumentations advises inside DataLoader workers
    print(f"{cores()} cores, with a load of {os.getloadavg()[0]:.1f} at the start\n")
    print("| Workload | | First epoch: Albumentations | augwise | Later: Albumentations | augwise | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for workload in WORKLOADS:
        write_workload(scratch / workload.name, workload, photos)
        print(race(scratch / workload.name, workload, epochs), flush=True)


def write_celeba(root: Path, photos: list[Path], rows: int) -> None:
    """Kaggle's layout with random attributes. 2,000 pictures repeat, so most files are links."""
    folder = root / "img_align_celeba"
    folder.mkdir(parents=True)
    names = [f"{number + 1:06}.jpg" for number in range(rows)]
    for name, photo in zip(names, crops(photos, (178, 218), 2000), strict=False):
        photo.save(folder / name)
    for number in range(2000, rows):
        os.link(folder / names[number % 2000], folder / names[number])
    table = io.StringIO()
    np.savetxt(table, np.random.default_rng(0).choice([-1, 1], (rows, 40)), "%d", ",")
    with (root / "list_attr_celeba.csv").open("w") as file:
        print("image_id", "Smiling", *(f"Other_{number}" for number in range(39)), sep=",", file=file)
        file.writelines(map("{},{}\n".format, names, table.getvalue().splitlines()))


def index(scratch: Path, photos: list[Path], rows: int) -> None:
    root, options = scratch / "celeba", DataOptions(label="Smiling")
    write_celeba(root, photos, rows)
    print(f"{rows:,} rows on {cores()} cores")
    print(f"Listing and joining the table: {seconds(lambda: index_folder(root, options, Findings()))}")
    print(f"First opening, which decodes every file: {seconds(lambda: open_dataset(root, options))}")
    opened = []
    print(f"Opening again: {seconds(lambda: opened.append(open_dataset(root, options)))}")
    print(f"Splitting: {seconds(lambda: make_splits(opened[0]))}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    # Blends of two real thumbnails are all distinct, and as crowded as real ones.
    real = np.stack([duplicates.thumbnail(np.asarray(photo), None) for photo in crops(photos, (178, 218), 2000)]) // 2
    for count in (rows // 16, rows // 4, rows):
        first, second = np.random.default_rng(0).integers(len(real), size=(2, count))
        blends, digests = real[first] + real[second], [number.to_bytes(4) for number in range(count)]
        print(f"Duplicate search among {count:,}: {seconds(lambda: duplicates.find_duplicates(blends, digests))}")  # noqa: B023


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("batches", "index"))
    parser.add_argument("--photos", type=Path, nargs="+", required=True, help="folders of real JPEG photos")
    parser.add_argument("--epochs", type=int, default=3, help="how many to time after the first")
    parser.add_argument("--rows", type=int, default=CELEBA_ROWS)
    arguments = parser.parse_args()
    photos = sorted(path for folder in arguments.photos for path in folder.rglob("*.jpg"))
    if not photos:
        parser.error("--photos: no .jpg files there")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"AUGWISE_CACHE": f"{scratch}/cache", "NO_ALBUMENTATIONS_UPDATE": "1"}
        if arguments.what == "batches":
            batches(Path(scratch), photos, arguments.epochs)
        else:
            index(Path(scratch), photos, arguments.rows)


if __name__ == "__main__":
    main()
