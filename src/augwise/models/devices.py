"""Where a network runs, and in which arithmetic."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from augwise.errors import InputError
from augwise.models.layers import has_layer_norm

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def find_device(name: str | None) -> torch.device:
    """The named device, or the fastest that is here."""
    if name in (None, "auto"):
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    present = ["cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if name != "cpu" and torch.cuda.is_available():
        present += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in present:
        raise InputError(f"--device {name} is not available here. Use {' or '.join(present)}.")
    return torch.device(name)


def layout(device: torch.device) -> torch.memory_format:
    """Channels last is what oneDNN's and cuDNN's fast convolutions take."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


def place(module: nn.Module, device: torch.device) -> None:
    module.to(device)
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            layer.weight.data = layer.weight.data.to(memory_format=layout(device))


def cpu_has_bfloat16() -> bool:
    """Whether the CPU multiplies bfloat16 in hardware. Where it is emulated, it is slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


def mixed_dtype(network: nn.Module, device: torch.device) -> torch.dtype | None:
    """The 16-bit type in which this network trains faster on this device, if there is one."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type != "cpu" or not cpu_has_bfloat16():
        return None
    # Grouped and very narrow convolutions measure slower in bfloat16. In a ConvNeXt, the wide layers make up for it.
    grouped = any(isinstance(layer, nn.Conv2d) and layer.groups > 1 for layer in network.modules())
    narrow = sum(parameter.numel() for parameter in network.parameters()) < 500_000
    return None if narrow or (grouped and not has_layer_norm(network)) else torch.bfloat16


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Sets PyTorch's CPU threads for the block alone."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Has glibc keep freed blocks. Otherwise it returns a step's tensors to the system, and the next faults them in."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
    try:
        yield
    finally:
        # 32 and 64 MiB are where glibc's own thresholds end up once a program has freed a large array.
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)
