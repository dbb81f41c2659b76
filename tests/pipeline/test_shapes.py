"""Boxes and keypoints: containers, filters and bad input."""

import albumentations as A
import cv2
import numpy as np
import pytest
import shapely.affinity
from scipy.ndimage import map_coordinates

import augwise as aw

IMAGE = np.zeros((100, 100, 3), np.uint8)


def boxes_after(ops, boxes, box_format="pascal_voc", **params):
    return aw.Compose(ops, bbox_params=aw.BboxParams(box_format, **params))(image=IMAGE, bboxes=boxes, key=0)["bboxes"]


def points_after(ops, points, point_format="xy", image=IMAGE, **params):
    pipe = aw.Compose(ops, keypoint_params=aw.KeypointParams(point_format, **params))
    return pipe(image=image, keypoints=points, key=0)["keypoints"]


@pytest.mark.parametrize("box_format", ["pascal_voc", "coco", "yolo", "albumentations"])
@pytest.mark.parametrize(
    "filters",
    [{}, {"min_visibility": 0.6}, {"min_area": 500}, {"min_width": 18, "min_height": 12}],
    ids=str,
)
def test_filters_match_albumentations(box_format, filters):
    rng = np.random.default_rng(0)
    low, sides = rng.uniform(0.01, 0.6, (60, 2)), rng.uniform(0.05, 0.39, (60, 2))
    boxes = {
        "pascal_voc": np.hstack([low, low + sides]) * 100,
        "coco": np.hstack([low, sides]) * 100,
        "yolo": np.hstack([low + sides / 2, sides]),
        "albumentations": np.hstack([low, low + sides]),
    }[box_format]
    ours, theirs = (
        library.Compose(
            [library.HorizontalFlip(p=1), library.Crop(20, 30, 90, 80)],
            bbox_params=library.BboxParams(box_format, label_fields=["ids"], **filters),
        )(image=IMAGE, bboxes=boxes, ids=list(range(60)))
        for library in (aw, A)
    )
    assert 5 < len(ours["ids"]) < 60
    assert ours["ids"] == theirs["ids"]
    np.testing.assert_allclose(ours["bboxes"], theirs["bboxes"], atol=1e-4)


def test_the_aspect_filter_counts_pixels():
    assert boxes_after([aw.Resize(25, 100)], [[0, 0, 40, 40], [0, 0, 10, 20]], max_accept_ratio=2) == [[0, 0, 10, 5]]


def test_a_turned_box_is_boxed_and_weighed_by_the_part_in_view():
    turned = shapely.affinity.rotate(shapely.box(60, 5, 98, 30), -40, origin=(50, 50))
    in_view = turned & shapely.box(0, 0, 100, 100)
    share, ops, box = in_view.area / turned.area, [aw.Rotate((40, 40), p=1)], [[60, 5, 98, 30]]
    assert share < 0.95
    np.testing.assert_allclose(boxes_after(ops, box, min_visibility=share - 1e-4), [in_view.bounds], atol=1e-6)
    assert boxes_after(ops, box, min_visibility=share + 1e-4) == []


def test_a_box_that_turns_out_past_a_corner_is_dropped():
    ops = [aw.Rotate((45, 45), p=1), aw.Crop(0, 0, 42, 42)]  # its bounds overlap the crop, but it doesn't
    assert boxes_after(ops, [[40, 40, 60, 60]]) == []


def test_a_turn_and_its_reverse_leave_a_box_as_it_was():
    ops = [aw.Rotate((25, 25), p=1), aw.Rotate((-25, -25), p=1)]
    np.testing.assert_allclose(boxes_after(ops, [[30, 35, 70, 60]]), [[30, 35, 70, 60]])


def test_the_box_of_a_disc_keeps_its_width_with_the_ellipse_method():
    for method, width in ("ellipse", 40), ("largest_box", 40 * 2**0.5):
        ((left, _, right, _),) = boxes_after([aw.Rotate((45, 45), rotate_method=method, p=1)], [[30, 30, 70, 70]])
        assert right - left == pytest.approx(width, abs=0.1)


def test_holes_hide_boxes_and_keypoints():
    dropout = aw.CoarseDropout((6, 6), (20, 40), (20, 40), fill=1, p=1)
    hidden = aw.Compose([dropout])(image=IMAGE, key=0)["image"][..., 0] > 0
    for left, top, right, bottom in ((10, 10, 90, 90), (0, 40, 50, 75), (55, 0, 100, 60)):
        share = 1 - hidden[top:bottom, left:right].mean()
        assert 0.01 < share < 0.99
        assert len(boxes_after([dropout], [[left, top, right, bottom]], min_visibility=share)) == 1
        assert len(boxes_after([dropout], [[left, top, right, bottom]], min_visibility=share + 1e-4)) == 0
    centres = np.argwhere(np.ones_like(hidden))[:, ::-1] + 0.5
    np.testing.assert_array_equal(points_after([dropout], centres), centres[~hidden.ravel()])


def test_rows_keep_their_container_and_further_columns():
    torch = pytest.importorskip("torch")
    flip = [aw.HorizontalFlip(p=1)]
    assert boxes_after(flip, [(10, 20, 30, 40, "cat", 7)]) == [[70, 20, 90, 40, "cat", 7]]
    assert boxes_after(flip, np.array([[10, 20, 30, 40, 2**24 + 1]])).tolist() == [[70, 20, 90, 40, 2**24 + 1]]
    assert boxes_after(flip, np.array([[10, 20, 30, 40, "cat"]], object)).tolist() == [[70, 20, 90, 40, "cat"]]
    given = np.array([[10, 20, 30, 40]], np.float32)
    assert boxes_after(flip, given).dtype == np.float32
    assert torch.equal(boxes_after(flip, torch.from_numpy(given)), torch.tensor([[70.0, 20, 90, 40]]))
    assert given.tolist() == [[10, 20, 30, 40]]


def test_no_boxes_or_keypoints_is_fine():
    ops = [aw.ElasticTransform(p=1), aw.CoarseDropout(p=1), aw.RandomSizedBBoxSafeCrop(20, 20)]
    assert boxes_after(ops, []) == points_after(ops, [], "xyas", mirror_pairs=[(0, 1)]) == []
    assert boxes_after(ops, np.zeros((0, 5))).shape == (0, 5)
    assert boxes_after(ops, np.array([])).shape == (0, 4)


def test_label_fields_are_filtered_with_their_rows():
    pipe = aw.Compose(
        [aw.Crop(0, 0, 50, 50)],
        bbox_params={"format": "coco", "label_fields": ["names", "scores"]},
        keypoint_params={"format": "xy", "label_fields": ["joints"]},
    )
    targets = {"bboxes": [[60, 60, 9, 9], [1, 1, 9, 9]], "names": ["a", "b"], "scores": np.array([0.1, 0.2])}
    out = pipe(image=IMAGE, keypoints=[[5, 5], [55, 5]], joints=("hip", "knee"), **targets)
    assert (out["names"], out["scores"].tolist(), out["joints"]) == (["b"], [0.2], ["hip"])
    with pytest.raises(aw.InputError, match="names"):
        pipe(image=IMAGE, **targets | {"names": ["a"]})


def test_rounding_past_the_edge_is_clipped_and_a_gross_error_is_named():
    assert boxes_after([], [[0.5, 0.5, 1.00000002, 1]], "albumentations") == [[0.5, 0.5, 1, 1]]
    boxes = [[0.5, 0.5, 0.2, 0.2], [0.9, 0.5, 0.6, 0.2]]
    with pytest.raises(aw.InputError, match=r"bboxes\[1\].*yolo.*outside"):
        boxes_after([], boxes, "yolo")
    np.testing.assert_allclose(boxes_after([], boxes, "yolo", clip=True)[1], [0.8, 0.5, 0.4, 0.2])


@pytest.mark.parametrize("box", [[30, 10, 10, 30], [10, 10, 10, 30], [np.nan, 0, 5, 5], [0, 0, np.inf, 5]], ids=str)
def test_an_invalid_box_is_refused_or_dropped(box):
    with pytest.raises(aw.InputError, match=r"bboxes\[1\]"):
        boxes_after([], [[1, 1, 5, 5], box])
    assert boxes_after([], [[1, 1, 5, 5], box], filter_invalid_bboxes=True) == [[1, 1, 5, 5]]


@pytest.mark.parametrize(
    "boxes",
    [[1, 2, 3, 4], [[1, 2, 3]], [[]], "boxes", None, np.ones((2, 2, 4)), np.array([["1", "2", "3", "4", "cat"]])],
    ids=str,
)
def test_malformed_boxes_are_refused(boxes):
    with pytest.raises(aw.InputError, match="bboxes must be"):
        boxes_after([], boxes)


def test_the_last_pixels_centre_flips_to_the_first():
    assert points_after([aw.HorizontalFlip(p=1)], [[24.5, 24.5]], image=IMAGE[:25, :25]) == [[0.5, 24.5]]


def test_a_mirrored_border_never_duplicates_keypoints_or_boxes():
    pad = [aw.Pad(100, border_mode="reflect")]
    assert points_after(pad, [[10, 20]]) == [[110, 120]]
    assert boxes_after(pad, [[10, 20, 30, 40]]) == [[110, 120, 130, 140]]


def test_keypoints_that_a_crop_cut_off_stay_off_unless_asked_for():
    ops = [aw.CenterCrop(50, 50), aw.Pad(25)]
    assert points_after(ops, [[10, 10], [50, 50], [-3, 50]]) == [[50, 50]]
    assert points_after(ops, [[10, 10], [-3, 50]], remove_invisible=False) == [[10, 10], [-3, 50]]


def test_angles_run_counter_clockwise_in_degrees_or_radians():
    turn = [aw.RandomRotate90(turns=1), aw.Resize(200, 200)]
    assert points_after(turn, [[70, 50, 300, 3]], "xyas") == [[100, 60, 30, 6]]
    assert points_after(turn, [[70, 50, 1]], "xya", angle_in_degrees=False)[0][2] == pytest.approx(1 + np.pi / 2)


def test_keypoints_follow_a_field_that_folds():
    places = np.dstack(np.meshgrid(np.arange(100), np.arange(100))).astype(np.float32) + 0.5
    pipe = aw.Compose(
        [aw.ElasticTransform(300, 6, noise_distribution="uniform", p=1)], keypoint_params={"format": "xy"}
    )
    points = np.random.default_rng(0).uniform(30, 70, (300, 2))
    out = pipe(image=places, keypoints=points, key=0)
    assert (np.diff(out["image"][30:70, 30:70, 0], axis=1) < 0).mean() > 0.05
    read = [map_coordinates(band, (out["keypoints"] - 0.5).T[::-1], order=1) for band in cv2.split(out["image"])]
    assert np.abs(np.transpose(read) - points).max() < 0.75
