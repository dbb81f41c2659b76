"""A prediction drawn over its image."""

import numpy as np

from augwise.data import IGNORE, Classes
from augwise.data.display import Colour, class_colour, displayable, outlined
from augwise.models import ModelCard

_TINT = 0.25


def overlay(image: np.ndarray, labels: np.ndarray, card: ModelCard) -> np.ndarray:
    """8-bit RGB, with every class but a background tinted and outlined."""
    # Stretched over the training data's spread, not the image's own, so that the strips of a scene match.
    spread = np.array(card.statistics.mean) + np.linspace(-2, 2.5, 50)[:, None, None] * card.statistics.std
    picture = displayable(image, card.images, like=[spread])
    shown = np.where(labels == IGNORE, labels, labels + (not card.classes.has_background))
    tinted = (shown != 0) & (shown != IGNORE)
    picture = picture.copy()
    picture[tinted] = (1 - _TINT) * picture[tinted] + _TINT * np.array(colours(card.classes))[labels[tinted]]
    return outlined(picture, shown)


def colours(classes: Classes) -> list[Colour]:
    """One for each class. The palette's colour 0 is for a background, so without one the classes start at 1."""
    return [class_colour(index + (not classes.has_background)) for index in range(len(classes))]
