"""Random calls of random pipelines, and what must hold for each. A case is fixed by its number alone."""

import ctypes
import dataclasses
import mmap
import random
import weakref
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from math import prod
from typing import Any, Literal, get_args, get_origin, get_type_hints
from unittest.mock import patch

import numpy as np

import augwise as aw
from augwise.errors import InputError
from augwise.ops.base import Op
from tests.ops.examples import OPS, SINGLE

DTYPES = ("uint8", "uint8", "uint8", "uint16", "int16", "float16", "float32", "float32", "float64")
MASK_DTYPES = ("uint8", "uint8", "bool", "int16", "uint16", "int32", "int64", "float32")
LAYOUTS = ("plain", "plain", "reversed", "every other", "window", "planar", "fortran", "unaligned")
MIXERS = [op for op in OPS if op not in SINGLE]
CHOICES: dict[str, tuple[Any, ...]] = {
    "interpolation": ("nearest", "linear", "cubic", "area", "lanczos"),
    "border_mode": ("constant", "replicate", "reflect", "reflect_101", "wrap"),
    "fill": (0, 1, 114, "50%", "random", "random_uniform"),
    "fill_mask": (None, 0, 1),
}
_mprotect = ctypes.CDLL(None).mprotect
_free: dict[int, list[np.ndarray]] = defaultdict(list)  # making guard pages takes longer than most cases
_hints = cache(get_type_hints)


def guarded(shape: tuple[int, ...], dtype: Any, at_end: bool, offset: int = 0) -> np.ndarray:
    """An array that ends where a guard page starts, or starts where one ends. It is full of a telltale byte."""
    page, size = mmap.PAGESIZE, prod(shape) * np.dtype(dtype).itemsize
    room = page << max((size + offset - 1) // page, 0).bit_length()
    try:
        block = _free[room].pop()
    except IndexError:
        block = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
        for start in 0, page + room:
            assert _mprotect(ctypes.c_void_p(block.ctypes.data + start), ctypes.c_size_t(page), 0) == 0
    flat = np.frombuffer(block.data, np.uint8, size, page + (room - size - offset if at_end else offset))
    weakref.finalize(flat, _free[room].append, block)
    flat[:] = 0x5B
    return flat.view(dtype).reshape(shape)


def laid_out(array: np.ndarray, layout: str, at_end: bool) -> np.ndarray:
    """The same values with other strides, read-only, against a guard page."""
    height, width, *bands = array.shape
    new = partial(guarded, dtype=array.dtype, at_end=at_end)
    view = {
        "plain": lambda: new(array.shape),
        "reversed": lambda: np.flip(new(array.shape)),
        "every other": lambda: new((2 * height - 1, 2 * width - 1, *bands))[::2, ::2],
        "window": lambda: new((height, width + 3, *bands))[:, 3 * at_end :][:, :width],
        "planar": lambda: np.moveaxis(new((*array.shape[-1:], *array.shape[:-1])), 0, -1),
        "fortran": lambda: new(array.shape[::-1]).T,
        "unaligned": lambda: new(array.shape, offset=1),
    }[layout]()
    view[...] = array
    view.flags.writeable = False
    return view


class Case:
    def __init__(self, number: int) -> None:
        self.number, self.random, self.numpy = number, random.Random(number), np.random.default_rng(number)
        pick, chance = self.random.choice, self.random.random
        most = pick((4, 20, 20, 70, 70, 70, 150)) if chance() < 0.995 else 1400  # large results take other paths
        self.size = self.random.randint(1, most), self.random.randint(1, most)
        if chance() < 0.02:  # wider than a tile
            self.size = pick(((3, 1100), (1100, 3), (1, 2500)))
        self.bands = pick(((), (1,), (2,), (3,), (3,), (3,), (3,), (4,), (5,), (13,), (33 if most < 150 else 3,)))
        self.dtype, self.layout, self.at_end = np.dtype(pick(DTYPES)), pick(LAYOUTS), chance() < 0.5
        self.batch = self.random.randint(1, 4) if chance() < 0.15 else 0
        self.settings: dict[str, Any] = {"seed": number, "ignore_index": pick((None, None, 100))}
        self.targets = self._batch_targets() if self.batch else self._targets()
        self.ops = [self._op(depth=0) for _ in range(self.random.randint(1, 5))]
        if self.batch:
            self.ops += [
                aw.Resize(self._side(), self._side()),
                *(self._varied(pick(MIXERS)) for _ in range(pick((0, 1)))),
            ]
        self.ops += pick(([], [], [aw.Normalize(0.4, 0.2)], [aw.Normalize(0.4, 0.2), aw.ToTensorV2()]))

    def __str__(self) -> str:
        what = f"{(*self.size, *self.bands)} {self.dtype}, {self.layout}, with {', '.join(self.targets)}"
        return f"case {self.number}: {what}\n  Compose({self.ops}, **{self.settings})"

    def check(self) -> None:
        """Raises InputError where augwise refuses the case, and anything else at a fault."""
        call = self._call()
        expected = call(**self.targets)
        found: dict[str, Any] = {}
        strided = {name: self._laid_out(name, value) for name, value in self.targets.items()}
        with patch("augwise.engine.cpu.blocks.empty", partial(guarded, at_end=self.at_end)), suppress(InputError):
            found = call(**strided)
        assert_same(found, expected, "against guard pages")
        for name, value in self.targets.items():
            assert_same({name: strided[name]}, {name: value}, "after the call, the input")
        image = np.asarray(expected["images" if self.batch else "image"])
        assert self.gaps or np.isfinite(image).all(), "a finite image gave NaN or infinity"
        if "mask" in expected:
            mask = np.asarray(expected["mask"])
            assert mask.dtype == self.targets["mask"].dtype, "the mask changed its dtype"
            assert set(np.unique(mask).tolist()) <= {0, 1, 3, 7, 100}, "the mask has a label that nobody gave"
            tensor = not isinstance(expected["image"], np.ndarray)
            assert mask.shape == (image.shape[1:] if tensor else image.shape[:2]), "the mask has another size"

    def check_threads(self, threads: int = 8) -> None:
        """One pipeline on many threads at once gives what it gives on one."""
        call = self._call()
        keys = range(3 * threads)
        with ThreadPoolExecutor(threads) as pool:  # first, so that they also race to fill whatever is kept
            together = list(pool.map(lambda key: call(**self.targets, key=key), keys))
        for key in keys:
            assert_same(together[key], call(**self.targets, key=key), f"on {threads} threads")

    def _call(self) -> Any:
        pipe = aw.Compose(self.ops, **self.settings)
        return (
            partial(pipe.batch, key=0, num_classes=8, threads=1 + self.at_end) if self.batch else partial(pipe, key=0)
        )

    def _laid_out(self, name: str, value: Any) -> Any:
        if name in ("images", "masks"):
            return [laid_out(array, self.layout, self.at_end) for array in value]
        return laid_out(value, self.layout, self.at_end) if name in ("image", "mask", "soft_mask") else value

    def _images(self, count: int) -> list[np.ndarray]:
        pick, floating = self.random.choice, self.dtype.kind == "f"
        ranges = {"uint8": [(0, 255)], "uint16": [(0, 65535), (0, 4000)], "int16": [(-1024, 3071), (-32768, 32767)]}
        low, high = pick(ranges.get(self.dtype.name, [(0, 1), (0, 1), (0, 255), (-3, 3)]))
        images = self.numpy.uniform(low, high, (count, *self.size, *self.bands)).astype(self.dtype)
        if self.random.random() < 0.05:
            images[:] = pick((low, high))
        if self.random.random() < 0.3:
            self.settings["value_range"] = (low, high)
        self.gaps = self.random.random() < 0.2
        if self.gaps:
            gap = pick((np.nan, -9999)) if floating else low
            self.settings |= {} if np.isnan(gap) else {"nodata": float(self.dtype.type(gap))}
            images[self.numpy.random(images.shape[: pick((3, 4))]) < pick((0.02, 0.4, 1))] = gap
        return list(images)

    def _mask(self, dtype: str) -> np.ndarray:
        return self.numpy.choice([0, 3, 7], self.size).astype(dtype)

    def _batch_targets(self) -> dict[str, Any]:
        labels = {"labels": self.numpy.integers(8, size=self.batch)}
        masks = {"masks": [self._mask("uint8") for _ in range(self.batch)]}
        return {"images": self._images(self.batch), **self.random.choice((labels, masks))}

    def _targets(self) -> dict[str, Any]:
        chance, extent = self.random.random, self.size[::-1]
        targets: dict[str, Any] = {"image": self._images(1)[0]}
        if chance() < 0.7:
            targets["mask"] = self._mask(self.random.choice(MASK_DTYPES))
            self.settings["ignore_index"] = None if targets["mask"].dtype == bool else self.settings["ignore_index"]
        if chance() < 0.1:
            targets["masks"] = [self._mask("uint8"), self._mask("int64")]
        if chance() < 0.1:
            targets["soft_mask"] = self.numpy.random((*self.size, 3), np.float32)
        if chance() < 0.2:
            corners = np.sort(self.numpy.random((self.random.randint(0, 4), 2, 2)), axis=1) * extent
            targets["bboxes"], self.settings["bbox_params"] = corners.reshape(-1, 4), aw.BboxParams("pascal_voc")
        if chance() < 0.2:
            targets["keypoints"] = self.numpy.random((self.random.randint(0, 5), 2)) * extent
            self.settings["keypoint_params"] = aw.KeypointParams("xy")
        return targets

    def _side(self) -> int:
        return self.random.randint(1, self.random.choice((3, 17, 40, 90)))

    def _op(self, depth: int) -> Op:
        if depth < 2 and self.random.random() < 0.1:
            container = self.random.choice((aw.OneOf, aw.Sequential, aw.SomeOf, aw.RandomOrder, aw.Compose))
            return container([self._op(depth + 1) for _ in range(self.random.randint(1, 3))], p=0.9)
        return self._varied(self.random.choice(SINGLE))

    def _varied(self, op: Op) -> Op:
        """The op with some arguments changed, as far as it accepts them."""
        for field in dataclasses.fields(op):  # type: ignore[arg-type]
            if field.name != "p" and self.random.random() < 0.4 and (values := list(self._others(op, field.name))):
                with suppress(InputError):
                    op = op.copy(**{field.name: self.random.choice(values)})
        return op

    def _others(self, op: Op, name: str) -> Iterator[Any]:
        value, hint = getattr(op, name), _hints(type(op))[name]
        yield from CHOICES.get(name, ())
        if get_origin(hint) is Literal:
            yield from get_args(hint)
        elif isinstance(value, bool):
            yield not value
        elif name in ("height", "width", "max_size", "min_height", "min_width") and isinstance(value, int):
            yield self._side()
        elif name not in CHOICES and np.asarray(value).dtype.kind in "if":
            for factor in 0, 0.1, 0.5, 2, 5:
                yield (np.asarray(value) * factor).astype(np.asarray(value).dtype).tolist()


def assert_same(found: dict[str, Any], expected: dict[str, Any], when: str) -> None:
    assert found.keys() == expected.keys(), f"{when}, the call is refused or gives other targets"
    for name, value in expected.items():
        pairs = zip(found[name], value, strict=True) if isinstance(value, list) else [(found[name], value)]
        for one, other in (map(np.asarray, pair) for pair in pairs):
            assert one.dtype == other.dtype and np.array_equal(one, other, equal_nan=True), f"{when}, {name} differs"
