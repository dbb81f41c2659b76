"""A generated segmentation set for the demo: a spot under uneven light, crossed by hairs. None of it is real."""

from pathlib import Path

import cv2
import numpy as np

from augwise.files import atomic, write_csv

_SIDE = 64
NOTICE = "The images are synthetic: a program drew them, and the result says nothing about any real data."


def write_synthetic_set(folder: Path, images: int, seed: int = 0, *, train_on: int | None = None) -> None:
    """`images/` beside `masks/`. With `train_on`, a table sets so many aside for training and halves the rest."""
    random = np.random.default_rng(seed)
    names = [f"synthetic-{index:03}.png" for index in range(images)]
    with atomic(folder) as draft:
        for part in ("images", "masks"):
            (draft / part).mkdir(parents=True)
        (draft / "README.txt").write_text(NOTICE + "\n")
        for name in names:
            for part, pixels in zip(("images", "masks"), _scene(random), strict=True):
                (draft / part / name).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
        if train_on:
            splits = ["train" if index < train_on else ("val", "test")[index % 2] for index in range(images)]
            write_csv(draft / "splits.csv", [("image", "split"), *zip(names, splits, strict=True)])


def _scene(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Light and colour vary more than a handful of images can show, which is what augmentation is for."""
    y, x = np.mgrid[:_SIDE, :_SIDE] - random.uniform(0.3 * _SIDE, 0.7 * _SIDE, (2, 1, 1))
    angle = np.arctan2(y, x)
    ripple = sum(0.35 / lobes * np.cos(lobes * angle + random.uniform(0, 2 * np.pi)) for lobes in (2, 3, 5))
    depth = random.uniform(8, 17) * (1 + ripple) - np.hypot(y, x)
    shade = 1 - np.clip(depth / 3 + 0.5, 0, 1)[..., None] * random.uniform(0.1, 0.45, 3)
    light = 1 + cv2.resize(random.normal(0, 0.1, (4, 4)), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)[..., None]
    image = random.uniform(100, 220) * random.uniform(0.75, 1.15, 3) * shade * light
    for start, end in random.integers(0, _SIDE, (random.integers(0, 5), 2, 2)).tolist():
        cv2.line(image, start, end, (40, 40, 50))
    noisy = image + random.normal(0, 5, image.shape)
    return np.clip(noisy, 0, 255).astype(np.uint8), 255 * (depth > 0).astype(np.uint8)
