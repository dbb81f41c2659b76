"""Measures how far resident memory rises during one call with every op firing. Needs Linux and glibc."""

from dataclasses import dataclass, field

from benchmarks import tables
from benchmarks.bench import Mode
from benchmarks.command import Command, progress
from benchmarks.environments import OURS
from benchmarks.libraries import Unsupported
from benchmarks.spec import Workload
from benchmarks.worker import Worker
from benchmarks.workloads import FURTHER, MAIN

# Freed memory goes straight back to the system, and in small pages, so that a call's own needs show.
FRUGAL = {"MALLOC_MMAP_THRESHOLD_": "65536", "NUMPY_MADVISE_HUGEPAGE": "0", "MIMALLOC_PURGE_DELAY": "0"}


@dataclass
class Peaks:
    """Bytes."""

    workload: str
    output: int
    peaks: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)


def measure(workload: Workload, command: Command, workers: dict[str, Worker]) -> Peaks:
    source, samples = workload.source, command.inputs.samples(workload.source)[:4]
    row = Peaks(workload.name, workload.side**2 * (4 * source.bands + source.mask))
    for name, worker in workers.items():
        try:
            worker.ask("load", workload.certain(), samples)
            worker.ask("tune")
            worker.ask("warm", Mode())
            row.peaks[name] = worker.ask("peak", 60 if workload.name == "derm-all" else 5)
        except Unsupported as error:
            row.reasons[name] = str(error)
    return row


def markdown(rows: list[Peaks], libraries: list[str]) -> str:
    def megabytes(size: int | None) -> str:
        return tables.NOTHING if size is None else f"{size / 1e6:.1f}"

    lines = ([row.workload, *map(megabytes, [row.output, *map(row.peaks.get, libraries)])] for row in rows)
    text = "Peak megabytes during one call, the output included.\n\n"
    text += tables.table(["Pipeline", "Output", *libraries], lines)
    return text + tables.gaps((row.workload, *gap) for row in rows for gap in row.reasons.items())


def main() -> None:
    usual = [*MAIN, FURTHER[-1]]
    libraries = OURS, "albumentations", "albumentationsx"
    with Command("memory", __doc__, MAIN + FURTHER, usual, libraries) as command:
        workers = command.start(command.libraries, pinned=True, **FRUGAL)
        rows = []
        for workload in command.workloads:
            rows.append(measure(workload, command, workers))
            progress(f"{workload.name}: done")
        command.save(markdown(rows, command.libraries), rows)


if __name__ == "__main__":
    main()
