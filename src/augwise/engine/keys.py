"""Random streams that are pure functions of (seed, key, place in the pipeline)."""

import struct
from collections.abc import Sequence
from hashlib import blake2b
from operator import index
from typing import Any, TypeVar

import numpy as np

from augwise.errors import InputError

Key = int | tuple["Key", ...]
Pair = tuple[float, float]
T = TypeVar("T")

_words, _last_word = struct.Struct("<16I").unpack, struct.Struct("<60xI").unpack
_WORD = 2.0**-32


def spell(key: Key) -> bytes:
    """A key as bytes. Nesting is dropped, so ((a, b), c) is (a, b, c), and NumPy's integers count as Python's."""
    if isinstance(key, (tuple, list)):
        return b"".join(map(spell, key))
    try:
        return b"%d," % index(key)
    except TypeError:
        raise InputError(f"A key or seed must be an integer or a tuple of integers, not {key!r}.") from None


def fires(path: bytes, p: float) -> bool:
    """`Stream(path).chance(p)`, without making the stream."""
    return _last_word(blake2b(path).digest())[0] * _WORD < p


class Stream:
    """One op's random numbers. A hash yields sixteen at a time, far more cheaply than seeding NumPy.

    A draw that is given a `name` can be read back from `Compose.draw`.
    """

    __slots__ = ("_left", "_state", "log")

    def __init__(self, path: bytes, log: dict[str, Any] | None = None) -> None:
        self._state = path
        self._left: list[int] = []
        self.log = log

    def word(self) -> int:
        """32 random bits, such as a seed for noise."""
        if not self._left:
            self._state = blake2b(self._state).digest()
            self._left = [*_words(self._state)]
        return self._left.pop()

    def random(self) -> float:
        """Uniform in [0, 1)."""
        return self.word() * _WORD

    def chance(self, p: float) -> bool:
        return self.word() * _WORD < p

    def uniform(self, limits: float | Pair, name: str = "") -> float:
        low, high = limits if isinstance(limits, tuple) else (limits, limits)
        value = low + (high - low) * ((self._left.pop() if self._left else self.word()) * _WORD)
        return value if self.log is None else self.note(name, value)

    def integer(self, limits: float | Pair, name: str = "") -> int:
        """Uniform over the integers from low to high, both included."""
        low, high = limits if isinstance(limits, tuple) else (limits, limits)
        if not (type(low) is type(high) is int):
            low, high = int(low), int(high)
        value = low + ((self._left.pop() if self._left else self.word()) * (high - low + 1) >> 32)
        return value if self.log is None else self.note(name, value)

    def offset(self, most: int, name: str = "") -> int:
        """`integer((0, most))`, for an int, without its checks."""
        value = self.word() * (most + 1) >> 32
        return value if self.log is None else self.note(name, value)

    def choice(self, items: Sequence[T], name: str = "") -> T:
        return self.note(name, items[self.word() * len(items) >> 32])

    def sample(self, items: Sequence[T], count: int, name: str = "") -> list[T]:
        """`count` distinct items, in random order."""
        pool = list(items)
        return self.note(name, [pool.pop(self.word() * len(pool) >> 32) for _ in range(count)])

    def generator(self) -> np.random.Generator:
        """A NumPy generator, for arrays and rarer distributions. It costs much more than a plain draw."""
        return np.random.Generator(np.random.SFC64(self.word() << 32 | self.word()))

    def note(self, name: str, value: T) -> T:
        """Records a drawn value under a name, and returns it."""
        if name and self.log is not None:
            self.log[name] = value
        return value
