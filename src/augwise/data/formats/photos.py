"""JPEG, PNG, BMP, WebP, GIF and HEIC."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from augwise.data.formats import rasters
from augwise.data.formats.header import Header
from augwise.data.formats.limits import check_read
from augwise.errors import InputError

SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".gif", ".heic", ".heif", ".ppm", ".pgm"})
_EXIF_ORIENTATION, _TIFF_BITS = 0x0112, 0x0102


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of stored pixels, turned as an EXIF orientation says."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def header(path: Path) -> Header:
    with _open(path) as photo:
        mode, orientation = _plain_mode(photo), _orientation(photo)
        shape = photo.size if orientation >= 5 else photo.size[::-1]
        if _is_deep_png(photo):
            stored = rasters.header(path)
            bands, dtype = stored.bands, stored.dtype
        else:
            bands, dtype = Image.getmodebands(mode), "uint16" if mode == "I;16" else "uint8"
    rgb = (0, 1, 2) if bands >= 3 else None
    return Header(shape, bands, dtype, rgb=rgb, alpha=bands in (2, 4), orientation=orientation)


def pixels(path: Path, at_least: tuple[int, int] | None = None) -> np.ndarray:
    """HWC. With `at_least`, a JPEG is decoded at the smallest of its four scales that covers that height and width."""
    with _open(path) as photo:
        orientation, mode = _orientation(photo), _plain_mode(photo)
        if _is_deep_png(photo):
            return upright(rasters.pixels(path), orientation)
        if at_least:
            photo.draft(None, at_least if orientation >= 5 else at_least[::-1])
        return upright(np.atleast_3d(np.asarray(photo if photo.mode == mode else photo.convert(mode))), orientation)


def indexed(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """As `pixels`, but a palette file gives its indices, and beside them its colours, one row each."""
    with _open(path) as photo:
        if photo.mode not in ("P", "1"):
            return pixels(path), None
        indices = upright(np.atleast_3d(np.asarray(photo)), _orientation(photo))
        if photo.mode == "1":
            return (indices != 0).astype(np.uint8), None
        palette = np.array(photo.getpalette(), np.uint8).reshape(-1, 3)
    # A palette that is the whole grey ramp backwards names no classes: it is how some tools store plain grey.
    if len(palette) == 256 and (palette == np.arange(255, -1, -1)[:, None]).all():
        return 255 - indices, None
    return indices, palette


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    # A file's suffix may be wrong, but its content must be one of these: Pillow runs other programs for some formats.
    formats = ["JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF"]
    if path.suffix.lower() in (".heic", ".heif"):
        try:
            import pi_heif
        except ModuleNotFoundError:
            raise InputError(
                f"{path} is HEIC, which needs pi-heif, and so Python 3.14 or earlier. Save it as JPEG."
            ) from None
        pi_heif.register_heif_opener()
        formats.append("HEIF")
    with Image.open(path, formats=formats) as photo:
        check_read(path, photo.height, photo.width, pixel_bytes=4)
        # A phone's JPEG or HEIC may carry a depth map or a preview as a further frame.
        if photo.format in ("GIF", "PNG", "WEBP") and getattr(photo, "is_animated", False):
            raise InputError(f"{path} is an animation. Save each frame as an image of its own.")
        if _loses_depth(photo):
            raise InputError(f"{path} is a {photo.format} with over 8 bits. Save it as a TIFF, with the suffix .tif.")
        yield photo


def _orientation(photo: Image.Image) -> int:
    # Asking a PNG for EXIF that it hasn't announced would decode all of it.
    found = photo.getexif().get(_EXIF_ORIENTATION) if "exif" in photo.info else 1
    return found if isinstance(found, int) and 1 <= found <= 8 else 1


def _is_deep_png(photo: Image.Image) -> bool:
    """Pillow would cut 16-bit colour to 8 bits."""
    return photo.format == "PNG" and ";16" in str(photo.tile[0].args) and not photo.mode.startswith("I")  # type: ignore[attr-defined]


def _loses_depth(photo: Image.Image) -> bool:
    """Pillow would cut a deep colour PPM, or a deep TIFF under a photo's suffix, to fewer bits."""
    if photo.format == "TIFF":
        return max(photo.tag_v2.get(_TIFF_BITS, (1,))) > 8 and not photo.mode.startswith("I;16")  # type: ignore[attr-defined]
    tile = photo.tile[0] if photo.format == "PPM" else None  # type: ignore[attr-defined]
    return photo.mode == "F" or bool(tile and photo.mode == "RGB" and tile.codec_name != "raw" and tile.args[-1] > 255)


def _plain_mode(photo: Image.Image) -> str:
    if photo.mode in ("L", "LA", "RGB", "RGBA"):
        return photo.mode
    if photo.mode.startswith("I"):
        return "I;16"
    if photo.mode == "P" and photo.has_transparency_data:
        return "RGBA"
    return "L" if photo.mode == "1" else "RGB"
