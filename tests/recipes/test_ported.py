"""Files that Albumentations saved load at the strength that they had there. saved/make.py wrote and measured them."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import augwise as aw
from tests.recipes.saved.make import IMAGE, strength

SAVED = Path(__file__).with_name("saved")
VERSIONS = ["1.3.1", "1.4.10", "1.4.24", "2.0.8"]
# Where the migration page says that the strength differs.
DIFFERENT = {"RandomFog": VERSIONS[:3], "ISONoise": VERSIONS[1:], "Erasing": VERSIONS[2:], "Perspective": VERSIONS[2:]}


@pytest.mark.parametrize("version", VERSIONS)
def test_every_shared_op_keeps_its_strength(version):
    pipe = aw.load(SAVED / f"{version}.json")
    assert pipe == aw.load(SAVED / f"{version}.yaml")
    assert (pipe.bbox_params.format, pipe.keypoint_params.format) == ("coco", "xy")
    measured, off = json.loads((SAVED / f"{version}.strengths.json").read_text()), {}
    for op, (name, theirs) in zip(pipe.transforms, measured.items(), strict=True):
        change, error, *size = strength(aw, op, draws=60, seed=0)
        close = abs(change - theirs[0]) <= 3.5 * np.hypot(error, theirs[1]) + 0.1 * theirs[0]
        if version not in DIFFERENT.get(name, ()) and not (close and size == pytest.approx(theirs[2:], rel=0.07)):
            off[name] = change, *size, theirs
    assert not off


def node(name, *members, **given):
    return {"__class_fullname__": name, **given} | ({"transforms": list(members)} if members else {})


@pytest.fixture
def load(tmp_path):
    def loaded(version, transform):
        (tmp_path / "old.yaml").write_text(yaml.safe_dump({"__version__": version, "transform": transform}))
        return aw.load(tmp_path / "old.yaml").replace(seed=0)

    return loaded


def rates(pipe):
    fired = [name for key in range(1000) for name, _ in pipe.draw(key=key, image=IMAGE).applied]
    return pytest.approx({name: fired.count(name) / 1000 for name in set(fired)}, abs=0.06)


@pytest.mark.parametrize("kind", ["json", "yaml"])
def test_a_file_from_the_installed_library_gives_its_tensors(kind, tmp_path):
    A = pytest.importorskip("albumentations")
    theirs = A.Compose([A.CenterCrop(20, 30), A.VerticalFlip(p=1), A.Normalize(), A.ToTensorV2()], seed=3)
    A.save(theirs, tmp_path / f"saved.{kind}", data_format=kind)
    ours = aw.load(tmp_path / f"saved.{kind}")
    assert np.allclose(ours(image=IMAGE)["image"], theirs(image=IMAGE)["image"], atol=1e-5)


@pytest.mark.parametrize("given", [{"var_limit": [10, 50], "mean": 0}, {}])
def test_old_noise_is_three_to_seven_grey_levels(load, given):
    pipe, grey = load("1.3.1", node("GaussNoise", p=1, **given)), np.full((40, 40, 3), 128, np.uint8)
    deviations = [pipe(image=grey, key=key)["image"].std() for key in range(100)]
    assert 3 < min(deviations) < 3.5 and 6.7 < max(deviations) < 7.3


@pytest.mark.parametrize(("version", "measured_there"), [("1.3.1", 7.7), ("1.4.24", 10.2)])
def test_old_fog_stays_thin(load, version, measured_there):
    pipe, black = load(version, node("RandomFog", alpha_coef=0.08, p=1)), np.zeros((224, 224, 3), np.uint8)
    assert np.mean([pipe(image=black, key=key)["image"] for key in range(60)]) == pytest.approx(measured_there, rel=0.4)


def test_a_variance_for_floats_stays_in_their_units(load):
    assert load("1.3.1", node("GaussNoise", var_limit=[0.01, 0.04])).transforms[0].std_range == (0.1, 0.2)


def test_a_default_mask_fill_gives_way_to_ignore_index_but_a_chosen_one_stays(load):
    def labels(op):
        pipe = load("2.0.8", op).replace(ignore_index=255)
        return set(np.unique(pipe(image=IMAGE, mask=np.full(IMAGE.shape[:2], 3, np.uint8))["mask"]))

    assert labels(node("Rotate", limit=[30, 30], fill_mask=0.0, p=1)) == {3, 255}
    assert labels(node("Rotate", limit=[30, 30], fill_mask=7.0, p=1)) == {3, 7}
    assert labels(node("CoarseDropout", fill_mask=0.0, p=1)) == {3, 0}


@pytest.mark.parametrize(("version", "turns"), [("1.1.0", (-20, -10)), ("1.2.1", (10, 20))])
def test_the_oldest_affine_turned_clockwise(load, version, turns):
    assert load(version, node("Affine", rotate=[10, 20])).transforms[0].rotate == turns


def test_a_trimmed_file_has_its_versions_border(load):
    assert load("1.3.1", node("albumentations.augmentations.Rotate")).transforms[0].border_mode == "reflect_101"
    assert load("2.0.8", node("Rotate")).transforms[0].border_mode == "constant"


def test_always_apply_survives_a_skipped_pipeline_and_is_no_weight(load):
    always, plain = node("VerticalFlip", always_apply=True, p=0.1), node("HorizontalFlip", always_apply=False, p=0.9)
    assert rates(load("1.3.1", node("Compose", always, plain, p=0.5))) == {"VerticalFlip": 1, "HorizontalFlip": 0.45}
    assert rates(load("1.3.1", node("OneOf", always, plain, p=1))) == {"VerticalFlip": 0.1, "HorizontalFlip": 0.9}


def test_someof_takes_p_as_its_version_did(load):
    some = node("SomeOf", node("VerticalFlip", p=0.1), node("HorizontalFlip", p=0.3), n=2, replace=True, p=1)
    assert rates(load("1.3.1", some)) == {"VerticalFlip": 0.5, "HorizontalFlip": 1.5}
    assert rates(load("2.0.8", some)) == {"VerticalFlip": 0.1, "HorizontalFlip": 0.3}


@pytest.mark.parametrize(
    ("version", "transform", "message"),
    [
        ("2.0.8", node("Compose", node("RandomSunFlare")), "no counterpart of Albumentations' RandomSunFlare"),
        ("1.4.10", node("MixUp", alpha=0.4), "no counterpart of Albumentations' MixUp"),
        ("2.0.8", node("Lambda", __name__="mine"), "no counterpart of Albumentations' Lambda"),
        ("2.0.8", node("Rotate", wobble=2), "Rotate has no argument 'wobble'"),
        ("2.0.8", node("Rotate", mask_interpolation=1), "mask_interpolation"),
        ("1.3.1", node("CropAndPad", px=2, pad_cval=[0, 255]), "CropAndPad draws its fill"),
        ("2.0.8", node("Equalize", mask=[[1]]), "Equalize has a mask"),
        ("2.0.8", node("SelectiveChannelTransform", node("Blur")), "doesn't save the bands"),
        ("1.3.1", node("SomeOf", node("Blur", p=1), node("CLAHE"), n=2, replace=False), "without replacement"),
        ("1.3.1", node("GaussNoise", var_limit="high"), "GaussNoise is not as Albumentations saves it"),
        ("1.3.1", node("OneOf"), "OneOf is not as Albumentations saves it"),
        ("1.3.1", {"p": 1}, "needs its __class_fullname__"),
        ("2.1.0", node("Blur"), "up to 2.0.8"),
        (None, node("Blur"), "__version__ is missing"),
    ],
)
def test_what_cant_be_honoured_is_refused_by_name(load, version, transform, message):
    with pytest.raises(aw.InputError, match=f"old.yaml.*{message}"):
        load(version, transform)


@pytest.mark.parametrize(
    ("op", "old", "new"),
    [
        (aw.GaussNoise, "var_limit", "std_range, which is sqrt"),
        (aw.CoarseDropout, "max_holes", r"num_holes_range=\(min_holes, max_holes\)"),
        (aw.Rotate, "mask_value", "fill_mask"),
        (aw.RandomResizedCrop, "height", r"size=\(height, width\)"),
        (aw.Blur, "always_apply", "p=1"),
    ],
)
def test_an_old_argument_in_python_names_the_new_one(op, old, new):
    with pytest.raises(aw.InputError, match=f"{old}.*Albumentations 1.x. Use {new}"):
        op(**{old: 1})
