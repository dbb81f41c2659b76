"""The pipelines' chart: each library's time as a multiple of the fastest peer's."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from benchmarks.environments import OURS, PINS
from benchmarks.race import Row

# Okabe and Ito's colours, with a shape each so that colour is not needed.
COLOURS = "#D55E00", "#0072B2", "#56B4E9", "#009E73", "#CC79A7", "#E69F00", "#777777"
MARKERS = "os^DvPX"


def draw(rows: list[Row], path: Path) -> None:
    bases = [(row, peer[1]) for row in rows if (peer := row.fastest_peer())]
    if not bases:
        return
    figure = Figure(figsize=(9, 1.6 + 0.34 * len(bases)), layout="constrained")
    axes = figure.subplots()
    for library, colour, marker in zip(PINS, COLOURS, MARKERS, strict=True):
        points = [(base / time, y) for y, (row, base) in enumerate(bases) if (time := row.mean(library))]
        if points:
            size = 80 if library == OURS else 32
            speeds, places = zip(*points, strict=True)
            axes.scatter(speeds, places, s=size, c=colour, marker=marker, label=library, zorder=3)
        for speed, y in points if library == OURS else ():
            shift = (8, 0) if speed > 1 else (-30, 0)  # away from the fastest peer's marker
            axes.annotate(f"{speed:.1f}x", (speed, y), shift, textcoords="offset points", va="center", color=colour)
    floors = [(base / row.floor, y) for y, (row, base) in enumerate(bases) if row.floor]
    speeds, places = zip(*floors, strict=True)
    axes.scatter(speeds, places, s=80, c="black", marker="|", label="floor", zorder=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.set_yticks(range(len(bases)), [row.workload for row, _ in bases])
    axes.set(ylim=(len(bases) - 0.5, -0.5), xlabel="Speed relative to the fastest peer, one core (right is faster)")
    axes.grid(axis="y", color="#e6e6e6")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=130)
