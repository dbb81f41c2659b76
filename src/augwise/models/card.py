"""All that must be known, beside the weights, to use a trained model."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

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
    scales: tuple[tuple[tuple[float, ...], tuple[float, ...]], ...] = ()
    """The mean and deviation of each member after the first, from its own training split."""
    views: Views = "none"
    """The flips and turns that prediction averages over unless told otherwise."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lengths = {len(each) for scale in ((self.mean, self.std), *self.scales) for each in scale}
        if len(self.scales) != self.members - 1 or lengths != {self.images.bands}:
            raise ValueError("each member needs a mean and a deviation for each band")
        return self
