"""Where the PyTorch executor is tested: on CPU tensors, and on CUDA where there is a card. `-k cuda` picks those."""

from contextlib import nullcontext
from functools import wraps

import pytest
import torch

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


def uncompiled(device):
    """Compiling would make graphs for each of the tests' many dtypes and band counts. It has tests of its own."""
    return torch.compiler.set_stance("force_eager") if device == "cuda" else nullcontext()


def every_device(test):
    @wraps(test)
    def run(**arguments):
        with uncompiled(arguments["device"]):
            test(**arguments)

    return pytest.mark.parametrize("device", DEVICES)(run)
