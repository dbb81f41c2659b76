"""The pages about ops and recipes say what the code does."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import augwise as aw
from augwise.ops.base import CATALOGUE
from docs import make_reference

DOCS = Path(make_reference.__file__).parent


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def test_the_reference_is_current():
    assert page("ops.md") == make_reference.text(), "Run python docs/make_reference.py"


def test_the_reference_has_its_pictures_and_can_make_them():
    assert {DOCS / link for link in re.findall(r"\((ops/.*?)\)", page("ops.md"))} == set((DOCS / "ops").iterdir())
    assert sum(path.stat().st_size for path in (DOCS / "ops").iterdir()) < 1_000_000
    photo = np.asarray(Image.open(DOCS / "ops" / "photo.png"))
    untouched = make_reference.picture(aw.NoOp, photo)
    for op in filter(make_reference.pictured, make_reference.catalogue()):
        assert make_reference.picture(op, photo) != untouched, op


@pytest.fixture
def own_catalogue():
    before = dict(CATALOGUE)
    yield
    CATALOGUE.clear()
    CATALOGUE.update(before)


def test_the_page_on_writing_ops_runs(tmp_path, monkeypatch, own_catalogue):
    monkeypatch.chdir(tmp_path)
    code = blocks("writing-ops.md", "python")
    assert len(code) == 3 and len(code[0].splitlines()) <= 20
    exec("\n".join(code), {"__name__": __name__})


def test_the_page_on_recipes_lists_each_and_its_example_runs(tmp_path):
    assert set(re.findall(r"^\| `(.*?)` \|", page("recipes.md"), re.MULTILINE)) | {
        f"derm-{family}" for family in ("geometric", "photometric", "noise", "all")
    } == set(aw.recipes.names())
    (tmp_path / "example.yaml").write_text(blocks("recipes.md", "yaml")[0])
    pipe = aw.load(tmp_path / "example.yaml")
    assert pipe(image=np.zeros((16, 16, 3), np.uint8))["image"].shape[2] == 3  # its derm-noise may crop


def test_the_page_on_pipelines_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = blocks("pipelines.md", "python")
    assert code
    exec("\n".join(code), {})


def test_the_migration_page_spells_ops_that_exist():
    exec(blocks("migration.md", "python")[0], {})
    from_imgaug = page("migration.md").split("## From imgaug")[1].split("\n## ")[0]
    spelled = re.findall(r"^\| `.*?` \| `(.*?)` \|", from_imgaug, re.MULTILINE)
    assert len(spelled) > 20
    for text in spelled:
        pipe = aw.Compose([eval(text, dict(vars(aw)))])
        assert pipe(image=np.zeros((32, 32, 3), np.uint8))["image"].shape == (32, 32, 3)
