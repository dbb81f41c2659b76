"""Every target follows the image's pixels through every geometric op.

The image's two bands hold each pixel's own x and y, so the augmented image says where each of its pixels came from.
"""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, map_coordinates

import augwise as aw
from augwise.ops.base import CATALOGUE
from augwise.ops.moving import Geometric

HEIGHT, WIDTH = 60, 84
PLACES = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).astype(np.float32) + 0.5
IDS = np.arange(1, HEIGHT * WIDTH + 1, dtype=np.int32).reshape(HEIGHT, WIDTH)
BOXES = np.array([[30, 20, 50, 40], [8, 6, 26, 30], [56, 34, 78, 54]], float)
POINTS = np.random.default_rng(0).uniform((3, 3), (WIDTH - 3, HEIGHT - 3), (40, 2))
KEYS = range(4)

OPS = [
    aw.HorizontalFlip(),
    aw.VerticalFlip(),
    aw.Transpose(),
    aw.RandomRotate90(),
    aw.D4(),
    aw.Resize(45, 100),
    aw.RandomScale(0.4),
    aw.LongestMaxSize([50, 120]),
    aw.SmallestMaxSize(75),
    aw.Pad((3, 5, 7, 2)),
    aw.PadIfNeeded(70, 99, position="random"),
    aw.CropAndPad(px=(-12, 9)),
    aw.Crop(10, 5, 70, 50),
    aw.CenterCrop(41, 52),
    aw.RandomCrop(40, 90, pad_if_needed=True),
    aw.RandomResizedCrop((64, 64), scale=(0.3, 1)),
    aw.RandomSizedCrop((35, 55), (64, 80)),
    aw.RelativeCrop((0.6, 1), "square", resize_to=(0.8, 1)),
    aw.CropNonEmptyMaskIfExists(45, 60),
    aw.BBoxSafeRandomCrop(0.3),
    aw.RandomSizedBBoxSafeCrop(64, 64),
    aw.Affine(scale=(0.8, 1.3), translate_percent=(-0.1, 0.1), rotate=(-180, 180), shear=(-15, 15)),
    aw.Affine(rotate=(20, 70), fit_output=True),
    aw.Rotate(),
    aw.Rotate(20, crop_border=True),
    aw.SafeRotate(),
    aw.ShiftScaleRotate(),
    aw.Perspective(),
    aw.Perspective(fit_output=True, keep_size=False),
    aw.ElasticTransform(120, 9, noise_distribution="uniform", alpha_affine=4),
    aw.GridDistortion(),
    aw.GridDistortion(normalized=False),
    aw.OpticalDistortion((-0.3, 0.8), shift_limit=3),
    aw.OpticalDistortion((-0.15, 0.3), mode="fisheye"),
    aw.Sequential([aw.RandomCrop(50, 70), aw.D4(), aw.Rotate(30, p=1), aw.GridDistortion(p=1), aw.Resize(64, 64)]),
]
every_op = pytest.mark.parametrize("op", OPS, ids=lambda op: type(op).__name__)


def augment(op, key, box_format="pascal_voc", point_format="xy", **targets):
    """Some ops look at the mask and the boxes, so every call has both."""
    pipe = aw.Compose(
        [op.copy(p=1)],
        bbox_params=aw.BboxParams(box_format, ["names"]),
        keypoint_params=aw.KeypointParams(point_format),
        additional_targets={"other": "image", "outline": "mask"},
        save_applied_params=True,
    )
    given = {"image": PLACES, "mask": IDS, "bboxes": BOXES, "names": [0, 1, 2]} | targets
    out = pipe(key=key, **given)
    # Next to a border, pixels are part fill, and no longer say where they came from.
    whole = pipe(key=key, **given | {"image": np.ones_like(PLACES)})["image"][..., 0] > 1 - 1e-6
    out["places"] = np.where(whole[..., None], out["image"], np.nan)
    return out


def source_of(out, points):
    """Where the image says that points of the result came from; NaN near its edges."""
    at = (np.asarray(points) - 0.5).T[::-1]
    return np.stack([map_coordinates(out["places"][..., i], at, order=1, cval=np.nan) for i in range(2)], axis=-1)


def test_every_geometric_op_is_listed():
    ours = {op for op in CATALOGUE.values() if issubclass(op, Geometric) and op.__module__.startswith("augwise.")}
    assert {op for op in ours if op.family != "policy"} <= {type(op) for op in OPS}


@every_op
def test_masks_and_further_images_follow(op):
    soft = PLACES / np.float32(100)
    for key in KEYS:
        out = augment(op, key, masks=[IDS % 7 == 0], outline=np.dstack([IDS, -IDS]), other=2 * PLACES, soft_mask=soft)
        real = np.isfinite(out["places"][..., 0])
        assert real.mean() > 0.3
        row, column = np.divmod(out["mask"][real] - 1, WIDTH)
        assert np.abs(np.column_stack([column, row]) + 0.5 - out["places"][real]).max() < 0.501
        assert not out["mask"][out["image"][..., 0] == 0].any()
        np.testing.assert_array_equal(out["masks"][0], (out["mask"] % 7 == 0) & (out["mask"] > 0))
        np.testing.assert_array_equal(out["outline"], np.dstack([out["mask"], -out["mask"]]))
        np.testing.assert_allclose(out["other"], 2 * out["image"], atol=1e-3)
        np.testing.assert_allclose(out["soft_mask"] * 100, out["image"], atol=1e-3)


@every_op
def test_keypoints_follow(op):
    for key in KEYS:
        out = augment(op, key, keypoints=np.column_stack([POINTS, np.arange(len(POINTS))]))
        kept = out["keypoints"][:, 2].astype(int)
        miss = np.abs(source_of(out, out["keypoints"][:, :2]) - POINTS[kept]).max(axis=1)
        assert np.isfinite(miss).sum() >= 5
        assert np.nanmax(miss) < 0.2  # reading between the pixels of a bent image is itself inexact
        assert np.nanmedian(miss) < 0.01
        in_view = np.isin(IDS, out["mask"][2:-2, 2:-2])
        assert set(np.flatnonzero(in_view[tuple(POINTS.astype(int).T[::-1])])) <= set(kept)


@every_op
def test_keypoint_formats_angles_and_scales_follow(op):
    angles = np.linspace(0, 350, len(POINTS))
    columns = {"x": POINTS[:, 0], "y": POINTS[:, 1], "a": angles, "s": np.full(len(POINTS), 2.0), "z": angles / 10}
    results = {}
    for name in ("xyas", "xysa", "xya", "xys", "yx", "xyz"):
        rows = np.column_stack([*(columns[letter] for letter in name), np.arange(len(POINTS))])
        out = augment(op, 0, point_format=name, keypoints=rows)
        for letter, values in zip(name + "i", out["keypoints"].T, strict=True):
            np.testing.assert_array_equal(results.setdefault(letter, values), values)
    kept, points = results["i"].astype(int), np.column_stack([results["x"], results["y"]])
    np.testing.assert_array_equal(results["z"], columns["z"][kept])

    def step(towards):
        return source_of(out, points + 0.5 * towards) - source_of(out, points - 0.5 * towards)

    x, y = step(np.column_stack([np.cos(np.radians(results["a"])), -np.sin(np.radians(results["a"]))])).T
    assert np.nanmedian(np.abs((np.degrees(np.arctan2(-y, x)) - angles[kept] + 180) % 360 - 180)) < 1
    backwards = np.stack([step(np.array([1, 0])), step(np.array([0, 1]))], axis=-1)
    known = np.isfinite(backwards).all(axis=(1, 2))
    stretch = np.linalg.norm(np.linalg.inv(backwards[known]), axis=1).max(axis=1)
    assert np.median(np.abs(results["s"][known] / stretch - 2)) < 0.03


@every_op
def test_boxes_hold_just_their_pixels(op):
    for key in KEYS:
        out = augment(op, key)
        for name, (left, top, right, bottom) in enumerate(BOXES.astype(int)):
            rows, columns = np.nonzero(np.isin(out["mask"], IDS[top:bottom, left:right]))
            if len(rows) < 20:
                continue
            box = out["bboxes"][out["names"].index(name)]
            spare = (box - (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)) * (-1, -1, 1, 1)
            assert spare.min() > -0.55
            assert spare.max() < 2.5  # a sharp corner can pass between the centres of pixels


@every_op
def test_box_formats_agree(op):
    def written(boxes, name, height, width):
        low, high, size = boxes[:, :2], boxes[:, 2:], np.array([width, height])
        if name == "yolo":
            return np.hstack([(low + high) / 2 / size, (high - low) / size])
        return np.hstack([low, high - low] if name == "coco" else [low / size, high / size])

    plain = augment(op, 1)
    for name in ("coco", "yolo", "albumentations"):
        out = augment(op, 1, box_format=name, bboxes=written(BOXES, name, HEIGHT, WIDTH))
        assert out["names"] == plain["names"]
        np.testing.assert_allclose(out["bboxes"], written(plain["bboxes"], name, *out["mask"].shape), atol=1e-6)


@every_op
def test_predictions_map_back(op):
    for key in KEYS[:2]:
        out = augment(op, key, keypoints=np.column_stack([POINTS, POINTS]))
        draw = out["draw"]
        back = draw.invert(out["places"])
        inner = binary_erosion(np.isfinite(back[..., 0]), iterations=2)
        assert inner.sum() > 600
        assert np.abs(back - PLACES)[inner].max() < 0.3
        assert np.median(np.abs(back - PLACES)[inner]) < 0.03

        seen = np.isin(IDS, out["mask"])
        labels = draw.invert(out["mask"], fill=-1)
        assert labels.dtype == np.int32
        row, column = np.divmod(labels[inner] - 1, WIDTH)
        assert np.abs(np.column_stack([column, row]) + 0.5 - PLACES[inner]).max() <= 2
        unseen = binary_erosion(~seen, np.ones((5, 5)))
        assert (labels[unseen] == -1).all()
        assert np.isnan(back[unseen]).all()

        np.testing.assert_allclose(draw.invert_points(out["keypoints"]), out["keypoints"][:, 2:], atol=1e-4)
