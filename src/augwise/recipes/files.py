"""Pipelines as YAML or JSON files. Loading one only looks up names in the catalogue, so it runs no code."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml

from augwise.errors import InputError, suggest
from augwise.files import write_text
from augwise.ops.base import CATALOGUE, Op, Record
from augwise.pipeline import Compose
from augwise.recipes import builtin, ported
from augwise.recipes.documents import EXPONENTS, read_document

FORMAT = 1


class _Line(dict[str, Any]):
    """An op's arguments, which YAML keeps on one line."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


_Dumper.add_representer(_Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, True))
_Dumper.add_implicit_resolver(*EXPONENTS)


def _plain(value: Any) -> Any:
    if isinstance(value, Op):
        if CATALOGUE.get(type(value).__name__) is not type(value):
            raise InputError(f"{type(value).__name__} can't be saved: another op has since taken its name.")
        arguments = _arguments(value, {"p": value.p})
        return {type(value).__name__: arguments if "transforms" in arguments else _Line(arguments)}
    if isinstance(value, Record):
        return _arguments(value, {})
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_plain(item) for item in value]
    if callable(value):
        raise InputError("A pipeline that holds a function can't be saved. Write it as an op, which can.")
    return value


def _arguments(record: Record, always: dict[str, Any]) -> dict[str, Any]:
    arguments = _plain(record.arguments() | always)
    return dict(sorted(arguments.items(), key=lambda item: (item[0] == "transforms", item[0] == "p")))


def _document(pipe: Compose) -> dict[str, Any]:
    if not isinstance(pipe, Compose):
        raise InputError(f"Only a Compose can be saved, not {type(pipe).__name__}. The call is save(pipe, path).")
    return {"format": FORMAT} | _arguments(pipe, {})


def dumps(pipe: Compose) -> str:
    """The pipeline as YAML."""
    document = _document(pipe)
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def _is_json(path: Any, data_format: str | None) -> bool:
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(f"A recipe's path must be text or a Path, not {type(path).__name__}.")
    if data_format not in (None, "json", "yaml"):
        raise InputError(f"data_format must be 'json' or 'yaml', not {data_format!r}.")
    return data_format == "json" if data_format else Path(path).suffix.lower() == ".json"


def save(pipe: Compose, path: str | os.PathLike[str], data_format: Literal["json", "yaml"] | None = None) -> None:
    """Writes the pipeline as YAML, or as JSON if the name ends in .json or `data_format` says so."""
    document = _document(pipe)
    text = json.dumps(document, indent=2) + "\n" if _is_json(path, data_format) else dumps(pipe)
    try:
        write_text(Path(path), text)
    except (IsADirectoryError, NotADirectoryError, FileExistsError, PermissionError) as error:
        raise InputError(f"Can't write the recipe {path}: {error.strerror}.") from None


def load(path: str | os.PathLike[str], data_format: Literal["json", "yaml"] | None = None) -> Compose:
    """Reads a pipeline that `save` wrote, one written by hand in that form, or one that Albumentations saved."""
    document = read_document(path, _is_json(path, data_format))
    try:
        return _pipeline(ported.translate(document) if ported.is_ported(document) else document)
    except RecursionError:
        raise InputError(f"The recipe {path} is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"Can't load the recipe {path}. {error}") from None


@cache
def load_builtin(name: str) -> Compose:
    return load(builtin.path_of(name)).replace(name=name)


def _pipeline(document: Any) -> Compose:
    if not isinstance(document, dict) or "transforms" not in document:
        raise InputError("A recipe needs a list called transforms. `augwise recipes flips` prints an example.")
    arguments = dict(document)
    version = arguments.pop("format", FORMAT)
    if version != FORMAT:
        raise InputError(f"It has format {version!r}, and this augwise reads format {FORMAT}. Upgrade augwise.")
    pipe = _op({"Compose": arguments})
    assert isinstance(pipe, Compose)
    if "oversample" not in arguments:  # the loader reads it from the outermost pipeline alone
        asked = [op.oversample for op in pipe.transforms if isinstance(op, Compose) and op.oversample is not None]
        return pipe.replace(oversample=asked[0]) if asked else pipe
    return pipe


def _included(given: Any) -> Compose:
    """`- recipe: NAME`, or `- recipe: {name: NAME, p: 0.5}`. Only built-in ones, so that a file never reads another."""
    changes = {str(key): value for key, value in given.items()} if isinstance(given, dict) else {"name": given}
    name = str(changes.pop("name", None))
    if name not in builtin.names():
        raise InputError(
            f"It includes {name!r:.200}, which is no built-in recipe.{suggest(name, builtin.names())} "
            "`augwise recipes` lists them."
        )
    if changes.keys() - {"p"}:
        raise InputError(f"An included recipe takes only name and p, but {name} is given {', '.join(changes)}.")
    return load_builtin(name).replace(description="", **changes)


def _op(entry: Any) -> Op:
    if isinstance(entry, str):
        entry = {entry: None}
    if isinstance(entry, dict) and entry.keys() == {"recipe"}:
        return _included(entry["recipe"])
    if not isinstance(entry, dict) or len(entry) != 1 or not isinstance(next(iter(entry.values())) or {}, dict):
        raise InputError(f"Each op must read like `- HorizontalFlip: {{p: 0.5}}`, but one is {entry!r:.200}.")
    [(name, given)] = entry.items()
    if name not in CATALOGUE:
        raise InputError(f"There is no op {name!r}.{suggest(str(name), CATALOGUE)} Import your own ops before loading.")
    arguments = {str(argument): value for argument, value in (given or {}).items()}
    if isinstance(arguments.get("transforms"), list):
        arguments["transforms"] = [_op(member) for member in arguments["transforms"]]
    return CATALOGUE[name](**arguments)
