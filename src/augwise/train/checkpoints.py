"""Saving a run under way, so that the same command picks it up again."""

import logging
import time
from pathlib import Path

from safetensors import SafetensorError, safe_open

from augwise.errors import InputError
from augwise.models.store import write_tensors
from augwise.train.history import History
from augwise.train.learner import Learner

log = logging.getLogger(__name__)


class Checkpoint:
    """One file, replaced atomically. `identity` stands for the data and settings that it belongs to."""

    seconds_between = 20.0

    def __init__(self, path: Path, identity: str) -> None:
        self._path, self._identity = path, identity
        self._due = time.monotonic() + self.seconds_between

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, learner: Learner, history: History) -> None:
        start = time.monotonic()
        write_tensors(self._path, learner.tensors(), {"identity": self._identity, "history": history.model_dump_json()})
        # A large model or a slow disk saves less often, so that saving stays near 1% of the time.
        end = time.monotonic()
        self._due = end + self.seconds_between * max(1, 5 * (end - start))

    def restore(self, learner: Learner) -> History:
        """The history so far, which is empty where nothing was saved."""
        if not self._path.exists():
            return History()
        try:
            with safe_open(self._path, "pt") as saved:
                if saved.metadata()["identity"] != self._identity:
                    raise InputError(
                        f"{self._path} belongs to an unfinished run with other data or settings. Repeat that command "
                        "to finish it, or choose another folder with -o."
                    )
                learner.restore({name: saved.get_tensor(name) for name in saved.keys()})  # noqa: SIM118
                history = History.model_validate_json(saved.metadata()["history"])
        except SafetensorError as error:
            raise InputError(f"{self._path} is damaged: {error}. Delete it to train from the start.") from error
        log.info("Resuming from step %d.", history.step)
        return history
