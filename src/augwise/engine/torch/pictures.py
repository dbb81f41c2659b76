"""Frames on a device, and their trips to and from the host."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby, repeat
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class Picture(NamedTuple):
    """The top left corner of one row of an NCHW stack. The rest is padding, so that a stack can hold several sizes."""

    stack: Tensor
    row: int
    height: int
    width: int
    bands: int
    dtype: np.dtype

    def tensor(self) -> Tensor:
        return self.stack[self.row, :, : self.height, : self.width]

    def download(self) -> np.ndarray:
        """HWC. This waits for the device."""
        return self.tensor().permute(1, 2, 0).contiguous().numpy(force=True).view(self.dtype)


class Downloads(Sequence[np.ndarray]):
    """Masks as the host's functions take them. Each is fetched when it is looked at, so only an op that looks waits."""

    def __init__(self, masks: list[Picture]) -> None:
        self._masks = masks

    def __len__(self) -> int:
        return len(self._masks)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Downloads(self._masks[index])
        mask = self._masks[index].download()
        return mask[..., 0] if mask.shape[2] == 1 else mask


def held_as(dtype: np.dtype) -> np.dtype:
    """PyTorch has few kernels for unsigned types wider than a byte, so their bits are held as signed ones."""
    return np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" and dtype.itemsize > 1 else dtype


@cache
def torch_type(dtype: np.dtype) -> torch.dtype:
    return getattr(torch, dtype.name)


@cache
def numpy_type(dtype: torch.dtype) -> np.dtype:
    return torch.empty(0, dtype=dtype, device="cpu").numpy().dtype


def rows_of(stack: Tensor, sizes: Sequence[Sequence[int]] = ()) -> list[Picture]:
    """The pictures in an NCHW tensor. Without `sizes`, they fill it."""
    dtype = numpy_type(stack.dtype)
    heights, widths, *_ = zip(*sizes, strict=True) if sizes else ([side] * len(stack) for side in stack.shape[2:])
    return pictures_in(stack.detach().view(torch_type(held_as(dtype))), heights, widths, dtype)


def pictures_in(stack: Tensor, heights: Sequence[int], widths: Sequence[int], dtype: np.dtype) -> list[Picture]:
    rows = zip(repeat(stack.contiguous()), range(len(stack)), heights, widths, repeat(stack.shape[1]), repeat(dtype))
    return list(map(tuple.__new__, repeat(Picture), rows))  # a third of the time that calling the class takes


def staged(arrays: Sequence[np.ndarray], device: torch.device, least: int = 1) -> Tensor:
    """The arrays stacked on the host, each side padded with zeros to the longest, and to `least`.

    For CUDA the memory is pinned. PyTorch uses it again only once the copy from it is over, so it can be dropped.
    """
    corners = {shape: tuple(map(slice, shape)) for shape in {array.shape for array in arrays}}
    shape, dtype = tuple(max(least, *sides) for sides in zip(*corners, strict=True)), arrays[0].dtype
    kind = torch_type(held_as(dtype))
    host = torch.empty((len(arrays), *shape), dtype=kind, device="cpu", pin_memory=device.type == "cuda")
    rows = host.numpy().view(dtype)
    if list(corners) != [shape]:
        rows.fill(0)
    for row, array in enumerate(arrays):
        rows[row, ...][corners[array.shape]] = array
    return host


def send(host: Tensor, device: torch.device) -> Tensor:
    # From memory that isn't pinned, a copy that doesn't block could read it after it is freed.
    return host.to(device, non_blocking=device.type == "cuda")


def upload(array: np.ndarray, device: torch.device) -> Tensor:
    host = torch.from_numpy(array)
    return send(host.pin_memory() if device.type == "cuda" else host, device)


def arrive(host: Tensor, arrays: Sequence[np.ndarray], device: torch.device) -> list[Picture]:
    """The pictures of HWC arrays, from their `staged` copy."""
    stack = send(host, device).permute(0, 3, 1, 2).view(torch_type(arrays[0].dtype))
    return rows_of(stack, [array.shape for array in arrays])


def stacked(pictures: Sequence[Picture], least: int = 1) -> Tensor:
    """One stack, just large enough for them and for `least`. It is their own, where that already fits."""
    stacks, rows, heights, widths, *_ = zip(*pictures, strict=True)
    height, width = max(least, *heights), max(least, *widths)
    runs = [list(run) for _, run in groupby(stacks, id)]  # each is copied by one launch
    fit = all(stack.shape[2:] == (height, width) for stack in {id(run[0]): run[0] for run in runs}.values())
    if fit and len(runs) == 1 and rows == tuple(range(len(stacks[0]))):
        return stacks[0]
    if fit and 8 * len(runs) > len(rows):  # a launch costs the host about as much as eight views
        return torch.stack([stack[row] for stack, row in zip(stacks, rows, strict=True)])
    result = (stacks[0].new_empty if fit else stacks[0].new_zeros)((len(rows), pictures[0].bands, height, width))
    lengths = list(map(len, runs))
    indices = upload(np.array(rows), result.device).split(lengths)
    for (stack, *_), index, part in zip(runs, indices, result.split(lengths), strict=True):
        if fit:
            torch.index_select(stack, 0, index, out=part)
        else:
            cut = stack[:, :, :height, :width]
            part[:, :, : cut.shape[2], : cut.shape[3]] = cut if len(cut) == 1 else cut.index_select(0, index)
    return result
