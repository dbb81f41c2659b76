"""How large an image may be. A file is judged by its header, so a decompression bomb is never unpacked."""

from pathlib import Path

from augwise.errors import InputError

MOST_BANDS = 4096
MOST_PIXELS = 1 << 34  # in a file that is read in parts
MOST_PIXELS_AT_ONCE = 178_956_970  # Pillow's own, which another library in the process may have lifted
MOST_BYTES_AT_ONCE = 1 << 32
AT_ONCE = (
    f"too large to decode at once: the limits are {MOST_PIXELS_AT_ONCE / 1e6:.0f} megapixels and "
    f"{MOST_BYTES_AT_ONCE >> 30} GiB. Shrink it, or save it as a tiled TIFF and pass --patch."
)


def check_file(path: Path, height: int, width: int, bands: int) -> None:
    if bands > MOST_BANDS:
        raise InputError(f"{path} has {bands:,} bands, and the limit is {MOST_BANDS:,}. Save those that you need.")
    if height * width > MOST_PIXELS:
        raise InputError(f"{path} is {width}x{height}, and the limit is {MOST_PIXELS / 1e9:.0f} gigapixels. Cut it up.")


def check_read(path: Path, height: int, width: int, pixel_bytes: int) -> None:
    if height * width > MOST_PIXELS_AT_ONCE or height * width * pixel_bytes > MOST_BYTES_AT_ONCE:
        raise InputError(f"{path} is {AT_ONCE}")
