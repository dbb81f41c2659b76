"""A model on disk: `model.json` and `model.safetensors`. Nothing is pickled, so loading runs no one's code."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from augwise.errors import InputError
from augwise.files import atomic, write_text
from augwise.models.build import build_network
from augwise.models.card import ModelCard
from augwise.models.devices import find_device, place
from augwise.models.model import Model
from augwise.models.names import CUSTOM
from augwise.models.records import read_record

CARD, WEIGHTS = "model.json", "model.safetensors"


def save_model(model: Model, folder: Path) -> None:
    """The card is written last, so a folder that has one is whole."""
    write_tensors(folder / WEIGHTS, model.state_dict())
    write_text(folder / CARD, model.card.model_dump_json(indent=2))


def packed(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """As safetensors, which takes neither strided nor shared ones. Python writes it, so a full disk is an OSError."""
    own = {name: each.detach().cpu().clone(memory_format=torch.contiguous_format) for name, each in tensors.items()}
    return save(own, metadata)


def write_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with atomic(path) as draft:
        draft.write_bytes(packed(tensors, metadata))


@contextmanager
def reading_weights(path: Path) -> Iterator[dict[str, Tensor]]:
    """A file's tensors, to be loaded in the block, where one that doesn't fit is blamed on the file."""
    try:
        yield load_file(path)
    except (OSError, SafetensorError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} is damaged or belongs to another model: {cause} Copy it again.") from error


def load_model(run: str | Path, device: str = "cpu", *, network: nn.Module | None = None) -> Model:
    """The model of a run or a study, ready to predict. One trained from your own module needs it as `network`."""
    folder = run_folder(Path(run))
    card = read_record(folder / CARD, ModelCard)
    if network is None:
        if card.model == CUSTOM:
            raise InputError(f"{run} was trained from a module of your own. Load it with load_model(run, network=...).")
        with torch.random.fork_rng(devices=[]):
            network = build_network(
                card.model,
                card.task,
                bands=card.images.bands,
                classes=len(card.classes),
                size=card.size,
                weights="random",
            )
    model = Model(card, [copy.deepcopy(network) for _ in range(card.members)])
    with reading_weights(folder / WEIGHTS) as tensors:
        model.load_state_dict(tensors)
    place(model, find_device(device))
    return model.eval()


def run_folder(path: Path) -> Path:
    """The folder that holds the model: `path`, or a study's `model/`."""
    for folder in (path, path / "model"):
        if (folder / CARD).is_file():
            return folder
    raise InputError(f"{path} holds no finished model ({CARD}). Give the folder that augwise train or study wrote.")
