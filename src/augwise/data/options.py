"""What a user can state about their data. The command line, study files and the docs all come from this record."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _listed(value: object) -> object:
    """Lets a list be typed as one value, or as text with commas."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int | float) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class DataOptions(BaseModel):
    """Every field is optional: what is not stated is worked out from the files."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, ser_json_inf_nan="constants", title="Data"
    )

    images: str | None = Field(default=None, description="The images: a folder, a file or a glob, relative to DATA.")
    masks: str | None = Field(default=None, description="The masks or label polygons: a folder, a file or a glob.")
    table: str | None = Field(default=None, description="The label table, where DATA holds several, or 'none'.")
    label: str | None = Field(
        default=None,
        description="The table column to classify by, 'folder', 'subfolder' or 'name'. Masks are then unused.",
    )
    group: str | None = Field(
        default=None,
        description="What must stay on one side of a split: a table column, 'folder', or a pattern for file names "
        "such as '(patient[0-9]+)_'.",
    )
    field: str | None = Field(default=None, description="The attribute of the label polygons that holds their class.")
    classes: Words | None = Field(
        default=None,
        description="The classes in order, with optional names: '0,128,255' or '0=soil,1=crop' or '#ff0000=roof'.",
    )
    ignore: Words | None = Field(
        default=None, description="Label values that are neither learned nor scored, or 'none'."
    )
    nodata: float | None = Field(default=None, description="The image value that means no measurement.")
    bands: Words | None = Field(
        default=None, description="The bands to use, by name or by number from 1: 'B04,B03,B02,B08'."
    )
    rgb: Words | None = Field(default=None, description="The red, green and blue bands, by name or by number from 1.")
    annotators: str | None = Field(
        default=None,
        description="The target where images have several masks: vote (the default), soft, random, or an "
        "annotator's name.",
    )
    patch: int | None = Field(default=None, ge=16, description="Cut the images into patches of this side, in pixels.")
