"""Lists the built-in recipes, or gives one as YAML."""

from dataclasses import dataclass

from augwise.recipes import builtin, dumps, recipe


@dataclass(frozen=True)
class Described:
    name: str
    description: str
    yaml: str


def recipes(name: str | None = None) -> list[Described]:
    """Every built-in recipe, or the one that `name` stands for: a built-in name, or any file that `load` reads."""
    return [_described(each) for each in (builtin.names() if name is None else [name])]


def _described(name: str) -> Described:
    pipe = recipe(name)
    text = builtin.path_of(name).read_text(encoding="utf-8") if name in builtin.names() else dumps(pipe)
    return Described(pipe.name, pipe.description, text)
