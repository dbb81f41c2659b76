"""The report's plots, as SVG. They are narrow, so that their text can still be read on a phone."""

import functools
import io
import warnings
from collections.abc import Callable
from typing import ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from augwise.report.tables import ranked
from augwise.study.results import Results
from augwise.study.summary import Comparison, Summary
from augwise.study.wording import metric_name, reading

Arguments = ParamSpec("Arguments")

_WIDTH = 5.2
_STYLE = {
    "font.size": 10,
    "font.sans-serif": ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"],
    "svg.fonttype": "none",  # The browser has glyphs for names in any script.
    "svg.hashsalt": "augwise",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a929b",
    "grid.color": "#e6e9ec",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00")
_GREY = "#4d555e"
_BY_READING = {"better": "#0072b2", "worse": "#d55e00"}
_MOST_CURVES = 8


def _svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    @functools.wraps(draw)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        text = io.StringIO()
        with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph")
            draw(*args, **kwargs).savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()

    return drawn


def _short(name: str) -> str:
    return name if len(name) <= 30 else f"{name[:17]}…{name[-12:]}"


def _look(place: int) -> dict:
    """Each arm keeps its colour in every plot. The baseline is grey and dashed, and drawn on top."""
    turn, colour = divmod(place - 1, len(_COLOURS))
    return {
        "color": _COLOURS[colour] if place else _GREY,
        "marker": "os^Dv"[(place + max(turn, 0)) % 5],
        "markersize": 4,
        "linestyle": "-" if place else "--",
        "zorder": 2 if place else 3,
    }


def _legend(figure: Figure, axes: Axes, names: list[str]) -> None:
    columns = max(2, min(4, 66 // (8 + max(map(len, names)))))
    figure.legend(axes.lines[: len(names)], map(_short, names), loc="outside lower center", ncols=columns)


@_svg
def forest(comparison: Comparison) -> Figure:
    arms = ranked(comparison)[:0:-1]
    figure = Figure(figsize=(_WIDTH, 0.95 + 0.32 * max(2, len(arms))))
    axes = figure.subplots()
    axes.axvline(0, color=_GREY, linewidth=1, linestyle="--")
    for place, arm in enumerate(arms):
        colour = _BY_READING.get(reading(arm, comparison), _GREY)
        if arm.low is not None and arm.high is not None:
            axes.plot([100 * arm.low, 100 * arm.high], [place, place], color=colour, linewidth=2, marker="|")
        axes.plot(100 * arm.delta, place, "o", color=colour, markersize=7)
    axes.set_yticks(range(len(arms)), [_short(arm.recipe) for arm in arms])
    axes.set(ylim=(-0.6, len(arms) - 0.4), xlabel=f"Change in {metric_name(comparison.metric)}, in points")
    # Zero is kept off the edges, so that both of its sides can be named.
    left, right = axes.get_xlim()
    axes.set_xlim(min(left, -0.25 * right), max(right, -0.25 * left))
    for words, side, gap in (("← worse", "right", -5), ("better →", "left", 5)):
        axes.annotate(words, (0, 1), (gap, 2), ("data", "axes fraction"), "offset points", ha=side, color=_GREY, size=9)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure


@_svg
def learning_curves(results: Results, summary: Summary, condition: int) -> Figure:
    """The mean over seeds, for the baseline and the best arms."""
    best = ranked(summary)[:_MOST_CURVES]
    figure = Figure(figsize=(_WIDTH, 3))
    scores, losses = figure.subplots(1, 2, sharex=True)
    for arm in (shown := [arm for arm in summary.arms if arm in best]):
        points = np.concatenate([np.empty((0, 3)), *(t.curve for t in results.of(arm.recipe, condition).values())])
        look = _look(summary.arms.index(arm))
        for axes, column, scale in ((scores, 2, 100), (losses, 1, 1)):
            known = points[np.isfinite(points[:, column])]
            steps = np.unique(known[:, 0])
            means = [scale * known[known[:, 0] == step, column].mean() for step in steps]
            axes.plot(steps, means, **(look if axes is scores else look | {"marker": None}))
    scores.set(xlabel="Step", ylabel=f"Validation {metric_name(results.metric(condition))}")
    losses.set(xlabel="Step", ylabel="Training loss")
    scores.grid()
    losses.grid()
    checked = scores.lines[0].get_xydata().size
    _legend(figure, scores if checked else losses, [arm.recipe for arm in shown])
    if not checked:
        scores.remove()
        losses.set_subplotspec(figure.add_gridspec()[0])
    return figure


def standardised(scores: np.ndarray) -> np.ndarray:
    spread = scores.std()
    return (scores - scores.mean()) / spread if spread else np.zeros_like(scores)


@_svg
def standardised_scores(summary: Summary) -> Figure:
    """A panel for each level of the other factors, along training size or else the last factor.

    Scores are standardised within a panel, as in Hrga and Ivašić-Kos (ICPRAM 2022), so easy and hard tasks compare.
    """
    factors, names = list(summary.conditions[0].levels), [arm.recipe for arm in summary.arms]
    along = "train_size" if "train_size" in factors else factors[-1]
    panels: dict[str, list] = {}
    for condition in summary.conditions:
        title = ", ".join(_short(level) for factor, level in condition.levels.items() if factor != along)
        panels.setdefault(title, []).append(condition)
    columns = min(2, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(_WIDTH, 0.5 + 0.12 * len(names) + 2.2 * rows))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (title, conditions) in zip(grid, panels.items(), strict=False):
        scores = standardised(np.array([[each.arm(name).mean for each in conditions] for name in names]))
        for place, line in enumerate(scores):
            axes.plot(line, **_look(place))
        levels = [_short(each.levels[along]) for each in conditions]
        axes.set_xticks(range(len(levels)), levels, rotation=20 * (sum(map(len, levels)) > 24))
        axes.set_title(title, fontsize=9)
        axes.set(xlabel=along.replace("_", " "), xlim=(-0.3, len(levels) - 0.7))
        axes.grid()
    for axes in grid[len(panels) :]:
        axes.remove()
    for axes in grid[::columns]:
        axes.set_ylabel("Standardised score")
    _legend(figure, grid[0], names)
    return figure
