"""What a pipeline knows about its data, apart from its ops."""

from math import isfinite
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator

from augwise.ops.arguments import Probability, Side, numbers
from augwise.pipeline.containers import Container
from augwise.pipeline.shapes import BboxParams, KeypointParams, checked_pairs

Kind = Literal["image", "mask", "soft_mask", "bboxes", "keypoints"]


def _ranges(value: Any) -> tuple[tuple[float, float], ...]:
    try:
        pairs = np.asarray(value, float).reshape(-1, 2) if np.shape(value)[-1] == 2 else None
    except (TypeError, IndexError, ValueError):
        pairs = None
    if pairs is None or not len(pairs) or not all(low < high and isfinite(high - low) for low, high in pairs):
        raise ValueError("it must be (low, high) with low below high, or one such pair per band")
    return tuple((low, high) for low, high in pairs.tolist())


def _nodata(value: Any) -> Any:
    return numbers([np.nan if v is None else v for v in value] if isinstance(value, (list, tuple)) else value)


def _distinct(bands: tuple[int, int, int]) -> tuple[int, int, int]:
    if len(set(bands)) < 3:
        raise ValueError("it must name three different bands")
    return bands


Band = Annotated[int, Field(ge=0)]


class Settings(Container, abstract=True):
    """The arguments of `Compose`."""

    seed: int | None = None
    value_range: Annotated[Any, PlainValidator(_ranges)] | None = None
    nodata: Annotated[Any, PlainValidator(_nodata)] | None = None
    ignore_index: int | None = None
    rgb: Annotated[tuple[Band, Band, Band], AfterValidator(_distinct)] | None = None
    num_classes: Annotated[int, Field(ge=1)] | None = None

    bbox_params: Annotated[Any, PlainValidator(BboxParams.coerce)] | None = None
    keypoint_params: Annotated[Any, PlainValidator(KeypointParams.coerce)] | None = None
    additional_targets: dict[str, Kind] | None = None
    mirror_classes: Annotated[tuple[tuple[int | str, int | str], ...], AfterValidator(checked_pairs)] = ()
    save_applied_params: bool = False

    name: str = ""
    description: str = ""
    frame: Side | None = None
    oversample: int | str | None = None

    # Accepted for ported code: arguments and shapes are always checked.
    strict: bool = False
    is_check_shapes: bool = True
    p: Probability = 1.0
