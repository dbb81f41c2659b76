"""Noticing inputs that are unlike the training data in units or in resolution. A model gives nonsense for them."""

import logging
from collections import defaultdict

import numpy as np

from augwise.data import Header
from augwise.data.spec import valid_values
from augwise.models import ModelCard

log = logging.getLogger(__name__)

_PIXEL_RATIO, _TOO_SMALL, _TOO_LARGE = 1.5, 30, 2


class Drift:
    """Gathers what is odd about each file, and warns once for each kind."""

    def __init__(self, card: ModelCard) -> None:
        self._card = card
        self._usual = np.maximum(np.abs(card.statistics.low), np.abs(card.statistics.high))
        self._found: dict[str, dict[str, str]] = defaultdict(dict)
        self._seen: list[np.ndarray] = []

    def see(self, rows: np.ndarray, nodata: float | None) -> None:
        """Takes in a part of the present file."""
        sample = np.atleast_3d(rows)[:: max(1, rows.shape[0] // 16), :: max(1, rows.shape[1] // 64)]
        valid = valid_values(sample, nodata)
        self._seen.append(np.abs(np.where(valid, sample, 0)[valid.any(axis=2)].astype(np.float64)))

    def end_of(self, name: str, header: Header) -> None:
        values, self._seen = np.concatenate(self._seen), []
        if values.any():
            small = (values.max(axis=0) * _TOO_SMALL < self._usual).all()
            if small or (np.median(values, axis=0) > _TOO_LARGE * self._usual).any():
                self._found["units"][name] = (
                    f"its values reach {values.max():.4g}, and the training images' reached {self._usual.max():.4g}. "
                    "Rescale it to the training units"
                )
        here, there = header.pixel_size, self._card.images.pixel_size
        if here and there and max(here / there, there / here) > _PIXEL_RATIO:
            self._found["pixel size"][name] = (
                f"its pixels measure {here:.4g}, and the training images' {there:.4g}. Resample it to their resolution"
            )

    def warn(self) -> list[str]:
        messages = []
        for kind, files in self._found.items():
            (name, detail), *others = files.items()
            more = f" So do {len(others)} more files." if others else ""
            messages.append(f"{name} differs from the training data in {kind}: {detail}, or distrust the result.{more}")
            log.warning("%s", messages[-1])
        return messages
