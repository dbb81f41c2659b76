"""How SAM is fine-tuned. The defaults are MedSAM's own."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class RefineSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", title="Refinement", allow_inf_nan=False)

    sam: str = Field(
        "facebook/sam-vit-base", description="A hub name, such as wanglab/medsam-vit-base, or a folder with a SamModel."
    )
    style: Literal["sam", "medsam"] | None = Field(
        None, description="Whose preprocessing to use. By default MedSAM's where the name has 'medsam' in it."
    )
    tune: Literal["decoder", "all"] | None = Field(
        None, description="Tune the mask decoder, or the image encoder too. By default the decoder alone on a CPU."
    )
    epochs: int = Field(5, ge=0, description="Passes over each annotator's masks. 0 uses SAM as it is.")
    lr: PositiveFloat = Field(1e-4, description="AdamW's learning rate.")
    limit: PositiveInt | None = Field(
        None, description="At most this many training images, and as many for validation. By default 32 on a CPU."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Decides the images, their order and the boxes' jitter.")
    device: str | None = Field(None, description="cpu, cuda, cuda:1 or mps.")
