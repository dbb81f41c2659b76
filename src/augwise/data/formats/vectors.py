"""Polygons and their attributes, from GeoJSON, a GeoPackage or a shapefile.

GDAL picks a vector driver by a file's content, and some drivers fetch URLs. So it gets only files that start as these
two binary formats do, and GeoJSON is read here.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augwise.errors import InputError
from augwise.files import start_of

SUFFIXES = frozenset({".gpkg", ".shp", ".geojson", ".json"})
_STARTS = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}


class Features(NamedTuple):
    shapes: np.ndarray  # of Shapely's geometries, and None
    fields: Mapping[str, Sequence[object]]
    crs: str | None


def is_geojson(path: Path) -> bool:
    """Of a .json file. A STAC catalogue is GeoJSON too, but outlines scenes and not labels."""
    start = start_of(path)
    collection = b'"FeatureCollection"' in start or (b'"features"' in start and b'"geometry"' in start)
    return collection and b"stac_version" not in start


def read_features(path: Path) -> Features:
    try:
        return _binary(path) if path.suffix.lower() in _STARTS else _geojson(path)
    except InputError:
        raise
    except Exception as error:  # JSON may have any shape, and each library has errors of its own
        raise InputError(f"{path} can't be read ({error!r:.200}). Save it again as a GeoPackage.") from error


def _binary(path: Path) -> Features:
    import pyogrio.raw
    import shapely

    if not start_of(path).startswith(_STARTS[path.suffix.lower()]):
        raise InputError(f"{path} can't be read, since it is not what its suffix says. Save it again as a GeoPackage.")
    layers = [name for name, kind in pyogrio.list_layers(path) if kind and ("Polygon" in kind or kind == "Unknown")]
    if len(layers) != 1:
        raise InputError(f"{path} has {len(layers)} layers of polygons. Save the labels as a file with one.")
    meta, _, geometry, columns = pyogrio.raw.read(path, layer=layers[0], force_2d=True)
    return Features(shapely.from_wkb(geometry), dict(zip(meta["fields"], columns, strict=True)), meta["crs"])


def _geojson(path: Path) -> Features:
    from shapely.geometry import shape

    document = json.loads(path.read_bytes())
    features = document.get("features", [document if document["type"] == "Feature" else {"geometry": document}])
    name = str(document["crs"]["properties"].get("name")) if document.get("crs") else "CRS84"
    code = re.search(r"EPSG.*?(\d+)$|CRS84$", name, re.I)
    if not code:
        raise InputError(
            f"{path} gives its CRS by no EPSG code. Save it in longitude and latitude, or as a GeoPackage."
        )
    shapes = [shape(feature["geometry"]) if feature.get("geometry") else None for feature in features]
    if any(shapes) and not any(each.area for each in shapes if each):
        raise InputError(f"{path} has points or lines, and no polygons. Name the labels with --masks.")
    rows = [feature.get("properties") or {} for feature in features]
    fields = {key: [row.get(key) for row in rows] for key in dict.fromkeys(key for row in rows for key in row)}
    return Features(np.array(shapes, object), fields, f"EPSG:{code[1] or 4326}")
