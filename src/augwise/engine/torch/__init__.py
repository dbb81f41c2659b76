"""The steps again, in PyTorch, for a whole batch on its own device. This file alone loads no PyTorch."""

from augwise.engine.steps import Blend, Call, Filter, Measure, OnBands, Step

_WIDEST_SHARPENING = 5  # such a filter needs nodata filled in as far as it reaches, which the device does by search


def needs_cpu(step: Step) -> bool:
    """Whether the step, or one inside it, brings its frame to the host."""
    if isinstance(step, Filter):
        return len(step.kernel) > _WIDEST_SHARPENING and step.kernel.min() < 0
    if isinstance(step, Blend):
        return any(needs_cpu(inner) for branch in step.branches for inner in branch)
    return any(map(needs_cpu, step.steps)) if isinstance(step, OnBands) else isinstance(step, (Call, Measure))
