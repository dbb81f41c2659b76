"""Times a new process from its start to its first result: with no compiled kernels yet, and then with them cached."""

from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import tables
from benchmarks.command import Command, progress
from benchmarks.environments import OURS
from benchmarks.libraries import Unsupported
from benchmarks.spec import Sample, Workload
from benchmarks.worker import Worker
from benchmarks.workloads import FURTHER, MAIN


@dataclass
class Start:
    """Seconds to the first result."""

    workload: str
    library: str
    first_ever: float | None = None
    cached: float | None = None
    cached_tensor: float | None = None
    reason: str | None = None


def first_result(library: str, workload: Workload, samples: list[Sample], cache: str) -> float:
    start = perf_counter()
    with Worker(library, pinned=False, NUMBA_CACHE_DIR=cache) as worker:
        worker.ask("load", workload, samples)
        worker.ask("output")
        return perf_counter() - start


def measure(library: str, workload: Workload, samples: list[Sample]) -> Start:
    row = Start(workload.name, library)
    # An array comes out, so that PyTorch's import is no part of the figure.
    plain = replace(workload, ops=(*workload.ops, workload.normalize()), side=0)
    with TemporaryDirectory() as cache:
        try:
            row.first_ever = first_result(library, plain, samples, cache)
            row.cached = min(first_result(library, plain, samples, cache) for _ in range(3))
            row.cached_tensor = min(first_result(library, workload, samples, cache) for _ in range(2))
        except Unsupported as error:
            row.reason = str(error)
    return row


def markdown(rows: list[Start]) -> str:
    def seconds(row: Start) -> list[str]:
        return [f"{time:.2f}" if time else tables.NOTHING for time in (row.first_ever, row.cached, row.cached_tensor)]

    header = ["Pipeline", "Library", "First ever", "Afterwards", "Afterwards, to a tensor"]
    text = "Seconds from starting Python to the first result.\n\n"
    text += tables.table(header, ([row.workload, row.library, *seconds(row)] for row in rows), words=2)
    return text + tables.gaps((row.workload, row.library, row.reason) for row in rows)


def main() -> None:
    usual = [workload for workload in MAIN if workload.name in ("crop", "lesion")]
    with Command("startup", __doc__, MAIN + FURTHER, usual, libraries=(OURS, "albumentations")) as command:
        command.start(command.libraries)  # for their versions, and so that their files have been read once
        rows = []
        for workload in command.workloads:
            samples = command.inputs.samples(workload.source)[:1]
            rows += [measure(library, workload, samples) for library in command.libraries]
            progress(f"{workload.name}: done")
        command.save(markdown(rows), rows)


if __name__ == "__main__":
    main()
