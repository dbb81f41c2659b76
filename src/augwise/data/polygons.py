"""Label polygons from a GeoPackage, a shapefile or GeoJSON, burned onto an image's grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import shapely

from augwise.data.formats.header import Header, Window
from augwise.data.formats.readers import with_sidecars
from augwise.data.formats.vectors import read_features
from augwise.data.labels import UNLABELLED
from augwise.data.names import folded, natural, words
from augwise.data.records import PolygonLegend, some
from augwise.errors import InputError, suggest

_CLASS_WORDS = {"class", "classname", "label", "category", "landcover", "cover", "landuse", "lulc"}


@dataclass(frozen=True)
class _Layer:
    shapes: np.ndarray
    fields: dict[str, list[str]]  # as text, empty where null
    tree: shapely.STRtree
    placed: bool  # it has a CRS


def choose_legend(paths: Sequence[Path], field: str | None) -> PolygonLegend:
    """Finds the attribute that holds the class. Polygons without one are all of one class."""
    layers = [_layer(path, None) for path in paths]
    # A tile with nothing on it has a file with no attributes at all.
    known = dict.fromkeys(name for layer in layers for name in layer.fields)
    columns = {name: [cell for layer in layers for cell in layer.fields.get(name, ()) if cell] for name in known}
    if field is None:
        field = _class_field(columns, paths[0])
    elif field.lower() == "none":
        field = None
    elif field not in columns:
        raise InputError(f"--field: {paths[0]} has no {field!r}, only {some(columns, 12)}.{suggest(field, columns)}")
    spellings = {folded(cell): cell for cell in reversed(columns[field])} if field else {}
    if len(spellings) < 2:
        return PolygonLegend()
    numbers = all(cell.lstrip("-").isdecimal() for cell in spellings)
    return PolygonLegend(field, () if numbers else tuple(sorted(spellings.values(), key=natural)))


def extent(path: Path) -> shapely.Geometry | None:
    """A box around the polygons, in longitude and latitude. Those with no CRS could be anywhere."""
    layer = _layer(path, "EPSG:4326")
    if not len(layer.tree):
        return None
    return shapely.box(*shapely.total_bounds(layer.shapes)) if layer.placed else shapely.box(-1e12, -1e12, 1e12, 1e12)


def touches(path: Path, grid: Header) -> bool:
    return bool(len(_layer(path, grid.crs).tree.query(shapely.Polygon(grid.corners()))))


def burn(path: Path, legend: PolygonLegend, grid: Header, window: Window | None) -> np.ndarray:
    """HW int32. Land outside the polygons is background if they have one class, and unlabelled if they have several."""
    from rasterio.features import rasterize

    layer = _layer(path, grid.crs)
    values = np.full(window[2:] if window else grid.shape, UNLABELLED if legend.field else 0, np.int32)
    numbers = {folded(name): number + 1 for number, name in enumerate(legend.names)}

    def value(shape: int) -> int:
        if not legend.field:
            return 1
        if legend.field not in layer.fields or not (cell := layer.fields[legend.field][shape]):
            return UNLABELLED
        return numbers.get(folded(cell), UNLABELLED) if numbers else int(cell)

    if near := sorted(layer.tree.query(shapely.Polygon(grid.corners(window)))):
        rasterize([(layer.shapes[shape], value(shape)) for shape in near], out=values, transform=grid.affine(window))
    return values


def _class_field(columns: dict[str, list[str]], path: Path) -> str | None:
    named = [name for name in columns if _CLASS_WORDS & set(words(name))]
    # Fields that divide the polygons in the same way, such as a class's number and its name, are one choice.
    if named and len({_division(columns[name]) for name in named}) == 1:
        return named[0]
    possible = named or [name for name, cells in columns.items() if _could_be_classes(cells)]
    if possible:
        raise InputError(
            f"The class of the polygons in {path} could be in {some(possible, 12)}. Pass --field {possible[0]}, "
            "or --field none if they are all of one class."
        )
    return None


def _division(cells: list[str]) -> tuple[int, ...]:
    first: dict[str, int] = {}
    return tuple(first.setdefault(cell, place) for place, cell in enumerate(cells))


def _could_be_classes(cells: list[str]) -> bool:
    """Values that repeat, or a few words: a dissolved layer has one feature for each class."""
    distinct = set(map(folded, cells))
    worded = not any(character.isdigit() for cell in distinct for character in cell)
    return 2 <= len(distinct) <= max(min(len(cells) / 2, 50), 20 * worded)


def _layer(path: Path, crs: str | None) -> _Layer:
    """The file's polygons in the given CRS, read again only when the file changes."""
    return _read_layer(path, crs, tuple(file.stat().st_mtime_ns for file in with_sidecars(path)))


@lru_cache(maxsize=16)
def _read_layer(path: Path, crs: str | None, stamp: tuple[int, ...]) -> _Layer:
    from rasterio.warp import transform

    shapes, fields, own_crs = read_features(path)
    if crs and own_crs:
        try:
            shapes = shapely.transform(shapes, lambda xy: np.column_stack(transform(own_crs, crs, *xy.T)))
        except Exception as error:  # rasterio doesn't export the class of PROJ's errors
            raise InputError(
                f"The coordinates in {path} don't fit its CRS ({error}). Save it with the right one."
            ) from error
    texts = {name: list(map(_text, cells)) for name, cells in fields.items()}
    return _Layer(shapes, texts, shapely.STRtree(shapes), bool(own_crs))


def _text(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell).strip().removesuffix(".0")
