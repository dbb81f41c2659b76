"""Published policies that draw a few actions from a list. Masks, boxes and keypoints move with the image."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from augwise.engine.geometry import crop, orient, resize
from augwise.engine.keys import Stream
from augwise.engine.steps import Blend, Holes, Step
from augwise.ops.arguments import Fill, Positive, WholeRange, paint, within
from augwise.ops.frame import Frame
from augwise.ops.policies_actions import ENHANCERS, MOVES, Action, Policy, signed

Bins = Annotated[int, Field(ge=2, le=1000)]


class Scale(NamedTuple):
    """How far a policy's actions go at its highest level."""

    shear: float = 0.3
    shift: float = 150 / 331  # a share of the side if under 1, or else pixels
    degrees: float = 30.0
    enhance: float = 0.9
    bits: tuple[int, int] = (8, 4)  # kept at the lowest level, and at the highest

    def action(self, rng: Stream, frame: Frame, name: str, level: float) -> Action:
        """The action at a level from 0 to 1, with a random sign where it has one."""
        match name:
            case "ShearX" | "ShearY":
                amount = level * self.shear
            case "TranslateX" | "TranslateY":
                side = frame.width if name == "TranslateX" else frame.height
                amount = level * self.shift * (side if self.shift < 1 else frame.scale)
            case "Rotate":
                amount = level * self.degrees
            case "Posterize":
                amount = self.bits[0] - round(level * (self.bits[0] - self.bits[1]))
            case "Solarize":
                amount = round(255 * (1 - level), 6)
            case _:
                amount = level * self.enhance if name in ENHANCERS else 0.0
        return signed(rng, name, amount)


_TONES = ("Posterize", "Solarize", "AutoContrast", "Equalize")
_FOURTEEN = ("Identity", *MOVES, *ENHANCERS, *_TONES)
_STANDARD = Scale()
_WIDE = Scale(shear=0.99, shift=32, degrees=135, enhance=0.99, bits=(8, 2))
_AUGMIX = Scale(shift=1 / 3, bits=(4, 0))


class RandAugment(Policy):
    """`num_ops` actions, each any of torchvision's fourteen, at one `magnitude` among `num_magnitude_bins` levels.

    The top level shears by 0.3, shifts by 45% of the side, turns by 30 degrees, changes brightness, colour, contrast or
    sharpness by 90%, keeps 4 bits, or solarises every level. Cubuk et al., 2020.
    """

    num_ops: Annotated[int, Field(ge=0, le=100)] = 2
    magnitude: Annotated[int, Field(ge=0)] = 9
    num_magnitude_bins: Bins = 31

    def __post_init__(self) -> None:
        if self.magnitude >= self.num_magnitude_bins:
            raise self.refuse(f"magnitude must be below num_magnitude_bins, which is {self.num_magnitude_bins}.")

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        level = self.magnitude / (self.num_magnitude_bins - 1)
        actions = [_STANDARD.action(rng, frame, rng.choice(_FOURTEEN), level) for _ in range(self.num_ops)]
        return self.steps(rng.note("actions", actions), frame)


class TrivialAugment(Policy):
    """One of RandAugment's actions, at any of `num_magnitude_bins` levels: torchvision's TrivialAugmentWide.

    The top level shears by 0.99, shifts by 32 pixels, turns by 135 degrees, changes brightness, colour, contrast or
    sharpness by 99%, keeps 2 bits, or solarises every level. Müller and Hutter, 2021.
    """

    num_magnitude_bins: Bins = 31

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        top = self.num_magnitude_bins - 1
        action = _WIDE.action(rng, frame, rng.choice(_FOURTEEN), rng.integer((0, top)) / top)
        return self.steps(rng.note("actions", [action]), frame)


# Each pair's actions, with their probabilities and their levels from 0 to 9. The search found some pairs twice.
_IMAGENET = (
    (("Posterize", 0.4, 8), ("Rotate", 0.6, 9)),
    (("Posterize", 0.6, 7), ("Posterize", 0.6, 6)),
    (("Posterize", 0.8, 5), ("Equalize", 1.0, 0)),
    (("Solarize", 0.6, 3), ("Equalize", 0.6, 0)),
    (("Equalize", 0.0, 0), ("Equalize", 0.8, 0)),
    (("Equalize", 0.4, 0), ("Rotate", 0.8, 8)),
    (("Equalize", 0.6, 0), ("Posterize", 0.4, 6)),
    (("Rotate", 0.2, 3), ("Solarize", 0.6, 8)),
    (("Rotate", 0.4, 9), ("Equalize", 0.6, 0)),
    (("Rotate", 0.8, 8), ("Color", 0.4, 0)),
    (("Rotate", 0.8, 8), ("Color", 1.0, 2)),
    (("Color", 0.4, 0), ("Equalize", 0.6, 0)),
    (("Color", 0.8, 8), ("Solarize", 0.8, 7)),
    (("Sharpness", 0.4, 7), ("Invert", 0.6, 0)),
    (("ShearX", 0.6, 5), ("Equalize", 1.0, 0)),
    *2 * [(("Solarize", 0.6, 5), ("AutoContrast", 0.6, 0))],
    *2 * [(("Equalize", 0.4, 0), ("Solarize", 0.2, 4))],
    *2 * [(("Equalize", 0.8, 0), ("Equalize", 0.6, 0))],
    *2 * [(("Invert", 0.6, 0), ("Equalize", 1.0, 0))],
    *2 * [(("Color", 0.6, 4), ("Contrast", 1.0, 8))],
)


class AutoAugment(Policy):
    """One of the 25 pairs of actions that were found by search on ImageNet, on RandAugment's scale.

    Cubuk et al., 2019.
    """

    policy: Literal["imagenet"] = "imagenet"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        pair = rng.choice(_IMAGENET)
        actions = [_STANDARD.action(rng, frame, name, level / 9) for name, p, level in pair if rng.chance(p)]
        return self.steps(rng.note("actions", actions), frame)


class AugMix(Policy):
    """Blends the image with `mixture_width` chains of actions on it, by Dirichlet(`alpha`) weights.

    A chain has `chain_depth` actions, or 1 to 3, at the lowest `severity` of ten levels. Without `all_ops`, brightness,
    colour, contrast and sharpness are left out. Hendrycks et al., 2020.

    No mask fits a blend of copies that moved differently. So the first chain's moves go to the whole sample, with its
    targets, and the other chains' moves are dropped. For class labels, `shared_moves=False` gives the published form,
    in which each chain moves alone and targets stay put.
    """

    severity: Annotated[int, Field(ge=1, le=10)] = 3
    mixture_width: Annotated[int, Field(ge=1, le=100)] = 3
    chain_depth: Annotated[int, Field(ge=-1, le=100)] = -1
    alpha: Positive = 1.0
    all_ops: bool = True
    shared_moves: bool = True

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        generator = rng.generator()
        mixed = float(generator.beta(self.alpha, self.alpha))
        shares = (mixed * generator.dirichlet([self.alpha] * self.mixture_width)).tolist()
        chains = [self._chain(rng, frame) for _ in shares]
        moves: list[Action] = []
        if self.shared_moves:
            moves = rng.note("moves", [action for action in chains[0] if action[0] in MOVES])
            chains = [[action for action in chain if action[0] not in MOVES] for chain in chains]
        branches = [self.steps(chain, frame) for chain in rng.note("chains", chains)]
        # Blending before moving keeps the fill out of the histograms, and leaves it the colour that was asked for.
        return [Blend([[], *branches], rng.note("weights", [1 - mixed, *shares])), *self.steps(moves, frame)]

    def _chain(self, rng: Stream, frame: Frame) -> list[Action]:
        names = (*MOVES, *_TONES, *(ENHANCERS if self.all_ops else ()))
        depth = self.chain_depth if self.chain_depth > 0 else rng.integer((1, 3))
        levels = [rng.integer((0, self.severity - 1)) / 9 for _ in range(depth)]
        return [_AUGMIX.action(rng, frame, rng.choice(names), level) for level in levels]


_EIGHTEEN = (*_FOURTEEN, "Invert", "Cutout", "Blur", "Smooth")
_IMGAUG = Scale(shift=0.33)


class ImgaugRandAugment(Policy):
    """imgaug's RandAugment: mirrors half the time, crops up to `m`/224 from each side, then takes `n` distinct actions.

    They are RandAugment's, and invert, blur, smooth and cutout. `m` runs to 30, which shifts by 33% of the side, keeps
    2 bits, or cuts out a square of 62.5% of the height. `n` and `m` may be ranges.
    """

    n: Annotated[WholeRange, within(0, len(_EIGHTEEN))] = (2, 2)
    m: Annotated[WholeRange, within(0, 30)] = (6, 12)
    fill: Fill = "50%"

    def draw(self, rng: Stream, frame: Frame) -> Sequence[Step]:
        height, width = frame.height, frame.width
        left, top, right, bottom = rng.note(
            "crop", tuple(round(side * rng.uniform((0, rng.integer(self.m))) / 224) for side in (width, height) * 2)
        )
        kept = height - top - bottom, width - left - right
        steps: list[Step] = [orient(height, width, rng.note("flip", rng.chance(0.5)))]
        steps += [crop(left, top, *kept), resize(*kept, height, width, self.interpolation)]
        actions = [self._action(rng, frame, name) for name in rng.sample(_EIGHTEEN, rng.integer(self.n))]
        for name, amount in rng.note("actions", actions):
            steps += [self._cutout(rng, frame, amount)] if name == "Cutout" else self.steps([(name, amount)], frame)
        return steps

    def _action(self, rng: Stream, frame: Frame, name: str) -> Action:
        m = rng.integer(self.m)
        own = {"Posterize": 8 - m // 5, "Solarize": 256 - 256 * m // 30, "Cutout": m / 48}
        return (name, own[name]) if name in own else _IMGAUG.action(rng, frame, name, m / 30)

    def _cutout(self, rng: Stream, frame: Frame, share: float) -> Holes:
        side = round(share * frame.height)
        left, top = rng.integer((0, frame.width)) - side // 2, rng.integer((0, frame.height)) - side // 2
        hole = max(left, 0), max(top, 0), min(left + side, frame.width), min(top + side, frame.height)
        return Holes([hole], paint(self.fill))
