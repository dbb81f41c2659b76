"""A contact sheet: rows of captioned pictures, as one PNG."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from augwise import files
from augwise.data.display import Colour
from augwise.errors import InputError

_SIGNATURE = "augwise preview"
_GAP, _LINE = 6, 20
_PAPER, _INK = (24, 24, 27), (228, 228, 231)


@dataclass(frozen=True)
class Row:
    caption: str
    pictures: Sequence[np.ndarray]  # HW3 uint8, all of one size


@dataclass(frozen=True)
class Sheet:
    """In a notebook, it shows as its picture."""

    picture: Image.Image

    def _repr_png_(self) -> bytes:
        text, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
        text.add_text("Software", _SIGNATURE)
        self.picture.save(buffer, "PNG", pnginfo=text, compress_level=1)
        return buffer.getvalue()

    def save(self, path: Path) -> None:
        check_replaceable(path)
        with files.atomic(path) as draft:
            draft.write_bytes(self._repr_png_())


def check_replaceable(path: Path) -> None:
    """A sheet may replace an earlier sheet, which is signed, and no other file."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a contact sheet is a PNG file. Give a name such as {path.stem or 'sheet'}.png.")
    if path.exists() and not is_sheet(path):
        raise InputError(f"{path} exists and is not a contact sheet, so it won't be replaced. Give another name.")


def is_sheet(path: Path) -> bool:
    return _SIGNATURE.encode() in files.start_of(path, 256)


def draw_sheet(headings: Sequence[str], rows: Sequence[Row], legend: Sequence[tuple[str, Colour]]) -> Sheet:
    """`headings` stand above the first columns. The legend wraps below the last row."""
    height, width = rows[0].pictures[0].shape[:2]
    full_width = _GAP + len(rows[0].pictures) * (width + _GAP)
    font = ImageFont.load_default(13)
    places, left, line = [], _GAP, 0
    for name, _ in legend:
        length = int(font.getlength(name)) + 2 * _LINE
        if left > _GAP and left + length > full_width:
            left, line = _GAP, line + 1
        places.append((left, line))
        left += length
    bottom = _GAP + _LINE + len(rows) * (height + _LINE + _GAP)
    picture = Image.new("RGB", (full_width, bottom + (line + 1) * _LINE * bool(legend) + _GAP), _PAPER)
    draw = ImageDraw.Draw(picture)
    for column, heading in enumerate(headings):
        draw.text((_GAP + column * (width + _GAP), _GAP), heading, _INK, font)
    for number, row in enumerate(rows):
        top = _GAP + _LINE + number * (height + _LINE + _GAP)
        for column, cell in enumerate(row.pictures):
            picture.paste(Image.fromarray(cell), (_GAP + column * (width + _GAP), top))
        draw.text((_GAP, top + height + 2), " ".join(row.caption.split()), _INK, font)
    for (name, colour), (left, line) in zip(legend, places, strict=True):
        top = bottom + line * _LINE
        draw.rectangle((left, top + 2, left + 12, top + 14), outline=colour, width=2)
        draw.text((left + 18, top), name, _INK, font)
    return Sheet(picture)
