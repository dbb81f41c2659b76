"""How long work tells whoever is watching how far it has got. With nobody watching, it costs nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Bar:
    """One piece of work under way. This one shows nothing; a watcher hands out its own kind."""

    def advance(self, amount: float = 1, note: str | None = None) -> None:
        """Counts `amount` more as done. `note` is a few words beside the bar, such as the latest loss."""

    def resize(self, total: float) -> None:
        """Changes how much work there is in all."""

    def close(self) -> None:
        """Takes the bar away."""


class Watcher:
    """Hands out bars. The command line installs one that draws them."""

    def start(self, description: str, total: float) -> Bar:
        return Bar()


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Sends the progress of the work inside the block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def track(description: str, total: float) -> Iterator[Bar]:
    """A bar for `total` units of work. Any thread may advance it."""
    bar = (_watcher.get() or Watcher()).start(description, total)
    try:
        yield bar
    finally:
        bar.close()


def in_words(seconds: float) -> str:
    """A rough duration: '40 seconds', '12 minutes', '3.5 hours'."""
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 100 * 60:
        return f"{round(seconds / 60)} minutes"
    return f"{seconds / 3600:.1f} hours"
