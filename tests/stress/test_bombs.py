"""Small files that would unpack to gigabytes are refused, by a process that may not take one."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import rasterio

import augwise as aw
from tests.data.making import grid

# The cap counts the process's own data, and no mapped file. Threads would each reserve some of it.
CAPPED = """
import json, os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import augwise as aw
from PIL import Image
said = {}
for path in sys.argv[1:]:
    Image.MAX_IMAGE_PIXELS = None if "lifted" in path else 89_478_485
    try:
        said[os.path.basename(path)] = repr((aw.load if path.endswith((".yaml", ".json")) else aw.read_image)(path))
    except aw.InputError as error:
        said[os.path.basename(path)] = str(error)
print(json.dumps(said))
"""


def png(path, side=40_000, depth=8):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, depth, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b""))


def tiff(path, side, bands=1, dtype="uint8", block=2048):
    layout = {"tiled": True, "blockxsize": block, "blockysize": block, "sparse_ok": True, "compress": "deflate"}
    rasterio.open(path, "w", "GTiff", side, side, bands, "EPSG:32633", grid(), dtype, **layout).close()


def npz(path):
    with path.open("wb") as file:
        np.savez_compressed(file, np.zeros((2000, 2000), np.uint8))


def doubling(line):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {line.replace('#', str(n))}\n" for n in range(60))


def nested(depth):
    return '{"transforms": [' + '{"Compose": {"transforms": [' * depth + "]}}" * depth + "]}"


BOMBS = {
    "wide.png": (png, "179 megapixels"),
    "deep.png": (lambda path: png(path, depth=16), "179 megapixels"),
    "lifted.png": (png, "179 megapixels"),
    "scene.tif": (lambda path: tiff(path, 60_000), "179 megapixels"),
    "world.tif": (lambda path: tiff(path, 400_000), "17 gigapixels"),
    "cube.tif": (lambda path: tiff(path, 4000, 200, "float32", 256), "4 GiB"),
    "bands.tif": (lambda path: tiff(path, 16, 5000, block=16), "limit is 4,096"),
    "block.tif": (lambda path: tiff(path, 16, block=32_768), "179 megapixels"),
    "sparse.npy": (lambda path: np.lib.format.open_memmap(path, "w+", "uint8", (50_000, 50_000)), "179 megapixels"),
    "packed.npz": (npz, "not in a format"),
    "packed.npy": (npz, "can't be read"),
    "aliases.yaml": (doubling("[*a#, *a#]"), "expands to more"),
    "merges.yaml": (doubling("{<<: [*a#, *a#]}"), "expands to more"),
    "circle.yaml": ("transforms: &a [" + "*a, " * 3000 + "]", "expands to more"),
    "text.yaml": (f"name: &a {'x' * 100_000}\ntransforms: [[" + "*a, " * 3000 + "]]", "expands to more"),
    "long.yaml": ("#" * 300_000, "256 KiB"),
    "deep.yaml": ("[" * 5000, "nested too deeply"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "picks.yaml": (
        "transforms: [" + "{SomeOf: {n: 999, replace: true, transforms: [" * 4 + "D4" + "]}}" * 4 + "]",
        "10,000",
    ),
    "containers.json": (nested(40), "at most 32 deep"),
}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bombs")
    for name, (content, _) in BOMBS.items():
        (folder / name).write_text(content) if isinstance(content, str) else content(folder / name)
    return json.loads(subprocess.check_output([sys.executable, "-c", CAPPED, *(folder / name for name in BOMBS)]))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_by_name(said, name):
    assert name in said[name] and BOMBS[name][1] in said[name]


@pytest.mark.parametrize(
    "text",
    [
        "transforms: !!python/object/apply:os.mkdir [MADE]",
        "transforms: [{os.mkdir: {path: MADE}}]",
        "transforms: [{Lambda: {image: \"__import__('os').mkdir('MADE')\"}}]",
        "{__version__: 1.3.1, transform: {__class_fullname__: os.mkdir, path: MADE}}",
    ],
)
def test_a_recipe_runs_no_code(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text.replace("MADE", str(tmp_path / "made")))
    with pytest.raises(aw.InputError):
        aw.load(tmp_path / "a.yaml")
    assert not (tmp_path / "made").exists()


def test_an_array_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    np.save(tmp_path / "a.npy", np.array([[Trap()]]))
    with pytest.raises(aw.InputError, match="can't be read"):
        aw.read_image(tmp_path / "a.npy")
    assert not (tmp_path / "made").exists()
