"""What a user can ask of prediction."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt


class PredictSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", title="Prediction")

    views: Literal["none", "mirror", "flips", "all"] | None = Field(
        None,
        description="Average over the mirror image, both flips, or all eight flips and turns. "
        "By default, those that the model was trained with.",
    )
    probabilities: bool = Field(False, description="Also write class probabilities, as float TIFFs in probabilities/.")
    overlays: bool = Field(False, description="Also draw each mask over its image, in overlays/.")
    mediqa: bool = Field(False, description="Write a MEDIQA-MAGIC submission: masks_preds/NAME_mask_sys.tiff.")
    refine: bool | None = Field(
        None, description="Use the run's SAM refinement. By default, only if it helped on validation."
    )
    device: str | None = Field(None, description="cpu, cuda, cuda:1 or mps.")
    threads: PositiveInt | None = Field(None, description="CPU threads for the model.")
