"""The bands, dtype and nodata that every image of a data set is brought to. It travels with a trained model."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from augwise.data.formats.header import Header, Window
from augwise.data.formats.readers import read_header, read_on_grid, read_pixels
from augwise.data.names import split_band
from augwise.data.options import DataOptions
from augwise.data.records import Findings
from augwise.errors import InputError, suggest

_ENGINE_DTYPES = ("uint8", "uint16", "int16", "float16", "float32", "float64")


class ImageSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    stored: int  # how many bands the files have, a photo's transparency aside
    chosen: tuple[int, ...]  # which of them are used, from 0
    dtype: str
    nodata: float | None = None  # NaN always counts, and is not named here
    rgb: tuple[int, ...] | None = None  # places in `chosen`
    names: tuple[str, ...] = ()  # of the chosen bands, where the files name them
    photos: bool = False  # grey, RGB and RGBA files all do
    raster: bool = False  # georeferenced
    pixel_size: float | None = None

    @property
    def bands(self) -> int:
        return len(self.chosen)

    @property
    def may_have_gaps(self) -> bool:
        return self.nodata is not None or self.dtype.startswith("float")

    def read(
        self,
        files: Sequence[Path],
        window: Window | None = None,
        at_least: tuple[int, int] | None = None,
        header: Header | None = None,
    ) -> np.ndarray:
        """HWC with the chosen bands. `at_least` lets a large JPEG be decoded smaller, down to that shape."""
        if self.photos and len(files) == 1 and self.dtype == "uint8":
            pixels = read_pixels(files[0], window, at_least=at_least)  # the common case needs no header
            return self._cast(self._as_photo(pixels, files[0]), files[0], None)
        header = header or read_header(files, window)
        if self.photos and len(files) == 1:
            return self._cast(self._as_photo(read_pixels(files[0], window), files[0]), files[0], header.nodata)
        chosen = self.locate(header, files[0])
        if len(files) == 1:
            return self._cast(read_pixels(files[0], window, chosen, at_least), files[0], header.nodata)
        return np.concatenate([self._band(files[band], header, window) for band in chosen], axis=2)

    def locate(self, header: Header, path: Path) -> tuple[int, ...]:
        """Where the chosen bands are in a file: by name if it names them all, and otherwise by place."""
        known = [_band_key(name) for name in header.names]
        wanted = [_band_key(name) for name in self.names]
        if wanted and all(known.count(name) == 1 for name in wanted):
            return tuple(map(known.index, wanted))
        if self.stored not in (header.bands, header.bands - header.alpha):
            raise self._other_bands(path, f"{header.bands} band{'s' * (header.bands != 1)}")
        # Names such as dates differ from file to file, so only those that are plainly of bands are compared.
        for band, name in zip(self.chosen, wanted if known else (), strict=False):
            if known[band] != name and split_band(name)[1] and (name in known or name[:1] == known[band][:1] == "b"):
                raise self._other_bands(path, f"the bands {', '.join(header.names)}")
        return self.chosen

    def _other_bands(self, path: Path, found: str) -> InputError:
        expected = f"{self.stored} ({', '.join(self.names)})" if all(self.names) and self.names else self.stored
        return InputError(f"{path} has {found}, but the training images have {expected}. Use the same bands for all.")

    def _band(self, path: Path, grid: Header, window: Window | None) -> np.ndarray:
        own = read_header(path, window)
        direct = own.same_grid(grid) or not own.transform
        return self._cast(read_pixels(path, window) if direct else read_on_grid(path, grid, window), path, own.nodata)

    def _as_photo(self, pixels: np.ndarray, path: Path) -> np.ndarray:
        bands = pixels.shape[2]
        if bands != self.stored and (bands > 4 or not _may_be_photo(path, read_header(path))):
            raise self._other_bands(path, f"{bands} band{'s' * (bands != 1)}")
        if bands >= 3 and self.stored == 1:
            if np.ptp(pixels[..., :3], axis=2).any():
                raise self._other_bands(path, "colour in 3 bands")
            bands = 1
        # A 16-bit export of a photo fills its range. Fewer bits in 16 are some other unit, which `_cast` refuses.
        if self.dtype == "uint8" and pixels.dtype == np.uint16 and pixels.max() >= 1 << 14:
            pixels = np.rint(pixels / 257).astype(np.uint8)
        chosen = self.chosen if bands >= 3 else (0,) * self.bands
        return pixels if chosen == tuple(range(pixels.shape[2])) else pixels[..., chosen]

    def _cast(self, pixels: np.ndarray, path: Path, own_nodata: float | None) -> np.ndarray:
        """To the set's dtype and its one nodata value. Infinities are no measurement either."""
        with np.errstate(invalid="ignore", over="ignore"):
            result = np.require(pixels, self.dtype, ["C", "W", "E"])
        floating = result.dtype.kind == "f"
        if not floating and not np.can_cast(pixels.dtype, self.dtype) and not np.array_equal(result, pixels):
            raise InputError(
                f"{path} holds {pixels.dtype} values from {np.nanmin(pixels):g} to {np.nanmax(pixels):g}, but the "
                f"training images are {self.dtype}. Convert it to their units."
            )
        gap = self.nodata if self.nodata is not None else np.nan if floating else None
        if own_nodata is not None and gap is not None and own_nodata != gap:
            result[pixels == own_nodata] = gap
        if floating:
            result[np.isinf(result)] = np.nan
        return result


def valid_values(image: np.ndarray, nodata: float | None) -> np.ndarray:
    """True where a value is a measurement."""
    valid = ~np.isnan(image) if image.dtype.kind == "f" else np.ones(image.shape, bool)
    return valid if nodata is None else valid & (image != nodata)


def valid_pixels(image: np.ndarray, nodata: float | None) -> np.ndarray:
    """HW, true where any band of an HWC image is valid."""
    return np.asarray(valid_values(image, nodata).any(axis=2))


def choose_spec(paths: Sequence[Path], headers: Sequence[Header], options: DataOptions, found: Findings) -> ImageSpec:
    """What most of the images have in common. Those that can't be brought to it are refused by name."""
    counts = Counter(header.bands - header.alpha for header in headers)
    stored = counts.most_common(1)[0][0]
    raster = any(header.transform for header in headers)
    wants_alpha = options.bands is not None and "4" in options.bands
    photos = (
        all(map(_may_be_photo, paths, headers)) and not wants_alpha and set(counts) <= {1, 3, 4} and set(counts) != {4}
    )
    if photos:
        stored = min(max(counts), 3)
        if len({header.bands for header in headers}) > 1:
            odd = next((path for path, h in zip(paths, headers, strict=True) if h.bands != stored), None)
            kind = "RGB" if stored == 3 else "grey"
            found.warn(f"The photos mix grey, RGB or RGBA, as {odd} shows. All are read as {kind}.", odd)
    elif wants_alpha and all(header.alpha for header in headers):
        stored += 1
    model = next((header for header in headers if header.bands - header.alpha == stored), headers[0])
    chosen = _numbers(options.bands, model, stored, "--bands") or tuple(range(stored))
    dtype = _common_dtype(paths, headers, photos, found)
    sizes = [header.pixel_size for header in headers if header.pixel_size]
    spec = ImageSpec(
        stored=stored,
        chosen=chosen,
        dtype=dtype,
        nodata=_common_nodata(headers, dtype, options.nodata),
        rgb=_colour_bands(options, model, stored, chosen),
        names=tuple(model.names[band] for band in chosen) if model.names else (),
        photos=photos,
        raster=raster,
        pixel_size=float(np.median(sizes)) if sizes else None,
    )
    for path, header in zip(paths, headers, strict=True) if not photos else ():
        try:
            spec.locate(header, path)
        except InputError as error:
            found.refuse(f"{error} --images and --bands choose among them.", path)
    return spec


def _may_be_photo(path: Path, header: Header) -> bool:
    return not header.transform and header.dtype in ("uint8", "uint16") and path.suffix.lower() != ".npy"


def _common_dtype(paths: Sequence[Path], headers: Sequence[Header], photos: bool, found: Findings) -> str:
    counts = Counter(header.dtype for header in headers)
    usual = counts.most_common(1)[0][0]
    for path, header in zip(paths, headers, strict=True):
        if header.dtype.startswith("complex"):
            raise InputError(f"{path} holds complex numbers. Save their amplitude and phase as bands.")
        if photos and (usual, header.dtype) == ("uint8", "uint16"):
            found.warn(f"{path} has 16 bits among 8-bit photos, and is read at 8.", path)
        elif header.dtype != usual and "uint8" in (usual, header.dtype):
            found.refuse(f"{path} is {header.dtype} among {usual} images, so its units differ. Convert it.", path)
    dtype = usual if usual == "uint8" else np.result_type(*counts).name
    return dtype if dtype in _ENGINE_DTYPES else "float32"


def _common_nodata(headers: Sequence[Header], dtype: str, stated: float | None) -> float | None:
    def fits(value: float) -> bool:
        if dtype.startswith("float"):
            return abs(value) <= float(np.finfo(dtype).max)
        return np.iinfo(dtype).min <= value <= np.iinfo(dtype).max and value == int(value)

    if stated is not None and not np.isnan(stated) and not fits(stated):
        raise InputError(f"--nodata {stated:g} can't occur in {dtype} images. Give a value that they can hold.")
    tags = Counter([stated] if stated is not None else (header.nodata for header in headers))
    usual = next((tag for tag, _ in tags.most_common() if tag is not None and fits(tag)), None)
    return None if usual is None else float(np.array(usual, dtype))


def _colour_bands(options: DataOptions, header: Header, stored: int, chosen: tuple[int, ...]) -> tuple[int, ...] | None:
    if stated := _numbers(options.rgb, header, stored, "--rgb"):
        if len(stated) != 3 or len(set(stated)) != 3 or not set(stated) <= set(chosen):
            raise InputError(f"--rgb {','.join(options.rgb or ())} must name three different bands among those in use.")
        return tuple(map(chosen.index, stated))
    known = [_band_key(name) for name in header.names]
    schemes = [("red", "green", "blue"), ("r", "g", "b"), ("tci_r", "tci_g", "tci_b")]
    if "b8" in known or "b8a" in known or "b11" in known:  # Sentinel-2 and Landsat 8 agree on these three
        schemes.append(("b4", "b3", "b2"))
    named = (tuple(map(known.index, scheme)) for scheme in schemes if set(scheme) <= set(known))
    found = next(named, header.rgb)
    return tuple(map(chosen.index, found)) if found and set(found) <= set(chosen) else None


def _numbers(typed: Sequence[str] | None, header: Header, stored: int, option: str) -> tuple[int, ...]:
    known = {str(band + 1): band for band in range(stored)}
    known |= {_band_key(name): band for band, name in enumerate(header.names) if name and not name.isdigit()}
    for name in typed or ():
        if _band_key(name) not in known:
            names = f", or {', '.join(filter(None, header.names))}" if header.names else ""
            raise InputError(
                f"{option}: there is no band {name!r}. Use 1 to {stored}{names}.{suggest(name, header.names)}"
            )
    return tuple(known[_band_key(name)] for name in typed or ())


def _band_key(name: str) -> str:
    """B04, b4 and SR_B4 are one band."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.lower().removeprefix("sr_"))
