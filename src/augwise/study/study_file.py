"""A study written down as YAML: `data`, and any option of the command line under its own name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from augwise.data.options import DataOptions
from augwise.errors import InputError, suggest
from augwise.recipes.documents import read_document
from augwise.study.options import StudyOptions
from augwise.train.settings import TrainSettings

FORMAT = 1
SUFFIXES = (".yaml", ".yml")

Record = TypeVar("Record", bound=BaseModel)


@dataclass(frozen=True)
class Request:
    """Everything that the user said about a study."""

    data: Path
    options: StudyOptions
    source: DataOptions
    settings: TrainSettings


def with_study_file(given: Request, data: Path | None = None) -> Request:
    """Where `given.data` is a study file: its study, with whatever `given` sets on top."""
    path = given.data
    if path.suffix.lower() not in SUFFIXES:
        if data is not None:
            raise InputError(f"--data goes with a study's YAML file, and {path} is not one. Leave it out.")
        return given
    entries = _entries(path)
    folder = entries.pop("data", None)
    if data is None and not isinstance(folder, str):
        raise InputError(f"{path} names no data. Add a line such as 'data: my-images', or pass --data FOLDER.")
    known = {name for record in (StudyOptions, DataOptions, TrainSettings) for name in record.model_fields}
    for name in entries.keys() - known:
        raise InputError(f"{path}: unknown setting {name!r}.{suggest(name, known)} See augwise study --help.")
    if given.settings.steps or given.settings.epochs:
        entries = {name: value for name, value in entries.items() if name not in ("steps", "epochs")}
    options = _anchored(_record(path, StudyOptions, entries), path.parent)
    return Request(
        data or path.parent / Path(folder).expanduser(),
        _record(path, StudyOptions, _set_in(options) | _set_in(given.options)),
        _record(path, DataOptions, entries | _set_in(given.source)),
        _record(path, TrainSettings, entries | _set_in(given.settings)),
    )


def _entries(path: Path) -> dict[str, Any]:
    document = read_document(path)
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a study file. It should hold lines such as 'data: my-images'.")
    if (version := document.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"{path} has format {version!r:.20}, and this augwise reads format {FORMAT}. Upgrade augwise.")
    return {str(name).replace("-", "_"): value for name, value in document.items()}


def _set_in(record: BaseModel) -> dict[str, Any]:
    return record.model_dump(exclude_unset=True)


def _record(path: Path, kind: type[Record], entries: dict[str, Any]) -> Record:
    try:
        return kind(**{name: value for name, value in entries.items() if name in kind.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        where = ": ".join([str(path), *map(str, first["loc"][:1])])
        raise InputError(f"{where}: {first['msg'].removeprefix('Value error, ')}") from None


def _anchored(options: StudyOptions, folder: Path) -> StudyOptions:
    def recipe(name: str) -> str:
        return str(folder / name) if Path(name).suffix in (*SUFFIXES, ".json") else name

    return options.model_copy(
        update={
            "recipes": options.recipes and tuple(map(recipe, options.recipes)),
            "baseline": recipe(options.baseline),
            "ablate": options.ablate and recipe(options.ablate),
            "test": options.test and folder / options.test.expanduser(),
        }
    )
