"""Compiling with Numba, and keeping the result on disk wherever that is possible."""

import warnings
from collections.abc import Callable
from typing import Any

import numba


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compiles on first use. Compiled code releases the GIL."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder is writable, as in many containers
        warnings.warn(
            "augwise has nowhere to keep its compiled code, so each process compiles it again. "
            "Set NUMBA_CACHE_DIR to a writable folder.",
            stacklevel=1,
        )
        return numba.njit(**options)(function)
