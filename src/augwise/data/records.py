"""The small records that describe a data set's files."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from augwise.data.formats.header import Header, Window
from augwise.data.names import Part

ENOUGH_GROUPS = 5  # for a verdict


@dataclass(frozen=True, slots=True)
class Source:
    """An image on disk: one file, or one file per band."""

    id: str  # its path below the folder that was listed, without the suffix
    files: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class PolygonLegend:
    """How polygons become label values: `names[i]` in `field` burns as i + 1, and a number burns as itself."""

    field: str | None = None
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Annotation:
    """One mask of an image, and what it takes to lay it over that image."""

    annotator: str
    path: Path
    turn: int = 1  # the EXIF turn to apply, where the mask was drawn on the image as stored
    window: Window | None = None  # in the mask's own pixels, or in those of `grid`
    grid: Header | None = None  # the image's grid, where the labels lie on another or are polygons
    legend: PolygonLegend | None = None


@dataclass(frozen=True, slots=True)
class Sample:
    id: str
    files: tuple[Path, ...]
    masks: tuple[Annotation, ...] = ()
    label: int | None = None  # an index into the classes
    group: str = ""  # samples that share it stay on one side of every split
    split: Part | None = None  # where the user put it
    window: Window | None = None  # set on a patch of a larger image
    shape: tuple[int, int] = (0, 0)
    counts: tuple[int, ...] = ()  # labelled pixels of each class, averaged over the annotators
    row: int = 0  # its image's place in the index, which patches of one scene share


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    file: Path | None = None
    fatal: bool = False  # training is impossible until it is fixed


@dataclass
class Findings:
    """What the steps that open a data set have to tell the user."""

    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        self.notes += other.notes
        self.problems += other.problems

    def warn(self, message: str, file: Path | None = None) -> None:
        self.problems.append(Problem(message, file))

    def refuse(self, message: str, file: Path | None = None) -> None:
        self.problems.append(Problem(message, file, fatal=True))


def some(items: Iterable[object], limit: int = 5) -> str:
    """'a, b, c and 4 more', for messages."""
    listed = [str(item) for item in items]
    return ", ".join(listed[:limit]) + (f" and {len(listed) - limit} more" if len(listed) > limit else "")
