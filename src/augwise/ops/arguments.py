"""The kinds of argument that ops share. Each is checked, and stored in one form, when the op is made."""

from functools import lru_cache
from math import isfinite
from numbers import Integral, Real
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from augwise.engine import steps
from augwise.engine.keys import Pair
from augwise.errors import suggest

MOST_SIDE = 500_000  # coordinates are 32-bit, with twelve bits of fraction


def pair(value: Any, around: float | None = None) -> Pair:
    """(low, high). One number x stands for (x, x), or with `around` for (around - x, around + x)."""
    if isinstance(value, Real):
        x = float(value)
        value = (x, x) if around is None else (around - abs(x), around + abs(x))
    if (
        not isinstance(value, (tuple, list, np.ndarray))
        or len(value) != 2
        or not all(isinstance(v, Real) for v in value)
    ):
        raise ValueError("it must be a number or a (low, high) pair")
    low, high = float(value[0]), float(value[1])
    if not (isfinite(low) and isfinite(high) and low <= high):
        raise ValueError("it must be finite, with the low end first")
    return low, high


def _whole_pair(value: Any) -> tuple[int, int]:
    low, high = pair(value)
    if low != int(low) or high != int(high):
        raise ValueError("it must be whole numbers")
    return int(low), int(high)


def per_axis(value: Any, absent: float = 0.0) -> Pair | dict[str, Pair]:
    if not isinstance(value, dict):
        return pair(value)
    if not value or set(value) - {"x", "y"}:
        raise ValueError('a dictionary must have the keys "x", "y" or both')
    return {axis: pair(value.get(axis, absent)) for axis in "xy"}


def axes(value: Pair | dict[str, Pair]) -> tuple[Pair, Pair]:
    """The x and y ranges of a `PerAxis` argument."""
    return (value["x"], value["y"]) if isinstance(value, dict) else (value, value)


def within(least: float = -np.inf, most: float = np.inf) -> AfterValidator:
    """Bounds both ends of a range: `Annotated[Range, within(0, 1)]`."""

    def check(value: Any) -> Any:
        if any(low < least or high > most for low, high in axes(value)):
            raise ValueError(f"it must be at least {least:g}" + (f" and at most {most:g}" if isfinite(most) else ""))
        return value

    return AfterValidator(check)


def _named(words: dict[int, str]) -> BeforeValidator:
    """Takes OpenCV's integer, or the plain word, and stores the word."""

    def name(value: Any) -> str:
        word = words.get(int(value)) if isinstance(value, Integral) else value
        if word not in words.values():
            known = list(dict.fromkeys(words.values()))
            raise ValueError(f"it must be {', '.join(known)}, or OpenCV's number for one.{suggest(str(value), known)}")
        return str(word)

    return BeforeValidator(name)


def _nearest_only(value: Any) -> str:
    if value not in (0, 6, "nearest"):
        raise ValueError("masks hold labels, which only 'nearest' keeps. Pass values to be blended as soft_mask")
    return "nearest"


def numbers(value: Any) -> Any:
    """One number, or a tuple of them. Whole numbers stay whole, since labels can exceed a float's precision."""
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, (tuple, list, np.ndarray)) and len(value) and all(isinstance(v, Real) for v in value):
        return tuple(map(numbers, value))
    raise ValueError("it must be a number, or one number per band")


def fill(value: Any, *words: str) -> Any:
    if not isinstance(value, str):
        return numbers(value)
    if value not in words and not (value.endswith("%") and value[:-1].replace(".", "", 1).isdigit()):
        raise ValueError(f"it must be a number, one per band, or one of {', '.join(map(repr, ('50%', *words)))}")
    return value


@lru_cache(maxsize=256)
def paint(value: Any) -> steps.Paint:
    """The paint for a `Fill` argument."""
    return steps.Paint(float(value[:-1]) / 100, relative=True) if isinstance(value, str) else steps.Paint(value)


# Callers may give a number or a pair, and ops always see a pair. No static type says both, hence Any.
Range = Annotated[Any, PlainValidator(lambda value: pair(value))]
Symmetric = Annotated[Any, PlainValidator(lambda value: pair(value, around=0))]
WholeRange = Annotated[Any, PlainValidator(_whole_pair)]
PerAxis = Annotated[Any, PlainValidator(lambda value: per_axis(value))]  # a range, or {"x": range, "y": range}
Fractions = Annotated[Range, within(0, 1)]

Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Side = Annotated[int, Field(ge=1, le=MOST_SIDE)]

# In the image's own units, or as a share of its value range: "50%" is mid grey in any dtype.
Fill = Annotated[Any, PlainValidator(lambda value: fill(value))]
MaskFill = Annotated[Any, PlainValidator(lambda value: None if value is None else numbers(value))]

_INTERPOLATIONS = {0: "nearest", 1: "linear", 2: "cubic", 3: "area", 4: "lanczos", 5: "linear", 6: "nearest"}
Interpolation = Annotated[Any, _named(_INTERPOLATIONS)]
MaskInterpolation = Annotated[Any, PlainValidator(_nearest_only)]
BorderMode = Annotated[Any, _named({0: "constant", 1: "replicate", 2: "reflect", 3: "wrap", 4: "reflect_101"})]
RotateMethod = Literal["largest_box", "ellipse"]
