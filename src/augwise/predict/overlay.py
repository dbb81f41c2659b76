"""A prediction drawn over its image."""

import numpy as np

from augwise.data.display import class_colour, displayable, outlined
from augwise.models import ModelCard

_TINT = 0.25


def overlay(image: np.ndarray, labels: np.ndarray, card: ModelCard) -> np.ndarray:
    """8-bit RGB, with every class but a background tinted and outlined."""
    # Stretched over the training data's spread, not the image's own, so that the strips of a scene match.
    spread = np.array(card.statistics.mean) + np.linspace(-2, 2.5, 50)[:, None, None] * card.statistics.std
    picture = displayable(image, card.images, like=[spread])
    background = card.classes.binary or card.classes.values[0] == 0
    tinted = (labels >= background) & (labels < len(card.classes))
    colours = np.array([class_colour(index) for index in range(len(card.classes))])
    picture = picture.copy()
    picture[tinted] = (1 - _TINT) * picture[tinted] + _TINT * colours[labels[tinted]]
    return outlined(picture, labels, background=background)
