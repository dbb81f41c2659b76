"""Geometric ops at fixed parameters, against Albumentations, NumPy and OpenCV."""

import albumentations as A
import cv2
import numpy as np
import pytest

import augwise as aw

pytestmark = pytest.mark.filterwarnings("ignore:ShiftScaleRotate is a special case")

HEIGHT, WIDTH = 60, 84
IMAGE = cv2.resize(np.random.default_rng(0).random((6, 8, 3), np.float32), (WIDTH, HEIGHT), interpolation=2).clip(0, 1)
MASK = np.arange(1, 36, dtype=np.uint8).reshape(5, 7).repeat(12, 0).repeat(12, 1)
BOX = [[34.0, 22.0, 50.0, 37.0]]


def run(op, key=0, image=IMAGE, **targets):
    pipe = aw.Compose([op.copy(p=1)], bbox_params={"format": "pascal_voc"}, save_applied_params=True)
    out = pipe(image=image, key=key, **targets)
    return out | {"drawn": out["applied_transforms"][0][1]}


def both(name, arguments):
    """Our result and Albumentations', for the same arguments."""
    targets = {"image": IMAGE, "mask": MASK, "bboxes": np.array(BOX)}
    theirs = A.Compose([getattr(A, name)(**arguments, p=1)], bbox_params=A.BboxParams("pascal_voc"))(**targets)
    return run(getattr(aw, name)(**arguments), **targets), theirs


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("HorizontalFlip", {}),
        ("VerticalFlip", {}),
        ("Transpose", {}),
        ("Crop", {"x_min": 3, "y_min": 8, "x_max": 70, "y_max": 41}),
        ("Crop", {"x_min": 3, "y_min": 8, "x_max": 91, "y_max": 41, "pad_if_needed": True}),
        ("CenterCrop", {"height": 31, "width": 45}),
        ("CenterCrop", {"height": 71, "width": 45, "pad_if_needed": True, "fill": 0.5, "fill_mask": 99}),
        ("RandomCrop", {"height": 65, "width": 90, "pad_if_needed": True, "pad_position": "top_right"}),
        ("Pad", {"padding": 4, "fill": (0.25, 0.5, 1), "fill_mask": 200}),
        ("Pad", {"padding": (2, 5)}),
        ("Pad", {"padding": (1, 2, 3, 4), "border_mode": cv2.BORDER_REPLICATE}),
        ("PadIfNeeded", {"min_height": 67, "min_width": 20}),
        ("PadIfNeeded", {"min_height": 67, "min_width": 99, "position": "bottom_left"}),
        ("PadIfNeeded", {"min_height": None, "min_width": None, "pad_height_divisor": 32, "pad_width_divisor": 7}),
        ("CropAndPad", {"px": (-3, 4, 5, -6), "keep_size": False}),
        ("CropAndPad", {"percent": -0.13, "keep_size": False}),
        ("Affine", {"translate_px": {"x": (5, 5), "y": (-7, -7)}}),
    ],
    ids=str,
)
def test_copies_equal_albumentations(name, arguments):
    ours, theirs = both(name, arguments)
    np.testing.assert_array_equal(ours["image"], theirs["image"])
    np.testing.assert_array_equal(ours["mask"], theirs["mask"])
    np.testing.assert_allclose(ours["bboxes"], theirs["bboxes"], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Resize", {"height": 41, "width": 130}),
        ("Resize", {"height": 90, "width": 100, "interpolation": cv2.INTER_CUBIC}),
        ("Resize", {"height": 20, "width": 28, "interpolation": cv2.INTER_AREA}),
        ("RandomScale", {"scale_limit": (0.33, 0.33)}),
        ("LongestMaxSize", {"max_size": 50}),
        ("LongestMaxSize", {"max_size_hw": (100, 100)}),
        ("LongestMaxSize", {"max_size_hw": (45, None)}),
        ("SmallestMaxSize", {"max_size": [50]}),
        ("SmallestMaxSize", {"max_size_hw": (100, 100)}),
        ("RandomResizedCrop", {"size": (48, 48), "scale": (1, 1), "ratio": (0.8, 0.9)}),
        ("RandomSizedCrop", {"min_max_height": (60, 60), "size": (48, 48), "w2h_ratio": 1.4}),
        ("CropAndPad", {"px": (-3, 4, 5, -6)}),
        ("Affine", {"rotate": (25, 25), "scale": {"x": (1.2, 1.2), "y": (0.8, 0.8)}}),
        ("Affine", {"shear": {"x": (12, 12), "y": (-7, -7)}, "rotate": (10, 10), "translate_percent": (0.1, 0.1)}),
        ("Rotate", {"limit": (-33, -33), "fill": (0.2, 0.4, 0.6), "fill_mask": 77}),
        ("Rotate", {"limit": (20, 20), "rotate_method": "ellipse"}),
        ("ShiftScaleRotate", {"shift_limit": (0.1, 0.1), "scale_limit": (0.2, 0.2), "rotate_limit": (15, 15)}),
    ],
    ids=str,
)
def test_resampling_matches_albumentations(name, arguments):
    ours, theirs = both(name, arguments)
    assert ours["image"].shape == theirs["image"].shape
    assert np.abs(ours["image"] - theirs["image"]).max() < 0.03
    assert np.abs(ours["image"] - theirs["image"]).mean() < 0.002
    assert (ours["mask"] == theirs["mask"]).mean() > 0.8  # OpenCV's nearest resize leans to the top left
    np.testing.assert_allclose(ours["bboxes"], theirs["bboxes"], atol=0.02)


@pytest.mark.parametrize("mode", [cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_WRAP, cv2.BORDER_REFLECT_101])
def test_borders_equal_opencv(mode):
    out = run(aw.Pad((100, 3, 7, 70), border_mode=mode), mask=MASK)
    np.testing.assert_array_equal(out["image"], cv2.copyMakeBorder(IMAGE, 3, 70, 100, 7, mode))
    np.testing.assert_array_equal(out["mask"], cv2.copyMakeBorder(MASK, 3, 70, 100, 7, mode))


def test_quarter_turns_and_the_eight_symmetries_equal_numpy():
    for turns in range(4):
        np.testing.assert_array_equal(run(aw.RandomRotate90(turns=turns))["image"], np.rot90(IMAGE, turns))
    symmetries = [np.rot90(side, turns).tobytes() for side in (MASK, MASK.T) for turns in range(4)]
    counts = np.bincount([symmetries.index(run(aw.D4(), key, MASK)["image"].tobytes()) for key in range(400)])
    assert len(counts) == 8
    assert counts.min() > 30


@pytest.mark.parametrize("degrees", [0, 7, -30, 45, 90, 110])
@pytest.mark.parametrize("shape", [(60, 84), (84, 30), (50, 50)])
def test_crop_border_keeps_the_largest_window_with_no_border(shape, degrees):
    image = cv2.resize(IMAGE, shape[::-1])
    ours = run(aw.Rotate((degrees, degrees), crop_border=True), image=image, mask=np.ones(shape, bool))
    assert ours["mask"].all()
    size = np.array(ours["mask"].shape)
    matrix = cv2.getRotationMatrix2D((np.array(shape[::-1]) - 1) / 2, degrees, 1)
    matrix[:, 2] += (size - shape)[::-1] / 2
    assert np.abs(ours["image"] - cv2.warpAffine(image, matrix, size[::-1]))[1:-1, 1:-1].max() < 0.02
    theirs = A.Rotate((degrees, degrees), crop_border=True, p=1)(image=image)["image"]
    assert np.abs(np.minimum(size, shape) - theirs.shape[:2]).max() <= 1  # theirs can't outgrow the frame


@pytest.mark.parametrize(
    "op", [aw.SafeRotate((35, 35)), aw.Affine(rotate=35, fit_output=True), aw.Perspective(fit_output=True)]
)
def test_the_whole_image_just_fits(op):
    out = run(op, bboxes=[[0, 0, WIDTH, HEIGHT]], mask=MASK)
    height, width = out["mask"].shape
    np.testing.assert_allclose(out["bboxes"], [[0, 0, width, height]], atol=0.5)
    corners = [[0, 0], [WIDTH, 0], [0, HEIGHT], [WIDTH, HEIGHT]]
    assert (
        len(aw.Compose([op.copy(p=1)], keypoint_params={"format": "xy"})(image=IMAGE, keypoints=corners)["keypoints"])
        == 4
    )


def test_safe_rotate_matches_albumentations_but_for_its_rounding():
    ours, theirs = both("SafeRotate", {"limit": (35, 35)})
    assert (ours["mask"] == theirs["mask"]).mean() > 0.9
    np.testing.assert_allclose(ours["bboxes"], theirs["bboxes"], atol=0.75)


def test_perspective_stretches_its_corners_over_the_frame_as_opencv_does():
    out = run(aw.Perspective((0.1, 0.1)), mask=MASK)
    frame = np.array([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]], np.float32)
    matrix = cv2.getPerspectiveTransform(np.float32(out["drawn"]["corners"]) - 0.5, frame - 0.5)
    expected = cv2.warpPerspective(IMAGE, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(out["image"] - expected).max() < 0.01
    assert out["mask"].all()
    np.testing.assert_allclose(run(aw.Perspective(0, keep_size=False))["image"], IMAGE, atol=1e-4)


def test_perspective_moves_its_corners_as_far_as_albumentations():
    ours = np.array([run(aw.Perspective((0.1, 0.1)), key)["drawn"]["corners"] for key in range(300)])
    draw, rng = A.augmentations.geometric.functional.generate_perspective_points, np.random.default_rng(0)
    theirs = np.array([draw((HEIGHT, WIDTH), 0.1, rng) for _ in range(3000)])
    np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=1)
    np.testing.assert_allclose(ours.std(axis=0), theirs.std(axis=0), rtol=0.2)


def test_shift_scale_rotate_keeps_shapes_and_stays_in_range():
    op = aw.ShiftScaleRotate(0.1, 0.2, 0, shift_limit_y=0)
    boxes = np.array([run(op, key, bboxes=[[32, 20, 52, 40]])["bboxes"][0] for key in range(100)])
    (across, down), (x, y) = (boxes[:, 2:] - boxes[:, :2]).T, (boxes[:, 2:] + boxes[:, :2]).T / 2
    np.testing.assert_allclose(across, down)
    np.testing.assert_allclose([across.min(), across.max(), x.min(), x.max()], [16, 24, 34, 50], atol=0.5)
    np.testing.assert_allclose(y, 30)


def test_a_random_fill_is_one_colour_a_sample_and_leaves_the_geometry_alone():
    op, image = aw.Affine(scale=(0.5, 0.6), fill="random_uniform"), np.ones((20, 20, 3), np.uint8)
    outs = [run(op, key, image, mask=image[..., 0]) for key in range(50)]
    for key, out in enumerate(outs):
        assert np.abs(out["image"][:3] - np.array(out["drawn"]["fill"]) * 255).max() <= 0.51
        np.testing.assert_array_equal(out["mask"], run(op.copy(fill=0), key, image[..., 0], mask=image[..., 0])["mask"])
    assert np.std([out["image"][0, 0] for out in outs], axis=0).min() > 55  # a uniform level has 74


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: aw.LongestMaxSize(), "either max_size"),
        (lambda: aw.SmallestMaxSize(5, (5, 5)), "either max_size"),
        (lambda: aw.LongestMaxSize([]), "max_size"),
        (lambda: aw.PadIfNeeded(pad_height_divisor=32), "min_height=None"),
        (lambda: aw.Pad(-1), "padding"),
        (lambda: aw.Pad((1, 2, 3)), "padding"),
        (lambda: aw.CropAndPad(), "either px or percent"),
        (lambda: aw.CropAndPad(percent=10), "from -1 to 1"),
        (lambda: aw.CropAndPad(px=0.1), "whole"),
        (lambda: aw.RelativeCrop(0.5, "sqare"), "square"),
        (lambda: aw.RelativeCrop(64), "at most 1"),
        (lambda: aw.Perspective("wide"), "scale"),
        (lambda: run(aw.RandomCrop(61, 10)), "pad_if_needed"),
        (lambda: run(aw.CropNonEmptyMaskIfExists(5, 5)), "needs a mask"),
    ],
)
def test_bad_arguments_are_refused(make, message):
    with pytest.raises(aw.InputError, match=message):
        make()
