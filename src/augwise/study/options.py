"""What a user can ask of a study or a search. The command line and study files both come from these records."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, field_validator, model_validator

from augwise.data.options import Words
from augwise.errors import suggest
from augwise.train.settings import TrainSettings

DATA_FACTORS = ("label", "annotators")
FACTORS = (
    "train_size",
    *DATA_FACTORS,
    *(
        name
        for name in TrainSettings.model_fields
        if name not in ("seed", "augment_seed", "metric", "device", "threads")
    ),
)

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"


def seconds_in(duration: str) -> float:
    """'90s', '20m' or '1h30m' in seconds."""
    text = duration.strip().lower()
    seconds = sum(float(amount) * _UNITS[unit[0]] for amount, unit in re.findall(_DURATION, text))
    if not re.fullmatch(f"(?:{_DURATION})+", text) or not seconds:
        raise ValueError("Give a time with its unit, such as 90s, 20m or 1h30m.")
    return seconds


def _as_factors(value: Any) -> Any:
    """['model=a,b', 'lr=1,2'], as the command line gives them, into a mapping."""
    if not isinstance(value, list | tuple):
        return value
    if not all(isinstance(each, str) and "=" in each for each in value):
        raise ValueError("Write a setting and its levels, such as model=resnet18,resnet50.")
    return dict(each.split("=", 1) for each in value)


class RunOptions(BaseModel):
    """What studies and searches have in common."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, title="Study")

    seeds: int | None = Field(
        default=None, ge=1, le=1000, description="How many times each recipe is trained. By default, 5."
    )
    budget: str | None = Field(
        default=None,
        description="The time to plan steps and seeds for, such as 8h. With no other option on length or design, "
        "15m for a study and 20m for a search.",
    )
    test: Path | None = Field(
        default=None, description="Another source with the same classes, on which every arm is scored."
    )
    no_images: bool = Field(default=False, description="Leave the data's pictures and file names out of the report.")
    workers: PositiveInt | None = Field(
        default=None, description="Trials at a time. By default, one for each core or GPU."
    )
    scheduler: str | None = Field(default=None, description="Run the trials on the Dask cluster at this address.")

    @field_validator("budget")
    @classmethod
    def _is_a_duration(cls, budget: str | None) -> str | None:
        if budget is not None:
            seconds_in(budget)
        return budget


class StudyOptions(RunOptions):
    recipes: Words | None = Field(
        default=None,
        min_length=1,
        description="The recipes to compare: built-in names or files. By default, three that suit.",
    )
    baseline: str = Field(
        default="none", description="The recipe that the others are measured against. 'none' is no augmentation."
    )
    ablate: str | None = Field(
        default=None, description="Take this recipe apart: each family added alone and removed alone."
    )
    ablate_by: Literal["family", "op"] = Field(
        default="family", description="The parts that --ablate takes a recipe into."
    )
    cross: Annotated[dict[str, Words], BeforeValidator(_as_factors)] = Field(
        default={},
        description="Repeat the study at each level of a setting: model=a,b or train_size=100,1000, also transfer, "
        "label, annotators or another training setting. May be given several times.",
    )
    drop: bool | None = Field(
        default=None, description="Drop the worse arms between seeds. By default, where there are over five arms."
    )

    @field_validator("cross")
    @classmethod
    def _known_factors(cls, cross: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        factors = {name.strip().replace("-", "_"): levels for name, levels in cross.items()}
        for name, levels in factors.items():
            if name not in FACTORS:
                raise ValueError(f"{name!r} can't be crossed.{suggest(name, FACTORS)} Use {', '.join(FACTORS)}.")
            if not levels or len(set(levels)) < len(levels):
                raise ValueError(f"Give {name} one or more levels, each once.")
        if not all(size == "all" or (size.isdecimal() and int(size) >= 2) for size in factors.get("train_size", ())):
            raise ValueError("train_size is a number of training samples, 2 or more, or 'all'.")
        return factors

    @model_validator(mode="after")
    def _one_source_of_arms(self) -> Self:
        if self.ablate and (self.recipes or self.baseline != "none"):
            raise ValueError("--ablate makes its own arms against no augmentation: leave out --recipes and --baseline.")
        return self
