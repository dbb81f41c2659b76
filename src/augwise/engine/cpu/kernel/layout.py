"""The records and codes that Python and the kernel agree on."""

from typing import NamedTuple

import numpy as np

UINT8, UINT16, INT16, FLOAT32 = range(4)
DTYPES: dict[np.dtype, int] = {np.dtype(name): code for code, name in enumerate(("u1", "u2", "i2", "f4"))}

# How pixels are read. TAPS can do any job; the others do common ones faster.
# Those from SEPARABLE on take tiles as wide as the frame.
NO_IMAGE, DIRECT, ROWS, NEAREST, BILINEAR, BILINEAR_BYTES, DEEP, TAPS, SEPARABLE, GREY, UPRIGHT_BYTES = range(11)
EXACT, CLOSEST, BOX, CUBIC, LANCZOS = range(5)  # a box one pixel wide is linear interpolation

# The table starts with the footprint's width and height, and the map's derivative. The moves follow.
MOVES_AT = 6

# A move in the table: kind, border mode, the input frame's height and width, and nine numbers of its own.
MOVE_SIZE = 13
AFFINE, PERSPECTIVE, FIELD = range(3)
REPLICATE, CONSTANT, REFLECT, REFLECT_101, WRAP = range(5)

# A pixel step in the table: kind, length, where its units are, and then its own numbers.
STEP_HEAD = 3
UNITS, GAIN, MEAN, GAMMA, CURVE, MATRIX, HSV, PICK, NOISE, HOLES, OVERLAY, FILL, RESCALE, ENCODE = range(14)
NORMAL, FACTOR, IMPULSE = range(3)

# The numbers of UNITS: the band count, the three rgb bands, and then low, span, floor and ceiling for each band.
UNITS_HEAD = 4

# Rows of the work array, each with a value for every pixel of a tile. A coverage row for each move follows, and then
# the rows that `separable` or `upright` keeps from tile to tile.
XS, YS, OFFSETS, ACROSS, DOWN, OUTSIDE, SPARE, COLUMNS, COVERAGE = range(9)


class Request(NamedTuple):
    """A pass as Python describes it. The kernel works out the rest, in a fraction of the time."""

    window_height: int
    window_width: int
    height: int
    width: int
    upright: int
    weights: int
    moves: int
    nodata_at: int
    steps_at: int
    most_bands: int
    dtype: int
    bands: int  # 0 without an image
    out_dtype: int
    out_bands: int
    planar: int
    out_bytes: int  # of the result, or of the batch that it is part of
    image_left: int  # where the window lies in the image's buffer, and that buffer's size in pixels
    image_top: int
    image_rows: int
    image_columns: int
    mask_left: int
    mask_top: int
    mask_rows: int
    mask_columns: int


class Source(NamedTuple):
    """The window of an HWC array that a pass reads, and how it reads it."""

    dtype: int
    bands: int
    height: int
    width: int
    pixel_bytes: int
    row_bytes: int
    sampler: int
    weights: int
    taps_x: int
    taps_y: int
    nodata_at: int  # where the table has each band's nodata, or 0
    ahead: int  # about how many bytes further on the tile below reads


class Target(NamedTuple):
    """The frame that a pass writes, and the parts of the table that make it."""

    dtype: int
    bands: int
    height: int
    width: int
    planar: int
    tile_height: int
    tile_width: int
    kept_rows: int  # strip rows that each tile keeps while a mean is taken; 0 if tiles share one strip
    moves: int
    steps_at: int
    closing_at: int  # where a last step is that the result gets as it is written; or 0
    unstripped: int  # whether the sampler writes the result itself, since there is no other step
    by_rows: int  # whether each column's x and each row's y will do, with no border to show
    mask_bytes: int  # per pixel; 0 without a mask
    mask_row_bytes: int
    mask_ahead: int
    streams: int  # whether the result is too large to stay in cache, or part of one that is


class Tile(NamedTuple):
    """A rectangle of the output. Its values lie row after row, `pitch` apart, in one float32 strip row per band."""

    top: int
    left: int
    rows: int
    columns: int
    pitch: int  # a whole number of lanes
    size: int
