"""Runs a pixel op of ours, or Albumentations' of the same name, on a picture with uneven tones and some grain."""

import albumentations
import numpy as np

import augwise as aw
from augwise.engine.cpu.executor import run
from augwise.engine.units import units_of
from tests.pictures import smooth, speckled

PHOTO = (10 + 0.85 * smooth(96, 128) * np.linspace(0.4, 1, 128)[:, None] + 0.1 * speckled(96, 128)).astype(np.uint8)
PHOTO.flags.writeable = False


def apply(op, image=PHOTO, key=0, **settings):
    return aw.Compose([op.copy(p=1)], seed=0, **settings)(image=image, key=key)["image"]


def drawn(op, image=PHOTO, key=0):
    """The named values behind `apply` with the same key."""
    return aw.Compose([op.copy(p=1)], seed=0).draw(image=image, key=key).applied[0][1]


def run_step(step, image=PHOTO):
    return run([step], image, units_of(image))[0]


def theirs(name, image=PHOTO, seed=0, **arguments):
    op = getattr(albumentations, name)(**arguments, p=1)
    return albumentations.Compose([op], seed=seed, strict=True)(image=image.copy())["image"]


def both(name, image=PHOTO, **arguments):
    return apply(getattr(aw, name)(**arguments), image), theirs(name, image, **arguments)


def gap(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second)


def assert_agrees(name, levels, image=PHOTO, **arguments):
    """Ours is within `levels` of Albumentations' everywhere, which is less than the op changed."""
    ours, expected = both(name, image, **arguments)
    assert ours.dtype == expected.dtype
    assert gap(ours, expected).max() <= levels
    assert ours.shape != image.shape or gap(ours, image).max() > 2 * levels
