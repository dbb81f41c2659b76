"""Times whole pipelines in augwise and its peers: one core, one call per sample, to a normalised CHW tensor."""

from statistics import geometric_mean
from time import perf_counter

from benchmarks import chart, tables
from benchmarks.command import Command, progress
from benchmarks.fields import FIELDS
from benchmarks.hard import HARD
from benchmarks.practice import PRACTICE
from benchmarks.race import Entry, Row, race
from benchmarks.untuned import UNTUNED
from benchmarks.workloads import FURTHER, MAIN

GROUPS = {"main": MAIN, "further": FURTHER + PRACTICE + FIELDS, "untuned": UNTUNED, "hard": HARD}


def geometric_means(rows: list[Row]) -> dict[str, float]:
    """The mean ratio of each group, named with how many of its pipelines it covers."""
    means = {}
    for title, group in GROUPS.items():
        names = {workload.name for workload in group}
        if ratios := [ratio for row in rows if row.workload in names and (ratio := row.ratio())]:
            means[f"{len(ratios)} of the {len(group)} {title} pipelines"] = geometric_mean(ratios)
    return means


def markdown(rows: list[Row]) -> str:
    text = "Microseconds per call, with the standard error. The fastest peer is in bold.\n\n"
    text += tables.table(
        ["Pipeline", *rows[0].timings, "Floor", "Speed-up"],
        ([row.workload, *tables.cells(row), tables.microseconds(row.floor), tables.times(row.ratio())] for row in rows),
    )
    for title, ratio in geometric_means(rows).items():
        text += f"\n\nGeometric mean over {title}: **{tables.times(ratio)}**."
    settings = [
        f"- {row.workload}, {peer[0]}: " + "; ".join(f"{name}: {choice}" for name, choice in chosen.items())
        for row in rows
        if (peer := row.fastest_peer()) and (chosen := row.timings[peer[0]].settings)
    ]
    if settings:
        text += "\n\nThe fastest peer's settings:\n\n" + "\n".join(settings)
    return text + tables.row_gaps(rows)


def main() -> None:
    with Command("pipelines", __doc__, sum(GROUPS.values(), ()), seconds=6) as command:
        workers = command.start(command.libraries)
        entries = [Entry(name, (worker,)) for name, worker in workers.items()]
        rows = []
        for workload in command.workloads:
            start = perf_counter()
            row = race(workload, command.inputs.samples(workload.source), entries, command.options.seconds)
            if timed := [name for name, timing in row.timings.items() if timing.mean]:
                row.floor = 1e6 * workers[timed[0]].ask("floor")
            rows.append(row)
            progress(f"{workload.name}: {tables.times(row.ratio())} ({perf_counter() - start:.0f} s)")
        chart.draw(rows, command.options.out / "pipelines.png")
        ratios = {row.workload: row.ratio() for row in rows}
        command.save(markdown(rows), rows, speed_ups=ratios, geometric_means=geometric_means(rows))


if __name__ == "__main__":
    main()
