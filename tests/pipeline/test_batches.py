import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import augwise as aw
from tests.pictures import speckled

IMAGES = [speckled(20 + i, 30 - i, seed=i) for i in range(6)]
MASKS = [image[..., 0] % 3 for image in IMAGES]
OPS = [aw.RandomResizedCrop((16, 18)), aw.Affine(rotate=(-30, 30)), aw.GaussNoise(), aw.GaussianBlur()]

# Sample i is all 40 * i, and so are its mask and label i: any mixture can be read off the pixels.
FLAT = np.broadcast_to(40.0 * np.arange(6)[:, None, None, None], (6, 16, 20, 3)).astype(np.float32)
FLAT_MASKS, LABELS = (FLAT[..., 0] / 40).astype(np.uint8), np.arange(6)
SHARING = [aw.MixUp(p=1), aw.CutMix(p=1), aw.RICAP(p=1), aw.Mosaic(p=1), aw.Mosaic((3, 2), p=1), aw.CopyPaste(p=1)]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("ending", [[], [aw.Normalize(), aw.ToTensorV2()]])
def test_sample_i_of_a_batch_is_the_single_call_with_key_i(threads, ending):
    pipe = aw.Compose(OPS + ending, seed=3)
    batch = pipe.batch(images=IMAGES, masks=MASKS, labels=list("abcdef"), key=7, threads=threads)
    assert list(batch["labels"]) == list("abcdef")
    for i, (image, mask) in enumerate(zip(IMAGES, MASKS, strict=True)):
        single = pipe(image=image, mask=mask, key=(7, i))
        assert np.array_equal(batch["images"][i], single["image"])
        assert np.array_equal(batch["masks"][i], single["mask"])


def test_an_nchw_tensor_comes_back_as_one():
    pipe, images = aw.Compose(OPS), np.stack([speckled(20, 20, seed=i) for i in range(3)])
    result = pipe.batch(torch.from_numpy(images).permute(0, 3, 1, 2), torch.from_numpy(images[..., 0]), key=0)
    expected = pipe.batch(images, images[..., 0], key=0)
    assert result["images"].is_contiguous()
    assert np.array_equal(result["images"].permute(0, 2, 3, 1), expected["images"])
    assert np.array_equal(result["masks"], expected["masks"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"images": IMAGES}, "must come out alike"),
        ({"images": []}, "not empty"),
        ({"image": IMAGES}, "Did you mean 'images'"),
        ({"images": IMAGES[0]}, "may be a single image"),
        ({"images": torch.zeros(3, 8, 8)}, "may be a single image"),
        ({"images": FLAT[:2], "labels": [[1], [1, 2]]}, "all of one length"),
        ({"images": FLAT, "bboxes": []}, "one sample at a time"),
        ({"images": FLAT, "threads": "2"}, "threads must be"),
        ({"images": IMAGES, "masks": MASKS[1:]}, "masks must have as many"),
        ({"images": IMAGES, "mask": MASKS}, "Did you mean 'masks'"),
    ],
)
def test_a_bad_batch_is_refused(arguments, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Compose([aw.HorizontalFlip()]).batch(**arguments)


@pytest.mark.parametrize("op", SHARING, ids=repr)
def test_labels_and_masks_say_what_the_pixels_hold(op):
    pipe, changed = aw.Compose([op], num_classes=6), 0
    for key in range(8):
        result = pipe.batch(FLAT, FLAT_MASKS, LABELS, key=key)
        masks = result["masks"] @ np.arange(6) if pipe.blends else result["masks"]
        assert result["masks"].dtype == (np.float32 if pipe.blends else np.uint8)
        np.testing.assert_allclose(result["images"][..., 0], 40.0 * masks, atol=1e-3)
        assert result["labels"].dtype == np.float32
        np.testing.assert_allclose(result["labels"].sum(axis=1), 1, atol=1e-5)
        np.testing.assert_allclose(
            40 * result["labels"] @ np.arange(6), result["images"].mean(axis=(1, 2, 3)), atol=0.01
        )
        changed += not np.array_equal(result["images"], FLAT)
    assert changed == 8


def test_sample_pairing_averages_the_image_and_keeps_its_labels():
    result = aw.Compose([aw.SamplePairing(p=1)]).batch(FLAT[[0, 5]], FLAT_MASKS[[0, 5]], [0, 5])
    assert (result["images"] == 100).all()
    assert np.array_equal(result["masks"], FLAT_MASKS[[0, 5]])
    assert result["labels"].tolist() == [0, 5]


def test_the_kind_of_labels_never_depends_on_the_draw():
    result = aw.Compose([aw.MixUp(p=1e-9), aw.ToTensorV2()]).batch(FLAT, FLAT_MASKS, LABELS, num_classes=6)
    assert torch.equal(result["labels"], torch.eye(6))
    assert result["masks"].shape == (6, 6, 16, 20)


def test_ignored_pixels_and_nodata_stay_so_in_a_blend():
    images, masks = FLAT[1:3].copy(), FLAT_MASKS[1:3].copy()
    images[0, 0, 0], masks[0, 1, 1] = np.nan, 255
    result = aw.Compose([aw.MixUp(p=1)], ignore_index=255, num_classes=3).batch(images, masks)
    assert np.argwhere(np.isnan(result["images"][..., 0])).tolist() == [[0, 0, 0]]
    assert np.argwhere(result["masks"].sum(axis=3) < 0.99).tolist() == [[0, 1, 1], [1, 1, 1]]
    assert not result["masks"][:, 1, 1].any()


def test_mixing_never_vanishes_in_silence():
    pipe = aw.Compose([aw.HorizontalFlip(), aw.Compose([aw.OneOf([aw.MixUp(), aw.CutMix()])])])
    with pytest.raises(aw.InputError, match=r"MixUp mixes samples.*pipe.batch.*pipe.per_sample.*pipe.collate"):
        pipe(image=FLAT[0])
    with pytest.raises(aw.InputError, match="give num_classes"):
        pipe.batch(FLAT, labels=LABELS)
    with pytest.raises(aw.InputError, match="labels hold 5, which is neither a class below num_classes=5"):
        pipe.batch(FLAT, labels=LABELS, num_classes=5)


def test_a_batch_with_mixing_is_the_single_calls_wherever_nothing_mixed():
    pipe = aw.Compose([aw.Compose([*OPS, aw.CutMix(p=1e-9)]), aw.Normalize(0, 1)])
    batch = pipe.batch(IMAGES, key=1)["images"]
    for i, image in enumerate(IMAGES):
        np.testing.assert_allclose(batch[i], pipe.per_sample(image=image, key=(1, i))["image"] / 255, rtol=1e-6)


@pytest.mark.parametrize("as_pairs", [False, True])
def test_per_sample_and_collate_mix_in_a_dataloader(as_pairs):
    pipe = aw.Compose([aw.Resize(8, 8), aw.MixUp(p=1), aw.Normalize(0, 1, 40), aw.ToTensorV2()], num_classes=6)
    samples = [pipe.per_sample(image=image, label=label) for image, label in zip(FLAT, LABELS, strict=True)]
    samples = [tuple(sample.values()) for sample in samples] if as_pairs else samples
    [batch] = DataLoader(samples, batch_size=6, collate_fn=pipe.collate)
    images, labels = batch if as_pairs else (batch["images"], batch["labels"])
    assert images.shape == (6, 3, 8, 8)
    assert not torch.equal(labels, torch.eye(6))
    torch.testing.assert_close(labels @ torch.arange(6.0), images.mean(dim=(1, 2, 3)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("settings", [{}, {"value_range": (0, 255), "nodata": 0}])
@pytest.mark.parametrize("nested", [False, True])
def test_collate_keeps_the_units_where_normalize_comes_before_the_mixing(settings, nested):
    ops = [aw.HorizontalFlip(p=1), aw.Normalize(), aw.ToTensorV2(), aw.Resize(8, 8), aw.MixUp(p=1), aw.InvertImg(p=1)]
    pipe = aw.Compose([aw.Compose(ops)] if nested else ops, num_classes=3, **settings)
    image, mask = IMAGES[0] // 2, MASKS[0][..., None]  # blending a sample with its copy changes nothing
    result, expected = pipe.collate([pipe.per_sample(image=image, mask=mask)] * 2), pipe.batch([image] * 2, [mask] * 2)
    torch.testing.assert_close(result, expected, atol=1e-4, rtol=0)


def test_one_of_may_choose_not_to_mix():
    pipe = aw.Compose([aw.OneOf([aw.MixUp(), aw.NoOp()], p=1)], num_classes=6)
    own = np.array([pipe.batch(FLAT, labels=LABELS, key=key)["labels"].diagonal() for key in range(10)])
    assert 0.3 < (own == 1).mean() < 0.7


def test_class_numbers_are_never_blended_as_if_they_were_probabilities():
    pipe, floats = aw.Compose([aw.MixUp(p=1)]), FLAT_MASKS[..., None].astype(np.float32)
    as_numbers = pipe.batch(FLAT, FLAT_MASKS, key=0, num_classes=6)["masks"]
    assert np.array_equal(pipe.batch(FLAT, floats, key=0, num_classes=6)["masks"], as_numbers)
    for targets in {"masks": floats}, {"masks": FLAT.astype(np.uint8)}, {"labels": np.c_[LABELS, LABELS]}:
        with pytest.raises(aw.InputError, match=r"don't lie in 0\.\.1"):
            pipe.batch(FLAT, **targets)
    with pytest.raises(aw.InputError, match="num_classes must be a whole number"):
        pipe.batch(FLAT, labels=LABELS, num_classes=5.5)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([], "at least one"),
        ([{"image": IMAGES[0], "path": "a.png"}], "Take 'path' out"),
        ([{"image": IMAGES[0]}, {"image": IMAGES[0], "label": 1}], "Take 'label' out"),
    ],
)
def test_collate_refuses_what_it_cant_stack(samples, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Compose([aw.CutMix()]).collate(samples)


def test_collate_without_mixing_only_stacks():
    pipe = aw.Compose([*OPS, aw.Normalize(), aw.ToTensorV2()])
    samples = [pipe.per_sample(image=image, mask=mask) for image, mask in zip(IMAGES, MASKS, strict=True)]
    assert torch.equal(pipe.collate(samples)["images"], torch.stack([sample["image"] for sample in samples]))


def test_a_training_frame_resizes_back_before_it_mixes():
    recipe = aw.Compose([aw.Transpose(), aw.CutMix(p=1), aw.Normalize(), aw.ToTensorV2()], name="mine")
    framed = aw.recipes.in_frame(recipe, (12, 16))
    images = framed.batch(IMAGES)["images"]
    assert (images.shape, images.dtype, framed.name) == ((6, 12, 16, 3), np.uint8, "mine")


def test_a_training_frame_leaves_units_to_the_model():
    recipe = aw.Compose([aw.Compose([aw.HorizontalFlip()], nodata=0, value_range=(0, 9))], rgb=(2, 1, 0))
    whole = aw.Compose([aw.recipes.in_frame(recipe, (8, 8)), aw.Normalize()])
    assert (whole.nodata, whole.value_range, whole.rgb) == (None, None, None)


def test_a_batch_can_be_normalised_image_by_image():
    images = aw.Compose([aw.Resize(9, 9), aw.Normalize(normalization="image")]).batch(IMAGES)["images"]
    np.testing.assert_allclose(images.std(axis=(1, 2, 3)), 1, rtol=1e-5)
