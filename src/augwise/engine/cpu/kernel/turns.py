"""Lets threads take turns in Python without sleeping.

A thread that finds the GIL taken sleeps, and waking it can take longer than a whole pass. So a kernel that ends first
spins, briefly, until the thread in Python has started its own kernel. The flag is only a hint: a stale one costs
one short spin.
"""

import numpy as np

from augwise.engine.cpu.kernel.atomics import pause, swap
from augwise.engine.cpu.kernel.lanes import inline

IN_PYTHON = np.zeros(1, np.uint8)
_MOST_SPINS = 3000  # about 60 microseconds


@inline
def leave_python(flag: np.ndarray) -> None:
    swap(flag, 0, 0)


@inline
def wait_for_python(flag: np.ndarray) -> None:
    for _ in range(_MOST_SPINS):
        if not swap(flag, 0, 1):
            return
        pause()
