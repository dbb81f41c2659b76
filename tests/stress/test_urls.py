"""No file can make augwise open a URL. Each trap points at a server of the test's own, which notes what it is asked."""

import json
import subprocess
import sys

import numpy as np
import pytest
import rasterio

from augwise import commands
from augwise.data import read_image
from augwise.errors import InputError
from tests.data.making import grid, reflectance, save_raster, stripes

SHAPE = (600, 600)  # large enough for GDAL to prefer an overview
# In a process of its own, since GDAL may hold the GIL while it waits for an answer.
SERVER = """
import socket, sys
with socket.create_server(("127.0.0.1", 0)) as server:
    print(server.getsockname()[1], flush=True)
    while True:
        with server.accept()[0] as caller, open(sys.argv[1], "ab", buffering=0) as log:
            log.write(caller.recv(4096))
            caller.sendall(b"HTTP/1.0 404 Not Found\\r\\n\\r\\n")
"""


@pytest.fixture
def url(tmp_path_factory, monkeypatch):
    """Fails the test if anything has asked for it."""
    log = tmp_path_factory.mktemp("server") / "log"
    log.touch()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with subprocess.Popen([sys.executable, "-S", "-c", SERVER, log], stdout=subprocess.PIPE, text=True) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/{log.parent.name}"
        server.kill()
    assert log.read_text() == ""


@pytest.fixture
def scene(tmp_path):
    return save_raster(tmp_path / "scene.tif", reflectance(0, SHAPE))


def vrt(url, side):
    return (
        f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">'
        '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata><VRTRasterBand dataType="Byte" band="1">'
        f"<SimpleSource><SourceFilename>/vsicurl/{url}.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize("name", ["a.tif", "a.jp2", "a.png", "a.vrt"])
def test_a_virtual_raster_under_any_name(tmp_path, url, name):
    (tmp_path / name).write_text(vrt(url, 8))
    with pytest.raises(InputError):
        read_image(tmp_path / name)


def test_a_link_to_a_url(tmp_path, url):
    (tmp_path / "a.tif").symlink_to(f"/vsicurl/{url}.tif")
    for path in tmp_path / "a.tif", f"/vsicurl/{url}.tif", f"{url}.tif":
        with pytest.raises(InputError, match="doesn't exist"):
            read_image(path)


def test_a_crs_that_a_sidecar_gives_as_a_link(scene, url):
    scene.with_suffix(".tif.aux.xml").write_text(f"<PAMDataset><SRS>{url}</SRS></PAMDataset>")
    with pytest.raises(InputError, match="can't be read"):
        read_image(scene)


@pytest.mark.parametrize("trap", ["overview", "mask", "metadata", "tag"])
def test_sidecars_of_labels_that_must_be_recognised_and_resampled(scene, url, trap):
    labels = save_raster(scene.with_name("strata.tif"), stripes([1, 2], SHAPE), grid(east=25))
    if trap == "tag":
        with rasterio.open(labels, "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=f"/vsicurl/{url}.tif")
    elif trap == "metadata":
        overview = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">/vsicurl/{url}.tif</MDI></Metadata>'
        labels.with_suffix(".tif.aux.xml").write_text(f"<PAMDataset>{overview}</PAMDataset>")
    else:
        labels.with_suffix(".tif.ovr" if trap == "overview" else ".tif.msk").write_text(vrt(url, 600))
    assert commands.check(scene.parent).classes == ["1", "2"]


@pytest.mark.parametrize("name", ["labels.geojson", "labels.gpkg", "labels.shp"])
def test_a_virtual_layer_under_the_name_of_polygons(scene, url, name):
    layer = f'<OGRVRTLayer name="a"><SrcDataSource>/vsicurl/{url}.geojson</SrcDataSource></OGRVRTLayer>'
    scene.with_name(name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    assert "can't be read" in commands.check(scene.parent).problems[0].message


@pytest.mark.parametrize("kind", ["link", "url", "name"])
def test_a_crs_that_geojson_gives_as_a_link(scene, url, kind):
    ring = (np.array([(0, 0), (1, 0), (1, 1), (0, 0)]) * 900 + (500_000, 4_998_000)).tolist()
    feature = {"type": "Feature", "properties": {}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
    crs = {"type": kind, "properties": {"href": url, "url": url, "name": url}}
    document = {"type": "FeatureCollection", "crs": crs, "features": [feature]}
    scene.with_name("labels.geojson").write_text(json.dumps(document))
    assert "EPSG" in commands.check(scene.parent).problems[0].message
