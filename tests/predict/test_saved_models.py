import json
import shutil

import numpy as np
import pytest
import torch

import augwise as aw
from augwise import commands
from augwise.data import DataOptions
from augwise.errors import InputError
from augwise.models import Model, load_model, save_model
from augwise.models.build import build_network
from augwise.predict.whole import probabilities
from tests.train.drawn_sets import QUICK, scene


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", json.dumps({"format": 2}), "format 2.*Upgrade augwise"),
        ("model.json", "{", r"model\.json is damaged"),
        ("model.safetensors", "cut short", r"model\.safetensors is damaged"),
    ],
)
def test_a_newer_or_damaged_run_is_refused(photos, tmp_path, name, content, message):
    shutil.copytree(photos / "run", tmp_path / "run")
    (tmp_path / "run" / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "run")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no finished model"):
        load_model(tmp_path)


def test_a_studys_folder_gives_its_model(photos, tmp_path):
    shutil.copytree(photos / "run", tmp_path / "model")
    assert load_model(tmp_path).card == load_model(photos / "run").card


def test_the_onnx_file_takes_raw_pixels_with_nodata(rasters, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    commands.onnx(rasters / "run", tmp_path / "m.onnx")
    session = runtime.InferenceSession(tmp_path / "m.onnx")
    pixels, _ = scene(np.random.default_rng(3), (32, 32))
    (found,) = session.run(None, {"images": pixels.transpose(2, 0, 1)[None].astype(np.float32)})
    np.testing.assert_allclose(found[0], probabilities(load_model(rasters / "run"), pixels, "none"), atol=1e-4)
    assert json.loads(session.get_modelmeta().custom_metadata_map["augwise"])["size"] == 32


def test_a_loaded_model_reads_its_own_bands_and_keeps_a_scenes_resolution(rasters, tmp_path):
    commands.train(rasters / "data", tmp_path, "none", DataOptions(bands="5,4,3,2,1"), QUICK)
    model, file = load_model(tmp_path), rasters / "data" / "images" / "s0.tif"
    given = aw.read_image(file)[..., ::-1]
    expected = np.where(given == -9999, 0, (given - model.card.mean) / model.card.std)
    np.testing.assert_allclose(model.preprocess(model.read(file)).permute(1, 2, 0), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["hf-hub:someone/something", "unet-hf-hub:someone/something", "local-dir:."])
def test_a_run_cannot_name_a_model_to_fetch(photos, tmp_path, name):
    run = shutil.copytree(photos / "run", tmp_path / "run")
    (run / "model.json").write_text((run / "model.json").read_text().replace('"tiny"', f'"{name}"'))
    with pytest.raises(InputError, match="There is no"):
        aw.load_model(run)


def test_pickled_weights_are_never_unpickled(photos, tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    run = shutil.copytree(photos / "run", tmp_path / "run")
    torch.save(Payload(), run / "model.safetensors")
    with pytest.raises(InputError, match="damaged"):
        aw.load_model(run)
    with pytest.raises(InputError, match="doesn't hold the weights"):
        file = (run / "model.safetensors").rename(tmp_path / "weights.pth")
        build_network("resnet10t", "classification", bands=3, classes=2, size=32, weights=str(file))
    assert not (tmp_path / "ran").exists()


def test_a_pretrained_model_predicts_with_no_network_and_no_cached_weights(photos, tmp_path, monkeypatch):
    run = shutil.copytree(photos / "run", tmp_path / "run")
    card = aw.load_model(run).card.model_copy(update={"model": "resnet10t.c3_in1k"})
    save_model(Model(card, [build_network(card.model, card.task, bands=3, classes=2, size=32, weights="random")]), run)
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("opened a connection"))
    assert commands.predict(run, photos / "data" / "images" / "p00.png", tmp_path / "out").files[0].exists()
