"""Deciding, once for a whole data set, what the values in its masks mean."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from augwise.data.classes import IGNORE, Classes, Value, distances, packed, spelled, unpacked
from augwise.data.formats import rasters
from augwise.data.formats.readers import is_lossy, read_header
from augwise.data.labels import COLOUR, UNLABELLED, as_colours, read_values, resize_labels
from augwise.data.options import DataOptions
from augwise.data.records import Annotation, Findings, some
from augwise.errors import InputError

_JPEG_DRIFT = 16  # how many levels off a flat region may come back
_MOST_VALUES = 512  # kept per file; only a photo or a JPEG in colour has more


@dataclass(frozen=True, slots=True)
class Tally:
    """The values in one mask. A pixel is inner when its four neighbours match it, as they don't on a smoothed edge."""

    path: Path
    values: np.ndarray
    pixels: np.ndarray
    inner: np.ndarray
    shown: np.ndarray | None  # each value's colour, in a palette file
    digest: bytes

    def counted(self, by_colour: bool) -> np.ndarray:
        return self.shown if by_colour and self.shown is not None else self.values


def tally(mask: Annotation, valid: np.ndarray | None = None) -> Tally:
    """Counts the values of a mask, under the valid pixels of its image."""
    values, palette = read_values(mask)
    if valid is not None and not valid.all():
        values = np.where(resize_labels(valid, values.shape), values, np.int32(UNLABELLED))
    # Counting runs along the rows is far quicker than counting pixels.
    flat = values.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    inner = np.ones(values.shape, bool)
    for axis in (0, 1):
        lines, marks = np.moveaxis(values, axis, 0), np.moveaxis(inner, axis, 0)
        same = lines[1:] == lines[:-1]
        marks[1:] &= same
        marks[:-1] &= same
    found, which = np.unique(flat[starts].astype(np.int32), return_inverse=True)
    pixels = np.bincount(which, np.diff(starts, append=flat.size)).astype(np.int64)
    inside = np.bincount(which, np.add.reduceat(inner.ravel(), starts, dtype=np.int32)).astype(np.int64)
    kept = np.argsort(-pixels, kind="stable")[:_MOST_VALUES]
    shown = None if palette is None else as_colours(found[kept], palette)
    digest = hashlib.sha256(starts.tobytes() + as_colours(found, palette)[which].tobytes() + found.tobytes()).digest()
    return Tally(mask.path, found[kept], pixels[kept], inside[kept], shown, digest)


def class_counts(mask: Tally, classes: Classes) -> np.ndarray:
    return np.bincount(classes.index(mask.counted(classes.by_colour)), mask.pixels, IGNORE + 1)[: len(classes)]


def decide(tallies: Sequence[Tally], options: DataOptions, found: Findings, names: Sequence[str] = ()) -> Classes:
    """`names` are those of the values from 1 up, where label polygons give them."""
    by_colour = _palettes_disagree(tallies)
    if by_colour:
        tallies = [replace(t, values=t.counted(by_colour)) for t in tallies]
        found.notes.append("The masks' palettes disagree, so their colours count and not their indices.")
    if any(t.values.max() >= COLOUR for t in tallies):
        tallies = [replace(t, values=as_colours(t.values, None, keep_grey=False)) for t in tallies]
    census = _Census(tallies)
    if census.looks_like_photos():
        raise InputError(
            f"The masks, such as {tallies[0].path}, look like photos: they have {len(census.pixels):,} values or more, "
            "and few regions of one. Check that --masks names the masks and not the images."
        )
    known = {name.casefold(): value + 1 for value, name in enumerate(names)}
    ignored = [_parse(text, "--ignore", known) for text in options.ignore or () if text.lower() != "none"]
    named: dict[Value, str] = {value + 1: name for value, name in enumerate(names)}
    present = [value for value in sorted(census.pixels) if value >= 0 and unpacked(value) not in ignored]
    smoothed = census.smoothed(present)
    threshold = None
    only_names = options.classes and not any(_names_a_value(text, known) for text in options.classes)
    if options.classes and not only_names:
        stated = [text.partition("=") for text in options.classes]
        values = [_parse(value, "--classes", known) for value, _, _ in stated]
        named |= {value: name.strip() for value, (_, _, name) in zip(values, stated, strict=True) if name}
        _check_stated(values, present)
        if smoothed and len(values) == 2 and values[0] == 0:
            threshold = packed(values[1]) / 2
    elif smoothed:
        values, threshold = [0, present[-1]], present[-1] / 2
    else:
        values, threshold = _plain_values(present, census, options, ignored, found)
    if not 2 <= len(values) <= IGNORE:
        raise InputError(_no_classes(values, tallies[0].path))
    if only_names and options.classes:
        if len(options.classes) != len(values):
            held = some(map(spelled, values), 12)
            raise InputError(f"--classes has {len(options.classes)} names, but the masks have the classes {held}.")
        named = dict(zip(values, options.classes, strict=True))
    if len(values) == 2 and values[0] in (0, (0, 0, 0)):
        named = {values[0]: "background", values[1]: "foreground"} | named
    classes = Classes(
        names=tuple(named.get(value, spelled(value)) for value in values),
        values=tuple(values),
        ignored=tuple(ignored),
        threshold=threshold,
        tolerance=0 if threshold else census.tolerance(list(map(packed, values))),
        by_colour=by_colour,
    )
    found.notes.append(_describe(classes, negative=any(value < 0 for value in census.pixels)))
    return classes


def report_strays(tallies: Sequence[Tally], classes: Classes, found: Findings) -> None:
    """Names each file that has values which are no class and were not meant to be ignored."""
    strays: dict[Path, Counter[Value]] = defaultdict(Counter)
    for mask in tallies:
        values = mask.counted(classes.by_colour)
        stray = (classes.index(values) == IGNORE) & (values >= 0)
        for value, pixels in zip(values[stray].tolist(), mask.pixels[stray].tolist(), strict=True):
            if unpacked(value) not in classes.ignored:
                strays[mask.path][unpacked(value)] += pixels
    for path, counts in strays.items():
        listed = some((spelled(value) for value, _ in counts.most_common()), 3)
        found.warn(f"{path} has {counts.total():,} pixels of {listed}, which is no class. They are ignored.", path)


class _Census:
    """The tallies of a whole set, added up."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.tallies = tallies
        values, which = np.unique(np.concatenate([t.values for t in tallies]), return_inverse=True)

        def added(weights: np.ndarray | None) -> dict[int, float]:
            return dict(zip(values.tolist(), np.bincount(which, weights).tolist(), strict=True))

        self.pixels = added(np.concatenate([t.pixels for t in tallies]))
        self.inner = added(np.concatenate([t.inner for t in tallies]))
        self.files = added(None)
        self.total = sum(self.pixels.values())
        self.lossy = any(is_lossy(t.path) for t in tallies)

    def solid(self, value: int) -> bool:
        return self.inner[value] >= 0.2 * self.pixels[value]

    def looks_like_photos(self) -> bool:
        flat = sum(pixels for value, pixels in self.pixels.items() if self.solid(value))
        return len(self.pixels) > 100 and flat < 0.3 * self.total

    def smoothed(self, values: list[int]) -> bool:
        """Whether these are two levels, with others only as the fringe that resampling or JPEG leaves."""
        if len(values) < 3 or not 32 <= values[-1] < COLOUR:
            return False
        top = values[-1]
        fringe = [value for value in values[1:-1] if not self.solid(value)]
        middle = [value for value in values if top / 16 < value < top * 15 / 16]
        if any(self.solid(value) and self.pixels[value] > 1e-3 * self.total for value in middle):
            return False
        return self.lossy or (len(fringe) >= 3 and fringe[-1] > top / 2)

    def blended(self, values: list[int]) -> bool:
        """Whether JPEG or resampling has left values between those of the classes."""
        thin = [value for value in values if not self.solid(value)]
        solid = [value for value in values if self.solid(value)]
        # Thin classes exist too, but they don't outnumber the solid ones and all lie in wide gaps between them.
        spaced = len(solid) > 2 and solid[-1] < COLOUR and np.diff(solid).min() >= 16
        between = spaced and len(thin) > len(solid) and solid[0] < thin[0] and thin[-1] < solid[-1]
        return bool(self.lossy or len(thin) > 32 or between)

    def tolerance(self, classes: list[int]) -> float:
        """Two classes are split at the middle. Among more, a blend of two may look like a third, so it gets less."""
        if not self.blended([value for value in sorted(self.pixels) if value >= 0]):
            return 0
        # A solid region of another value is no blend, and must stay out of reach.
        solid = np.array([value for value in self.pixels if value >= 0 and self.solid(value)], int)
        apart = np.concatenate([classes, solid[distances(solid, np.array(classes)).min(axis=1) > _JPEG_DRIFT]])
        gaps = distances(apart, np.array(classes))
        return float(gaps[gaps > 0].min() / (2 if len(apart) == 2 else 4))

    def strays(self, values: list[int]) -> set[int]:
        """Colours that are a slip of the brush, and the blends on the edges between several classes."""
        thin = {value for value in values if not self.solid(value)}
        if self.lossy:  # JPEG also leaves flat patches a level or two off
            leaders: list[int] = []
            for value in sorted(set(values) - thin, key=lambda value: (-self.pixels[value], value)):
                if len(leaders) > IGNORE:
                    break
                if leaders and distances(np.array(leaders), np.array([value])).min() <= _JPEG_DRIFT:
                    thin.add(value)
                else:
                    leaders.append(value)
        rare = {value for value in values if value >= COLOUR and self.pixels[value] < 2e-3 * self.total}
        once = {value for value in rare if self.files[value] == 1 and len(self.tallies) >= 4}
        return (thin if self.blended(values) else rare & thin) | once


def _plain_values(
    present: list[int], census: _Census, options: DataOptions, ignored: list[Value], found: Findings
) -> tuple[list[Value], float | None]:
    """The class values of masks with hard edges, and a threshold if one is needed. Adds to `ignored`."""
    strays = census.strays(present)
    present = [value for value in present if value not in strays]
    if options.ignore is None:
        # A trip through floats, or through a lossy codec, leaves white as two or three levels, and black as 0 and 1.
        whites = [value for value in present if 250 <= value <= 255]
        blacks = [value for value in present if value == 0 or (value <= 5 and not census.solid(value))]
        if len(whites) > 1 and blacks and present == blacks + whites:
            found.notes.append(
                f"The levels {some(whites, 6)} are one class. If they aren't, pass --classes or --ignore."
            )
            return [0, whites[-1]], whites[-1] / 2
        if present == [0, 1, 255] and not any({1, 255} <= set(t.values.tolist()) for t in census.tallies):
            odd = next(t.path for t in census.tallies if min(1, 255, key=census.files.__getitem__) in t.values)
            message = "Some masks use 1 and others 255, never both, so both are taken as the foreground"
            found.warn(f"{message} (see {odd}). If 255 means unlabelled, pass --ignore 255.", odd)
            return [0, 1], 0.5
        # After small class numbers, the dtype's last value means void. After 0 and 128, it is a class.
        if len(present) > 2 and np.median(np.diff(present[:-1])) < {255: 8, 65535: 2048}.get(present[-1], 0):
            ignored.append(present.pop())
        first = census.tallies[0].path
        zero_is_tagged = first.suffix.lower() in rasters.SUFFIXES and read_header(first).nodata == 0
        if len(present) > 2 and present[0] == 0 and zero_is_tagged:
            ignored.append(present.pop(0))
    return [unpacked(value) for value in present], None


def _palettes_disagree(tallies: Sequence[Tally]) -> bool:
    """Tools that shrink a palette number its colours afresh in each file."""
    pairs = {
        pair for t in tallies if t.shown is not None for pair in zip(t.values.tolist(), t.shown.tolist(), strict=True)
    }
    true_colour = any(t.shown is None and t.values.max() >= COLOUR for t in tallies)
    # An optimiser turns some grey masks into palette files, and may give white the index 0.
    greys = {value for t in tallies if t.shown is None for value in t.values.tolist()}
    renumbered = {shown for _, shown in pairs} <= greys and any(index != shown for index, shown in pairs)
    return len(pairs) > len(dict(pairs)) or bool(pairs and true_colour) or renumbered


def _names_a_value(text: str, names: Mapping[str, int]) -> bool:
    return "=" in text or text.casefold() in names or bool(re.match(r"#|-?\d+$", text))


def _check_stated(values: list[Value], present: list[int]) -> None:
    held = f"The masks hold {some((spelled(unpacked(value)) for value in present), 12)}."
    if len(set(values)) < max(len(values), 2) or len({type(value) for value in values}) > 1:
        raise InputError(f"--classes must list two or more values, each once: all numbers or all colours. {held}")
    colours = as_colours(np.array(present, np.int32), None, keep_grey=False).tolist()
    if not set(map(packed, values)) & {*present, *colours}:
        raise InputError(f"--classes lists no value that occurs. {held}")


def _parse(text: str, option: str, names: Mapping[str, int]) -> Value:
    text = text.strip()
    if text.casefold() in names:
        return names[text.casefold()]
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        return unpacked(COLOUR | int(text[1:], 16))
    if re.fullmatch(r"-?\d{1,9}", text):
        return int(text)
    raise InputError(f"{option}: {text!r} is no mask value. Give whole numbers or colours, as in 0,1=water or #ff0000.")


def _no_classes(values: Sequence[Value], example: Path) -> str:
    if len(values) > IGNORE:
        return (
            f"The masks, such as {example}, hold {len(values)} values, and the most classes is {IGNORE}. "
            "Point --masks at class masks, or list the classes with --classes."
        )
    held = f"only the value {spelled(values[0])}" if values else "no regions of one value"
    return f"The masks, such as {example}, hold {held}: there is nothing to tell apart. Check --masks and --classes."


def _describe(classes: Classes, negative: bool) -> str:
    values = some(map(spelled, classes.values), 12)
    text = f"Masks are binary ({values})" if classes.binary else f"Masks have {len(classes)} classes ({values})"
    if classes.threshold and classes.threshold > 1:
        text += ", with other levels split at the middle"
    ignored = [*map(spelled, classes.ignored), *["unlabelled pixels"] * negative]
    return f"{text}; ignored: {', '.join(ignored)}." if ignored else f"{text}."
