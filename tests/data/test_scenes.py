"""Georeferenced rasters: pairing by place, band files, polygons, and cutting."""

import itertools
import json
import tracemalloc

import numpy as np
import pyogrio.raw
import pytest
import rasterio.warp
import shapely

from augwise.data import IGNORE, Cache, ImageSpec, make_splits
from augwise.errors import InputError
from tests.data.making import SHAPE, box, grid, opened, pairs, photo, reflectance, save_raster, scenes, stripes

WIDE = (200, 300)


def mosaic(dataset, read, fill):
    """The patches, put back where they were cut."""
    whole = np.full(WIDE, fill)
    for index, sample in enumerate(dataset.samples):
        whole[sample.window.slices] = read(index)
    return whole


def assert_labels(dataset, expected):
    found = mosaic(dataset, dataset.read_target, -1)
    assert (found >= 0).mean() > 0.2
    np.testing.assert_array_equal(found[found >= 0], expected[found >= 0])


def save_polygons(path, boxes, crs="EPSG:32633", **fields):
    """`boxes` are (top, left, bottom, right) in pixels of the usual grid."""
    shapes = [shapely.box(*grid() @ (left, bottom), *grid() @ (right, top)) for top, left, bottom, right in boxes]
    shapes = [shapely.from_geojson(json.dumps(rasterio.warp.transform_geom("EPSG:32633", crs, s))) for s in shapes]
    columns = [np.array(column) for column in fields.values()]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), columns, list(fields), crs=crs, geometry_type="Polygon")


def test_rasters_whose_names_differ_pair_by_their_grid(tmp_path):
    for number in range(6):
        save_raster(tmp_path / f"x{number}_S2Hand.tif", reflectance(number), grid(east=5000 * number))
        save_raster(tmp_path / f"y{5 - number}_LabelHand.tif", box(number, value=1), grid(east=5000 * number))
    dataset = opened(tmp_path)
    for number in range(6):
        np.testing.assert_array_equal(dataset.read_target(number), box(number, value=1))


def test_one_grid_under_two_crs_codes_is_not_resampled(tmp_path):
    scenes(tmp_path, crs="EPSG:25833")
    dataset = opened(tmp_path)
    assert dataset.samples[0].masks[0].grid is None
    np.testing.assert_array_equal(dataset.read_target(0), box(value=1))


def test_labels_on_another_grid_are_aligned(tmp_path):
    save_raster(scenes(tmp_path) / "masks/s0.tif", box(value=1).repeat(2, 0).repeat(2, 1), grid(east=40, pixel=5))
    expected = np.pad(box(value=1), ((0, 0), (4, 0)), constant_values=IGNORE)[:, :-4]
    np.testing.assert_array_equal(opened(tmp_path).read_target(0), expected)


def test_labels_of_another_place_are_refused_by_name(tmp_path):
    save_raster(scenes(tmp_path) / "masks/s0.tif", box(value=1), grid(south=90_000))
    with pytest.raises(InputError, match=r"masks/s0\.tif and its image .*images/s0\.tif lie in different places"):
        opened(tmp_path)


def test_a_lone_scene_is_cut_into_blocks_with_land_between_the_splits(tmp_path):
    image, labels = reflectance(0, WIDE), stripes([1, 2, 3], WIDE)
    save_raster(tmp_path / "landsat.tif", image)
    save_raster(tmp_path / "strata.tif", labels.astype("float32"))
    dataset = opened(tmp_path, patch=32)
    assert_labels(dataset, labels - 1)
    np.testing.assert_array_equal(dataset.read_image(3), image[dataset.samples[3].window.slices])
    for fold in make_splits(dataset).folds:
        sides = [[dataset.samples[index].window for index in part] for _, part in fold]
        for one, other in itertools.combinations(sides, 2):
            assert min(max(abs(a.top - b.top), abs(a.left - b.left)) for a in one for b in other) >= 32 + 4


@pytest.mark.parametrize(
    ("name", "crs"), [("a.gpkg", "EPSG:32633"), ("a.shp", "EPSG:3857"), ("a.geojson", "EPSG:4326")]
)
def test_land_outside_polygons_of_one_class_is_background(tmp_path, name, crs):
    save_raster(tmp_path / "scene.tif", reflectance(0, WIDE))
    save_polygons(tmp_path / name, [(10, 20, 90, 150), (120, 200, 180, 280)], crs, id=[1, 2])
    expected = np.zeros(WIDE)
    expected[10:90, 20:150] = expected[120:180, 200:280] = 1
    assert_labels(opened(tmp_path), expected)


def test_land_outside_polygons_of_several_classes_is_ignored(tmp_path):
    save_raster(tmp_path / "scene.tif", reflectance(0, WIDE))
    boxes = [(10, 20, 90, 150), (120, 200, 180, 280), (150, 0, 190, 60), (0, 250, 40, 290)]
    save_polygons(tmp_path / "a.gpkg", boxes, kind=["water", "forest", "Water ", "forest"])
    with pytest.raises(InputError, match="--field kind"):
        opened(tmp_path)
    dataset = opened(tmp_path, field="kind")
    expected = np.full(WIDE, IGNORE)
    for (top, left, bottom, right), index in zip(boxes, (1, 0, 1, 0), strict=True):
        expected[top:bottom, left:right] = index
    assert dataset.classes.names == ("forest", "water")
    assert_labels(dataset, expected)


@pytest.mark.parametrize("suffix", ["tif", "jp2"])
def test_band_files_stack_on_the_finest_grid(tmp_path, suffix):
    options = {"driver": "JP2OpenJPEG", "quality": 100, "reversible": "YES"} if suffix == "jp2" else {}
    image = reflectance(0, WIDE)
    for band, name in enumerate(["B02", "B03", "B04", "B08"]):
        save_raster(tmp_path / f"R10m/T33_{name}_10m.{suffix}", image[..., band], **options)
    save_raster(tmp_path / f"R20m/T33_B11_20m.{suffix}", np.full((100, 150), 700, np.uint16), grid(pixel=20), **options)
    save_raster(tmp_path / "labels.tif", stripes([0, 1], WIDE))
    dataset = opened(tmp_path)
    assert (dataset.spec.names, dataset.spec.rgb) == (("B02", "B03", "B04", "B08", "B11"), (2, 1, 0))
    chosen = opened(tmp_path, bands="B11,b8,3", rgb="B08,B11,B04")
    expected = np.dstack([np.full(WIDE, 700), image[..., 3], image[..., 2]])[chosen.samples[1].window.slices]
    np.testing.assert_array_equal(chosen.read_image(1), expected)
    assert chosen.spec.rgb == (1, 0, 2)
    with pytest.raises(InputError, match=r"no band 'B05'.*B02, B03"):
        opened(tmp_path, bands="B05")


def test_new_images_are_read_with_the_training_bands(tmp_path):
    spec = ImageSpec.model_validate_json(opened(scenes(tmp_path / "a"), bands="4,1").spec.model_dump_json())
    np.testing.assert_array_equal(
        spec.read([save_raster(tmp_path / "b.tif", reflectance(9))]), reflectance(9)[..., [3, 0]]
    )
    with pytest.raises(InputError, match=r"c\.tif has 5 bands, but the training images have 4"):
        spec.read([save_raster(tmp_path / "c.tif", reflectance(9, bands=5))])


@pytest.mark.parametrize("stated", [False, True])
def test_pixels_with_no_valid_band_are_ignored(tmp_path, stated):
    image = reflectance(0)
    image[0, 0], image[0, 1, 0] = 0, 0
    save_raster(scenes(tmp_path) / "images/s0.tif", image, nodata=None if stated else 0)
    dataset = opened(tmp_path, nodata=0 if stated else None)
    for target in (dataset.read_target(0), Cache(dataset).target(0)):
        assert np.argwhere(target == IGNORE).tolist() == [[0, 0]]


def test_a_raster_with_other_bands_is_refused_by_name(tmp_path):
    save_raster(scenes(tmp_path) / "images/s0.tif", reflectance(0, bands=6))
    with pytest.raises(InputError, match=r"s0\.tif has 6 bands"):
        opened(tmp_path)


def test_overlapping_rasters_are_one_group(tmp_path):
    scenes(tmp_path, count=7)
    save_raster(tmp_path / "images/t.tif", reflectance(50), grid(east=200))
    save_raster(tmp_path / "masks/t.tif", box(value=1), grid(east=200))
    dataset = opened(tmp_path)
    assert dataset.groups == 7 and dataset.samples[0].group == dataset.samples[7].group


def test_overlapping_tiles_of_one_scene_never_cross_a_split(tmp_path):
    for number, (row, column) in enumerate(itertools.product(range(8), repeat=2)):
        place = grid(east=column * 360, south=row * 270)  # a quarter of each tile is shared
        save_raster(tmp_path / f"images/{number}.tif", reflectance(number), place)
        save_raster(tmp_path / f"masks/{number}.tif", box(value=1), place)
    dataset = opened(tmp_path)
    assert dataset.groups >= 5 and len(dataset) > 24
    cells = [divmod(int(sample.files[0].stem), 8) for sample in dataset.samples]
    for fold in make_splits(dataset).folds:
        assert min(np.abs(np.subtract(cells[a], cells[b])).max() for a in fold.train for b in fold.val) >= 2


def test_a_large_scene_is_never_held_whole(tmp_path):
    image = np.tile(reflectance(0, (250, 250)), (8, 8, 1))
    save_raster(tmp_path / "scene.tif", image, tiled=True)
    save_raster(tmp_path / "labels.tif", stripes([0, 1], image.shape[:2]), tiled=True)
    opened(scenes(tmp_path / ".warm"))  # so that imports don't count
    tracemalloc.start()
    dataset = opened(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert {sample.shape for sample in dataset.samples} == {(256, 256)}
    assert peak < image.nbytes / 2


def test_patches_cover_a_scene_that_is_no_multiple_of_them(tmp_path):
    dataset = opened(scenes(tmp_path), patch=20)
    covered = np.zeros(SHAPE, bool)
    for index in range(6):
        covered[dataset.samples[index].window.slices] = True
        np.testing.assert_array_equal(dataset.read_target(index), box(value=1)[dataset.samples[index].window.slices])
    assert covered.all() and (len(dataset), dataset.groups) == (36, 6)


@pytest.mark.parametrize(
    ("name", "bands", "dtype", "values"),
    [
        ("burn-scars", 5, "float64", (0, 1)),
        ("flood", 13, "int16", (0, 1)),
        ("land-cover", 5, "float32", (*range(1, 8),)),
    ],
)
def test_real_rasters_open_unchanged(real_data, name, bands, dtype, values):
    dataset = opened(real_data / name)
    assert (dataset.raster, dataset.spec.bands, dataset.spec.dtype, dataset.classes.values) == (
        True,
        bands,
        dtype,
        values,
    )
    assert make_splits(dataset).verdict


def tiles_at(root, places, shape=SHAPE):
    for number, place in enumerate(places):
        save_raster(root / f"images/{number}.tif", reflectance(number, shape), place)
        save_raster(root / f"masks/{number}.tif", box(0, shape, value=1), place)
    return root


def test_a_row_of_touching_tiles_keeps_every_tile_whole(tmp_path):
    dataset = opened(tiles_at(tmp_path, [grid(east=480 * number) for number in range(8)]))
    assert (len(dataset), dataset.groups, {sample.shape for sample in dataset.samples}) == (8, 8, {SHAPE})


def test_several_dates_of_one_place_share_their_blocks(tmp_path):
    dataset = opened(tiles_at(tmp_path, [grid()] * 3, WIDE))
    assert len({(sample.window, sample.group) for sample in dataset.samples}) == dataset.groups == len(dataset) / 3
    assert opened(tmp_path, group="none").groups == 3


def test_small_rasters_that_all_claim_one_place_get_a_warning(tmp_path):
    dataset = opened(tiles_at(tmp_path, [grid()] * 6))
    assert dataset.groups == 6 and "claim the same place" in dataset.problems[0].message


def test_patches_of_photos(tmp_path):
    dataset = opened(pairs(tmp_path), patch=20)
    for index, sample in enumerate(dataset.samples):
        np.testing.assert_array_equal(dataset.read_image(index), photo(index // 6)[sample.window.slices])
        np.testing.assert_array_equal(dataset.read_target(index), box(index // 6, value=1)[sample.window.slices])


def test_named_bands_are_found_by_name_and_others_refused(tmp_path):
    for number in range(6):
        path = tmp_path / f"a/images/{number}.tif"
        save_raster(path, reflectance(number, bands=3), grid(east=5000 * number), names=("B02", "B03", "B04"))
        save_raster(tmp_path / f"a/masks/{number}.tif", box(value=1), grid(east=5000 * number))
    spec, image = opened(tmp_path / "a").spec, reflectance(9, bands=3)
    backwards = save_raster(tmp_path / "b.tif", image, names=("B4", "B3", "B2"))
    np.testing.assert_array_equal(spec.read([backwards]), image[..., ::-1])
    with pytest.raises(InputError, match="has the bands B02, B03, B08"):
        spec.read([save_raster(tmp_path / "c.tif", image, names=("B02", "B03", "B08"))])


def test_a_model_of_photos_refuses_a_fourth_band_that_is_no_transparency(tmp_path):
    with pytest.raises(InputError, match="has 4 bands"):
        opened(pairs(tmp_path / "a")).spec.read([save_raster(tmp_path / "b.tif", photo(0, bands=4))])


def test_one_polygon_for_each_class_is_not_taken_for_one_class(tmp_path):
    save_raster(tmp_path / "scene.tif", reflectance(0, WIDE))
    save_polygons(tmp_path / "a.gpkg", [(10, 20, 90, 150), (120, 200, 180, 280)], name=["water", "forest"])
    with pytest.raises(InputError, match="--field name, or --field none"):
        opened(tmp_path)
    assert opened(tmp_path, field="none").classes.binary
