"""Augmented copies of samples as files, in a layout that other trainers and augwise itself can read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from augwise.data.classes import IGNORE, Classes, Value, packed
from augwise.data.dataset import Dataset
from augwise.data.formats.readers import read_header
from augwise.data.formats.writers import write_pixels
from augwise.data.labels import resize_labels
from augwise.data.names import folded
from augwise.engine.steps import Blend, Call, Move
from augwise.ops.base import Op
from augwise.pipeline import Compose, OneOf


@dataclass(frozen=True)
class Variant:
    """One way to copy a sample. Without a pipeline, the sample is written as it is."""

    pipe: Compose | None = None
    operator: str = ""
    number: int = 0  # the second part of the key, after the sample's place

    def key(self, index: int) -> tuple[int, int]:
        return index, self.number

    @property
    def ending(self) -> str:
        return f"_copy{self.number}" + (f"_{file_name(self.operator)}" if self.operator else "") if self.pipe else ""


@dataclass(frozen=True)
class Written:
    image: Path
    masks: tuple[Path, ...]
    label: str
    variant: Variant
    georeferenced: bool


def operators(recipe: Compose) -> list[tuple[str, Compose]]:
    """Each operator alone and always applied: the choices of a recipe that picks one, or else its ops.

    Ops that only set the frame, such as a final resize, stay in every one.
    """
    live = [op for op in recipe.transforms if any(leaf.p for leaf in op.leaves()) and op.p]
    varied = [op for op in live if op.family != "frame"] or live

    def alone(op: Op, kept: Op) -> tuple[str, Compose]:
        ops = [op.copy(p=1) if other is kept else other for other in live if other is kept or other not in varied]
        return getattr(op, "name", None) or type(op).__name__, recipe.replace(transforms=ops, p=1)

    if len(varied) == 1 and isinstance(varied[0], OneOf):
        return [alone(op, varied[0]) for op in varied[0].transforms if op.p]
    return [alone(op, op) for op in varied]


def file_name(text: str) -> str:
    """Text as one name that every file system takes, and that can't lead out of its folder."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text).strip(". ")[-150:] or "_"


def distinct_names(texts: Sequence[str]) -> list[str]:
    """File names that differ even where case doesn't count."""
    names = list(map(file_name, texts))
    while len(counts := Counter(map(folded, names))) < len(names):
        names = [f"{name}_{place}" if counts[folded(name)] > 1 else name for place, name in enumerate(names)]
    return names


class Copier:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        stems = [sample.id.rpartition("/")[2] for sample in dataset.samples]
        self._stems = distinct_names(stems if len(set(stems)) == len(stems) else [s.id for s in dataset.samples])
        self._folders = distinct_names(dataset.classes.names)

    def write(self, index: int, variants: Sequence[Variant], folder: Path) -> list[Written]:
        """Decodes the sample once, and writes every variant of it below `folder`."""
        dataset, sample, spec = self.dataset, self.dataset.samples[index], self.dataset.spec
        image = dataset.read_image(index)
        apart = dataset.options.annotators in ("soft", "random") and len(sample.masks) > 1
        drawn = dataset.read_masks(index) if apart else {"": dataset.read_target(index)} if sample.masks else {}
        masks = [resize_labels(mask, image.shape) for mask in drawn.values()]
        targets: dict[str, Any] = {"image": image, **({"masks": masks} if masks else {"label": sample.label})}
        header = read_header(sample.files, sample.window) if spec.raster else None
        written = []
        for variant in variants:
            pipe, key = variant.pipe, variant.key(index)
            out = pipe(key=key, **targets) if pipe else targets
            # The branches of a blend, or a user's own function, may move pixels too.
            moved = (
                pipe and header and any(isinstance(s, Move | Blend | Call) for s in pipe.draw(key=key, **targets).steps)
            )
            place = (header, sample.window) if header and header.transform and not moved else None
            stem = self._stems[index] + variant.ending
            label = None if masks else out["label"]
            home = folder / ("images" if label is None else self._folders[label])
            path = write_pixels(
                home / stem, out["image"], tiff=spec.raster, nodata=spec.nodata, names=spec.names, place=place
            )
            mask_paths = []
            for annotator, mask in zip(drawn, out.get("masks", ()), strict=True):
                values, void = stored_mask(mask, dataset.classes)
                name = folder / "masks" / (f"{stem}_mask_{file_name(annotator)}" if apart else stem)
                mask_paths.append(
                    write_pixels(name, values, tiff=spec.raster, nodata=void if spec.raster else None, place=place)
                )
            named = "" if label is None else dataset.classes.names[label]
            written.append(Written(path, tuple(mask_paths), named, variant, place is not None))
        return written


def stored_mask(indices: np.ndarray, classes: Classes) -> tuple[np.ndarray, int | None]:
    """A mask in the user's own values, and the number that stands for ignored pixels, if this mask has any."""
    spare: list[Value] = [(level,) * 3 for level in range(255, -1, -1)] if classes.coloured else [*range(255, -1, -1)]
    if not classes.coloured and (highest := max(map(packed, classes.values))) > 255:
        spare = [65535 if highest < 65535 else -1]
    alike = [value for value in classes.ignored if isinstance(value, tuple) == classes.coloured]
    void = next(value for value in (*alike, *spare) if value not in classes.values)
    table = np.array([*classes.values, *[void] * (IGNORE + 1 - len(classes))])
    table = table.astype(np.result_type(np.min_scalar_type(table.min()), np.min_scalar_type(table.max())))
    return table[indices], void if isinstance(void, int) and (indices == IGNORE).any() else None
