"""Reading a draw back, undoing it, and left and right under a mirror."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest

import augwise as aw

IMAGE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
MASK = np.random.default_rng(1).integers(0, 4, (24, 32), np.uint8)
SWAPPED = np.array([0, 2, 1, 3], np.uint8)


def test_the_parameters_read_back_rebuild_the_result():
    pipe = aw.Compose([aw.RandomCrop(16, 20), aw.HorizontalFlip(), aw.Rotate(p=1)], save_applied_params=True, seed=3)
    flips = set()
    for _ in range(8):
        out = pipe(image=IMAGE)
        drawn = dict(out["applied_transforms"])
        expected = IMAGE[drawn["RandomCrop"]["top"] :, drawn["RandomCrop"]["left"] :][:16, :20]
        expected = np.ascontiguousarray(expected[:, ::-1]) if "HorizontalFlip" in drawn else expected
        expected = cv2.warpAffine(expected, cv2.getRotationMatrix2D((9.5, 7.5), drawn["Rotate"]["limit"], 1), (20, 16))
        assert np.abs(out["image"] - expected.astype(int)).mean() < 1.5
        assert out["draw"].mirrored == ("HorizontalFlip" in drawn)
        assert pipe.draw(image=IMAGE, key=out["draw"].key).applied == out["applied_transforms"]
        np.testing.assert_array_equal(pipe(image=IMAGE, key=out["draw"].key)["image"], out["image"])
        flips.add(out["draw"].mirrored)
    assert flips == {False, True}


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, bool, np.float16, np.float32, np.float64])
def test_exact_moves_invert_exactly(dtype):
    pipe = aw.Compose([aw.D4(), aw.Pad((1, 2, 3, 4)), aw.RandomRotate90()], save_applied_params=True)
    values = (np.random.default_rng(0).random((24, 32, 2)) * 3).astype(dtype)
    for key in range(8):
        out = pipe(image=IMAGE, mask=values, key=key)
        back = out["draw"].invert(out["mask"])
        assert back.dtype == dtype
        np.testing.assert_array_equal(back, values)


def test_what_a_crop_never_showed_is_filled():
    draw = aw.Compose([aw.Crop(0, 0, 16, 24), aw.Resize(48, 48)], ignore_index=255).draw(image=IMAGE, key=0)
    scores, labels = np.full((48, 48), 0.25, np.float32), np.ones((48, 48), np.uint8)
    for prediction, fill, outside in (scores, None, np.nan), (scores, -1, -1), (labels, None, 255), (labels, 9, 9):
        back = draw.invert(prediction, fill)
        np.testing.assert_array_equal(back[:, :16], prediction[0, 0])
        np.testing.assert_array_equal(back[:, 16:], outside)


def test_no_fill_leaks_into_an_inverted_prediction():
    draw = aw.Compose([aw.Rotate((30, 30), p=1), aw.GridDistortion(p=1)]).draw(image=IMAGE, key=0)
    blank = np.isnan(draw.invert(np.ones((24, 32), np.float32)))
    np.testing.assert_array_equal(blank, draw.invert(np.ones((24, 32), np.uint8)) == 0)
    np.testing.assert_allclose(draw.invert(np.ones((24, 32), np.float32), fill=-5), np.where(blank, -5, 1), atol=1e-6)


def test_tensors_and_boxes_invert():
    torch = pytest.importorskip("torch")
    draw = aw.Compose([aw.HorizontalFlip(p=1), aw.Resize(48, 64)]).draw(image=IMAGE, key=0)
    logits = torch.randn(3, 48, 64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    expected = torch.nn.functional.avg_pool2d(logits.detach(), 2).flip(-1)
    torch.testing.assert_close(draw.invert(logits), expected, atol=1e-3, rtol=0)
    assert draw.invert_boxes(torch.tensor([[4, 8, 24, 99]])).tolist() == [[20, 4, 30, 24]]
    with pytest.raises(aw.InputError, match="prediction has shape"):
        draw.invert(logits[:, :24])


@pytest.mark.parametrize(
    ("ops", "mirrored"),
    [
        ([aw.HorizontalFlip(p=1)], True),
        ([aw.VerticalFlip(p=1)], True),
        ([aw.Transpose(p=1), aw.Perspective(p=1)], True),
        ([aw.HorizontalFlip(p=1), aw.VerticalFlip(p=1)], False),
        ([aw.RandomRotate90(turns=1), aw.Rotate((170, 170), p=1)], False),
    ],
)
def test_left_and_right_classes_swap_under_a_mirror(ops, mirrored):
    params = {
        "bbox_params": aw.BboxParams("coco", ["names", "ids"]),
        "keypoint_params": aw.KeypointParams("xy", ["at"]),
    }
    targets = {"image": IMAGE, "mask": MASK, "soft_mask": np.eye(4, dtype=np.float32)[MASK], "label": 1, "key": 0}
    targets |= {"bboxes": [[9, 9, 5, 5]], "names": ["left"], "ids": [1], "keypoints": [[12, 12]], "at": np.array([2])}
    plain = aw.Compose(ops, **params)(**targets)
    pipe = aw.Compose(ops, mirror_classes=[(1, 2), ("left", "right")], **params)
    out, order = pipe(**targets), SWAPPED if mirrored else np.arange(4)
    np.testing.assert_array_equal(out["mask"], order[plain["mask"]])
    np.testing.assert_array_equal(out["soft_mask"], plain["soft_mask"][..., order])
    assert (out["label"], out["at"][0], out["ids"]) == (order[1], order[2], [1])
    assert out["names"] == ["right" if mirrored else "left"]


def test_inverting_swaps_classes_back():
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[(1, 2)], save_applied_params=True)
    out, one_hot = pipe(image=IMAGE, mask=MASK), np.eye(4, dtype=np.float32)
    np.testing.assert_array_equal(out["draw"].invert(out["mask"]), MASK)
    np.testing.assert_array_equal(out["draw"].invert(one_hot[out["mask"]]), one_hot[MASK])


def test_labels_swap_in_every_form():
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[(1, 2)])
    for label, expected in (np.uint8(2), 1), (np.array([2]), [1]), ([0, 1, 0], [0, 0, 1]), (np.eye(3)[2], [0, 1, 0]):
        swapped = pipe(image=IMAGE, label=label)["label"]
        assert type(swapped) is type(label)
        np.testing.assert_array_equal(swapped, expected)
    out = pipe.batch([IMAGE] * 2, masks=[MASK] * 2, labels=[1, 3])
    assert out["labels"].tolist() == [2, 3]
    np.testing.assert_array_equal(out["masks"][1], SWAPPED[MASK[:, ::-1]])


def test_pairs_that_the_labels_cant_hold_are_refused():
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[(1, 300)])
    with pytest.raises(aw.InputError, match="uint8"):
        pipe(image=IMAGE, mask=MASK)
    with pytest.raises(aw.InputError, match="beyond the 4"):
        pipe(image=IMAGE, soft_mask=np.eye(4, dtype=np.float32)[MASK])


def test_paired_keypoints_trade_rows_with_their_further_columns():
    params = aw.KeypointParams("xy", ["names"], mirror_pairs=[(0, 1)], per_instance=3)
    faces = [[4, 5, "seen"], [10, 5, "guessed"], [7, 9, "seen"], [20, 6, "seen"], [26, 7, "seen"], [23, 9, "seen"]]
    targets = {"image": IMAGE, "keypoints": faces, "names": ["left eye", "right eye", "nose"] * 2}
    out = aw.Compose([aw.HorizontalFlip(p=1)], keypoint_params=params)(**targets)
    assert out["keypoints"][:3] == [[22, 5, "guessed"], [28, 5, "seen"], [25, 9, "seen"]]
    assert [row[:2] for row in out["keypoints"][3:]] == [[6, 7], [12, 6], [9, 9]]
    assert out["names"] == targets["names"]
    assert aw.Compose([aw.HorizontalFlip(p=1)] * 2, keypoint_params=params)(**targets)["keypoints"] == faces
    with pytest.raises(aw.InputError, match="per_instance"):
        aw.Compose([], keypoint_params=params)(image=IMAGE, keypoints=faces[:4], names="abcd")


def flipped(settings, **targets):
    return aw.Compose([aw.HorizontalFlip(p=1)], **settings)(image=IMAGE, **targets)


@pytest.mark.parametrize("kind", [list, np.array])
def test_label_fields_travel_with_paired_keypoints_unless_they_name_the_rows(kind):
    fields = {"visible": [2, 1, 2, 0], "names": list("lrnm"), "ids": [1, 2, 3, 4], "scores": [0.1, 0.2, 0.3, 0.4]}
    params = aw.KeypointParams("xy", list(fields), mirror_pairs=[(0, 1)])
    points = [[4, 5], [10, 5], [-7, 9], [7, 12]]  # the third is dropped
    given = {name: kind(values) for name, values in fields.items()}
    out = flipped({"keypoint_params": params, "mirror_classes": [(1, 2)]}, keypoints=points, **given)
    assert out["keypoints"] == [[22, 5], [28, 5], [25, 12]]
    assert [list(out[name]) for name in fields] == [[1, 2, 0], list("lrm"), [1, 2, 4], [0.2, 0.1, 0.4]]
    out = flipped({"keypoint_params": params.copy(naming_fields=["scores"])}, keypoints=points, **given)
    assert [list(out[name]) for name in fields] == [[1, 2, 0], list("rlm"), [2, 1, 4], [0.1, 0.2, 0.4]]


def test_a_fifth_column_is_no_class_where_label_fields_hold_the_classes():
    settings = {"bbox_params": aw.BboxParams("coco", ["classes"]), "mirror_classes": [(1, 2)]}
    out = flipped(settings, bboxes=[[1, 1, 4, 4, 1]], classes=[1])
    assert (out["bboxes"][0][4], out["classes"]) == (1, [2])


def test_a_batch_swaps_a_class_name_for_a_longer_one():
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], mirror_classes=[("left", "right")])
    assert pipe.batch([IMAGE], labels=["left"])["labels"].tolist() == ["right"]


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "targets.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
