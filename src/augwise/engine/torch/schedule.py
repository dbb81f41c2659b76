"""Turns the work of many samples, each with steps of its own, into few batched calls.

A sample's work is a generator. It yields a request for one kernel, and is sent the resulting picture. Requests that
differ only in their numbers share a call. Those numbers are data, and so are all sizes, so what is compiled depends on
no draw and no pipeline.
"""

import os
import shutil
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from augwise.engine.torch.pictures import Picture, pictures_in, send, stacked, staged, upload

Kernel = Callable[..., Tensor]
T = TypeVar("T")

_LEAST = 2  # torch.compile makes a graph apart for a size of 1, so nothing is that small
_MOST_GRAPHS = 64  # of one kernel: there is one for each dtype, band count and set of constants
# In one call, so that indices fit 32 bits: past that, a filter would go to cuDNN, which may round to TF32.
_MOST_VALUES = 2**30
_MOST_EAGER_VALUES = 2**25  # an eager kernel holds dozens of arrays of that size


class Request(NamedTuple):
    """Asks for `kernel(*pictures, numbers, *arrays, *extents, *constants)`, with a row for each sample that asks."""

    kernel: Kernel
    pictures: tuple[Picture, ...]
    numbers: Sequence[float] = ()
    arrays: tuple[np.ndarray, ...] = ()  # padded with zeros to the largest in the call
    constants: tuple[Hashable, ...] = ()
    dtype: np.dtype | None = None  # of the result, if not the first picture's
    # For a kernel that resamples: the result's height and width, and any further counts. Each becomes an `arange`.
    # Such a kernel reads its picture's stack where it lies, and finds its row after the numbers.
    extents: tuple[int, ...] = ()


Work = Generator[Request, Picture, T]


def columns(numbers: Tensor, *widths: int) -> tuple[Tensor, ...]:
    """A kernel's numbers in groups of these widths, to broadcast over NCHW. Those left over come one by one."""
    return numbers[:, :, None, None].split([*widths, *[1] * (numbers.shape[1] - sum(widths))], 1)


def together(works: Sequence[Work[T]], kernels: Sequence[Kernel]) -> list[T]:
    """The works' results. It goes round `kernels`, and serves all who wait for each."""
    results: list[Any] = [None] * len(works)
    waiting: dict[Kernel, dict[Any, dict[int, Request]]] = defaultdict(lambda: defaultdict(dict))

    def advance(indices: Iterable[int], pictures: Sequence[Any]) -> None:
        for index, picture in zip(indices, pictures, strict=False):
            try:
                request = works[index].send(picture)
            except StopIteration as done:
                results[index] = done.value
                continue
            # What the requests of one call share. Sizes need only be within a factor of two, which bounds the padding.
            kernel, given, numbers, arrays, constants, dtype, extents = request
            _, _, height, width, bands, held = given[0]
            form = constants, dtype, len(numbers), bands, held, (height - 1).bit_length(), (width - 1).bit_length()
            more = extents and ((extents[0] - 1).bit_length(), (extents[1] - 1).bit_length())
            waiting[kernel][form, more, given[-1].bands, len(arrays), arrays and arrays[0].dtype][index] = request

    advance(range(len(works)), results.copy())
    while waiting:
        for kernel in kernels:
            # Requests stay in the order that they came in, so those whose pictures share a stack are neighbours.
            for group in waiting.pop(kernel, {}).values():
                advance(group, _call(list(group.values())))
    return results


def _call(requests: list[Request]) -> list[Picture]:
    padded = requests * _LEAST if len(requests) < _LEAST else requests
    kernels, pictures, numbers, arrays, constants, dtypes, extents = zip(*padded, strict=True)
    owns, *others = zip(*pictures, strict=True)
    sources, rows, heights, widths, (bands, *_), (dtype, *_) = zip(*owns, strict=True)
    counts, device = list(zip(*extents, strict=True)), sources[0].device
    sides = [max(_LEAST, *column) for column in counts or (heights, widths)]
    most = _MOST_EAGER_VALUES if compile_options(device) is None else _MOST_VALUES
    if len(requests) > _LEAST and len(requests) * bands * prod(sides) > most:
        return _call(requests[: len(requests) // 2]) + _call(requests[len(requests) // 2 :])
    table = np.fromiter(chain.from_iterable(numbers), np.float32).reshape(len(rows), -1)
    if counts and len(set(map(id, sources))) == 1 and min(len(sources[0]), *sources[0].shape[2:]) >= _LEAST:
        stacks = [sources[0]]
    else:
        stacks, rows = [stacked(column, _LEAST) for column in (owns, *others)], tuple(range(len(rows)))
    numbered = upload(np.column_stack([table, np.array(rows, np.float32)]) if counts else table, device)
    bulky = [send(staged(column, device, _LEAST), device) for column in zip(*arrays, strict=True)]
    bulky += [torch.arange(side, device=device) for side in sides[: len(counts)]]
    if (kernel := compiled(kernels[0], device)) is not kernels[0]:
        for stack in stacks:
            torch._dynamo.maybe_mark_dynamic(stack, (0, 2, 3))
        torch._dynamo.maybe_mark_dynamic(numbered, 0)
        for tensor in bulky:
            torch._dynamo.maybe_mark_dynamic(tensor, tuple(range(tensor.ndim)))
    heights, widths = counts[:2] or (heights, widths)
    result = kernel(*stacks, numbered, *bulky, *constants[0])
    return pictures_in(result, heights[: len(requests)], widths, dtypes[0] or dtype)


@cache
def compile_options(device: torch.device) -> dict[str, Any] | None:
    """Arguments for torch.compile, or None to run eagerly. Triton needs a card from Volta on, and builds a C module."""
    if device.type != "cuda" or not find_spec("triton") or torch.cuda.get_device_capability(device) < (7, 0):
        return None
    headers = Path(sysconfig.get_config_var("INCLUDEPY"), "Python.h").exists()
    builds = headers and any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    return {} if builds and os.environ.get("TORCH_COMPILE_DISABLE") != "1" else None


@cache
def compiled(kernel: Kernel, device: torch.device) -> Kernel:
    options = None if getattr(kernel, "eager", False) else compile_options(device)
    if options is None:
        return kernel
    options = {"dynamic": False, "recompile_limit": _MOST_GRAPHS, **options}
    return torch.compile(kernel, **options)
