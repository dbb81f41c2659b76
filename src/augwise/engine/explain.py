"""A plan in words."""

from collections.abc import Sequence

from augwise.engine import steps as S
from augwise.engine.plan import Fill, Pass, plan
from augwise.engine.torch import needs_cpu

_WORDS: dict[type, str] = {
    S.Gain: "gain and offset",
    S.Gamma: "gamma",
    S.Curve: "curve",
    S.ColourMatrix: "colour matrix",
    S.Hsv: "hue and saturation",
    S.Pick: "band order",
    S.Noise: "noise",
    S.Holes: "holes",
    S.Overlay: "overlay",
    S.Rescale: "new units",
    Fill: "border fill",
    S.Filter: "filter",
    S.Blend: "blend of branches",
    S.OnBands: "steps on chosen bands",
}


def _word(step: S.Step) -> str:
    if isinstance(step, S.Gain) and step.pull:
        return "mean, gain about it"
    return step.name if isinstance(step, (S.Call, S.Measure)) else _WORDS[type(step)]


def _sampling(job: Pass) -> str:
    if job.interpolation is None:
        return "exact copy"
    through = " and ".join(dict.fromkeys("a field" if isinstance(m, S.Field) else "a matrix" for m in job.moves))
    return f"one {job.interpolation if job.footprint == (1, 1) else 'averaging'} resampling through {through}"


def describe(steps: Sequence[S.Step], height: int, width: int) -> list[str]:
    """One line for each pass and barrier."""
    lines = []
    for job in plan(steps, height, width):
        if isinstance(job, Pass):
            sizes = f"{job.window[2]}x{job.window[3]} -> {job.height}x{job.width}"
            lines.append(f"pass {sizes}: {', '.join([_sampling(job), *map(_word, job.pixels)])}")
        else:
            lines.append(f"barrier: {_word(job)}{', on the CPU even for a batch on a GPU' if needs_cpu(job) else ''}")
    return lines
