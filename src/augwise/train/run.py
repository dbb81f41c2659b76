"""A RUN folder: the model, the recipe, and how it was trained."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from augwise.errors import InputError
from augwise.files import held, write_text
from augwise.models import save_model
from augwise.models.records import FORMAT
from augwise.models.store import CARD, WEIGHTS
from augwise.recipes import dumps
from augwise.train.fit import Fitted, TrainedOn
from augwise.train.history import CurvePoint
from augwise.train.settings import TrainSettings

TRAINING, RECIPE, SCORES, SPLITS = "training.json", "recipe.yaml", "scores.json", "splits.json"
CHECKPOINTS = "checkpoints"
_UNFINISHED = ".unfinished"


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
    write_text(folder / RECIPE, dumps(fitted.recipe))
    save_model(fitted.model, folder)


def is_finished(folder: Path) -> bool:
    return (folder / SCORES).is_file() and (folder / CARD).is_file()


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """The folder, for this command alone, and tidied once its run is finished. Someone's files are never replaced."""
    mark = folder / _UNFINISHED
    if is_finished(folder) and not mark.exists():  # nothing is left to write, and it may be read-only
        yield
        return
    with held(folder, folder / CHECKPOINTS):
        if not (mark.exists() or is_finished(folder)):
            for name in (CARD, WEIGHTS, RECIPE, TRAINING, SCORES, SPLITS, CHECKPOINTS):
                if (folder / name).exists():
                    raise InputError(f"{folder / name} exists and would be replaced. Choose another folder with -o.")
        mark.touch()
        yield
        for checkpoint in (folder / CHECKPOINTS).glob("fold-*.safetensors"):
            checkpoint.unlink()
        with suppress(OSError):  # someone has put a file there
            (folder / CHECKPOINTS).rmdir()
        mark.unlink()
