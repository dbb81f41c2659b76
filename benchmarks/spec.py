"""How a piece of work is described, apart from any library."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

AREA = 3  # OpenCV's number for the interpolation that averages


class Op:
    """An op by its name and arguments in Albumentations 2.0.8. Containers also have members."""

    def __init__(self, name: str, *members: "Op", p: float = 1.0, **args: Any) -> None:
        self.name, self.members, self.p, self.args = name, members, p, args

    def at(self, p: float) -> "Op":
        return Op(self.name, *self.members, p=p, **self.args)

    def walk(self) -> Iterator["Op"]:
        yield self
        for member in self.members:
            yield from member.walk()


@dataclass(frozen=True)
class Source:
    """What goes in. Values run from 0 to `top`."""

    height: int
    width: int
    bands: int = 3
    dtype: str = "uint8"
    mask: bool = False
    boxes: int = 0
    keypoints: int = 0
    nodata: float | None = None

    @property
    def top(self) -> float:
        return {"uint8": 255.0, "uint16": 10_000.0, "float32": 1.0}[self.dtype]

    def __str__(self) -> str:
        extras = [name for name in ("mask", "boxes", "keypoints", "nodata") if getattr(self, name)]
        return ", ".join([f"{self.width}x{self.height}x{self.bands} {self.dtype}", *extras])


class Sample(NamedTuple):
    image: np.ndarray
    mask: np.ndarray | None = None
    boxes: np.ndarray | None = None  # pascal_voc
    keypoints: np.ndarray | None = None  # xy


@dataclass(frozen=True)
class Workload:
    """Ops on a source. With a `side`, Normalize follows and the result is a CHW tensor, `side` pixels square.

    Without one, the result is whatever array the ops give.
    """

    name: str
    source: Source
    ops: tuple[Op, ...]
    side: int = 0
    region: float = 1.0  # the mean share of the input that the crops keep, for the floor

    @property
    def statistics(self) -> dict[str, tuple[float, ...]]:
        """Normalize's mean and std, as fractions of the value range."""
        if self.source.bands == 3:
            return {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
        bands = range(self.source.bands)
        return {"mean": tuple(0.4 + band / 100 for band in bands), "std": tuple(0.2 + band / 200 for band in bands)}

    def normalize(self, top: float | None = None) -> Op:
        """The closing op, for values that run up to `top`: by default, the source's."""
        return Op("Normalize", p=1.0, **self.statistics, max_pixel_value=top or self.source.top)

    def certain(self) -> "Workload":
        """The same with every outermost op firing."""
        return replace(self, ops=tuple(op.at(1.0) for op in self.ops))
