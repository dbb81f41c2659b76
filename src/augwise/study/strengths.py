"""A recipe made from one strength for each family of augmentation: what a search tunes."""

from collections.abc import Mapping
from typing import NamedTuple

import augwise as aw
from augwise.data import Dataset


class Strengths(NamedTuple):
    """Each runs from 0, which leaves the family out, to 1."""

    geometric: float
    photometric: float
    noise: float
    dropping: float
    mixing: float

    @classmethod
    def rounded(cls, values: Mapping[str, float]) -> "Strengths":
        return cls(**{family: round(value, 2) for family, value in values.items()})

    def __str__(self) -> str:
        return ", ".join(f"{family} {value:g}" for family, value in self._asdict().items())


def recipe_of(strengths: Strengths, dataset: Dataset) -> aw.Compose:
    """Ranges and probabilities grow together, so that a low strength is close to no augmentation."""
    geometric, photometric, noise, dropping, mixing = strengths
    ops: list = []
    if geometric:
        ops.append(aw.HorizontalFlip(p=0.5))
        if geometric >= 0.5:  # From here on, the images are taken to have no right way up.
            ops += [aw.VerticalFlip(p=0.5), aw.RandomRotate90(p=1)]
        ops.append(
            aw.Affine(
                scale=_about(1, 0.4 * geometric),
                keep_ratio=True,
                rotate=_about(0, 45 * geometric),
                translate_percent=_about(0, 0.1 * geometric),
                border_mode="reflect",
                p=_chance(geometric),
            )
        )
    if photometric:
        hue = 0.08 if dataset.spec.dtype == "uint8" and not dataset.raster else 0
        shift = round(0.5 * photometric, 3)
        ops.append(
            aw.ColorJitter(
                brightness=shift,
                contrast=shift,
                saturation=shift if hue else 0,
                hue=round(hue * photometric, 3),
                p=_chance(photometric),
            )
        )
    if noise:
        ops.append(aw.GaussNoise(std_range=(0, round(0.1 * noise, 3)), p=noise / 2))
        ops.append(aw.GaussianBlur(sigma_limit=(0.3, round(0.5 + 1.5 * noise, 3)), p=noise / 2))
    if dropping:
        side = (0.05, round(0.1 + 0.2 * dropping, 3))
        ops.append(
            aw.CoarseDropout(num_holes_range=(1, 4), hole_height_range=side, hole_width_range=side, p=dropping / 2)
        )
    if mixing:
        ops.append(aw.CutMix(p=mixing / 2) if dataset.task == "segmentation" else aw.MixUp(p=mixing / 2))
    return aw.Compose(ops, name="searched", description=f"Strengths from 0 to 1: {strengths}.")


def _about(middle: float, reach: float) -> tuple[float, float]:
    return round(middle - reach, 3), round(middle + reach, 3)


def _chance(strength: float) -> float:
    return round(0.3 + 0.5 * strength, 3)
