"""Random changes to each value, sized for each band's range."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import cv2
import numpy as np
from pydantic import Field

from augwise.engine.keys import Stream
from augwise.engine.steps import Call, Noise, Step
from augwise.ops.arguments import Fractions, Range, within
from augwise.ops.bands import by_colour, call_with_valid
from augwise.ops.base import Family, Op
from augwise.ops.frame import Frame
from augwise.ops.tone import gains


class Noisy(Op, abstract=True):
    family: ClassVar[Family] = "noise"


class GaussNoise(Noisy):
    """Adds normal noise. Its deviation and mean are shares of the value range.

    Without `per_channel` a pixel's bands get the same noise. A `noise_scale_factor` under 1 draws it that much coarser.
    """

    std_range: Fractions = (0.2, 0.44)
    mean_range: Annotated[Range, within(-1, 1)] = (0.0, 0.0)
    per_channel: bool = True
    noise_scale_factor: Annotated[float, Field(gt=0, le=1)] = 1.0

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        deviation, mean = rng.uniform(self.std_range, "std_range"), rng.uniform(self.mean_range, "mean_range")
        seed = rng.word()
        if self.noise_scale_factor == 1:
            return [Noise("normal", mean, deviation, seed, shared=not self.per_channel)]

        def add_coarse(image: np.ndarray) -> np.ndarray:
            height, width, bands = image.shape
            size = (max(int(height * self.noise_scale_factor), 1), max(int(width * self.noise_scale_factor), 1))
            planes = np.random.default_rng(seed).standard_normal((bands if self.per_channel else 1, *size), np.float32)
            return image + (np.dstack([cv2.resize(plane, (width, height)) for plane in planes]) * deviation + mean)

        return [Call("coarse noise", add_coarse, "unit")]


class ChannelNoise(Noisy):
    """Adds normal noise to one band, chosen at random. Its deviation is a share of that band's range."""

    std_range: Fractions = (0.02, 0.02)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        deviation, band = rng.uniform(self.std_range, "std_range"), rng.integer((0, frame.bands - 1), "band")
        return [Noise("normal", 0.0, deviation, rng.word(), band=band)]


class MultiplicativeNoise(Noisy):
    """Multiplies the stored values by uniform factors: one in all, or one `per_channel`.

    With `elementwise` each pixel draws its own, which serves for radar speckle.
    """

    multiplier: Annotated[Range, within(0)] = (0.9, 1.1)
    per_channel: bool = False
    elementwise: bool = False

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        if not self.elementwise:
            return [gains(rng, frame, self.multiplier, self.per_channel, "multiplier")]
        low, high = self.multiplier
        return [Noise("factor", low, high, rng.word(), shared=not self.per_channel)]


class SaltAndPepper(Noisy):
    """Sends each pixel to an end of the range with probability `amount`. `salt_vs_pepper` of those go to the top."""

    amount: Fractions = (0.01, 0.06)
    salt_vs_pepper: Fractions = (0.4, 0.6)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        amount, salt = rng.uniform(self.amount, "amount"), rng.uniform(self.salt_vs_pepper, "salt_vs_pepper")
        return [Noise("impulse", amount * (1 - salt), amount * salt, rng.word(), shared=True)]


class ISONoise(Noisy):
    """A camera's noise at high sensitivity: the hue jitters, and stray photons lighten each pixel.

    The hue's deviation is `color_shift` * `intensity` turns. HLS lightness moves n / 255 of the way to white, where n
    is Poisson with a mean of `intensity` times the lightness's own deviation in 255ths. Grey images get the photons.
    """

    needs_colour: ClassVar[bool] = True

    color_shift: Fractions = (0.01, 0.05)
    intensity: Annotated[Range, within(0, 100)] = (0.1, 0.5)

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        shift, intensity = rng.uniform(self.color_shift, "color_shift"), rng.uniform(self.intensity, "intensity")
        seed = rng.word()

        def lighten(lightness: np.ndarray, valid: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
            mean = cv2.meanStdDev(lightness, mask=valid)[1].item() * 255 * intensity
            # Picking from a pool of Poisson numbers is several times faster than drawing each.
            pool = np.minimum(random.poisson(mean, 4096) / 255, 1).astype(np.float32)
            return lightness + pool.take(random.integers(4096, size=lightness.shape, dtype=np.uint16)) * (1 - lightness)

        def on_colour(image: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
            random = np.random.default_rng(seed)
            hue, lightness, saturation = cv2.split(cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2HLS))
            turns = hue / 360 + random.standard_normal(hue.shape, np.float32) * (shift * intensity)
            noisy = cv2.merge([(turns - np.floor(turns)) * 360, lighten(lightness, valid, random), saturation])
            return cv2.convertScaleAbs(cv2.cvtColor(noisy, cv2.COLOR_HLS2RGB), alpha=255)

        def on_grey(plane: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
            lit = lighten(plane * np.float32(1 / 255), valid, np.random.default_rng(seed))
            return cv2.convertScaleAbs(lit, alpha=255)

        if frame.rgb is None:
            return call_with_valid("sensor noise", on_grey, apart=True)
        return by_colour(frame, call_with_valid("sensor noise", on_colour))
