"""Detail lost to a codec or a coarse sensor. Masks, boxes and keypoints stay as they are."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import AfterValidator

from augwise.engine.cpu.barriers import MOST_CHANNELS
from augwise.engine.keys import Stream
from augwise.engine.steps import Call, Step
from augwise.ops.arguments import Fractions, Interpolation, WholeRange, within
from augwise.ops.bands import any_bands, by_colour, each_band
from augwise.ops.frame import Frame
from augwise.ops.noise import Noisy


class _Codec(NamedTuple):
    suffix: str
    quality_flag: int
    most_side: int


_CODECS = {
    "jpeg": _Codec(".jpg", cv2.IMWRITE_JPEG_QUALITY, 65_500),
    "webp": _Codec(".webp", cv2.IMWRITE_WEBP_QUALITY, 16_383),
}


class ImageCompression(Noisy):
    """Adds the artefacts of JPEG or WebP at a quality from 1 to 100. Bands other than rgb are each coded as grey."""

    compression_type: Literal["jpeg", "webp"] = "jpeg"
    quality_range: Annotated[WholeRange, within(1, 100)] = (99, 100)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        name, codec = self.compression_type, _CODECS[self.compression_type]
        if max(frame.height, frame.width) > codec.most_side:
            raise self.refuse(f"{name} holds at most {codec.most_side:,} pixels a side. Crop or resize first.")
        settings = (codec.quality_flag, rng.integer(self.quality_range, "quality_range"))

        def recode(image: np.ndarray) -> np.ndarray:
            colour = image.ndim == 3
            coded = cv2.imencode(codec.suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if colour else image, settings)[1]
            return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE))

        return by_colour(frame, [Call(name, recode, "bytes")], [Call(name, each_band(recode), "bytes")])


_RESIZING = {
    "nearest": cv2.INTER_NEAREST_EXACT,  # the plain one shifts the image off its mask
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
    "lanczos": cv2.INTER_LANCZOS4,
}


def _enlarge(image: np.ndarray, width: int, height: int, interpolation: int) -> np.ndarray:
    if interpolation != cv2.INTER_NEAREST_EXACT:
        return cv2.resize(image, (width, height), interpolation=interpolation)
    # Repeating whole rows is far faster than looking up every pixel.
    rows = (2 * np.arange(height) + 1) * len(image) // (2 * height)
    return cv2.resize(image, (width, len(image)), interpolation=interpolation).take(rows, axis=0)


def _both_ways(given: Mapping[Any, str]) -> dict[str, str]:
    return {way: given.get(way, "nearest") for way in ("downscale", "upscale")}


InterpolationPair = Annotated[dict[Literal["downscale", "upscale"], Interpolation], AfterValidator(_both_ways)]


class Downscale(Noisy):
    """Shrinks the image by a factor from `scale_range` and enlarges it again, which leaves a lower resolution.

    `interpolation_pair` is {"downscale": ..., "upscale": ...}, and both are "nearest" unless given.
    """

    scale_range: Fractions = (0.25, 0.25)
    interpolation_pair: InterpolationPair | None = None

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        scale, full = rng.uniform(self.scale_range, "scale_range"), (frame.width, frame.height)
        small = (round(frame.width * scale) or 1, round(frame.height * scale) or 1)
        down, up = (_RESIZING[word] for word in _both_ways(self.interpolation_pair or {}).values())

        def degrade(image: np.ndarray) -> np.ndarray:
            return _enlarge(cv2.resize(image, small, interpolation=down), *full, up)

        # OpenCV resizes only so many channels at once, and averages areas for at most four.
        function = any_bands(degrade) if down == cv2.INTER_AREA or frame.bands > MOST_CHANNELS else degrade

        form: Literal["bytes", "unit"] = "bytes" if frame.units.dtype == np.uint8 else "unit"
        return [Call("lower resolution", function, form)] if small != full else []
