"""What the benchmark commands share: their options, their workers and their saved results."""

import argparse
import json
import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmarks.environments import PINS, ROOT, python_for
from benchmarks.inputs import Inputs
from benchmarks.libraries import Unsupported
from benchmarks.spec import Workload
from benchmarks.worker import Worker


class Command(ExitStack):
    """One run of one command. Leaving it ends the workers."""

    def __init__(
        self,
        name: str,
        about: str | None,
        workloads: Sequence[Workload],
        default_workloads: Sequence[Workload] = (),
        libraries: Sequence[str] = tuple(PINS),
        seconds: float | None = None,
    ) -> None:
        super().__init__()
        parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=about)
        add = parser.add_argument
        add("--photos", type=Path, nargs="+", required=True, metavar="DIR", help="real photos, searched recursively")
        add("--rasters", type=Path, metavar="DIR", help="real many-band TIFF files; without them, photos are stacked")
        names = list(dict.fromkeys(workload.name for workload in workloads))
        usual = [workload.name for workload in default_workloads] or names
        add("--workloads", nargs="+", choices=names, default=usual, metavar="NAME", help=", ".join(names))
        add("--libraries", nargs="+", choices=libraries, default=libraries, metavar="NAME", help=", ".join(libraries))
        if seconds:
            add("--seconds", type=float, default=seconds, help="timed seconds per workload (default %(default)s)")
        add("-o", "--out", type=Path, default=ROOT / "out" / "benchmarks", metavar="DIR", help="where results go")
        self.name, self.options = name, parser.parse_args()
        self.workloads = [workload for workload in workloads if workload.name in self.options.workloads]
        self.inputs = Inputs(self.options.photos, self.options.rasters)
        self.libraries = [name for name in libraries if name in self.options.libraries and _installed(name)]
        self.versions = {name: metadata.version(name) for name in ("torch", "numpy", "numba", "opencv-python-headless")}
        self.load_at_start = os.getloadavg()[0]
        if self.load_at_start > 0.5 * (os.cpu_count() or 1):
            progress(f"The machine is busy (load average {self.load_at_start:.1f}), which will distort the times")
        self.options.out.mkdir(parents=True, exist_ok=True)

    def start(self, libraries: Iterable[str], pinned: bool = True, **environment: str) -> dict[str, Worker]:
        workers = {name: self.enter_context(Worker(name, pinned, **environment)) for name in libraries}
        for name, worker in workers.items():
            try:
                self.versions[name] = worker.ask("version")
            except Unsupported as error:
                self.versions[name] = f"not loaded ({error})"
        return workers

    def save(self, markdown: str, rows: Sequence[Any], **summary: Any) -> None:
        """Prints the Markdown, and writes it beside the full figures as JSON."""
        machine = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        markdown += f"\n\n{machine}; load average {self.load_at_start:.1f} at the start. {versions}.\n"
        record = {"machine": machine, "load": self.load_at_start, "versions": self.versions, **summary}
        record["rows"] = [asdict(row) for row in rows]
        (self.options.out / f"{self.name}.md").write_text(markdown, encoding="utf-8")
        (self.options.out / f"{self.name}.json").write_text(json.dumps(record, indent=1) + "\n")
        print(markdown)
        progress(f"Saved in {self.options.out}")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _installed(library: str) -> bool:
    try:
        python_for(library)
    except RuntimeError as error:
        progress(f"Leaving out {library}: {error}")
        return False
    return True


def _processor() -> str:
    path = Path("/proc/cpuinfo")
    info = dict(re.findall(r"^(model name|cpu family)\s*: (.*)", path.read_text() if path.exists() else "", re.M))
    return f"{info['model name']} (family {info['cpu family']})" if len(info) == 2 else platform.machine()
