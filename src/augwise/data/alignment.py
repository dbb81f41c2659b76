"""Laying each mask over its image: the same frame at any scale, the frame as stored before an EXIF turn, or a map."""

from dataclasses import replace
from pathlib import Path

from augwise.data.formats.header import Header
from augwise.data.records import Annotation, Findings, PolygonLegend


def align(
    mask: Annotation, own: Header | PolygonLegend, image: Path, frame: Header, found: Findings
) -> Annotation | None:
    """`own` is the mask's header, or the legend of its polygons. None if they can't meet: `found` says why."""
    if isinstance(own, PolygonLegend):
        if not frame.transform:
            found.refuse(f"{image} has no georeference, so the polygons of {mask.path} can't be placed on it.", image)
            return None
        return replace(mask, grid=frame, legend=own)
    if frame.transform and own.transform and not frame.same_grid(own):
        return _on_the_map(mask, own, image, frame, found)
    as_shown = _same_aspect(own.shape, frame.shape)
    as_stored = frame.orientation > 1 and _same_aspect(own.shape, frame.shape[:: -1 if frame.orientation >= 5 else 1])
    if as_shown and as_stored and own.orientation == 1:
        found.warn(
            f"{image} is stored turned (EXIF orientation {frame.orientation}), and its size doesn't show whether "
            f"{mask.path} is too. The mask is taken as upright: look at it with `augwise preview`.",
            image,
        )
    if as_shown:
        return mask
    if as_stored:
        return replace(mask, turn=frame.orientation)
    found.refuse(
        f"{mask.path} is {own.shape[1]}x{own.shape[0]}, but its image {image} is {frame.shape[1]}x{frame.shape[0]}, "
        "which is another aspect. Export the mask again at the image's size.",
        mask.path,
    )
    return None


def _on_the_map(mask: Annotation, own: Header, image: Path, frame: Header, found: Findings) -> Annotation | None:
    from augwise.data.footprints import footprint, share

    both_placed = own.crs and frame.crs
    areas = (footprint(header if both_placed else replace(header, crs=None)) for header in (own, frame))
    if share(*areas) > 0:
        return replace(mask, grid=frame)
    found.refuse(f"{mask.path} and its image {image} lie in different places. Check their georeference.", mask.path)
    return None


def _same_aspect(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether one is the other at some scale, but for the rounding of the smaller's sides."""
    (small_height, small_width), (height, width) = sorted((first, second))
    return abs(small_height * width - small_width * height) <= max(height, width)
