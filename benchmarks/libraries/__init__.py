"""One adapter per library. Each is imported only inside that library's worker process."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from benchmarks.spec import Op, Sample, Workload

Chosen = dict[str, str]


class Unsupported(Exception):
    """The library can't do this work. The message says what it lacks."""


class Runner(NamedTuple):
    prepare: Callable[[Sample], Any]  # not timed: puts a sample in the library's own container, with its dtype kept
    call: Callable[[Any], tuple[Any, Any]]  # -> image, mask or None
    batch: Callable[[list[Any], int], tuple[Any, Any]] | None = None  # its own batch call: (samples, threads)


class Library:
    modules: ClassVar[tuple[str, ...]]  # these must come from the worker's own environment
    knows_nodata = False
    warm_calls = 2

    # What to try, the default first. A key is the name of the op that the setting affects, or any other word for a
    # setting of the whole pipeline.
    settings: ClassVar[dict[str, tuple[str, ...]]] = {}

    def spelled_out(self, workload: Workload) -> Workload:
        """The workload with any policy that the library lacks written as plain ops."""
        return workload

    def applies(self, setting: str, workload: Workload) -> bool:
        """Whether a setting of the whole pipeline matters here."""
        return True

    def build(self, workload: Workload, chosen: Chosen) -> Runner:
        raise NotImplementedError


def load(name: str) -> Library:
    module, adapter = {
        "augwise": ("compose", "Augwise"),
        "albumentations": ("compose", "Albumentations"),
        "albumentationsx": ("compose", "AlbumentationsX"),
        "augrs-py": ("compose", "Augrs"),
    }.get(name, (name, name.title()))
    return getattr(import_module(f"{__name__}.{module}"), adapter)()


def translate(workload: Workload, table: dict[str, Callable[..., Any]]) -> list[tuple[Op, Any]]:
    """Each op beside the library's nearest one, which `table` makes from the op's arguments."""
    if missing := [op.name for op in workload.ops if op.name not in table]:
        raise Unsupported(f"has no {', '.join(missing)}")
    return [(op, table[op.name](**op.args)) for op in workload.ops]


def factors(limit: tuple[float, float], unit: float = 1.0) -> tuple[float, float]:
    """A range of shifts as a range of factors around 1."""
    return 1 + limit[0] / unit, 1 + limit[1] / unit


def kernel_side(sigmas: tuple[float, float]) -> int:
    """For blurs with a fixed kernel: the size that Albumentations takes at the middle sigma."""
    return int(sum(sigmas) / 2 * 3.5) * 2 + 1
