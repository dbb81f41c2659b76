"""What a pipeline knows about its data, apart from its ops."""

from collections.abc import Iterator
from math import isfinite
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, PlainValidator

from augwise.ops.arguments import MaskInterpolation, Probability, Side, numbers
from augwise.ops.base import Op
from augwise.pipeline.containers import Container, SelectiveChannelTransform
from augwise.pipeline.shapes import BboxParams, KeypointParams, checked_pairs

Kind = Literal["image", "images", "mask", "masks", "soft_mask", "bboxes", "keypoints"]

# Facts about the data, which hold for a whole call. The first three describe the input's values and bands.
_OF_VALUES = ("value_range", "nodata", "rgb")
_OF_TARGETS = ("ignore_index", "num_classes", "mirror_classes", "bbox_params", "keypoint_params", "additional_targets")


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
    mask_interpolation: MaskInterpolation | None = None
    p: Probability = 1.0

    def __post_init__(self) -> None:
        self._take_from_nested()
        if (self.additional_targets or {}).get("image", "image") != "image":
            raise self.refuse("additional_targets can't make 'image' another kind of target. Use another name.")
        fields = [
            name for params in (self.bbox_params, self.keypoint_params) if params for name in params.label_fields or ()
        ]
        if len(set(fields)) < len(fields):
            raise self.refuse(f"the label_fields of boxes and keypoints must all differ, but they are {fields}.")

    def _take_from_nested(self) -> None:
        """A setting that only a nested pipeline gives becomes this one's, or wrapping a recipe would lose it."""
        nested = [found for place in range(len(self.transforms)) for found in _nested(self, place, True)]
        for name in (*_OF_VALUES, *_OF_TARGETS, "seed") if nested else ():
            stated = [(getattr(pipe, name), direct) for pipe, direct in nested if getattr(pipe, name) not in (None, ())]
            if not stated or getattr(self, name) not in (None, ()):
                continue
            if name != "seed" and len({repr(value) for value, _ in stated}) > 1:  # by their text, since NaN != NaN
                raise self.refuse(f"the pipelines in it differ in {name}. Give it once, to the outermost pipeline.")
            if name in _OF_VALUES and not stated[0][1]:
                raise self.refuse(
                    f"a pipeline in it gives {name}, but doesn't see the input's own units or bands. "
                    f"Give the input's {name} to the outermost pipeline."
                )
            object.__setattr__(self, name, stated[0][0])


def _nested(holder: Container, place: int, direct: bool) -> Iterator[tuple[Settings, bool]]:
    """The outermost pipelines at a place, and whether each sees the input's own units and bands."""
    op: Op = holder.transforms[place]
    if not isinstance(op, Container):
        return
    earlier = (leaf for before in holder.transforms[:place] for leaf in before.leaves())
    direct = direct and not isinstance(holder, SelectiveChannelTransform)
    direct = direct and not any(leaf.finishes and leaf.p for leaf in earlier)
    if isinstance(op, Settings):
        yield op, direct
    else:
        for inner in range(len(op.transforms)):
            yield from _nested(op, inner, direct)
