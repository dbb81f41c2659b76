"""The learning rate at each step, as a share of the highest."""

import math

_WARM_UP = 0.1


def rate_share(schedule: str, step: int, steps: int, halvings: int) -> float:
    """`step` counts from 0. `halvings` is how often the validation loss has stalled, which 'plateau' follows."""
    done = step / steps
    if schedule == "cosine":
        return _falling(done)
    if schedule == "one-cycle":
        return 1 - 0.96 * _falling(done / _WARM_UP) if done < _WARM_UP else _falling((done - _WARM_UP) / (1 - _WARM_UP))
    return 0.5**halvings if schedule == "plateau" else 1.0


def _falling(done: float) -> float:
    return (1 + math.cos(math.pi * done)) / 2
