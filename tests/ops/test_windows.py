"""Random crops: which windows they draw, and that they show them."""

import albumentations as A
import cv2
import numpy as np
import pytest

import augwise as aw

IMAGE = np.random.default_rng(0).random((60, 84), np.float32)
PLACES = np.dstack(np.meshgrid(np.arange(84), np.arange(60))).astype(np.uint8)
BOXES = np.array([[20.5, 15, 40, 30], [35, 25, 60, 44.5]])


def windows(op, count=300, image=IMAGE, settings=None, **targets):
    """The left, top, right and bottom that the op draws, for many keys."""
    pipe = aw.Compose([op], bbox_params={"format": "pascal_voc"}, **settings or {})
    return np.array([pipe.draw(image=image, key=key, **targets).applied[0][1]["window"] for key in range(count)])


def their_windows(op, count=300, **targets):
    pipe = A.ReplayCompose([op], bbox_params=A.BboxParams("pascal_voc") if "bboxes" in targets else None)
    pipe.set_random_seed(0)
    return np.array(
        [pipe(image=IMAGE, **targets)["replay"]["transforms"][0]["params"]["crop_coords"] for _ in range(count)]
    )


def spot(*where, value=1):
    mask = np.zeros((60, 84), np.uint8)
    mask[where] = value
    return mask


@pytest.mark.parametrize(
    ("name", "arguments", "targets"),
    [
        ("RandomResizedCrop", {"size": (16, 16)}, {}),
        ("RandomSizedCrop", {"min_max_height": (20, 50), "size": (16, 16), "w2h_ratio": 1.5}, {}),
        ("CropNonEmptyMaskIfExists", {"height": 20, "width": 30}, {"mask": spot(slice(5, 9), slice(40, 60))}),
        ("CropNonEmptyMaskIfExists", {"height": 20, "width": 30}, {"mask": spot(value=0)}),
        ("BBoxSafeRandomCrop", {}, {"bboxes": BOXES}),
        ("BBoxSafeRandomCrop", {"erosion_rate": 0.5}, {"bboxes": BOXES[:0]}),
        ("RandomSizedBBoxSafeCrop", {"height": 16, "width": 16, "erosion_rate": 0.6}, {"bboxes": BOXES}),
    ],
)
def test_windows_are_spread_like_albumentations(name, arguments, targets):
    ours, theirs = (
        windows(getattr(aw, name)(**arguments), **targets),
        their_windows(getattr(A, name)(**arguments), **targets),
    )
    # Three standard errors, and the pixel by which Albumentations rounds into the boxes.
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.25 * theirs.std(axis=0) + 1).all()
    np.testing.assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.2)


@pytest.mark.parametrize(
    ("op", "size"),
    [
        (aw.RandomResizedCrop((70, 90), scale=(0.5, 1)), (70, 90)),
        (aw.RandomResizedCrop(scale=(0.8, 1)), (60, 84)),
        (aw.RandomSizedCrop((30, 50), (40, 45)), (40, 45)),
        (aw.RandomSizedBBoxSafeCrop(50, 50), (50, 50)),
        (aw.RelativeCrop((0.7, 1), resize_to=(1, 1)), (60, 84)),
    ],
)
def test_the_window_is_stretched_as_opencv_does(op, size):
    ((left, top, right, bottom),) = windows(op, 1, bboxes=BOXES)
    out = aw.Compose([op], bbox_params={"format": "pascal_voc"})(image=IMAGE, bboxes=BOXES, key=0)
    np.testing.assert_allclose(out["image"], cv2.resize(IMAGE[top:bottom, left:right], size[::-1]), atol=1e-3)


def test_random_crop_reaches_every_place():
    pipe = aw.Compose([aw.RandomCrop(58, 81)])
    corners = {tuple(pipe(image=PLACES, key=key)["image"][0, 0]) for key in range(100)}
    assert corners == {(x, y) for x in range(4) for y in range(3)}


def test_safe_crops_never_cut_a_box_even_after_other_moves():
    ops = [aw.Transpose(p=1), aw.BBoxSafeRandomCrop()]
    pipe = aw.Compose(ops, bbox_params=aw.BboxParams("pascal_voc", min_visibility=1))
    assert all(len(pipe(image=IMAGE, bboxes=BOXES, key=key)["bboxes"]) == 2 for key in range(200))


def test_the_mask_crop_finds_the_one_pixel_that_counts():
    ignored = spot(slice(0, 20), value=255) + spot(slice(20, 30), value=7)
    mask = np.dstack([ignored + spot(50, 70), spot(slice(0, 9))])
    crop = aw.CropNonEmptyMaskIfExists(8, 8, ignore_values=[7], ignore_channels=[1])
    pipe = aw.Compose([aw.Rotate((180, 180), p=1), crop], ignore_index=255)
    for key in range(30):
        assert pipe(image=IMAGE, masks=[mask * 0, mask], key=key)["masks"][1].sum() == 1


def test_a_further_image_gets_the_same_mask_crop():
    pipe = aw.Compose([aw.CropNonEmptyMaskIfExists(8, 8)], additional_targets={"after": "image"})
    out = pipe(image=IMAGE, after=IMAGE, mask=spot(slice(20, 40)))
    np.testing.assert_array_equal(out["after"], out["image"])


def test_relative_crops_take_their_shares():
    assert windows(aw.RelativeCrop(0.1, 1, "center"), 1).tolist() == [[0, 27, 84, 33]]
    drawn = windows(aw.RelativeCrop((0.7, 1)))
    across, down = ((drawn[:, 2:] - drawn[:, :2]) / (84, 60)).T
    np.testing.assert_allclose(across, down, atol=0.015)
    np.testing.assert_allclose([down.min(), down.mean(), down.max()], [0.7, 0.85, 1], atol=0.015)


@pytest.mark.parametrize("shape", [(100, 150), (150, 100), (150, 20), (1, 1), (2, 300)])
def test_squares_fit_any_image(shape):
    image, op = np.zeros(shape, np.uint8), aw.RelativeCrop((0.4, 1), "square", resize_to=(0.4, 1))
    assert aw.Compose([op])(image=image)["image"].shape == (round(0.4 * shape[0]) or 1, shape[1])
    least, most = min(round(0.4 * shape[0]) or 1, shape[1]), min(shape)
    for crop in op, aw.RandomSizedCrop((round(0.4 * shape[0]) or 1, shape[0]), (8, 8)):
        drawn = windows(crop, image=image)
        across, down = (drawn[:, 2:] - drawn[:, :2]).T
        np.testing.assert_array_equal(across, down)
        np.testing.assert_allclose([down.min(), down.max()], [least, most], atol=1)
        assert (drawn >= 0).all()
        assert (drawn[:, 2:] <= shape[::-1]).all()


def test_crop_and_pad_draws_each_side_and_scales_with_the_frame():
    def sides(op, **settings):
        pipe = aw.Compose([op], **settings)
        return np.array([pipe.draw(image=IMAGE, key=key).applied[0][1]["sides"] for key in range(60)])

    apart = sides(aw.CropAndPad(px=(-3, 0)), frame=42)
    assert set(apart.ravel()) == {-6, -4, -2, 0}
    assert np.ptp(apart, axis=1).any()
    assert not np.ptp(sides(aw.CropAndPad(px=(-3, 3), sample_independently=False)), axis=1).any()
    assert aw.Compose([aw.CropAndPad(px=-100, keep_size=False)])(image=PLACES)["image"].tolist() == [[[42, 30]]]


def test_the_mask_crop_works_on_batches():
    out = aw.Compose([aw.CropNonEmptyMaskIfExists(8, 8)]).batch([IMAGE] * 3, [spot(row, 40) for row in (0, 30, 59)])
    assert out["masks"].sum(axis=(1, 2)).tolist() == [1, 1, 1]
