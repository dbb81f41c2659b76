"""Each tutorial, and the README, followed from top to bottom on generated data."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import augwise as aw
from tests.docs.pages import ROOT, follow
from tests.train.drawn_sets import disc, discs, painted, save, save_raster


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_several_annotators_to_a_submission(capsys):
    rng = np.random.default_rng(0)
    for number, split in enumerate(["train"] * 24 + ["valid"] * 6 + ["test"] * 2):
        name, lesion = f"IMG_ENC{number // 2:05}_{number % 2:05}", disc(rng, (40, 48)).astype(np.uint8)
        save(Path(f"mediqa/images_final/images_{split}/{name}.jpg"), painted(rng, lesion))
        for annotator in rng.choice(4, 3, replace=False) if split != "test" else ():
            simulated = np.roll(lesion, annotator, axis=1)
            save(Path(f"mediqa/dermavqa-segmentations/{split}/{name}_mask_ann{annotator}.tiff"), simulated)

    follow("docs/tutorials/dermatology.md")

    printed = capsys.readouterr().out
    assert "grouped by the case" in printed and "ann0 and ann1" in printed and "jaccard_meanofmax" in printed
    assert Path("study/report.html").exists() and len(list(Path("valid/overlays").iterdir())) == 6
    with zipfile.ZipFile("submission.zip") as submission:
        names = [name for name in submission.namelist() if not name.endswith("/")]
        assert names == [f"masks_preds/IMG_ENC00015_0000{number}_mask_sys.tiff" for number in (0, 1)]
        mask = np.asarray(Image.open(submission.open(names[0])))
    assert mask.shape == (40, 48) and set(np.unique(mask)) <= {0, 1}


def test_from_one_scene_to_a_map():
    rng = np.random.default_rng(0)
    classes = np.kron(rng.integers(1, 4, (20, 20), np.uint8), np.ones((8, 8), np.uint8))
    colours = painted(rng, classes).astype(np.int16) * 30
    pixels = np.dstack([colours, colours[..., :2] + 100])
    pixels[:10, :20] = -9999
    save_raster(Path("site/landsat.tif"), pixels, nodata=-9999)
    save_raster(Path("site/strata.tif"), classes[..., None])

    follow("docs/tutorials/remote-sensing.md")

    made = aw.read_mask("maps/landsat.tif")
    assert ((made == 255) == (pixels[..., 0] == -9999)).all() and set(np.unique(made)) <= {1, 2, 3, 255}
    assert aw.read_image("maps/probabilities/landsat.tif").shape == (160, 160, 3)
    assert Path("maps/overlays/landsat.tif").exists() and "forest" in Path("run/scores.json").read_text()


def test_a_loop_ported_from_albumentations(capsys):
    import albumentations

    discs(Path("photos"), count=8)
    albumentations.save(albumentations.Compose([albumentations.Transpose()]), "old.json")

    names = follow("docs/tutorials/pytorch-loop.md")

    assert names["loss"].isfinite() and names["masks"].unique().tolist() == [0, 1]
    assert len(names["mirrorless"]) == 5 and aw.load("mine.yaml") == names["transform"]
    assert Path("sheet.png").exists() and "- Transpose" in capsys.readouterr().out


def test_its_first_block_is_albumentations_code_but_for_the_imports():
    page = (ROOT / "docs/tutorials/pytorch-loop.md").read_text(encoding="utf-8")
    block = page.split("```python\n")[1].split("```")[0]
    names = {}
    exec("\n".join(line.rpartition("# was: ")[2] for line in block.splitlines()), names)
    assert type(names["transform"]).__module__.startswith("albumentations")
    assert names["transform"](image=np.zeros((40, 48, 3), np.uint8))["image"].shape == (3, 128, 128)


def test_the_readme():
    discs(Path("photos"), count=12)
    shutil.copytree("photos/images", "new")

    names = follow("README.md", image=aw.read_image("photos/images/p00.png"), mask=aw.read_mask("photos/masks/p00.png"))

    assert json.loads(Path("out/summary.json").read_text())["baseline"] == "none"
    assert all(Path("out", name).exists() for name in ("report.html", "recipe.yaml", "model"))
    assert len(list(Path("masks").iterdir())) == 12 and names["out"]["mask"].shape == (224, 224)
