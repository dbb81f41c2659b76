"""A refinement on disk, inside the run whose masks it refines."""

import hashlib
from pathlib import Path

from pydantic import BaseModel
from safetensors.torch import load_file

from augwise.errors import InputError
from augwise.files import write_text
from augwise.models.records import FORMAT, read_record
from augwise.models.store import WEIGHTS, write_tensors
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
    # An earlier verdict must never be left standing beside the new weights.
    (run / _RECORD).unlink(missing_ok=True)
    write_tensors(run / _TUNED, refiner.tuned())
    write_text(run / _RECORD, refinement.model_dump_json(indent=2))


def read_refinement(run: Path) -> Refinement | None:
    if not (run / _RECORD).is_file():
        return None
    refinement = read_record(run / _RECORD, Refinement)
    return refinement if refinement.model_digest == model_digest(run) else None


def load_refiner(run: Path, refinement: Refinement, device: str | None) -> Refiner:
    refiner = Refiner(refinement.settings.model_copy(update={"device": device}), refinement.annotators)
    tuned = load_file(run / _TUNED)
    if tuned.keys() != refiner.tuned().keys():
        raise InputError(f"{run / _TUNED} doesn't fit {refinement.settings.sam}. Run augwise refine again.")
    refiner.load_state_dict(tuned, strict=False)
    return refiner
