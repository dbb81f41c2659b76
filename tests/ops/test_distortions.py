"""Warps that bend: their fields, read off an image that holds its own coordinates."""

import albumentations as A
import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import augwise as aw

theirs = A.augmentations.geometric.functional


def indices(height, width):
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def maps(op, height, width, key=0, **settings):
    """The column and row that each pixel shows, held to the frame, and what the op drew."""
    pipe = aw.Compose([op.copy(p=1, border_mode="replicate")], save_applied_params=True, **settings)
    out = pipe(image=indices(height, width), key=key)
    return out["image"], out["applied_transforms"][0][1]


def held(x, y):
    return np.dstack([x.clip(0, x.shape[1] - 1), y.clip(0, y.shape[0] - 1)])


def shifts(op, side=224, count=24, **settings):
    return np.array([maps(op, side, side, key, **settings)[0] - indices(side, side) for key in range(count)])


def statistics(fields, lag):
    """The RMS of (n, height, width, 2) fields away from their edges, and their correlation `lag` pixels apart."""
    inner = fields[:, 2 * lag : -2 * lag, 2 * lag : -2 * lag]
    power = np.mean(inner**2)
    along = np.mean(inner[:, lag:] * inner[:, :-lag]) + np.mean(inner[:, :, lag:] * inner[:, :, :-lag])
    return power**0.5, along / 2 / power


@pytest.mark.parametrize(("alpha", "sigma", "rms"), [(120, 12, 1.6), (120, 6, 3.26), (8, 2, 0.65)])
def test_elastic_has_the_rms_and_correlation_length_of_simards_field(alpha, sigma, rms):
    noise = np.random.default_rng(0).uniform(-1, 1, (24, 224, 224, 2)).astype(np.float32)
    full = alpha * gaussian_filter(noise, (0, sigma, sigma, 0))
    ours = shifts(aw.ElasticTransform(alpha, sigma, noise_distribution="uniform"))
    for lag in sigma, 2 * sigma:  # where the correlation is exp(-1/4) and exp(-1)
        (our_rms, our_correlation), (full_rms, full_correlation) = statistics(ours, lag), statistics(full, lag)
        assert our_rms == pytest.approx(full_rms, rel=0.07)
        assert our_rms == pytest.approx(rms, rel=0.07)
        assert our_correlation == pytest.approx(full_correlation, abs=0.06)


@pytest.mark.parametrize("arguments", [{}, {"approximate": True}, {"same_dxdy": True}], ids=str)
def test_elastic_is_as_strong_as_albumentations(arguments):
    op = A.ElasticTransform(120, 12, **arguments)
    op.set_random_seed(0)
    drawn = [op.get_params_dependent_on_data({"shape": (224, 224)}, {}) for _ in range(24)]
    full = np.array([np.dstack([one["map_x"], one["map_y"]]) - indices(224, 224) for one in drawn])
    ours = shifts(aw.ElasticTransform(120, 12, **arguments))
    assert statistics(ours, 12)[0] == pytest.approx(statistics(full, 12)[0], rel=0.1)
    assert statistics(ours, 12)[1] == pytest.approx(statistics(full, 12)[1], abs=0.1)
    if not arguments:
        assert statistics(ours, 12)[0] == pytest.approx(0.6, rel=0.1)


def test_elastic_scales_with_the_frame():
    rms, correlation = statistics(shifts(aw.ElasticTransform(120, 12, noise_distribution="uniform"), 112, frame=224), 6)
    assert rms == pytest.approx(1.63 / 2, rel=0.07)
    assert correlation == pytest.approx(np.exp(-1 / 4), abs=0.05)


def test_elastic_jitter_is_an_affine_map_of_the_stated_size():
    fields = shifts(aw.ElasticTransform(0, alpha_affine=4), 90, 60)
    assert np.abs(np.diff(fields[:, 15:75, 15:75], 2, axis=1)).max() < 0.01
    assert np.std(fields[:, 75, 75]) == pytest.approx(4 / 3**0.5, rel=0.15)  # one of the three points, moved uniformly


@pytest.mark.parametrize("normalized", [False, True])
def test_grid_matches_albumentations_for_the_same_steps(normalized):
    ours, drawn = maps(aw.GridDistortion(normalized=normalized), 100, 150)
    steps = [[*drawn[name], 1] for name in ("steps_x", "steps_y")]
    if normalized:
        steps = theirs.normalize_grid_distortion_steps((100, 150), 5, *steps).values()
    assert np.abs(ours - indices(100, 150)).max() > 3
    assert np.abs(ours - held(*theirs.generate_grid((100, 150), *steps, 5))).max() < 1.3  # theirs shows each knot twice


def test_grid_is_linear_between_knots_and_keeps_its_ends():
    ours, drawn = maps(aw.GridDistortion(4, 0.3), 37, 51)
    knots = np.cumsum([0, *drawn["steps_x"]]) / sum(drawn["steps_x"]) * 51
    expected = np.interp(np.arange(51) + 0.5, np.linspace(0, 51, 5), knots) - 0.5
    np.testing.assert_allclose(ours[..., 0], np.tile(expected.clip(0, 50), (37, 1)), atol=1e-3)


def test_a_normalized_grid_shows_no_border():
    pipe = aw.Compose([aw.GridDistortion(distort_limit=0.9, p=1)])
    assert all(pipe(image=np.full((37, 51), 200, np.uint8), key=key)["image"].min() == 200 for key in range(20))


@pytest.mark.parametrize("op", [aw.GridDistortion(7, 0), aw.OpticalDistortion(0), aw.ElasticTransform(0)])
def test_no_strength_is_the_identity(op):
    np.testing.assert_allclose(maps(op, 37, 51)[0], indices(37, 51), atol=1e-4)


@pytest.mark.parametrize("k", [-0.3, 0.05, 1])
@pytest.mark.parametrize("shape", [(30, 40), (600, 400)])
def test_the_camera_lens_is_opencvs(shape, k):
    height, width = shape
    centred = np.array([[width, 0, (width - 1) / 2], [0, height, (height - 1) / 2], [0, 0, 1]])
    camera = centred + np.array([[0, 0, 3], [0, 0, 3], [0, 0, 0]])
    expected = cv2.initUndistortRectifyMap(camera, np.array([k, k, 0, 0, 0]), None, centred, shape[::-1], cv2.CV_32FC1)
    ours, _ = maps(aw.OpticalDistortion((k, k), shift_limit=(3.2, 3.2)), *shape)
    assert np.abs(ours - held(*expected)).max() < 0.05


@pytest.mark.parametrize("mode", ["camera", "fisheye"])
def test_lenses_match_albumentations_but_for_its_half_pixel(mode):
    op = A.OpticalDistortion((0.3, 0.3), mode=mode)
    drawn = op.get_params_dependent_on_data({"shape": (100, 150)}, {})
    offset = 0.5 if mode == "camera" else 0
    ours, _ = maps(aw.OpticalDistortion((0.3, 0.3), mode=mode), 100, 150)
    assert np.abs(ours - held(drawn["map_x"] - offset, drawn["map_y"] - offset)).max() < (0.05 if offset else 0.5)
