"""Telling masks from photos by a few files' pixels, where the names of folders could mean either."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from augwise.data.formats.readers import read_header, read_pixels
from augwise.data.layouts.listing import Entry
from augwise.errors import InputError

Content = Literal["masks", "photos"]

_FILES = 4
_MOST_PIXELS = 25_000_000


def hold(entries: Sequence[Entry], expected: Content) -> bool:
    """Whether a few of these files, from first to last, all plainly hold that."""
    return all(_content(entry) == expected for entry in entries[:: len(entries) // _FILES + 1])


def _content(entry: Entry) -> Content | None:
    try:
        height, width = read_header(entry.path).shape
        if min(height, width) < 2 or height * width > _MOST_PIXELS:
            return None
        pixels = read_pixels(entry.path, at_least=(256, 256))[..., :3]
    except InputError:
        return None  # named later, with every other unreadable file
    step = max(height, width) // 256 + 1
    here, right, below = (part[::step, ::step] for part in (pixels[:-1, :-1], pixels[:-1, 1:], pixels[1:, :-1]))
    flat = ((here == right) & (here == below)).all(axis=2).mean()
    levels = len(np.unique(here))
    return "masks" if flat > 0.8 and levels <= 100 else "photos" if flat < 0.6 and levels > 100 else None
