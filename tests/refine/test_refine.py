import errno
import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from augwise import commands
from augwise.errors import InputError
from augwise.predict.settings import PredictSettings
from augwise.refine.prompts import Frame, regions
from augwise.refine.refiner import Refiner, resolve
from augwise.refine.settings import RefineSettings
from tests.train.drawn_sets import LEARNED, QUICK, discs, scenes

transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny_sam(tmp_path_factory):
    width = {"hidden_size": 32, "num_attention_heads": 2}
    vision = {"image_size": 64, "patch_size": 8, "num_hidden_layers": 1, "global_attn_indexes": [0], "mlp_dim": 32}
    config = transformers.SamConfig(
        vision_config={**width, **vision, "output_channels": 32, "num_pos_feats": 16, "initializer_range": 0.1},
        prompt_encoder_config={"hidden_size": 32, "image_size": 64, "patch_size": 8},
        mask_decoder_config={**width, "mlp_dim": 32, "iou_head_hidden_dim": 8},
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("sam")
    transformers.SamModel(config).save_pretrained(folder)
    return RefineSettings(sam=str(folder), device="cpu", epochs=0)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refine")
    commands.train(discs(folder / "data", annotators=2), folder / "run", "none", settings=LEARNED)
    return folder


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained / "run", tmp_path / "run")


def test_sams_frame_equals_its_own_processors():
    image = np.random.default_rng(0).integers(0, 256, (75, 130, 3), dtype=np.uint8)
    box = [[10.0, 20.0, 100.0, 70.0]]
    processor = transformers.SamProcessor(transformers.SamImageProcessor())
    expected, frame = processor(image, input_boxes=[box], return_tensors="pt"), Frame(1024, "sam")
    torch.testing.assert_close(frame.pixels(image), expected["pixel_values"], atol=0.04, rtol=0)
    np.testing.assert_allclose(frame.boxes(np.array(box), image.shape), expected["input_boxes"][0])


def test_medsam_stretches_and_scales_to_0_and_1(tiny_sam):
    image = np.linspace(50, 90, 600).reshape(10, 20, 3).astype(np.uint8)
    pixels = Frame(64, resolve(RefineSettings(sam="wanglab/medsam-vit-base")).style).pixels(image)
    assert (pixels.min(), pixels.max(), pixels[0, 2, -1, -1]) == (0, 1, 1)


def test_each_region_gets_a_box_the_largest_first():
    mask = np.zeros((20, 30), np.uint8)
    mask[1:3, 2:5], mask[10:18, 20:29] = 1, 1
    assert regions(mask)[2].tolist() == [[20, 10, 29, 18], [2, 1, 5, 3]]


def test_an_empty_mask_stays_empty(tiny_sam):
    refiner = Refiner(resolve(tiny_sam), ["a"])
    assert not refiner.refine(np.full((20, 30, 3), 90, np.uint8), np.zeros((20, 30), np.uint8)).any()


@pytest.mark.parametrize(("widths", "voted"), [((4, 8, 12), 32), ((4, 12), 48)])
def test_the_members_vote_and_a_tie_is_foreground(tiny_sam, monkeypatch, widths, voted):
    refiner = Refiner(resolve(tiny_sam), list(map(str, widths)))
    logits = iter(torch.where(torch.arange(16) < width, 9.0, -9.0).expand(1, 16, 16) for width in widths)
    monkeypatch.setattr(refiner, "decode", lambda *_: next(logits))
    refined = refiner.refine(np.zeros((64, 64, 3), np.uint8), np.ones((64, 64), np.uint8))
    assert (refined == (np.arange(64) < voted)).all()


def test_tuning_helps_sam_and_gives_each_annotator_a_decoder(run, tiny_sam):
    untuned = commands.refine(run, settings=tiny_sam)
    tuned = commands.refine(run, settings=tiny_sam.model_copy(update={"epochs": 4, "lr": 3e-3}))
    assert tuned.before == untuned.before > 0.75
    assert tuned.after > max(untuned.after + 0.2, 0.6)
    assert tuned.annotators == ("ann0", "ann1")
    weights = load_file(run / "refinement.safetensors")
    assert {tuple(name.split(".")[1:3]) for name in weights} == {("0", "mask_decoder"), ("1", "mask_decoder")}
    assert not torch.equal(*(weights[f"members.{n}.mask_decoder.upscale_conv1.weight"] for n in (0, 1)))


def test_the_image_encoder_can_be_tuned_but_never_the_prompt_encoder(run, tiny_sam):
    commands.refine(run, settings=tiny_sam.model_copy(update={"epochs": 1, "tune": "all", "limit": 2}))
    weights = load_file(run / "refinement.safetensors")
    assert {name.split(".")[2] for name in weights} == {"vision_encoder", "mask_decoder"}
    assert not torch.equal(*(weights[f"members.{n}.vision_encoder.neck.conv1.weight"] for n in (0, 1)))


def test_predict_refines_only_where_it_helped_or_the_user_insists(trained, run, tiny_sam, tmp_path):
    def mask(refine):
        commands.predict(run, trained / "data" / "images" / "p00.png", tmp_path / "out", PredictSettings(refine=refine))
        return np.asarray(Image.open(tmp_path / "out" / "p00.png")).tolist()

    with pytest.raises(InputError, match="has no refinement"):
        mask(True)
    plain = mask(None)
    assert not commands.refine(run, settings=tiny_sam).helped
    assert mask(None) == plain != mask(True)
    record = json.loads((run / "refinement.json").read_text())
    (run / "refinement.json").write_text(json.dumps(record | {"helped": True}))
    assert mask(None) == mask(True) != mask(False)


def test_what_cannot_be_refined_is_refused(run, tiny_sam, tmp_path):
    with pytest.raises(InputError, match="is not the data"):
        commands.refine(run, discs(tmp_path / "other", count=8), tiny_sam)
    with pytest.raises(InputError, match="could not be loaded"):
        commands.refine(run, settings=RefineSettings(sam=str(tmp_path / "other")))
    commands.train(scenes(tmp_path / "scenes"), tmp_path / "rasters", "none", settings=QUICK)
    with pytest.raises(InputError, match="8-bit grey or RGB photos"):
        commands.refine(tmp_path / "rasters", settings=tiny_sam)


def test_a_run_cannot_make_predict_download_a_model(trained, run, tiny_sam, tmp_path, monkeypatch):
    commands.refine(run, settings=tiny_sam)
    record = json.loads((run / "refinement.json").read_text())
    record["settings"]["sam"] = "someone/something"
    (run / "refinement.json").write_text(json.dumps(record | {"helped": True}))
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("opened a connection"))
    with pytest.raises(InputError, match=r"needs someone/something.*--refine to download"):
        commands.predict(run, trained / "data" / "images", tmp_path / "out")


def test_a_full_disk_keeps_the_earlier_refinement(run, tiny_sam, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    commands.refine(run, settings=tiny_sam)
    before = {file: file.read_bytes() for file in run.iterdir()}
    monkeypatch.setattr("pathlib.Path.write_text", full)
    with pytest.raises(OSError, match="Free some space"):
        commands.refine(run, settings=tiny_sam.model_copy(update={"epochs": 1, "limit": 2}))
    assert {file: file.read_bytes() for file in run.iterdir()} == before
