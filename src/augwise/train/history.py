"""What has happened so far in a training run, and what the validation checks make of it."""

import math

from pydantic import BaseModel, ConfigDict


class CurvePoint(BaseModel):
    """`loss` is the mean training loss since the point before. Validation is scored at the decoded cache's size."""

    model_config = ConfigDict(frozen=True)

    step: int
    loss: float
    lr: float
    validation_loss: float | None = None
    validation_score: float | None = None


class History(BaseModel):
    """Saved with each checkpoint. With the tensors, it is all that a resumed run needs."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    step: int = 0
    curve: list[CurvePoint] = []
    recent_losses: list[float] = []
    best_loss: float = math.inf
    best_score: float = -math.inf
    improved_at: int = 0
    halved_at: int = 0
    halvings: int = 0
    stopped: bool = False
    seconds: float = 0.0
    seconds_waiting: float = 0.0

    def add_point(self, lr: float, validation: tuple[float, float] | None) -> CurvePoint:
        loss, score = validation or (None, None)
        mean = sum(self.recent_losses) / len(self.recent_losses)
        self.curve.append(CurvePoint(step=self.step, loss=mean, lr=lr, validation_loss=loss, validation_score=score))
        self.recent_losses.clear()
        return self.curve[-1]

    def judge(self, loss: float, score: float, halve_after: float, stop_after: float) -> set[str]:
        """Takes in a validation check, and returns which of 'best-loss' and 'best-score' it set. Waits are in steps."""
        records = set()
        if score > self.best_score:
            self.best_score = score
            records.add("best-score")
        if loss < self.best_loss:
            self.best_loss, self.improved_at = loss, self.step
            records.add("best-loss")
        elif self.step - max(self.improved_at, self.halved_at) >= halve_after:
            self.halved_at, self.halvings = self.step, self.halvings + 1
        self.stopped = self.step - self.improved_at >= stop_after
        return records
