"""Functions on lanes that have no vector instruction, as short polynomials. The coefficients are minimax fits."""

from augwise.engine.cpu.kernel.lanes import (
    LANES,
    Floats,
    Ints,
    from_bits,
    inline,
    maximum,
    minimum,
    nearest,
    to_bits,
    to_floats,
    to_ints,
)


@inline
def clip(v: Floats, low: Floats, high: Floats) -> Floats:
    """NaN stays NaN."""
    return minimum(maximum(v, low), high)


@inline
def lerp(a: Floats, b: Floats, t: Floats) -> Floats:
    return a + (b - a) * t


@inline
def next_in(period: int, place: int) -> int:
    """Steps through a repeating run of whole lanes, without a division."""
    return place + LANES if place + LANES < period else 0


@inline
def log2(v: Floats) -> Floats:
    """For positive values; within 2e-7 plus rounding. Zero gives -127."""
    # Offsetting the bits by those of sqrt(1/2) splits off the exponent so that the mantissa straddles 1.
    bits = to_bits(v) + (0x3F800000 - 0x3F3504F3)
    t = from_bits((bits & 0x007FFFFF) + 0x3F3504F3) - 1.0
    p = 0.28672909 + t * (-0.24992301 + t * (0.23673398 + t * -0.14597869))
    p = 1.4426948 + t * (-0.72135664 + t * (0.4809384 + t * (-0.36010404 + t * p)))
    return to_floats((bits >> 23) - 127) + t * p


@inline
def exp2(v: Floats) -> Floats:
    """Within a relative 3e-7, and clipped to float32's normal range."""
    v = clip(v, -126.0, 127.0)
    whole = nearest(v)
    t = v - whole
    p = 0.69314721 + t * (0.24022238 + t * (0.055503093 + t * (0.0096716952 + t * 0.0013407007)))
    return (1.0 + t * p) * from_bits((to_ints(whole) + 127) << 23)


@inline
def sin_pi(v: Floats) -> Floats:
    """sin(pi * v), within 1e-6."""
    v = v - 2.0 * nearest(v * 0.5)
    v = clip(v, -1.0 - v, 1.0 - v)
    t = v * v
    return v * (3.1415826 + t * (-5.1671571 + t * (2.5420017 + t * -0.55485605)))


@inline
def scramble(counter: Ints) -> Ints:
    """32 well-mixed bits for each counter, by the multipliers of Chris Wellons's public-domain lowbias32 hash."""
    bits = (counter ^ (counter >> 16)) * 0x7FEB352D
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    return bits ^ (bits >> 16)


@inline
def uniform(bits: Ints) -> Floats:
    """Strictly between 0 and 1."""
    return to_floats(bits >> 9) * 2.0**-23 + 2.0**-24


@inline
def rarity(chance: Floats) -> Floats:
    """Roughly -log2(4 chance (1 - chance)), in which the normal quantile over 2 chance - 1 is nearly linear."""
    x = chance * 2.0 - 1.0
    rest = to_bits((1.0 - x) * (1.0 + x))
    m = from_bits((rest & 0x007FFFFF) | 0x3F800000) - 1.0
    return to_floats(127 - (rest >> 23)) - m * (1.42467 + m * (-0.589445 + m * 0.165564))


@inline
def normal(chance: Floats, w: Floats) -> Floats:
    """The normal quantile of a `uniform` number, given its `rarity`, within 0.2%. Its tails reach 5.3 deviations."""
    p = 1.25222 + w * (0.23138 + w * (0.00617864 + w * (-0.00114816 + w * (5.44678e-05 + w * -8.87859e-07))))
    return (chance * 2.0 - 1.0) * p
