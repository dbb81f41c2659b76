"""Messages and progress bars on standard error; results on standard output."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from augwise import progress

_SECONDS_BETWEEN_LINES = 30


def _console(*, stderr: bool) -> Console:
    # File and class names may hold brackets or colons, which must not be read as markup or emoji.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    return console


def show(*parts: RenderableType) -> None:
    """Prints a command's result for a person, one part under another. Paths are never wrapped."""
    console = _console(stderr=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, str | Text))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Names on the left, and figures aligned to the right."""
    made = Table(box=None, pad_edge=False)
    for place, heading in enumerate(headings):
        made.add_column(heading, justify="right" if place else "left")
    for row in rows:
        made.add_row(*row)
    return made


class _Messages(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        label = {logging.WARNING: ("warning: ", "yellow"), logging.ERROR: ("error: ", "bold red")}
        self._console.print(Text.assemble(label.get(record.levelno, ""), self.format(record)), soft_wrap=True)


class _Bar(progress.Bar):
    def __init__(self, bars: Progress, description: str, total: float) -> None:
        self._bars = bars
        self._id = bars.add_task(description, total=total, note="")
        self._last_line = time.monotonic()
        bars.start()

    def advance(self, amount: float = 1, note: str | None = None) -> None:
        self._bars.advance(self._id, amount)
        if note is not None:
            self._bars.update(self._id, note=note)
        if self._bars.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._write_line()

    def _write_line(self) -> None:
        """A log file can't hold a moving bar, so it gets a line now and then."""
        self._last_line = time.monotonic()
        task = next(task for task in self._bars.tasks if task.id == self._id)
        left = f", about {progress.in_words(task.time_remaining)} left" if task.time_remaining else ""
        self._bars.console.print(f"{task.description}: {task.percentage:.0f}%{left}  {task.fields['note']}".rstrip())

    def resize(self, total: float) -> None:
        self._bars.update(self._id, total=total)

    def close(self) -> None:
        self._bars.remove_task(self._id)
        if not self._bars.tasks and not self._bars.disable:
            self._bars.stop()


class _Bars(progress.Watcher):
    def __init__(self, console: Console) -> None:
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("left  {task.fields[note]}", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )

    def start(self, description: str, total: float) -> progress.Bar:
        return _Bar(self._bars, description, total)


@contextmanager
def attached() -> Iterator[None]:
    """Shows the messages and progress of the work inside the block."""
    console = _console(stderr=True)
    log, handler = logging.getLogger("augwise"), _Messages(console)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with progress.watching(_Bars(console)):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
