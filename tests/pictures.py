"""Images for tests."""

import numpy as np

RANGES = {
    "uint8": (0, 255),
    "uint16": (0, 10_000),
    "int16": (-1024, 3071),
    "float16": (0, 1),
    "float32": (0, 1),
    "float64": (-2.5, 2.5),
}


def _stored(unit, dtype):
    low, high = RANGES[dtype]
    values = low + unit * (high - low)
    return (values if dtype.startswith("float") else np.rint(values)).astype(dtype)


def speckled(height, width, bands=3, dtype="uint8", seed=0):
    """Independent values, which show any misplaced pixel."""
    return _stored(np.random.default_rng(seed).uniform(0.05, 0.95, (height, width, bands)), dtype)


def smooth(height, width, bands=3, dtype="uint8", seed=0):
    """Slow waves, which a second resampling hardly changes."""
    y, x = np.mgrid[:height, :width][..., None]
    fx, fy, phase = np.random.default_rng(seed).uniform([[0.04], [0.04], [0]], [[0.09], [0.09], [6]], (3, bands))
    return _stored(0.5 + 0.45 * np.sin(x * fx + phase) * np.cos(y * fy + 2 * phase), dtype)


def as_unit(image, dtype=None):
    low, high = RANGES[dtype or image.dtype.name]
    return (image.astype(float) - low) / (high - low)
