"""Training in one process, or in the several that `accelerate launch` starts."""

import atexit
import gc
import os
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from augwise.errors import InputError
from augwise.models.devices import find_device

T = TypeVar("T")


def launched() -> int:
    """How many processes train together."""
    return int(os.environ.get("WORLD_SIZE", "1"))


def _leave_group() -> None:
    """Ends the group's threads while Python still runs. One that frees a tensor during shutdown aborts the process."""
    gc.collect()  # a finished wrapper, caught in a cycle, would keep the group alive
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


class Processes:
    """Accelerate keeps global state and is slow to import, so a lone process, such as a study's trial, goes without."""

    def __init__(self, device: str | None) -> None:
        self.count, self.rank, self.device = launched(), 0, find_device(device)
        if self.count > 1:
            from accelerate import Accelerator, DistributedDataParallelKwargs

            spare_layers = DistributedDataParallelKwargs(find_unused_parameters=True)
            self._accelerator = Accelerator(
                cpu=self.device.type == "cpu", mixed_precision="no", kwargs_handlers=[spare_layers]
            )
            atexit.register(_leave_group)
            self.rank = self._accelerator.process_index
            self.device = self.device if self.device.type == "cpu" else self._accelerator.device

    def synchronised(self, network: nn.Module) -> nn.Module:
        """A wrapper that averages the gradients of the parameters that are trainable now."""
        if self.count == 1:
            return network
        vars(network).pop("_is_accelerate_prepared", None)
        return self._accelerator.prepare_model(network)

    def mean(self, value: Tensor) -> float:
        return float(value if self.count == 1 else self._accelerator.reduce(value, "sum") / self.count)

    def on_first(self, work: Callable[[], T]) -> T:
        """Has the first process do `work` while the others wait, and gives all of them its result or its refusal."""
        if self.count == 1:
            return work()
        outcome: list[Any] = [None, None]
        if self.rank == 0:
            try:
                outcome[0] = work()
            except (InputError, OSError) as error:
                outcome[1] = error
        torch.distributed.broadcast_object_list(outcome)
        if outcome[1]:
            raise outcome[1]
        return outcome[0]
