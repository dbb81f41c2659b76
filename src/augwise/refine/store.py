"""A refinement on disk, inside the run whose masks it refines."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from augwise.errors import InputError
from augwise.files import atomic
from augwise.models.records import FORMAT, read_record
from augwise.models.store import WEIGHTS, packed, reading_weights
from augwise.refine.refiner import Refiner
from augwise.refine.settings import RefineSettings

_RECORD, _TUNED = "refinement.json", "refinement.safetensors"


class Refinement(BaseModel):
    format: int = FORMAT
    settings: RefineSettings
    annotators: tuple[str, ...]
    trained_on: int
    validated_on: int
    metric: str
    before: float
    after: float
    helped: bool
    """Whether `predict` uses it unasked."""
    model_digest: str
    """Of the weights whose masks were refined. The verdict doesn't carry over to others."""


def model_digest(run: Path) -> str:
    with (run / WEIGHTS).open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()


def save_refinement(run: Path, refinement: Refinement, refiner: Refiner) -> None:
    """Only the tuned weights are kept. The rest of SAM is loaded by name."""
    with atomic(run / _RECORD) as record, atomic(run / _TUNED) as tuned:
        tuned.write_bytes(packed(refiner.tuned()))
        record.write_text(refinement.model_dump_json(indent=2), encoding="utf-8")
        # An earlier verdict goes only once its successor is on disk, and never stands beside the new weights.
        (run / _RECORD).unlink(missing_ok=True)


def read_refinement(run: Path) -> Refinement | None:
    if not (run / _RECORD).is_file():
        return None
    refinement = read_record(run / _RECORD, Refinement)
    return refinement if refinement.model_digest == model_digest(run) else None


def load_refiner(run: Path, refinement: Refinement, device: str | None, *, download: bool) -> Refiner:
    """The run names its SAM, and a run may come from a stranger, so only the user can allow a `download`."""
    settings = refinement.settings.model_copy(update={"device": device})
    refiner = Refiner(settings, refinement.annotators, download=download)
    with reading_weights(run / _TUNED) as tuned:
        if tuned.keys() != refiner.tuned().keys():
            raise InputError(f"{run / _TUNED} doesn't fit {settings.sam}. Run augwise refine again.")
        refiner.load_state_dict(tuned, strict=False)
    return refiner
