"""Kernels are compiled once each, and found again."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
import threading
import time

import numba
import numpy as np
import pytest

import augwise as aw
from augwise.engine.cpu.kernel.layout import DTYPES
from augwise.engine.cpu.kernel.loading import on_first_use


def test_each_dtype_gets_its_own_kernel_from_the_cache():
    """A new process loads them all side by side."""
    for dtype in DTYPES:
        aw.Compose([aw.Resize(9, 9), aw.GaussianBlur(p=1)])(image=np.ones((4, 4), dtype))
    script = """
        import augwise as aw, numpy as np
        for dtype, value in ("u1", 200), ("u2", 50_000), ("i2", -300), ("f4", 0.25):
            result = aw.Compose([aw.Resize(9, 9), aw.GaussianBlur(p=1)])(image=np.full((4, 4), value, dtype))["image"]
            assert np.allclose(result, value), dtype
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_waits_for_a_compilation():
    begun = threading.Event()

    def entry(sources):
        begun.set()
        time.sleep(0.2)
        return lambda: 7

    compiled = on_first_use(entry, numba.int64())
    threading.Thread(target=compiled).start()
    begun.wait()
    child = multiprocessing.get_context("fork").Process(target=compiled, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
