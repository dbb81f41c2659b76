from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Data
from augwise.cli.terminal import table
from augwise.data.options import DataOptions

if TYPE_CHECKING:
    from augwise.commands.check import Checked

_MOST_DUPLICATES = 20


def check(data: Data, source: DataOptions) -> Output:
    """Say what a folder holds and everything that is wrong with it. Exits with 2 if training is impossible."""
    checked = commands.check(data, source)
    found = _found(checked) if checked.task else ()
    return Output(checked, *found, *_problems(checked), status=0 if checked.usable else 2)


def _found(checked: "Checked") -> Iterator[RenderableType]:
    sizes = " to ".join(dict.fromkeys(f"{width}x{height}" for height, width in checked.sizes))
    nodata = "" if checked.nodata is None else f", nodata {checked.nodata:g}"
    yield Text(f"{(checked.task or '').capitalize()}: {checked.samples:,} samples in {checked.groups:,} groups", "bold")
    yield f"Images: {sizes}, {checked.bands} band{'s' * (checked.bands != 1)}, {checked.dtype}{nodata}"
    if checked.splits:
        yield "Splits: " + ", ".join(f"{count:,} {name}" for name, count in checked.splits.items())
    yield from checked.notes
    yield ""
    share = "Of pixels" if checked.task == "segmentation" else "Share"
    yield table(("Class", "Samples", share), [(c.name, f"{c.samples:,}", f"{c.share:.1%}") for c in checked.balance])
    if checked.agreement:
        rows = [(" and ".join(a.annotators), f"{a.images:,}", f"{a.jaccard:.3f}") for a in checked.agreement]
        yield from ("", table(("Annotators", "Images", "Jaccard"), rows))
    if checked.duplicates:
        yield from ("", f"Duplicates, which the splits that augwise makes keep together: {len(checked.duplicates):,}")
        for pair in checked.duplicates[:_MOST_DUPLICATES]:
            yield f"  {'exact' if pair.exact else 'near '}  {pair.files[0]}  {pair.files[1]}"
        if len(checked.duplicates) > _MOST_DUPLICATES:
            yield "  --json lists the rest."
    yield ""


def _problems(checked: "Checked") -> Iterator[RenderableType]:
    for problem in checked.problems:
        yield Text.assemble(("error: ", "bold red") if problem.fatal else ("warning: ", "yellow"), problem.message)
    count = len(checked.problems)
    if not checked.usable:
        yield Text("Training is impossible until the errors are fixed.", "bold")
    else:
        yield Text(
            f"Ready to train, with {count:,} warning{'s' * (count > 1)}." if count else "Ready to train.", "bold"
        )
