"""All that must be known, beside the weights, to use a trained model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from augwise.data import Classes, ImageSpec, Statistics
from augwise.models.records import FORMAT

Views = Literal["none", "mirror", "flips", "all"]


class ModelCard(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")

    format: int = FORMAT
    model: str
    task: Literal["segmentation", "classification"]
    size: int
    """The side of the square that the network sees."""
    crop: bool
    """Whether it saw crops at native resolution, and so predicts in tiles, or whole resized images."""
    mean: tuple[float, ...]
    std: tuple[float, ...]
    """With `mean`, the normalisation of each band, in the images' own units."""
    classes: Classes
    images: ImageSpec
    statistics: Statistics
    """Of the training split, to notice inputs in other units."""
    members: int = 1
    """How many networks are averaged: one for each fold."""
    views: Views = "none"
    """The flips and turns that prediction averages over unless told otherwise."""
