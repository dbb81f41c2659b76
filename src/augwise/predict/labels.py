"""From image files to a table of their classes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from augwise.data import Header, Source
from augwise.files import write_csv
from augwise.models import Model
from augwise.models.card import Views
from augwise.predict.drift import Drift
from augwise.predict.files import not_a_prediction
from augwise.predict.whole import predict_each
from augwise.progress import track

_COLUMNS = ("file", "label", "probability_")


def write_labels(
    model: Model, sources: Sequence[Source], headers: Sequence[Header], path: Path, views: Views | None, drift: Drift
) -> None:
    """A row for each image: its path below the input, its class as the training labels spell it, and probabilities."""
    if path.exists() and not path.read_bytes().startswith(",".join(_COLUMNS).encode()):
        raise not_a_prediction(path)
    card = model.card

    def images() -> Iterator[np.ndarray]:
        for source, header in zip(sources, headers, strict=True):
            image = card.images.read(source.files)
            drift.see(image, card.images.nodata)
            drift.end_of(str(source.files[0]), header)
            yield image

    rows = [[*_COLUMNS[:2], *(f"{_COLUMNS[2]}{value}" for value in card.classes.values)]]
    with track("Predicting", len(sources)) as bar:
        for source, found in zip(sources, predict_each(model, images(), views), strict=True):
            file = Path(source.id).with_name(source.files[0].name).as_posix()
            rows.append([file, str(card.classes.values[found.argmax()]), *(f"{each:.6f}" for each in found)])
            bar.advance()
    write_csv(path, rows)
