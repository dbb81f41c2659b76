"""The JSON records of a run, each with a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from augwise.errors import InputError

FORMAT = 1

R = TypeVar("R", bound=BaseModel)


def read_record(path: Path, kind: type[R]) -> R:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] <= FORMAT:
            return kind.model_validate(saved)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}. Copy it again, or train again.") from error
    raise InputError(f"{path} has format {saved['format']}, and this augwise reads up to {FORMAT}. Upgrade augwise.")
