"""The policies against torchvision's: the same actions, at the same amounts and rates, give the same pixels."""

from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageFilter

import augwise as aw
from tests.pictures import as_unit, smooth

tv = pytest.importorskip("torchvision.transforms.autoaugment")

SIZE = (48, 64)
IMAGE = smooth(*SIZE)
MOVES = ("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate")


def draws(op, count, image=IMAGE):
    pipe = aw.Compose([op], seed=0)
    return [pipe.draw(key=key, image=image).applied[0][1] for key in range(count)]


def runs(op, count, **targets):
    pipe = aw.Compose([op], seed=0, save_applied_params=True, ignore_index=255)
    for key in range(count):
        out = pipe(key=key, **{"image": IMAGE} | targets)
        yield out, out["applied_transforms"][0][1]


def by_torchvision(actions, image=IMAGE, mode="bilinear", fill=0):
    picture = Image.fromarray(image)
    for name, amount in actions:
        picture = tv._apply_op(picture, name, amount, tv.InterpolationMode(mode), [fill] * len(picture.getbands()))
    return np.asarray(picture)


def amounts(space, levels):
    """Every (name, amount) that torchvision can draw at these levels."""
    return {
        (name, sign * (float(values[level]) if values.ndim else 0.0))
        for name, (values, signed) in space.items()
        for level in levels
        for sign in ((1, -1) if signed else (1,))
    }


def assert_same_actions(ours, theirs):
    for some, others in (set(ours), theirs), (theirs, set(ours)):
        for name, amount in some:
            assert any(name == other and abs(amount - value) < 1e-3 for other, value in others), (name, amount)


@pytest.mark.parametrize("magnitude", [0, 9, 30])
def test_randaugment_draws_torchvisions_actions(magnitude):
    drawn = [log["actions"] for log in draws(aw.RandAugment(magnitude=magnitude), 1400)]
    assert {len(actions) for actions in drawn} == {2}
    actions = [action for pair in drawn for action in pair]
    assert_same_actions(actions, amounts(tv.RandAugment()._augmentation_space(31, SIZE), [magnitude]))
    assert all(150 < count < 250 for count in Counter(name for name, _ in actions).values())


def test_trivialaugment_draws_torchvisions_actions():
    actions = [log["actions"][0] for log in draws(aw.TrivialAugment(num_magnitude_bins=7), 3000)]
    assert_same_actions(actions, amounts(tv.TrivialAugmentWide()._augmentation_space(7), range(7)))
    assert aw.TrivialAugment().num_magnitude_bins == tv.TrivialAugmentWide().num_magnitude_bins


def test_autoaugment_draws_torchvisions_pairs_at_their_rates():
    theirs = tv.AutoAugment()
    space, expected = theirs._augmentation_space(10, SIZE), Counter()
    for (first, p, i), (second, q, j) in theirs.policies:
        a, b = ((name, 0 if k is None else round(float(space[name][0][k]), 2)) for name, k in [(first, i), (second, j)])
        for actions, chance in [((a, b), p * q), ((a,), p * (1 - q)), ((b,), (1 - p) * q), ((), (1 - p) * (1 - q))]:
            expected[actions] += chance / 25
    count = 10_000
    seen = Counter(tuple((n, round(abs(a), 2)) for n, a in log["actions"]) for log in draws(aw.AutoAugment(), count))
    for actions in seen | expected:
        assert abs(seen[actions] - count * expected[actions]) <= 4 * (count * expected[actions]) ** 0.5, actions


def test_each_action_gives_torchvisions_pixels_and_moves_the_mask():
    mask, seen = (IMAGE[..., 0] > 128).astype(np.uint8), set()
    for out, log in runs(aw.TrivialAugment(), 250, mask=mask):
        [(name, _)] = actions = log["actions"]
        seen.add(name)
        error = np.abs(out["image"].astype(int) - by_torchvision(actions))
        if name in MOVES:  # we blend with the fill along its edge, and Pillow doesn't
            assert np.quantile(error, 0.9) <= 1, actions
            assert (out["mask"] == by_torchvision(actions, mask, "nearest", 255)).mean() > 0.99, actions
        else:  # Pillow rounds down, and doesn't sharpen the outermost pixels
            assert error[1:-1, 1:-1].max() <= 2, actions
            assert np.array_equal(out["mask"], mask)
    assert len(seen) == 14


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
def test_deeper_images_change_as_bytes_do(dtype):
    limits = {"uint16": (0, 10_000), "int16": (-1024, 3071), "float32": (0, 1)}[dtype]
    plain, deep = (aw.Compose([aw.RandAugment(1, fill="0%")], seed=0, value_range=r) for r in (None, limits))
    for key in range(60):
        wanted = as_unit(plain(image=smooth(*SIZE, 7), key=key)["image"])
        assert np.abs(as_unit(deep(image=smooth(*SIZE, 7, dtype), key=key)["image"]) - wanted).mean() < 0.02


@pytest.mark.parametrize("all_ops", [True, False])
def test_augmix_draws_torchvisions_actions_and_weights(all_ops):
    logs = draws(aw.AugMix(all_ops=all_ops, shared_moves=False), 600)
    chains = [chain for log in logs for chain in log["chains"]]
    space = tv.AugMix(all_ops=all_ops)._augmentation_space(10, SIZE)
    assert_same_actions([action for chain in chains for action in chain], amounts(space, range(3)))
    assert set(map(len, chains)) == {1, 2, 3}
    assert np.mean([log["weights"] for log in logs], axis=0) == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6], abs=0.035)


def test_augmix_as_published_blends_torchvisions_chains():
    for out, log in runs(aw.AugMix(shared_moves=False, chain_depth=1), 20):
        wanted = sum(w * by_torchvision(chain) for w, chain in zip(log["weights"], [[], *log["chains"]], strict=True))
        assert np.quantile(np.abs(out["image"] - wanted), 0.85) < 2.5, log


def test_augmix_keeps_the_mask_on_its_object():
    mask = np.zeros(SIZE, np.uint8)
    mask[12:36, 20:44] = 1
    image, moved = np.dstack([40 + 60 * mask] * 3), 0
    for out, _ in runs(aw.AugMix(severity=5), 60, image=image, mask=mask):
        moved += not np.array_equal(out["mask"], mask)
        for label in (0, 1):  # a ghost of the square would put a second level under one label
            values = out["image"][..., 0][out["mask"] == label].astype(int)
            assert (np.abs(values - np.median(values)) <= 1).mean() > 0.8
    assert moved > 15


def test_imgaugs_randaugment_at_level_9():
    logs = draws(aw.ImgaugRandAugment(n=2, m=9), 1500, np.zeros((224, 224), np.uint8))
    both_ways = {"Rotate": 9, "ShearX": 0.09, "ShearY": 0.09, "TranslateX": 0.099 * 224, "TranslateY": 0.099 * 224}
    both_ways |= dict.fromkeys(["Color", "Contrast", "Brightness", "Sharpness"], 0.27)
    wanted = {(name, sign * amount) for name, amount in both_ways.items() for sign in (1, -1)}
    wanted |= {("Posterize", 7), ("Solarize", 180), ("Cutout", 0.1875)}
    wanted |= {(name, 0) for name in ["Identity", "AutoContrast", "Equalize", "Invert", "Blur", "Smooth"]}
    assert_same_actions([action for log in logs for action in log["actions"]], wanted)
    assert all(len({name for name, _ in log["actions"]}) == 2 for log in logs)
    assert {side for log in logs for side in log["crop"]} == set(range(10))
    assert np.mean([log["flip"] for log in logs]) == pytest.approx(0.5, abs=0.05)


def test_imgaugs_own_actions():
    image, seen = smooth(8, 8), set()  # too small for the crop to take a pixel
    for out, log in runs(aw.ImgaugRandAugment(n=1, m=12), 200, image=image):
        [(name, _)], before = log["actions"], np.ascontiguousarray(image[:, ::-1] if log["flip"] else image)
        if name in ("Blur", "Smooth"):
            wanted = np.asarray(Image.fromarray(before).filter(getattr(ImageFilter, name.upper())))
            assert np.abs(out["image"].astype(int) - wanted)[2:-2, 2:-2].max() <= 1
        elif name == "Cutout":
            changed = (out["image"] != before).any(axis=2)
            assert 1 <= changed.sum() <= 4 and (out["image"][changed] == 128).all()
        seen.add(name)
    assert len(seen) == 18


def test_a_level_past_the_last_is_refused():
    with pytest.raises(aw.InputError, match="magnitude must be below"):
        aw.RandAugment(magnitude=31)
