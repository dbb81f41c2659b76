"""A study's folder: the plan, one file for each finished trial, and the results. One command holds it at a time."""

import itertools
import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from augwise import files
from augwise.data.records import some
from augwise.errors import InputError
from augwise.study.plan import FORMAT, Plan
from augwise.study.trial import Trial

log = logging.getLogger(__name__)

RESULTS = ("report.html", "results.csv", "summary.json", "recipe.yaml", "tables")
_ROWS = "rows_"
_MARK = ".study"


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def trials(self) -> Path:
        return self.path / "trials"

    def plan(self) -> Plan | None:
        file = self.path / "plan.json"
        if not file.exists():
            return None
        try:
            saved = json.loads(file.read_bytes())
            plan = Plan.model_validate(saved) if saved["format"] <= FORMAT else None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file} is not a study's plan. Delete it to plan again, or choose another -o.") from None
        if plan is None:
            raise InputError(f"{file} has format {saved['format']}, and this augwise reads {FORMAT}. Upgrade augwise.")
        return plan

    def save_plan(self, plan: Plan) -> None:
        files.write_text(self.path / "plan.json", plan.model_dump_json(indent=2))

    def trial(self, key: str) -> Trial | None:
        """None where it has not been run, or its file is damaged and it must be run again."""
        try:
            with (self.trials / f"{key}.npz").open("rb") as file, np.load(file) as saved:
                rows: Any = {name.removeprefix(_ROWS): saved[name] for name in saved if name.startswith(_ROWS)}
                arrays: Any = {name: saved[name] for name in ("curve", "attention") if name in saved}
                return Trial(int(saved["steps"]), float(saved["seconds"]), rows, **arrays)
        except (FileNotFoundError, BadZipFile, EOFError, ValueError):
            return None

    def save_trial(self, key: str, trial: Trial) -> None:
        if trial.model and not self._kept(key).exists():
            with files.atomic(self._kept(key)) as draft:
                draft.mkdir()
                for name, content in trial.model.items():
                    (draft / name).write_bytes(content)
                (draft / ".trial").write_text(key)
        arrays: Any = {_ROWS + part: each for part, each in trial.rows.items()}
        arrays |= {"curve": trial.curve, "attention": trial.attention}
        with files.atomic(self.trials / f"{key}.npz") as draft:
            np.savez_compressed(draft, steps=trial.steps, seconds=trial.seconds, **arrays)

    def has_model(self, key: str) -> bool:
        return self._kept(key).exists() or self._model_key() == key

    def publish_model(self, key: str) -> None:
        """Makes that trial's weights the study's `model`, and frees the space that the other arms' took."""
        if self._model_key() != key:
            if self.model.exists():
                self._retire_model(key)
            self._kept(key).rename(self.model)
        for kept in list(self.trials.glob("*.run")):
            _discard(kept)

    def _retire_model(self, successor: str) -> None:
        """A model that has gained files, such as a refinement or an export, is the user's work now, and is kept."""
        added = [path.name for path in self.model.iterdir() if not (self._kept(successor) / path.name).exists()]
        if not (added := [name for name in added if not name.startswith(".")]):
            _discard(self.model)
            return
        places = (self.path / f"earlier-model-{number}" for number in itertools.count(1))
        place = self.model.rename(next(place for place in places if not place.exists()))
        log.warning("The study has a new model. The earlier one, with %s, is now in %s.", some(sorted(added)), place)

    def _kept(self, key: str) -> Path:
        return self.trials / f"{key}.run"

    def _model_key(self) -> str | None:
        mark = self.model / ".trial"
        return mark.read_text() if mark.exists() else None


def _discard(run: Path) -> None:
    """Renamed first, since a folder that a kill left half deleted would pass for a whole model."""
    shutil.rmtree(run.rename(run.with_name(f".draft-{run.name}")))


def check_free(path: Path) -> None:
    """Refuses a folder where a study would overwrite something that no study wrote."""
    if path.exists() and not path.is_dir():
        raise InputError(f"-o {path} is a file. Give a folder for the study.")
    folder = Folder(path)
    taken = [] if (folder.trials / _MARK).exists() else [*RESULTS, "plan.json", "trials"]
    if folder._model_key() is None:
        taken.append("model")
    for entry in (path / name for name in taken):
        if entry.is_file() or any(entry.glob("*")):
            raise InputError(f"{entry} was not written by a study, and would be lost. Move it, or choose another -o.")
    folder.plan()


@contextmanager
def held(path: Path) -> Iterator[Folder]:
    """The folder, for this command alone. The lock ends with the process, however that ends."""
    check_free(path)
    folder = Folder(path)
    with files.held(path, folder.trials, path / "tables"):
        folder.trials.mkdir(exist_ok=True)
        (folder.trials / _MARK).touch()
        yield folder
