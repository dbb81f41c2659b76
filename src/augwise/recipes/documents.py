"""Reading YAML and JSON that may come from anyone: no code runs, and size is bounded before anything is built."""

import json
import os
import re
from pathlib import Path
from typing import Any

import yaml

from augwise.errors import InputError

MOST_BYTES = 1 << 18
MOST_NODES, MOST_TEXT = 100_000, 1 << 20  # counted with aliases expanded
# PyYAML takes 1e-3 and 1.5e4 for text.
EXPONENTS = "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), "-+0123456789"


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Checks the nodes first, since building a mapping already expands the `<<` merges in it."""
        nodes, text = [node], 0
        for each in nodes:
            if isinstance(each, yaml.MappingNode):
                _refuse_repeats([key for key, _ in each.value if isinstance(key, yaml.ScalarNode)])
                nodes += [half for pair in each.value for half in pair]
            elif isinstance(each, yaml.SequenceNode):
                nodes += each.value
            else:
                text += len(each.value)
            if len(nodes) > MOST_NODES or text > MOST_TEXT:
                raise InputError(f"It expands to more than {MOST_NODES:,} values or {MOST_TEXT >> 20} MiB.")
        return super().construct_document(node)


_Loader.add_implicit_resolver(*EXPONENTS)


def _refuse_repeats(keys: list[yaml.ScalarNode]) -> None:
    """YAML would keep only the last."""
    seen = set()
    for key in keys:
        if key.value in seen:
            raise InputError(f"Line {key.start_mark.line + 1} gives {key.value!r:.200} a second time. Keep one.")
        seen.add(key.value)


def read_document(path: str | os.PathLike[str], as_json: bool = False) -> Any:
    """The plain values in a file, or an InputError that names it."""
    try:
        with Path(path).open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise InputError(f"It is over the limit of {MOST_BYTES >> 10} KiB.")
        return json.loads(text) if as_json else yaml.load(text, _Loader)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
    except (ValueError, LookupError, AttributeError, yaml.YAMLError) as error:  # as from `!!bool maybe`
        raise InputError(f"Can't load {path}. {error}") from None
