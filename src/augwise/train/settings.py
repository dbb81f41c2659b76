"""Everything that decides how one model is trained. The command line, study files and docs come from this record."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, field_validator, model_validator

from augwise.errors import suggest
from augwise.metrics import METRICS, check_metric

LOSSES = ("ce", "dice", "focal", "tversky")

Preset = Literal["dermatology", "face-frozen", "face-full"]


class TrainSettings(BaseModel):
    """None means a default that suits the data and the machine, which `augwise.train.defaults.resolve` fills in."""

    model_config = ConfigDict(frozen=True, extra="forbid", title="Training", allow_inf_nan=False)

    preset: Preset | None = Field(None, description="A published set-up. Other options override its values.")
    model: str | None = Field(
        None,
        description="A timm name such as resnet18; ARCHITECTURE-ENCODER such as fpn-resnet34; transunet-r50-b16; "
        "or tiny or nnunet, which need no download.",
    )
    weights: str = Field("pretrained", description="'pretrained', 'random', or a local file of the encoder's weights.")
    transfer: Literal["full", "pointwise", "frozen", "staged"] | None = Field(
        None,
        description="Train everything, or all but the backbone's depthwise filters; keep the backbone frozen, or "
        "unfreeze it after a quarter of the steps.",
    )
    size: int | None = Field(None, ge=16, le=4096, description="The side of the square that the model sees, in pixels.")
    crop: bool | None = Field(
        None, description="Train on crops at native resolution and predict in tiles. The default for rasters."
    )
    steps: PositiveInt | None = Field(None, description="How many batches to train on.")
    epochs: PositiveFloat | None = Field(None, description="How many passes over the data, in place of --steps.")
    batch_size: int | None = Field(None, ge=2, description="Samples in a batch, over all processes together.")
    loss: str | None = Field(None, description="ce, dice, focal, tversky, or a sum such as ce+dice or 0.5*focal+dice.")
    class_weights: Literal["balanced"] | tuple[float, ...] | None = Field(
        None, description="'balanced', or one weight for each class, such as 1,4."
    )
    optimizer: Literal["adam", "adamw"] | None = Field(None, description="By default adamw.")
    lr: PositiveFloat | None = Field(None, description="The highest learning rate.")
    head_lr: PositiveFloat | None = Field(None, description="The rate outside the backbone, as a multiple of --lr.")
    weight_decay: float | None = Field(None, ge=0, description="How fast weights shrink. By default 0.01.")
    schedule: Literal["one-cycle", "cosine", "plateau", "constant"] | None = Field(
        None, description="How the learning rate changes."
    )
    patience: PositiveFloat | None = Field(
        None, description="Stop after this many epochs without a better validation loss. Off by default."
    )
    keep: Literal["average", "last", "best-loss", "best-score"] | None = Field(
        None, description="Which weights to return: a moving average, the last, or the best on validation."
    )
    checks: int | None = Field(None, ge=0, description="How many times to score the validation split while training.")
    metric: str | None = Field(None, description=f"The score to report: {', '.join(METRICS)}.")
    normalize: Literal["encoder", "imagenet", "data"] | None = Field(
        None, description="Whose mean and deviation scale the input: the encoder's, ImageNet's or the training split's."
    )
    precision: Literal["32", "bf16", "fp16", "mixed"] | None = Field(
        None, description="Arithmetic while training. 'mixed' picks the 16-bit kind that the device is fast at, if any."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Decides the initial weights, the sample order and the draws.")
    device: str | None = Field(None, description="cpu, cuda, cuda:1 or mps.")
    threads: PositiveInt | None = Field(None, description="CPU threads for the model.")
    augment_seed: int | None = Field(None, ge=0)
    """The augmentation's seed, where it should differ from `seed`."""

    @field_validator("loss")
    @classmethod
    def _known_loss(cls, loss: str | None) -> str | None:
        if loss is not None:
            loss_terms(loss)
        return loss

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, metric: str | None) -> str | None:
        return metric and check_metric(metric)

    @field_validator("class_weights")
    @classmethod
    def _usable_weights(cls, weights: Any) -> Any:
        if isinstance(weights, tuple) and (min(weights, default=0) < 0 or not any(weights)):
            raise ValueError("class weights must be 0 or more, and not all 0")
        return weights

    @field_validator("precision", mode="before")
    @classmethod
    def _precision_as_text(cls, precision: Any) -> Any:
        return "32" if precision == 32 else precision

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.steps and self.epochs:
            raise ValueError("Give --steps or --epochs, not both.")
        return self

    @property
    def steered(self) -> bool:
        """Whether validation decides anything, and doesn't just draw a curve."""
        return bool(self.patience) or self.schedule == "plateau" or self.keep in ("best-loss", "best-score")

    def weights_stamp(self) -> tuple[int, ...]:
        """Changes when a local file of weights does, so that results from the old one are not reused."""
        file = Path(self.weights)
        return (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else ()

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**self.model_dump(exclude_unset=True), **changes})


class RunOptions(BaseModel):
    """What `augwise train` does around the training of a model."""

    model_config = ConfigDict(frozen=True, extra="forbid", title="Run")

    folds: int | None = Field(
        None,
        ge=1,
        description="Train on this many folds, and predict with their ensemble. By default 5 for a small set with the "
        "default model, size and length, and else 1.",
    )
    all_data: bool = Field(False, description="Train on the validation split too. The test split is still held out.")
    by: str | None = Field(None, description="A column of the label table to break the scores down by.")
    tensorboard: bool = Field(False, description="Write the curves to RUN/tensorboard.")

    @model_validator(mode="after")
    def _one_use_of_validation(self) -> Self:
        if (self.folds or 1) > 1 and self.all_data:
            raise ValueError(
                "Give --folds or --all-data, not both: the folds' ensemble already learns from all the data."
            )
        return self


def loss_terms(loss: str) -> list[tuple[float, str]]:
    """'0.5*focal+dice' as [(0.5, 'focal'), (1.0, 'dice')]."""
    terms = []
    for term in loss.replace(" ", "").lower().split("+"):
        factor, _, name = term.rpartition("*")
        if name not in LOSSES:
            raise ValueError(f"Unknown loss {name!r}.{suggest(name, LOSSES)} Use {', '.join(LOSSES)}, joined by +.")
        if not re.fullmatch(r"(\d*\.?\d+)?", factor) or not float(factor or 1):
            raise ValueError(f"The factor {factor!r} of {name} must be a number above 0, such as 0.5.")
        terms.append((float(factor or 1), name))
    return terms


@dataclass(frozen=True)
class Plan:
    """Resolved settings, typed without their None. See `TrainSettings` for what each means."""

    model: str
    weights: str
    transfer: str
    size: int
    crop: bool
    steps: int
    batch_size: int
    loss: str
    class_weights: str | tuple[float, ...] | None
    optimizer: str
    lr: float
    head_lr: float
    weight_decay: float
    schedule: str
    patience: float | None
    keep: str
    checks: int
    metric: str
    normalize: str
    precision: str
    seed: int
    device: str
    threads: int
    augment_seed: int | None

    @classmethod
    def of(cls, resolved: TrainSettings) -> Self:
        return cls(**{field.name: getattr(resolved, field.name) for field in fields(cls)})
