"""The errors that mean the user's input is at fault. The command line prints them as one message and exits with 2."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, an argument or an array is wrong. The message names it, says what is wrong, and what to do."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about `name`: the nearest known name, or nothing when none is near."""
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
