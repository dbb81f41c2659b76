"""Export to ONNX, checked against the PyTorch model."""

import copy
import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from augwise.files import atomic
from augwise.models.model import Model

TOLERANCE = 1e-3


class _FromPixels(nn.Module):
    """The model with its normalisation inside, so that whoever deploys it can't get that wrong."""

    mean: Tensor
    std: Tensor
    nodata: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model, card = model, model.card
        nodata = np.nan if card.images.nodata is None else card.images.nodata
        for name, values in (("mean", card.mean), ("std", card.std), ("nodata", nodata)):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32).reshape(-1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        missing = images.isnan() | (images == self.nodata)
        return self.model(((images - self.mean) / self.std).masked_fill(missing, 0))


def export_onnx(model: Model, path: Path) -> float:
    """Writes a graph from `images` (NCHW float32 at the model's size, in the files' own units) to `probabilities`.

    Returns the largest difference between ONNX Runtime's probabilities and PyTorch's. Past `TOLERANCE` it raises, and
    writes nothing. The model's card is in the metadata, under 'augwise'.
    """
    import onnxruntime
    import onnxscript  # noqa: F401 (PyTorch's exporter needs it, and a missing extra should be named before any work)

    model = copy.deepcopy(model).cpu().eval()
    card = model.card
    shape = (3, card.size, card.size, card.images.bands)
    images = np.random.default_rng(0).normal(card.statistics.mean, card.statistics.std, shape).astype(np.float32)
    pixels = np.ascontiguousarray(images.transpose(0, 3, 1, 2))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        # Traced on two images and checked on three, which shows that the batch size is free.
        program = torch.onnx.export(
            _FromPixels(model).eval(),
            (torch.from_numpy(pixels[:2]),),
            input_names=["images"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "batch"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props["augwise"] = card.model_dump_json()
    graph = program.model_proto.SerializeToString()
    (found,) = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"]).run(None, {"images": pixels})
    with torch.no_grad():
        expected = model(torch.stack([model.preprocess(image) for image in images])).numpy()
    difference = float(np.abs(found - expected).max())
    if not difference <= TOLERANCE:
        raise RuntimeError(f"The ONNX graph of {card.model} differs from the PyTorch model by {difference:.2g}.")
    with atomic(path) as draft:
        draft.write_bytes(graph)
    return difference
