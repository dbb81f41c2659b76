"""The one training loop, for every task."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from augwise.data import Batch
from augwise.errors import InputError
from augwise.train.checkpoints import Checkpoint
from augwise.train.history import CurvePoint, History
from augwise.train.learner import Learner
from augwise.train.processes import Processes
from augwise.train.schedules import rate_share
from augwise.train.settings import Plan

_CURVE_POINTS = 40
_FROZEN_SHARE = 0.25
_EPOCHS_TO_A_PLATEAU = 5
# The moving average is updated this many times in a run, and remembers about a tenth of them.
_AVERAGINGS, _AVERAGING_SHARE = 100, 0.1


@dataclass(frozen=True)
class Loop:
    learner: Learner
    plan: Plan
    processes: Processes
    steps_per_epoch: float
    validate: Callable[[], tuple[float, float]]
    """Gives the present weights' loss and score on the validation split."""
    checkpoint: Checkpoint | None = None
    on_step: Callable[[int, float], None] | None = None
    on_point: Callable[[CurvePoint], None] | None = None

    def run(self, batches: Iterable[Batch], history: History) -> None:
        """Trains from `history.step` on, which is where `batches` must start."""
        plan, clock = self.plan, time.perf_counter()
        for batch in batches:
            history.seconds_waiting += time.perf_counter() - clock
            lr = plan.lr * rate_share(plan.schedule, history.step, plan.steps, history.halvings)
            loss = self._learn(batch, lr, history)
            if self._one_of(plan.checks, history.step) or self._one_of(_CURVE_POINTS, history.step):
                self._mark(lr, history)
            history.seconds += time.perf_counter() - clock
            finished = history.stopped or history.step == plan.steps
            if self.checkpoint and self.processes.rank == 0 and (finished or self.checkpoint.due):
                self.checkpoint.save(self.learner, history)
            if self.on_step:
                self.on_step(history.step, loss)
            if finished:
                return
            clock = time.perf_counter()

    def _learn(self, batch: Batch, lr: float, history: History) -> float:
        plan = self.plan
        frozen = plan.transfer == "frozen" or (plan.transfer == "staged" and history.step < _FROZEN_SHARE * plan.steps)
        loss = self.learner.step(batch.images, batch.labels if batch.masks is None else batch.masks, lr, frozen)
        if not math.isfinite(loss):
            raise InputError(
                f"The loss became {loss} at step {history.step}. Train with a lower --lr than {plan.lr:g}."
            )
        history.step += 1
        history.recent_losses.append(loss)
        if plan.keep == "average" and history.step > plan.steps / 2 and self._one_of(_AVERAGINGS, history.step):
            self.learner.keep(_AVERAGING_SHARE * max(1, _AVERAGINGS / plan.steps) if plan.steps > 10 else 1)
        return loss

    def _mark(self, lr: float, history: History) -> None:
        """Adds a point to the curve, with a validation check if one is due."""
        plan = self.plan
        validation = self.processes.on_first(self.validate) if self._one_of(plan.checks, history.step) else None
        point = history.add_point(lr, validation)
        if validation:
            halve_after = (plan.patience / 2 if plan.patience else _EPOCHS_TO_A_PLATEAU) * self.steps_per_epoch
            stop_after = (plan.patience or math.inf) * self.steps_per_epoch
            if plan.keep in history.judge(*validation, halve_after, stop_after):
                self.learner.keep()
        if self.on_point and self.processes.rank == 0:
            self.on_point(point)

    def _one_of(self, count: int, step: int) -> bool:
        """Whether `step` is among `count` evenly spaced ones that end on the last."""
        return step * count // self.plan.steps > (step - 1) * count // self.plan.steps
