"""Writing a prediction to disk a strip at a time, atomically, and never over a file that isn't a prediction."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image, PngImagePlugin
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window

from augwise.data import Header
from augwise.errors import InputError
from augwise.files import atomic

Write = Callable[[int, np.ndarray], None]
"""Takes the top row, and rows as HWC."""

TABLE, PROBABILITIES, OVERLAYS, SUBMISSION = "predictions.csv", "probabilities", "overlays", "masks_preds"
_SIGNATURE = "augwise predict"


def check_replaceable(path: Path) -> None:
    """Each file that we write is signed, which tells an earlier prediction from someone's image or label."""
    if not path.exists():
        return
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as found:
            if _SIGNATURE in found.tags().values():
                return
    except RasterioIOError:
        pass
    raise InputError(f"{path} exists and is not a prediction, so it won't be replaced. Choose another folder with -o.")


@contextmanager
def writing(path: Path, header: Header, nodata: float | None = None) -> Iterator[Write]:
    """A PNG, or a TIFF on the grid of `header`, by the suffix. Strips must come in order, from the top."""
    with atomic(path) as draft, _png(draft) if path.suffix == ".png" else _tiff(draft, header, nodata) as write:
        yield write


@contextmanager
def _png(path: Path) -> Iterator[Write]:
    strips: list[np.ndarray] = []
    yield lambda _, rows: strips.append(rows)
    pixels, text = np.concatenate(strips), PngImagePlugin.PngInfo()
    text.add_text("Software", _SIGNATURE)
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(path, pnginfo=text)


@contextmanager
def _tiff(path: Path, header: Header, nodata: float | None) -> Iterator[Write]:
    height, width = header.shape
    grid = {"crs": header.crs, "transform": rasterio.Affine(*header.transform)} if header.transform else {}
    options = {"driver": "GTiff", "compress": "deflate", "BIGTIFF": "IF_SAFER", "nodata": nodata, **grid}
    raster = None

    def write(top: int, rows: np.ndarray) -> None:
        nonlocal raster
        if raster is None:
            shape = {"height": height, "width": width, "count": rows.shape[2], "dtype": rows.dtype}
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                raster = stack.enter_context(rasterio.open(path, "w", **shape, **options))
            raster.update_tags(TIFFTAG_SOFTWARE=_SIGNATURE)
        raster.write(rows.transpose(2, 0, 1), window=Window(0, top, width, len(rows)))

    with ExitStack() as stack:
        yield write
