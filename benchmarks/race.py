"""Times libraries against each other in short interleaved rounds, so that drift hits all alike."""

from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import NamedTuple

from benchmarks.bench import Mode
from benchmarks.environments import OURS
from benchmarks.libraries import Chosen, Unsupported
from benchmarks.spec import Sample, Workload
from benchmarks.worker import Worker

ROUNDS = 8


class Entry(NamedTuple):
    """One way to do the work. Several workers run at once, and their rates add."""

    label: str
    workers: tuple[Worker, ...]
    mode: Mode = Mode()


@dataclass
class Timing:
    """Microseconds per sample, or the reason why there is no figure."""

    library: str
    settings: Chosen = field(default_factory=dict)
    reason: str | None = None
    rounds: list[float] = field(default_factory=list)
    calls_per_round: int = 0
    mean: float | None = None
    error: float | None = None  # the standard error over rounds


@dataclass
class Row:
    workload: str
    source: str
    timings: dict[str, Timing]
    floor: float | None = None

    def fastest_peer(self) -> tuple[str, float] | None:
        peers = [(label, t.mean) for label, t in self.timings.items() if t.library != OURS and t.mean]
        return min(peers, key=lambda peer: peer[1], default=None)

    def mean(self, label: str) -> float | None:
        return self.timings[label].mean if label in self.timings else None

    def ratio(self, label: str = OURS) -> float | None:
        """How many times faster than the fastest peer."""
        ours, peer = self.mean(label), self.fastest_peer()
        return peer[1] / ours if ours and peer else None


def robust_mean(rounds: list[float]) -> float:
    """Leaves out the slowest round and the fastest. A median would miss the rare, costly ops of a random pipeline."""
    return mean(sorted(rounds)[1:-1])


def race(workload: Workload, samples: list[Sample], entries: list[Entry], seconds: float) -> Row:
    timings = {entry.label: Timing(entry.workers[0].library) for entry in entries}
    tuned: dict[Worker, Chosen] = {}
    rough: dict[Entry, float] = {}
    for entry in entries:
        try:
            for worker in entry.workers:
                if worker not in tuned:
                    worker.ask("load", workload, samples)
                    tuned[worker] = worker.ask("tune")
            rough[entry] = max(worker.ask("warm", entry.mode) for worker in entry.workers)
            timings[entry.label].settings = tuned[entry.workers[0]]
        except Unsupported as error:
            timings[entry.label].reason = str(error)

    # Most of the time goes to the entries that decide the ratio.
    per_sample = {entry: time / len(entry.workers) for entry, time in rough.items()}
    fastest = min((time for entry, time in per_sample.items() if entry.workers[0].library != OURS), default=0.0)
    shares = {e: 4 if e.workers[0].library == OURS or time < 3 * fastest else 1 for e, time in per_sample.items()}
    for turn in range(ROUNDS):
        for entry in list(shares)[:: -1 if turn % 2 else 1]:
            timing = timings[entry.label]
            if timing.reason:
                continue
            allowed = seconds / ROUNDS * shares[entry] / sum(shares.values())
            least = 1 if entry.mode.batch else shares[entry]
            timing.calls_per_round = timing.calls_per_round or max(round(allowed / rough[entry]), least)
            try:
                timing.rounds.append(1e6 * _round(entry, timing.calls_per_round))
            except Unsupported as error:
                timing.reason = str(error)
    for timing in timings.values():
        if not timing.reason:
            timing.mean, timing.error = robust_mean(timing.rounds), stdev(timing.rounds) / ROUNDS**0.5
    return Row(workload.name, str(workload.source), timings)


def _round(entry: Entry, calls: int) -> float:
    for worker in entry.workers:
        worker.send("time", entry.mode, calls)
    rate, failure = 0.0, None
    for worker in entry.workers:  # every reply is read, or the next question would get this one's answer
        try:
            rate += 1 / worker.receive()
        except Unsupported as error:
            failure = error
    if failure:
        raise failure
    return 1 / rate
