"""A network with its optimiser: one step of learning, and the tensors that a checkpoint must hold."""

import torch
from torch import Tensor, nn

from augwise.errors import InputError
from augwise.models.build import backbone_of
from augwise.models.devices import layout, mixed_dtype, place
from augwise.models.layers import is_depthwise
from augwise.models.model import class_logits
from augwise.train.losses import Loss
from augwise.train.processes import Processes
from augwise.train.settings import Plan

_DTYPES = {"32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


class Learner:
    def __init__(self, network: nn.Module, loss: Loss, plan: Plan, processes: Processes) -> None:
        self.network, self._loss, self._processes = network, loss, processes
        self._device = device = processes.device
        place(network, device)
        self._backbone = backbone_of(network)
        if plan.transfer != "full" and not self._backbone:
            raise InputError(f"--transfer {plan.transfer} needs a module with an `encoder` or `backbone` attribute.")
        self._trainable = [each for each in network.parameters() if each.requires_grad]
        # A ConvNeXt's depthwise filters are 1% of its weights, and on a CPU their gradients take a third of a step.
        for layer in filter(is_depthwise, self._backbone if plan.transfer == "pointwise" else ()):
            layer.requires_grad_(False)
        self._freezable = [each for layer in self._backbone for each in layer.parameters(False) if each.requires_grad]
        # The optimiser holds the backbone from the start, and skips it for as long as it has no gradients.
        kind = torch.optim.AdamW if plan.optimizer == "adamw" else torch.optim.Adam
        in_backbone = set(self._freezable)
        head = [each for each in network.parameters() if each not in in_backbone]
        groups = [
            {"params": list(dict.fromkeys(self._freezable)), "factor": 1},
            {"params": head, "factor": plan.head_lr},
        ]
        self._optimizer = kind(groups, plan.lr, weight_decay=plan.weight_decay, fused=True)
        self._dtype = mixed_dtype(network, device) if plan.precision == "mixed" else _DTYPES[plan.precision]
        self._scaler = torch.amp.GradScaler(device.type, enabled=self._dtype == torch.float16)
        self._frozen: bool | None = None
        self._runner = network
        self.kept: dict[str, Tensor] = {}
        """The weights to return in place of the last: their moving average, or the best so far."""

    def step(self, images: Tensor, target: Tensor, lr: float, frozen: bool) -> float:
        """Learns from one batch, and returns its loss."""
        if frozen != self._frozen or not self.network.training:
            self._set_mode(frozen)
        for group in self._optimizer.param_groups:
            group["lr"] = lr * group["factor"]
        images = images.to(self._device, memory_format=layout(self._device))
        with torch.autocast(self._device.type, self._dtype, enabled=self._dtype is not None):
            outputs = self._runner(images)
        loss = self._loss(class_logits(outputs), torch.as_tensor(target, device=self._device))
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        return self._processes.mean(loss.detach())

    def _set_mode(self, frozen: bool) -> None:
        if frozen != self._frozen:
            for parameter in self._freezable:
                parameter.requires_grad_(not frozen)
            self._frozen, self._runner = frozen, self._processes.synchronised(self.network)
        self._runner.train()
        # BatchNorm statistics change in training mode even where no gradient flows.
        for layer in self._backbone if frozen else ():
            layer.training = False

    def keep(self, share: float = 1.0) -> None:
        """Moves the kept weights this share of the way to the present ones."""
        for name, present in self.network.state_dict().items():
            if name in self.kept and share < 1 and present.is_floating_point():
                self.kept[name].lerp_(present, share)
            else:
                self.kept[name] = present.clone()

    def finish(self) -> None:
        """Leaves the network with the kept weights, and trainable as it came."""
        if self.kept:
            self.network.load_state_dict(self.kept)
        for parameter in self._trainable:
            parameter.requires_grad_(True)

    def tensors(self) -> dict[str, Tensor]:
        moments = self._optimizer.state_dict()["state"]
        return {
            **{f"network/{name}": each for name, each in self.network.state_dict().items()},
            **{f"kept/{name}": each for name, each in self.kept.items()},
            **{f"{index}/{name}": each for index, state in moments.items() for name, each in state.items()},
            "random/cpu": torch.get_rng_state(),
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor
        self.network.load_state_dict(parts.pop("network"))
        present = self.network.state_dict()
        self.kept = {name: _laid_out_like(present[name], each) for name, each in parts.pop("kept", {}).items()}
        torch.set_rng_state(parts.pop("random")["cpu"])
        # The fused optimiser walks a parameter and its moments in memory order, so their layouts must agree.
        parameters = [each for group in self._optimizer.param_groups for each in group["params"]]
        moments = {
            int(index): {name: _laid_out_like(parameters[int(index)], each) for name, each in state.items()}
            for index, state in parts.items()
        }
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": moments})


def _laid_out_like(model: Tensor, values: Tensor) -> Tensor:
    return torch.empty_like(model).copy_(values) if values.shape == model.shape else values
