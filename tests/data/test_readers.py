import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from augwise.data import Window, list_images, read_header, read_image, read_mask
from augwise.data.formats.readers import read_pixels
from augwise.errors import InputError
from tests.data.making import box, grid, photo, reflectance, save, save_raster, stripes


@pytest.mark.parametrize("suffix", ["png", "PNG", "bmp", "tif", "webp", "npy"])
def test_lossless_formats_give_the_pixels_back(tmp_path, suffix):
    image = read_image(save(tmp_path / f"a.{suffix}", photo(0), lossless=True))
    np.testing.assert_array_equal(image, photo(0), strict=True)
    assert image.flags.writeable and image.flags.c_contiguous


def test_heic_is_read_upright_in_rgb(tmp_path):
    pytest.importorskip("pi_heif")
    colours = stripes([(250, 0, 0), (0, 0, 250)], (64, 96))
    np.save(tmp_path / "colours.npy", colours)
    # In a process of its own, so that the writer's plugin can't stand in for the reader that augwise ships.
    write = (
        "import numpy, pillow_heif; from PIL import Image; pillow_heif.register_heif_opener();"
        "exif = Image.Exif(); exif[274] = 6;"
        "Image.fromarray(numpy.load('colours.npy')).save('a.HEIC', quality=95, exif=exif.tobytes())"
    )
    subprocess.run([sys.executable, "-c", write], cwd=tmp_path, check=True)
    image = read_image(tmp_path / "a.HEIC")
    assert image.shape[:2] == read_header(tmp_path / "a.HEIC").shape == (96, 64)
    assert np.abs(image.astype(int) - np.rot90(colours, -1)).mean() < 4


@pytest.mark.parametrize("bands", [1, 3])
def test_a_16_bit_png_keeps_all_201_levels(tmp_path, bands):
    levels = (1000 + np.arange(201 * 4 * bands) % 201).astype(np.uint16).reshape(4, 201, bands)
    cv2.imwrite(str(tmp_path / "a.png"), levels[..., ::-1])
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), levels, strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_exif_turns_match_pillow(tmp_path, orientation, suffix):
    path = save(tmp_path / f"a.{suffix}", photo(0), orientation=orientation)
    with Image.open(path) as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    np.testing.assert_array_equal(read_image(path), expected)
    assert read_header(path).shape == expected.shape[:2]


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
def test_a_palette_mask_gives_indices_and_a_palette_image_gives_colours(tmp_path, suffix):
    colours = [(0, 0, 0), (128, 0, 0), (0, 128, 0)]
    path = save(tmp_path / f"a.{suffix}", stripes([0, 1, 2]), palette=np.ravel(colours).tolist())
    np.testing.assert_array_equal(read_mask(path), stripes([0, 1, 2]), strict=True)
    np.testing.assert_array_equal(read_image(path), stripes(colours))


def test_a_backward_grey_ramp_is_grey_and_not_a_class_palette(tmp_path):
    path = save(tmp_path / "a.png", 255 - box(), palette=np.arange(255, -1, -1).repeat(3).tolist())
    np.testing.assert_array_equal(read_mask(path), box())


@pytest.mark.parametrize(
    "stored",
    [np.dstack([box()] * 3), np.dstack([box()] * 3 + [box() | 255]), np.dstack([box() * 0] * 3 + [box()])],
    ids=["rgb", "opaque rgba", "drawn in alpha"],
)
def test_a_grey_mask_saved_in_colour_has_one_plane(tmp_path, stored):
    np.testing.assert_array_equal(read_mask(save(tmp_path / "a.png", stored)), box())


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "int32", "float32", "float64"])
@pytest.mark.parametrize("bands", [1, 2, 13, 200])
def test_rasters_keep_their_dtype_and_bands(tmp_path, dtype, bands):
    array = photo(0, bands=bands).astype(dtype)
    path = save_raster(tmp_path / "a.tif", array)
    np.testing.assert_array_equal(read_image(path), array, strict=True)
    np.testing.assert_array_equal(read_pixels(path, Window(3, 5, 7, 11)), array[3:10, 5:16])
    assert (read_header(path).transform, read_header(path).pixel_size) == (tuple(grid())[:6], 10)


def test_an_array_may_have_its_bands_first(tmp_path):
    np.testing.assert_array_equal(
        read_image(save(tmp_path / "a.npy", np.moveaxis(reflectance(0), 2, 0))), reflectance(0)
    )


def test_a_large_jpeg_can_be_decoded_smaller(tmp_path):
    path = save(tmp_path / "a.jpg", photo(0, (400, 800)), orientation=6)
    assert read_pixels(path, at_least=(150, 60)).shape == (200, 100, 3)


def test_volumes_are_refused_by_name(tmp_path):
    pages = [Image.fromarray(box(number)) for number in range(3)]
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    np.save(tmp_path / "stack.npy", np.zeros((4, 8, 8, 3)))
    (tmp_path / "stack.nii.gz").write_bytes(b"")
    for name in ("stack.tif", "stack.npy", "stack.nii.gz"):
        with pytest.raises(InputError, match=rf"{name} .*volume"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "npy", "webp", "bmp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_cut_file_is_named(tmp_path, suffix, kept):
    path = save(tmp_path / f"cut.{suffix}", photo(0, (90, 90)))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=rf"cut\.{suffix} can't be read"):
        read_image(path)


def test_listing_keeps_subfolders_and_tells_namesakes_apart(tmp_path):
    for name in ("b/x.png", "a.png", "a.jpg", ".hidden.png"):
        save(tmp_path / name, photo(0))
    assert [source.id for source in list_images(tmp_path)] == ["a_jpg", "a_png", "b/x"]
    assert [source.files for source in list_images(tmp_path / "b/x.png")] == [(tmp_path / "b/x.png",)]


def test_real_files_match_their_headers_and_opencv(real_data):
    compared = 0
    for path in sorted((real_data / "formats").glob("*/*.*")):
        if path.name in ("README.rst", "multipage.tiff"):
            continue
        image, header = read_image(path), read_header(path)
        assert (image.shape, image.dtype.name) == ((*header.shape, header.bands), header.dtype), path
        if path.parent.name == "pngsuite" or ("16bit" in path.name and "planar" not in path.name):
            other = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
            colours = 3 if header.bands >= 3 else 1
            np.testing.assert_array_equal(image[..., :colours], other[..., :colours][..., ::-1], err_msg=path.name)
            compared += 1
    assert compared > 40


def test_real_turned_photos_come_upright(real_data):
    first, *others = (read_image(path).astype(int) for path in sorted((real_data / "formats/exif").glob("*.jpg")))
    assert all(np.abs(first - other).mean() < 8 for other in others)
