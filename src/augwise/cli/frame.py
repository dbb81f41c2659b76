"""What every command does around its own work: options from records, `--json`, and exit statuses."""

import contextlib
import functools
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from typing import Any

import typer
from pydantic_core import to_json
from rich.console import RenderableType

from augwise import extras
from augwise.cli import options, terminal
from augwise.errors import InputError

log = logging.getLogger(__name__)


class Output:
    """A command's result twice over: `data` for `--json`, and `lines` (text or Rich tables) for a person."""

    def __init__(self, data: Any, *lines: RenderableType, status: int = 0) -> None:
        self.data, self.lines, self.status = data, lines, status


def framed(command: Callable[..., Output]) -> Callable[..., None]:
    """`command` as Typer should see it. A parameter whose type is a pydantic record becomes that record's options."""
    declared = inspect.signature(command, eval_str=True).parameters.values()
    records = {each.name: each.annotation for each in declared if options.is_record(each.annotation)}
    plain = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in declared if each.name not in records]

    @functools.wraps(command)
    def run(*, as_json: bool, **given: Any) -> None:
        # Libraries print too, and with --json standard output holds the result alone.
        with (
            terminal.attached(),
            _exit_statuses(),
            extras.needed_by(command.__name__),
            contextlib.redirect_stdout(sys.stderr),
        ):
            built = {name: options.build(record, given) for name, record in records.items()}
            output = command(**{each.name: given[each.name] for each in plain}, **built)
        if as_json:
            print(to_json(output.data, indent=2, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode())
        else:
            terminal.show(*output.lines)
        raise typer.Exit(output.status)

    parameters = [
        *plain,
        *(parameter for record in records.values() for parameter in options.parameters_of(record)),
        inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=options.Json),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@contextlib.contextmanager
def _exit_statuses() -> Iterator[None]:
    """2 for the user's input and 1 for the machine, each with one message. A fault of ours keeps its traceback."""
    try:
        yield
    except (InputError, extras.MissingExtraError) as error:
        log.error("%s", error)
        raise typer.Exit(2) from None
    except OSError as error:
        log.error("%s", error)
        wrong_path = FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError | PermissionError
        raise typer.Exit(2 if isinstance(error, wrong_path) else 1) from None
    except KeyboardInterrupt:
        log.error("Interrupted.")
        raise typer.Exit(1) from None
