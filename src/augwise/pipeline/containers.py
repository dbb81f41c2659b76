"""Ops that hold other ops, or a user's own function."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from functools import cached_property
from inspect import CO_VARKEYWORDS, signature
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainValidator

from augwise.engine.keys import Stream
from augwise.engine.steps import Call, Move, OnBands, Paste, Rescale, Step
from augwise.ops.arguments import NonNegative, Probability, WholeRange, within
from augwise.ops.base import Op
from augwise.ops.frame import Frame

MOST_DEPTH = 32
MOST_OPS = 10_000  # where picking again multiplies them


def _ops(given: Any) -> tuple[Op, ...]:
    ops = tuple(given) if isinstance(given, (list, tuple)) else (given,)
    for op in ops:
        if isinstance(op, type) and issubclass(op, Op):
            raise ValueError(f"it holds the class {op.__name__}. Make the op: {op.__name__}()")
        if not isinstance(op, Op):
            kind = f"{type(op).__module__}.{type(op).__name__}"
            raise ValueError(f"{kind} is not an augwise op. Use augwise's own, or wrap a function in Lambda")
        if isinstance(op, Container) and op.depth >= MOST_DEPTH:
            raise ValueError(f"containers nest at most {MOST_DEPTH} deep")
    return ops


Ops = Annotated[Sequence[Op], PlainValidator(_ops)]


class Container(Op, abstract=True):
    transforms: Ops

    @cached_property
    def members(self) -> list[tuple[bytes, Op]]:
        """Each op with its place, which keys its random stream."""
        return [(b"/%d" % place, op) for place, op in enumerate(self.transforms)]

    @cached_property
    def depth(self) -> int:
        return 1 + max((op.depth for op in self.transforms if isinstance(op, Container)), default=0)

    @cached_property
    def most_ops(self) -> int:
        """How many ops one call can apply."""
        return sum(self._most_of_each())

    def _most_of_each(self) -> list[int]:
        return [op.most_ops if isinstance(op, Container) else 1 for op in self.transforms]

    def __len__(self) -> int:
        return len(self.transforms)

    def __getitem__(self, place: int) -> Op:
        return self.transforms[place]

    def __bool__(self) -> bool:
        """An empty pipeline is still one, as `if transform:` in a Dataset assumes."""
        return True

    def apply(self, frame: Frame, path: bytes) -> None:
        for place, op in self.members:
            op.offer(frame, path + place)

    def leaves(self) -> Iterator[Op]:
        for op in self.transforms:
            yield from op.leaves()

    def keeping(self, wanted: Callable[[Op], bool]) -> Self:
        return self.copy(transforms=[op.keeping(wanted) for op in self.transforms])


class Sequential(Container):
    """Offers its ops in order, each with its own probability."""


class OneOf(Container):
    """Applies one of its ops, chosen by `weights`, or else in proportion to their own `p`.

    With `weights`, the chosen op still fires only with its own `p`, so a member can also stand for doing nothing.
    """

    weights: tuple[NonNegative, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.weights is not None and len(self.weights) != len(self.transforms):
            raise self.refuse(f"there are {len(self.transforms)} ops but {len(self.weights)} weights.")

    @cached_property
    def _weights(self) -> tuple[float, ...]:
        return tuple(op.p for op in self.transforms) if self.weights is None else self.weights

    def apply(self, frame: Frame, path: bytes) -> None:
        left = Stream(path).random() * sum(self._weights)
        for (place, op), weight in zip(self.members, self._weights, strict=True):
            left -= weight
            if left < 0:
                (op.apply if self.weights is None else op.offer)(frame, path + place)
                return

    def keeping(self, wanted: Callable[[Op], bool]) -> Self:
        # The weights are pinned, or the members that stay would take over the others' share.
        ops = [op if self.weights is not None or not op.p else op.copy(p=1) for op in self.transforms]
        return self.copy(transforms=[op.keeping(wanted) for op in ops], weights=self._weights)


class SomeOf(Container):
    """Picks `n` of its ops, each as likely, and offers them in their listed order. `n` may be a range."""

    n: Annotated[WholeRange, within(0, 1000)] = (1, 1)
    replace: bool = False
    p: Probability = 1.0

    def __post_init__(self) -> None:
        if self.replace and self.most_ops > MOST_OPS:
            raise self.refuse(
                f"it could apply {self.most_ops:,} ops in one call, and the limit is {MOST_OPS:,}. Lower n."
            )

    @cached_property
    def most_ops(self) -> int:
        each = self._most_of_each()
        return self.n[1] * max(each, default=0) if self.replace else sum(each)

    def picks(self, rng: Stream) -> list[int]:
        places, count = range(len(self.members)), rng.integer(self.n)
        if self.replace and places:
            return [rng.choice(places) for _ in range(count)]
        return rng.sample(places, min(count, len(places)))

    def order(self, picks: list[int]) -> list[int]:
        return sorted(picks)

    def apply(self, frame: Frame, path: bytes) -> None:
        picks = self.order(self.picks(Stream(path)))
        for turn, pick in enumerate(picks):
            place, op = self.members[pick]
            op.offer(frame, path + place + b"+" * picks[:turn].count(pick))  # an op picked again draws afresh


class RandomOrder(SomeOf):
    """Picks `n` of its ops, each as likely, and offers them in random order. `n` may be a range."""

    def order(self, picks: list[int]) -> list[int]:
        return picks


class SelectiveChannelTransform(Container):
    """Runs its ops on the bands in `channels` alone, as if they were the whole image. They must not move pixels."""

    channels: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] = (0, 1, 2)
    p: Probability = 1.0

    def apply(self, frame: Frame, path: bytes) -> None:
        if max(self.channels) >= frame.bands or len(set(self.channels)) < len(self.channels):
            raise self.refuse(f"channels={self.channels} must be distinct, among the image's {frame.bands}, from 0.")
        inner = Frame(frame.height, frame.width, frame.units.select(self.channels))
        inner.scale, inner.always, inner.applied = frame.scale, frame.always, frame.applied
        super().apply(inner, path)
        changes = any(isinstance(s, (Move, Rescale, Paste)) or getattr(s, "rescales", False) for s in inner.steps)
        if changes or inner.bands != len(self.channels):
            raise self.refuse("its ops must not move pixels, mix samples, change units or change the number of bands.")
        frame.add([OnBands(self.channels, inner.steps)] if inner.steps else [])


class Lambda(Op):
    """Runs your own functions on the image and the masks. Each returns an array of the shape and dtype it was given.

    They get a copy, HWC or HW, and `seed=`, an integer drawn for this sample, if they take that or any keyword.
    A pipeline that holds one can't be saved: for that, write an op.
    """

    image: Callable[..., np.ndarray] | None = None
    mask: Callable[..., np.ndarray] | None = None
    name: str | None = field(default=None, kw_only=True)
    p: Probability = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        seed = rng.word()
        on_image, on_mask = (function and _adapted(function, seed) for function in (self.image, self.mask))
        return [Call(self.name or "Lambda's function", on_image, "stored", on_mask)]


def _adapted(function: Callable[..., np.ndarray], seed: int) -> Callable[[np.ndarray], np.ndarray]:
    code = getattr(function, "__code__", None)
    takes_seed = code is not None and (code.co_flags & CO_VARKEYWORDS or "seed" in signature(function).parameters)
    extra = {"seed": seed} if takes_seed else {}
    return lambda array: function((array[..., 0] if array.shape[2:] == (1,) else array).copy(), **extra)
