"""A RUN folder: the model, the recipe, and how it was trained."""

from pathlib import Path

from pydantic import BaseModel

import augwise as aw
from augwise.files import write_text
from augwise.models import save_model
from augwise.models.records import FORMAT
from augwise.train.fit import Fitted, TrainedOn
from augwise.train.history import CurvePoint
from augwise.train.settings import TrainSettings

TRAINING, RECIPE = "training.json", "recipe.yaml"


class Training(BaseModel):
    format: int = FORMAT
    data: TrainedOn
    settings: TrainSettings
    steps: int
    seconds: float
    waiting: float
    curve: tuple[CurvePoint, ...]


def save_run(folder: Path, fitted: Fitted) -> None:
    record = Training(**{name: getattr(fitted, name) for name in Training.model_fields if name != "format"})
    write_text(folder / TRAINING, record.model_dump_json(indent=2))
    aw.save(fitted.recipe, folder / RECIPE)
    save_model(fitted.model, folder)
