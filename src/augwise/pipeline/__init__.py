"""Compose and its containers, the targets that follow an image, and batches."""

from augwise.pipeline.compose import Compose
from augwise.pipeline.containers import Lambda, OneOf, RandomOrder, SelectiveChannelTransform, Sequential, SomeOf
from augwise.pipeline.draw import Draw
from augwise.pipeline.replay import ReplayCompose
from augwise.pipeline.shapes import BboxParams, KeypointParams

__all__ = [
    "BboxParams",
    "Compose",
    "Draw",
    "KeypointParams",
    "Lambda",
    "OneOf",
    "RandomOrder",
    "ReplayCompose",
    "SelectiveChannelTransform",
    "Sequential",
    "SomeOf",
]
