"""Arguments that several commands share, and options made from a settings record so that each is declared once."""

import inspect
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from augwise.errors import InputError

Data = Annotated[Path, typer.Argument(metavar="DATA", help="The folder of images and labels.", show_default=False)]
Out = Annotated[Path, typer.Option("--out", "-o", help="Where to write the result.")]
Recipe = Annotated[str | None, typer.Option(help="A built-in recipe or a file. Without one, only originals.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else, on standard output.")]


def is_record(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def parameters_of(record: type[BaseModel]) -> Iterator[inspect.Parameter]:
    """One option for each field that has a description. An option that is left out arrives as None."""
    for name, field in _described(record):
        kind, default = _typed_as(field), field.get_default(call_default_factory=True)
        flag = _flag(name)
        if kind is bool and default is not False:
            flag = f"{flag}/--no-{flag[2:]}"
        # Typer's own form would be "[default: (none)]", which reads as if there were none.
        told = "" if default in (None, (), {}) or kind is bool else f" By default, {default!r}."
        option = typer.Option(
            flag, help=f"{field.description}{told}", show_default=False, rich_help_panel=_panel(record)
        )
        yield inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
        )


def build(record: type[BaseModel], given: Mapping[str, Any]) -> BaseModel:
    """The record that the options describe. Only those that the user typed count as set."""
    values = {}
    for name, field in _described(record):
        if (value := given[name]) not in (None, []):
            values[name] = [item.strip() for item in value.split(",")] if _takes_many(field, value) else value
    try:
        return record(**values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{_flag(str(first['loc'][0]))} {first['input']}: {cause}" if first["loc"] else cause
        ) from None


def _described(record: type[BaseModel]) -> list[tuple[str, FieldInfo]]:
    return [(name, field) for name, field in record.model_fields.items() if field.description]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _panel(record: type[BaseModel]) -> str | None:
    return record.model_config.get("title")


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return [kind for member in get_args(annotation) for kind in _alternatives(member)]
    return [] if annotation is type(None) else [annotation]


def _typed_as(field: FieldInfo) -> Any:
    """Simple types are parsed by Typer. The rest arrive as text, which the record validates."""
    kind, *others = _alternatives(field.annotation)
    if get_origin(kind) is dict:
        return list[str]  # The option is repeated, as NAME=VALUE.
    return kind if not others and (kind in (bool, int, float, Path) or get_origin(kind) is Literal) else str


def _takes_many(field: FieldInfo, value: Any) -> bool:
    many = [get_origin(kind) in (tuple, list) for kind in _alternatives(field.annotation)]
    return isinstance(value, str) and (all(many) or (any(many) and "," in value))
