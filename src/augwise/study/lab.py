"""What one command runs its trials with: its folder, its workers and its trainer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from augwise.study.folder import Folder, held
from augwise.study.options import RunOptions
from augwise.study.trial import Trainer
from augwise.study.workers import Workers, started


@dataclass(frozen=True)
class Lab:
    folder: Folder
    workers: Workers
    trainer: Trainer
    began: float
    """When the command started, by `time.monotonic`."""


@contextmanager
def open_lab(
    out: Path, trainer: Trainer, options: RunOptions, *, device: str | None, trials: int, began: float
) -> Iterator[Lab]:
    with held(out) as folder, started(options.workers, options.scheduler, device, trials) as workers:
        yield Lab(folder, workers, trainer, began)
