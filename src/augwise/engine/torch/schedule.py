"""Turns the work of many samples, each with steps of its own, into few batched calls.

A sample's work is a generator. It yields a request for one kernel, and is sent the resulting picture. Requests that
differ only in their numbers share a call. Those numbers are data, and so are all sizes, so what is compiled depends on
no draw and no pipeline.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from augwise.engine.torch.pictures import Picture, send, stacked, staged, upload

Kernel = Callable[..., Tensor]
T = TypeVar("T")

_LEAST = 2  # torch.compile makes a graph apart for a size of 1, so nothing is that small
_MOST_GRAPHS = 64  # of one kernel: there is one for each dtype, band count and set of constants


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
    waiting: dict[Kernel, dict[Hashable, dict[int, Request]]] = defaultdict(lambda: defaultdict(dict))

    def advance(index: int, picture: Any) -> None:
        try:
            request = works[index].send(picture)
        except StopIteration as done:
            results[index] = done.value
        else:
            waiting[request.kernel][_form(request)][index] = request

    for index in range(len(works)):
        advance(index, None)
    while waiting:
        for kernel in kernels:
            for group in waiting.pop(kernel, {}).values():
                indices = sorted(group)
                for index, picture in zip(indices, _call([group[index] for index in indices]), strict=False):
                    advance(index, picture)
    return results


def _form(request: Request) -> Hashable:
    """What the requests of one call share. Sizes need only be within a factor of two, which bounds the padding."""
    _, pictures, numbers, arrays, constants, dtype, extents = request
    sizes = [(size - 1).bit_length() for size in extents[:2] or pictures[0][2:4]]
    return pictures[0][4:], pictures[-1][4:], len(numbers), constants, dtype, *sizes, *[a.dtype for a in arrays]


def _call(requests: list[Request]) -> list[Picture]:
    padded = requests * _LEAST if len(requests) < _LEAST else requests
    kernels, pictures, numbers, arrays, constants, dtypes, extents = zip(*padded, strict=True)
    first, table = pictures[0][0], np.array(numbers, np.float32)
    device, (count, _, height, width) = first.stack.device, first.stack.shape
    if extents[0] and min(count, height, width) >= _LEAST and all(own.stack is first.stack for own, *_ in pictures):
        stacks, rows = [first.stack], [own.row for own, *_ in pictures]
    else:
        stacks, rows = [stacked(column, _LEAST) for column in zip(*pictures, strict=True)], list(range(len(table)))
    numbered = upload(np.column_stack([table, np.array(rows, np.float32)]) if extents[0] else table, device)
    bulky = [send(staged(column, device, _LEAST), device) for column in zip(*arrays, strict=True)]
    bulky += [torch.arange(max(_LEAST, *column), device=device) for column in zip(*extents, strict=True)]
    arguments = (*stacks, numbered, *bulky, *constants[0])
    if (kernel := compiled(kernels[0], device)) is kernels[0]:
        result = kernel(*arguments)
    else:
        for stack in stacks:
            torch._dynamo.maybe_mark_dynamic(stack, (0, 2, 3))
        torch._dynamo.maybe_mark_dynamic(numbered, 0)
        for tensor in bulky:
            torch._dynamo.maybe_mark_dynamic(tensor, tuple(range(tensor.ndim)))
        with torch._dynamo.config.patch(recompile_limit=_MOST_GRAPHS):
            result = kernel(*arguments)
    result, bands, dtype = result.contiguous(), result.shape[1], dtypes[0] or first.dtype
    sizes = (request.extents or request.pictures[0][2:4] for request in requests)
    return [Picture(result, row, size[0], size[1], bands, dtype) for row, size in enumerate(sizes)]


def compile_options(device: torch.device) -> dict[str, Any] | None:
    """Arguments for torch.compile, or None to run eagerly. Triton needs a card from Volta on, and a C compiler."""
    if device.type != "cuda" or not find_spec("triton") or torch.cuda.get_device_capability(device) < (7, 0):
        return None
    return {} if any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang"))) else None


@cache
def compiled(kernel: Kernel, device: torch.device) -> Kernel:
    options = None if getattr(kernel, "eager", False) else compile_options(device)
    return kernel if options is None else torch.compile(kernel, dynamic=False, **options)
