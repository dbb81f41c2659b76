"""What every op is: a small frozen record of checked arguments, which turns random numbers into steps."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, wraps
from typing import Any, ClassVar, Literal, Self, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from augwise.engine.keys import Stream, fires
from augwise.engine.steps import Step
from augwise.errors import InputError, suggest
from augwise.ops.arguments import Probability
from augwise.ops.frame import Frame
from augwise.ops.renamed import successor

Family = Literal["geometric", "photometric", "noise", "dropping", "mixing", "policy", "frame", "custom"]

CATALOGUE: dict[str, type["Op"]] = {}  # by name; recipes can hold only these, so loading one imports nothing


class _Record:
    """Makes each subclass a frozen dataclass whose arguments are validated by their annotations."""

    def __init__(self, *values: Any, **given: Any) -> None:
        """Replaced in each subclass. Type checkers see this one, since arguments are wider than what is stored."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        # `p` and the arguments that a base class shares out are keyword-only, so each op's own come first.
        for name, hint in inspect.get_annotations(cls).items():
            default = vars(cls).get(name, dataclasses.field())
            if (abstract or name == "p") and "ClassVar" not in str(hint) and not isinstance(default, dataclasses.Field):
                setattr(cls, name, dataclasses.field(default=default, kw_only=True))
        dataclasses.dataclass(frozen=True, repr=False)(cls)
        cls.__init__ = _validating(cls.__init__)  # type: ignore[method-assign]
        if not abstract and issubclass(cls, Op):
            CATALOGUE[cls.__name__] = cls


def _validating(plain_init: Callable[..., None]) -> Callable[..., None]:
    @wraps(plain_init)
    def init(self: Any, *values: Any, **given: Any) -> None:
        cls: Any = type(self)
        title = cls.__name__
        fields = {field.name: field for field in dataclasses.fields(cls)}
        positional = [name for name, field in fields.items() if not field.kw_only] or ["p"]
        if len(values) > len(positional) or given.keys() & positional[: len(values)]:
            raise InputError(f"{title} takes {', '.join(positional)} by position, each once. Name the other arguments.")
        given.update(zip(positional, values, strict=False))
        for name, value in given.items():
            if name not in fields:
                advice = successor(name, fields) or suggest(name, fields)
                raise InputError(f"{title} has no argument {name!r}.{advice} It takes {', '.join(fields)}.")
            try:
                given[name] = _adapter(cls, name).validate_python(value)
            except ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input should", "it should")
                raise InputError(
                    f"{title}: {name}={value!r:.200} is not valid: {reason.rstrip('.')}.".replace("?.", "?")
                ) from None
        missing = [name for name, field in fields.items() if field.default is dataclasses.MISSING and name not in given]
        if missing:
            raise InputError(f"{title} needs {' and '.join(missing)}.")
        plain_init(self, **given)

    return init


_hints = cache(lambda cls: get_type_hints(cls, include_extras=True))


@cache
def _adapter(cls: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(_hints(cls)[name], config=ConfigDict(arbitrary_types_allowed=True))


class Record(_Record, abstract=True):
    """Checked, frozen settings that can be saved."""

    def arguments(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        values = {field: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]
        return {field.name: value for field, value in values.items() if value != field.default}

    def copy(self, **changes: Any) -> Self:
        """A copy with other arguments."""
        return type(self)(**self.arguments() | changes)

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{type(self).__name__}: {reason}")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.arguments().items())})"

    def __getstate__(self) -> dict[str, Any]:
        return self.arguments()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__init__(**state)  # type: ignore[misc]


class Op(Record, abstract=True):
    """Subclass it, declare the arguments as annotated attributes, and write `draw`. `__post_init__` may check more."""

    family: ClassVar[Family] = "custom"
    needs_colour: ClassVar[bool] = False  # acts on the rgb bands alone, at least in part
    finishes: ClassVar[bool] = False  # sets the result's units or layout, so it runs even when its pipeline is skipped

    p: Probability = 0.5

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        """The steps for one sample."""
        raise NotImplementedError(f"{type(self).__name__} needs a draw method.")

    def offer(self, frame: Frame, path: bytes) -> bool:
        """Applies the op with probability `p`, and says if it did. `path` spells the seed, the key and its place."""
        p = self.p
        if p == 1 or (p and (frame.always or fires(path + b"?", p))):
            self.apply(frame, path)
            return True
        return False

    def apply(self, frame: Frame, path: bytes) -> None:
        if frame.applied is None:
            if steps := self.draw(Stream(path), frame):
                frame.add(steps)
        else:
            log: dict[str, Any] = {}
            frame.applied.append((type(self).__name__, log))
            frame.add(self.draw(Stream(path, log), frame))

    def leaves(self) -> Iterator["Op"]:
        """The op itself, or those that a container holds, at any depth."""
        yield self

    def keeping(self, wanted: Callable[["Op"], bool]) -> Self:
        """A copy with the other leaves switched off. The draws of those that stay don't change."""
        return self if wanted(self) else self.copy(p=0)

    def __call__(self, *positional: Any, **targets: Any) -> dict[str, Any]:
        """Runs the op as a pipeline of its own."""
        return self._alone(*positional, **targets)

    @cached_property
    def _alone(self) -> Callable[..., dict[str, Any]]:
        return CATALOGUE["Compose"]([self])  # by name, since pipelines import ops
