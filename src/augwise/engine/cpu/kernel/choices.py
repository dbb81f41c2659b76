"""How to run a requested pass: which sampler, what tiles, and how much scratch memory."""

import numpy as np

from augwise.engine.cpu.kernel import layout as L
from augwise.engine.cpu.kernel.direct import is_direct
from augwise.engine.cpu.kernel.fetch import CAN_PICK
from augwise.engine.cpu.kernel.grey import MOST_STEP, PAIR_ROWS
from augwise.engine.cpu.kernel.lanes import LANES, inline, kernel
from augwise.engine.cpu.kernel.layout import Request, Source, Target
from augwise.engine.cpu.kernel.upright import UPRIGHT_ROWS

TILE = 1024  # pixels: a tile's coordinates and three bands of values then fit the first-level cache
# A turned pass crosses the source's rows, so its tiles are squarer. So are a field's, whose rows share its cells.
TURNED_WIDTH, STEEP_WIDTH, FIELD_WIDTH = 128, 32, 64
STEEP = 1.5  # the slope from which a turn counts as steep
ROWS_AHEAD = 5  # how far the samplers that work row by row prefetch
MOST_AHEAD = 1 << 18  # bytes, beyond which prefetched rows would leave the cache before their turn
CACHED = 1 << 22  # bytes of a result that are worth keeping in cache


@inline
def _has_move(asked: Request, table: np.ndarray, place: int, code: int) -> bool:
    """Whether one has that kind (at place 0) or border mode (at 1)."""
    found = False
    for move in range(asked.moves):
        found |= table[L.MOVES_AT + move * L.MOVE_SIZE + place] == code
    return found


@inline
def _sampler(asked: Request, table: np.ndarray) -> int:
    plain = asked.weights <= L.BOX and table[0] == 1 and table[1] == 1  # no more than four pixels make each value
    if not asked.bands:
        return L.NO_IMAGE
    small = asked.dtype == L.UINT8 and asked.bands <= 4 and not asked.nodata_at
    if asked.weights == L.EXACT and not asked.moves and (asked.bands == 1 or asked.bands == 3) and not asked.nodata_at:
        return L.ROWS
    if small and plain and asked.upright and asked.weights != L.CLOSEST:
        return L.UPRIGHT_BYTES
    if plain and asked.bands > 4:
        return L.DEEP
    if asked.weights < L.BOX:
        return L.NEAREST
    alike = True
    for band in range(1, asked.bands if asked.nodata_at else 0):
        alike &= table[asked.nodata_at + band] == table[asked.nodata_at]
    if asked.upright and alike:
        fits = abs(table[2]) <= MOST_STEP and table[1] < LANES - 1 and not _has_move(asked, table, 1, L.WRAP)
        return L.GREY if CAN_PICK and small and asked.bands == 1 and fits else L.SEPARABLE
    return L.TAPS if not plain else L.BILINEAR_BYTES if small else L.BILINEAR


@inline
def _taps(weights: int, footprint: float) -> int:
    if weights == L.BOX:
        return int(footprint) + (1 if footprint == int(footprint) else 2)
    return 4 if weights == L.CUBIC else 8 if weights == L.LANCZOS else 1


@inline
def _tile_width(asked: Request, sampler: int, table: np.ndarray) -> int:
    along, down = abs(table[2]), abs(table[4])
    most = STEEP_WIDTH if down > STEEP * along else TURNED_WIDTH if down else TILE
    if most > FIELD_WIDTH and _has_move(asked, table, 0, L.FIELD):
        most = FIELD_WIDTH
    whole = (asked.width + LANES - 1) & -LANES
    return whole if sampler >= L.SEPARABLE or whole < most else most


@inline
def _landing(step: float) -> int:
    """A few steps down the source, which come to nearly whole rows. A shrinking mask never reads the rows between."""
    best = ROWS_AHEAD * step
    for count in range(ROWS_AHEAD + 1, 3 * ROWS_AHEAD):
        if abs(count * step - np.rint(count * step)) < abs(best - np.rint(best)):
            best = count * step
    return int(np.rint(best))


@kernel
def choose(asked: Request, table: np.ndarray, image_bytes: int, mask_bytes: int) -> tuple[Source, Target]:
    """The sizes in bytes are those of the whole buffers."""
    at, last, steps, takes_mean, fills = asked.steps_at, 0, 0, False, False
    while at < len(table):
        takes_mean, fills = takes_mean or table[at] == L.MEAN, fills or table[at] == L.FILL
        at, last, steps = at + int(table[at + 1]), at, steps + (table[at] != L.UNITS)
    weights = asked.weights
    sampler = _sampler(asked, table)
    closing_at = last if last and asked.planar and table[last] == L.RESCALE else 0
    if not mask_bytes and is_direct(asked, table, steps, last):
        sampler, closing_at = L.DIRECT, last
    unstripped = sampler == L.UPRIGHT_BYTES and closing_at == asked.steps_at

    width = _tile_width(asked, sampler, table)
    # Samplers that work row by row have no coordinates to keep in cache.
    height = (TILE // 2 if asked.most_bands > 4 else 2 * TILE if sampler >= L.SEPARABLE else TILE) // width or 1
    # Each tile prefetches for the one below it. Memory delivers whole rows far faster than a tile's ends of them.
    rows = ROWS_AHEAD if sampler >= L.SEPARABLE else height + 2
    across, down = int(table[3] * rows), int(table[5] * rows)
    if sampler == L.SEPARABLE and abs(down) * (image_bytes // asked.image_rows) > MOST_AHEAD:
        down = int(np.copysign(np.ceil(abs(table[5])), table[5]))  # just far enough for all that the next row reads
    mask_down = _landing(table[5]) if sampler >= L.SEPARABLE else down

    row, mask_row = image_bytes // asked.image_rows, mask_bytes // asked.mask_rows
    pixel, mask_pixel = row // asked.image_columns, mask_row // asked.mask_columns
    taps_x, taps_y, ahead = _taps(weights, table[0]), _taps(weights, table[1]), down * row + across * pixel
    source = Source(
        asked.dtype, asked.bands, asked.window_height, asked.window_width, pixel, row,
        sampler, weights, taps_x, taps_y, asked.nodata_at, ahead,
    )  # fmt: skip
    target = Target(
        asked.out_dtype, asked.out_bands, asked.height, asked.width, asked.planar,
        height, width, asked.most_bands * takes_mean,
        asked.moves, asked.steps_at, closing_at, int(unstripped), int(sampler >= L.SEPARABLE and not fills),
        mask_pixel, mask_row, mask_down * mask_row + across * mask_pixel, int(asked.out_bytes >= CACHED),
    )  # fmt: skip
    return source, target


@inline
def scratch_sizes(asked: Request, source: Source, target: Target) -> tuple[int, int, int, int]:
    """In floats: the length of a row, how many work rows and strip rows there are, and the length of the line."""
    size = line = target.tile_height * target.tile_width
    work_rows = L.COVERAGE + target.moves
    if source.sampler >= L.SEPARABLE:
        work_rows += UPRIGHT_ROWS + source.taps_x * (PAIR_ROWS if source.sampler == L.GREY else 1)
        line += source.width + 2 * source.taps_x
    tiles = 1
    if target.kept_rows:
        tiles = -(-target.height // target.tile_height) * -(-target.width // target.tile_width)
    # The extra cache line keeps rows out of each other's cache sets.
    length = (size if size > LANES * LANES else LANES * LANES) + LANES
    return length, work_rows, tiles * asked.most_bands + LANES - 1, (line + 4 * LANES) * asked.most_bands
