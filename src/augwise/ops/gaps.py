"""Values that a sensor failed to record: whole bands, or scattered pixels."""

from collections.abc import Sequence
from dataclasses import field
from typing import Annotated, ClassVar

import numpy as np

from augwise.engine.keys import Stream
from augwise.engine.steps import Gain, Holes, OnBands, Overlay, Paint, Step
from augwise.engine.units import per_band
from augwise.ops.arguments import Fill, MaskFill, Probability, WholeRange, paint, within
from augwise.ops.base import Family, Op
from augwise.ops.channels import BandCount
from augwise.ops.frame import Frame


class ChannelDropout(Op):
    """Sets some bands, chosen at random, to `fill`. One band is always left.

    Images with fewer than `min_channels` bands stay as they are.
    """

    family: ClassVar[Family] = "dropping"

    channel_drop_range: Annotated[WholeRange, within(1)] = (1, 1)
    fill: Fill = 0
    min_channels: BandCount = field(default=2, kw_only=True)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        bands, (least, most) = frame.bands, self.channel_drop_range
        if bands < max(self.min_channels, 2):
            return []
        count = rng.integer((min(least, bands - 1), min(most, bands - 1)), "channel_drop_range")
        dropped = rng.sample(range(bands), count, "channels")
        # A gain of 0 needs no pass of its own, but is clipped to the range.
        if self.fill == 0 and all(band.floor <= 0 <= band.ceiling for band in frame.units.ranges):
            return [Gain([float(band not in dropped) for band in range(bands)], about_zero=True)]
        whole = [(0, 0, frame.width, frame.height)]
        return [OnBands(dropped, [Holes(whole, _on_bands(paint(self.fill), frame, dropped))])]


class PixelDropout(Op):
    """Sets each pixel, or `per_channel` each value, to `drop_value` with probability `dropout_prob`.

    A `drop_value` of None is one random colour. Masks get `mask_drop_value` at the same pixels, if it is given.
    """

    family: ClassVar[Family] = "dropping"

    dropout_prob: Probability = 0.01
    per_channel: bool = False
    drop_value: Fill | None = 0
    mask_drop_value: MaskFill = None

    def __post_init__(self) -> None:
        if self.per_channel and self.mask_drop_value is not None:
            raise self.refuse("with per_channel no whole pixel is dropped, so leave out mask_drop_value.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        random, bands = rng.generator(), range(frame.bands)
        fill = Paint([rng.random() for _ in bands], True) if self.drop_value is None else paint(self.drop_value)

        def scatter() -> np.ndarray:
            return (random.random((frame.height, frame.width), np.float32) < self.dropout_prob).astype(np.float32)

        if self.per_channel:
            return [OnBands([band], [Overlay(scatter(), _on_bands(fill, frame, [band]))]) for band in bands]
        return [Overlay(scatter(), fill, self.mask_drop_value)]


def _on_bands(fill: Paint, frame: Frame, bands: Sequence[int]) -> Paint:
    values = per_band(fill.value, frame.bands, "fill")
    return Paint([values[band] for band in bands], fill.relative)
