"""Results as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from benchmarks.race import Row, Timing

NOTHING = "-"


def table(header: Sequence[str], lines: Iterable[Sequence[str]], words: int = 1) -> str:
    """The first `words` columns are text, and the others figures."""
    rule = ["---"] * words + ["--:"] * (len(header) - words)
    return "\n".join("| " + " | ".join(line) + " |" for line in (header, rule, *lines))


def microseconds(value: float | None) -> str:
    return NOTHING if value is None else f"{value:,.{int(value < 100)}f}"


def times(ratio: float | None) -> str:
    return NOTHING if ratio is None else f"{ratio:.2f}x"


def cell(timing: Timing) -> str:
    if timing.mean is None or timing.error is None:
        return NOTHING
    return f"{microseconds(timing.mean)} ±{timing.error / timing.mean:.0%}"


def cells(row: Row) -> list[str]:
    """Every entry's time, with the fastest peer's in bold."""
    fastest, _ = row.fastest_peer() or (None, None)
    return [f"**{cell(timing)}**" if label == fastest else cell(timing) for label, timing in row.timings.items()]


def gaps(reasons: Iterable[tuple[str, str, str | None]]) -> str:
    """Why cells are empty, from (workload, library, reason)."""
    grouped: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for workload, library, reason in reasons:
        if reason:
            grouped[library, reason][workload] = None
    lines = [f"- {library} on {', '.join(names)}: {reason}" for (library, reason), names in sorted(grouped.items())]
    return "\n\nNot run:\n\n" + "\n".join(lines) if lines else ""


def row_gaps(rows: Iterable[Row]) -> str:
    return gaps((row.workload, timing.library, timing.reason) for row in rows for timing in row.timings.values())
