"""A generated segmentation set for the demo: find the smooth spots among the spiky ones. None of it is real."""

from pathlib import Path

import cv2
import numpy as np

from augwise.files import atomic

SIDE = 64
NOTICE = "The images are synthetic: a program drew them, and the result says nothing about any real data."


def write_synthetic_set(folder: Path, images: int = 120, seed: int = 0) -> None:
    """`images/` beside `masks/`. The same seed gives the same files."""
    random = np.random.default_rng(seed)
    with atomic(folder) as draft:
        for part in ("images", "masks"):
            (draft / part).mkdir(parents=True)
        (draft / "README.txt").write_text(NOTICE + "\n")
        for index in range(images):
            for part, pixels in zip(("images", "masks"), _scene(random), strict=True):
                (draft / part / f"synthetic-{index:03}.png").write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


def _scene(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Colours say nothing about the label, so a model that memorises them does badly on new images."""
    ground = random.uniform(120, 230, 3)
    image = ground + cv2.resize(random.normal(0, 14, (5, 5, 3)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    mask = np.zeros((SIDE, SIDE), np.uint8)
    y, x = np.mgrid[:SIDE, :SIDE]
    quarters = random.permutation([(1, 1), (1, 3), (3, 1), (3, 3)]) * SIDE / 4
    for place, centre in enumerate(quarters[: random.integers(2, 4)]):
        smooth = place == 0 or random.random() < 0.2
        top, left = centre + random.uniform(-4, 4, 2)
        angle = np.arctan2(y - top, x - left) + random.uniform(0, 2 * np.pi)
        ripple = 0.2 * np.cos(2 * angle) if smooth else 0.25 * np.cos(random.integers(4, 7) * angle)
        depth = random.uniform(7, 12) * (1 + ripple) - np.hypot(y - top, x - left)
        cover = np.clip(depth + 0.5, 0, 1)[..., None]
        image = image * (1 - cover) + cover * ground * random.uniform(0.3, 0.85, 3)
        mask[depth > 0] = 255 * smooth
    return np.clip(image + random.normal(0, 5, image.shape), 0, 255).astype(np.uint8), mask
