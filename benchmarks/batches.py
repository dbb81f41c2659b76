"""Times stacked batches on one core and on two, where each peer may use threads, processes or its own batch call."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks import tables
from benchmarks.bench import Mode
from benchmarks.command import Command, progress
from benchmarks.environments import OURS
from benchmarks.race import Entry, Row, race
from benchmarks.worker import Worker
from benchmarks.workloads import FURTHER, MAIN, TINY

LIBRARIES = OURS, "albumentations", "albumentationsx", "augrs-py", "variopinta"
OWN_BATCH = OURS, "augrs-py"
LONG = replace(MAIN[0], name="crop-128")  # shows how much of a small batch's time is its start and end
POLICIES = tuple(work for work in FURTHER if work.name in ("randaugment", "derm-all"))  # many steps for each sample
APART = f"{OURS}, two processes"  # they share only the hardware, so they show what a second core can give at all


def ways(first: Worker, second: Worker, size: int) -> Iterator[Entry]:
    """A library's ways to make batches. The label of each that competes ends with the cores that it uses."""
    name = first.library
    for cores in 1, 2:
        if name in OWN_BATCH:
            yield Entry(f"{name}, own batch x{cores}", (first,), Mode(size, cores, own_batch=True))
        if name != OURS:
            yield Entry(f"{name}, threads x{cores}", (first,), Mode(size, cores))
    if name == OURS:
        yield Entry(APART, (first, second), Mode(size, own_batch=True))
    else:
        yield Entry(f"{name}, processes x2", (first, second), Mode(size))


def best_ways(row: Row, cores: int) -> Row:
    """The row with each library's fastest entry on that many cores."""
    best = {}
    for label, timing in sorted(row.timings.items(), key=lambda item: -(item[1].mean or float("inf"))):
        if label.endswith(f"x{cores}"):
            best[timing.library] = timing
    return replace(row, timings={name: best[name] for name in LIBRARIES if name in best})


def markdown(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        one, two = best_ways(row, 1), best_ways(row, 2)
        alone = one.mean(OURS)
        gains = [tables.times(alone / both if alone and both else None) for both in (two.mean(OURS), row.mean(APART))]
        lines.append([row.workload, "1", *tables.cells(one), tables.times(one.ratio()), "", ""])
        lines.append([row.workload, "2", *tables.cells(two), tables.times(two.ratio()), *gains])
    header = [
        "Pipeline",
        "Cores",
        *best_ways(rows[0], 1).timings,
        "Speed-up",
        "Gain from two threads",
        "From two processes",
    ]
    text = "Microseconds per sample, by each library's fastest way. The fastest peer is in bold.\n\n"
    return text + tables.table(header, lines) + tables.row_gaps(rows)


def main() -> None:
    with Command("batches", __doc__, (*MAIN, *POLICIES, LONG, TINY), libraries=LIBRARIES, seconds=20) as command:
        first = command.start(command.libraries, pinned=False)
        second = command.start(command.libraries, pinned=False)
        rows = []
        for workload in command.workloads:
            size = {TINY.name: 256, LONG.name: 128}.get(workload.name, 32)
            entries = [entry for name, worker in first.items() for entry in ways(worker, second[name], size)]
            rows.append(race(workload, command.inputs.samples(workload.source), entries, command.options.seconds))
            progress(f"{workload.name}: {tables.times(best_ways(rows[-1], 2).ratio())} on two cores")
        command.save(markdown(rows), rows)


if __name__ == "__main__":
    main()
