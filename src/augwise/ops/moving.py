"""The arguments that geometric ops share."""

from functools import cached_property
from typing import ClassVar

from augwise.engine.steps import Border
from augwise.ops.arguments import BorderMode, Fill, Interpolation, MaskFill, MaskInterpolation, paint
from augwise.ops.base import Family, Op


class Geometric(Op, abstract=True):
    family: ClassVar[Family] = "geometric"


class Resampling(Geometric, abstract=True):
    interpolation: Interpolation = "linear"
    mask_interpolation: MaskInterpolation = "nearest"


class Bordered(Geometric, abstract=True):
    """For ops that may look outside the frame. Unless `fill_mask` is given, masks get the ignore index there, or 0."""

    border_mode: BorderMode = "constant"
    fill: Fill = 0
    fill_mask: MaskFill = None

    @cached_property
    def border(self) -> Border:
        return Border(self.border_mode, paint(self.fill), self.fill_mask)
