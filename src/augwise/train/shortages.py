"""Running out of memory or disk, as advice in place of a traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from augwise.files import NO_ROOM


@contextmanager
def advising(less_memory: str, afterwards: str) -> Iterator[None]:
    """`less_memory` says how to need less, and `afterwards` what was kept."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise OSError(error.errno, f"{str(error.strerror).rstrip('.')}. {afterwards}") from error
    except (MemoryError, RuntimeError) as error:
        # Only CUDA has an exception for this. The CPU's and Apple's allocators raise a plain RuntimeError.
        worded = "can't allocate memory" in str(error) or "out of memory" in str(error)
        if not (worded or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise OSError(errno.ENOMEM, f"Out of memory. {less_memory} {afterwards}") from error
