"""The decoded cache, and the statistics that are read from it."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from augwise.data import Cache, band_statistics
from augwise.data.cache import shrink
from augwise.errors import InputError
from tests.data.making import box, grid, opened, pairs, photo, reflectance, save, save_raster, scenes


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AUGWISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/decoded"


@pytest.fixture
def data(tmp_path):
    return pairs(tmp_path / "data")


def assert_true_to_the_files(cache):
    for index in range(6):
        np.testing.assert_array_equal(cache.image(index), photo(index), strict=True)
        np.testing.assert_array_equal(cache.target(index), box(index, value=1), strict=True)


def test_images_are_decoded_once(folder, data):
    dataset = opened(data)
    sent = pickle.dumps(Cache(dataset))
    data.rename(data.with_name("gone"))
    assert len(sent) < photo(0).nbytes
    assert_true_to_the_files(pickle.loads(sent))


def test_a_changed_file_is_noticed(folder, data):
    Cache(opened(data))
    save(data / "images/a0.png", photo(99))
    np.testing.assert_array_equal(Cache(opened(data)).image(0), photo(99))


@pytest.mark.parametrize(("limit", "held"), [(0, 0), (15_000, 2), (10**6, 6)])
def test_samples_past_the_limit_stream(folder, data, limit, held):
    cache = Cache(opened(data), limit=limit)
    assert cache.held == held and sum(path.stat().st_size for path in folder.glob("*.pixels")) <= limit
    assert_true_to_the_files(cache)


def test_an_old_entry_makes_room_without_harming_its_reader(folder, data):
    old = Cache(opened(data), limit=60_000)
    new = Cache(opened(pairs(data.with_name("other"), first=10)), limit=60_000)
    assert new.held == 6 and len(list(folder.glob("*.pixels"))) == 1
    assert_true_to_the_files(old)


def test_trials_that_start_together_decode_once(folder, data, monkeypatch):
    dataset, decoded, decode = opened(data), [], Cache._decode
    monkeypatch.setattr(Cache, "_decode", lambda self, index: decoded.append(index) or decode(self, index))
    with ThreadPoolExecutor(4) as pool:
        for cache in pool.map(Cache, [dataset] * 4):
            assert_true_to_the_files(cache)
    assert sorted(decoded) == list(range(6))


def test_a_kill_leaves_nothing_that_is_trusted(folder, data):
    killed = (
        "import os, sys; from augwise.data import Cache, open_dataset; decode = Cache._decode;"
        "Cache._decode = lambda self, index: os._exit(9) if index == 5 else decode(self, index);"
        "Cache(open_dataset(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", killed, data]).returncode == 9
    assert list(folder.glob("*.partial"))
    assert_true_to_the_files(Cache(opened(data)))
    assert not list(folder.glob("*.partial"))


def test_a_damaged_survey_is_made_again(folder, data):
    first = opened(data)
    next(folder.glob("*.survey")).write_text("{")
    assert opened(data).fingerprint == first.fingerprint


def test_nothing_is_written_inside_the_data(data, tmp_path, monkeypatch):
    monkeypatch.setenv("AUGWISE_CACHE", str(data / "cache"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = set(data.rglob("*"))
    assert Cache(opened(data)).held == 6
    assert set(data.rglob("*")) == before


def test_large_photos_are_kept_near_the_training_size(folder, tmp_path):
    for number in range(2):
        large = np.asarray(Image.fromarray(photo(number)).resize((800, 600)))
        save(tmp_path / f"data/images/{number}.jpg", large, quality=95)
        save(tmp_path / f"data/masks/{number}.png", box(number, (600, 800)))
    dataset = opened(tmp_path / "data")
    kept, streamed = Cache(dataset, (64, 64)), Cache(dataset, (64, 64), limit=0)
    assert (kept.image(1).shape, kept.target(1).shape) == ((96, 128, 3), (96, 128))
    assert np.abs(kept.image(1) - np.asarray(Image.fromarray(large).resize((128, 96), Image.BOX), int)).mean() < 4
    np.testing.assert_array_equal(kept.image(1), streamed.image(1))


@pytest.mark.parametrize(("dtype", "nodata"), [("int16", -9999), ("float32", None), ("float16", None)])
def test_shrinking_never_mixes_nodata_in(dtype, nodata):
    image = np.full((8, 8, 5), 100, dtype)
    image[1, 1, 0] = image[0, 4, 1] = nodata or np.nan
    expected = np.full((4, 4, 5), 100, dtype)
    expected[0, 0, 0] = nodata or np.nan
    np.testing.assert_array_equal(shrink(image, (4, 4), nodata), expected, strict=True)


def test_statistics_come_from_valid_training_pixels_alone(folder, tmp_path):
    images = np.array([reflectance(number) + 1e6 * (number == 5) for number in range(6)], np.float32)
    images[0, :9], images[1, :, :4, 2] = np.nan, -9999
    scenes(tmp_path / "data")
    for number, image in enumerate(images):
        save_raster(tmp_path / f"data/images/s{number}.tif", image, grid(east=5000 * number), nodata=-9999)
    found = band_statistics(Cache(opened(tmp_path / "data")), range(5))
    valid = np.where(images == -9999, np.nan, images)[:5].reshape(-1, 4).astype(float)
    expected = [reduce(valid, axis=0) for reduce in (np.nanmean, np.nanstd, np.nanmin, np.nanmax)]
    np.testing.assert_allclose([found.mean, found.std, found.low, found.high], expected, rtol=1e-9)
    assert found.value_range == tuple((0, high) for high in found.high)


def test_a_band_with_no_valid_value_is_named(folder, tmp_path):
    scenes(tmp_path / "data")
    save_raster(tmp_path / "data/images/s0.tif", reflectance(0) * np.array([1, 0, 1, 1], np.uint16), nodata=0)
    with pytest.raises(InputError, match="Band 2 has no valid value"):
        band_statistics(Cache(opened(tmp_path / "data")), [0])
