"""Where rasters lie on the ground, so that neighbours and overlaps stay on one side of a split."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import shapely

from augwise.data.formats.header import Header, Window
from augwise.data.records import ENOUGH_GROUPS

_BLOCKS = 36  # a few more than it takes to hold out a test set


def footprint(header: Header, window: Window | None = None) -> shapely.Polygon:
    """In longitude and latitude, where the CRS allows, so that rasters in different projections compare."""
    from rasterio.warp import transform

    corners = header.corners(window)
    if header.crs and not header.crs.startswith(("LOCAL_CS", "ENGCRS")):
        with suppress(Exception):  # rasterio doesn't export the class of PROJ's errors
            corners = list(zip(*transform(header.crs, "EPSG:4326", *zip(*corners, strict=True)), strict=True))
    return shapely.Polygon(corners)


def share(first: shapely.Polygon, second: shapely.Polygon) -> float:
    """How much of the smaller lies in the other."""
    return float(first.intersection(second).area / max(min(first.area, second.area), 1e-300))


def neighbours(areas: Sequence[shapely.Polygon], *, touching: bool) -> np.ndarray:
    """The pairs that overlap, as two rows; with `touching`, also those that only share an edge."""
    shapes = np.array(areas, object)
    # A margin absorbs the rounding in the corners' coordinates.
    shapes = shapely.buffer(shapes, np.sqrt(shapely.area(shapes)) * (1e-3 if touching else -1e-3), join_style="mitre")
    pairs = shapely.STRtree(shapes).query(shapes, "intersects")
    return pairs[:, pairs[0] < pairs[1]]


def blocks_of_tiles(areas: Sequence[shapely.Polygon]) -> list[int | None]:
    """Deals the tiles of one mosaic into square blocks. One that overlaps another block is a buffer: None."""
    centres = shapely.get_coordinates(shapely.centroid(np.array(areas, object)))
    bounds = shapely.bounds(np.array(areas, object))
    tile = np.median(bounds[:, 2:] - bounds[:, :2], axis=0)
    overlaps = neighbours(areas, touching=False)
    in_tiles = (centres - centres.min(axis=0)) / tile
    # Blocks of three tiles keep most of an overlapping mosaic, but a small one has to make do with less.
    area = float(np.prod(in_tiles.max(axis=0) + 1))
    side = max(np.sqrt(area / _BLOCKS), min(3.0, np.sqrt(area / (2 * ENOUGH_GROUPS))) if overlaps.size else 1.0)
    blocks = np.unique(np.floor((in_tiles + 0.25) / side), axis=0, return_inverse=True)[1].ravel()
    kept = np.ones(len(areas), bool)
    for first, second in overlaps[:, blocks[overlaps[0]] != blocks[overlaps[1]]].T:
        if kept[first] and kept[second]:
            kept[first if blocks[first] > blocks[second] else second] = False
    return [int(block) if keep else None for block, keep in zip(blocks, kept, strict=True)]
