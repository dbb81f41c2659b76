"""A run's model as an ONNX file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from torch import nn

from augwise.errors import InputError
from augwise.models import load_model
from augwise.models.onnx import export_onnx


@dataclass(frozen=True)
class Exported:
    file: Path
    input_shape: tuple[str, int, int, int]
    difference: float
    """The largest between ONNX Runtime's probabilities and PyTorch's, on random images."""


def onnx(run: str | PathLike[str], out: str | PathLike[str], *, network: nn.Module | None = None) -> Exported:
    """Writes the file `out`, once ONNX Runtime has given the same probabilities from it as PyTorch does."""
    if (file := Path(out)).suffix != ".onnx":
        raise InputError(f"-o {out} must be a file whose name ends in .onnx.")
    model = load_model(Path(run), network=network)
    return Exported(
        file, ("batch", model.card.images.bands, model.card.size, model.card.size), export_onnx(model, file)
    )
