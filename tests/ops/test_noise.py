"""Noise, shadows, fog and hair, by their statistics."""

import albumentations
import cv2
import numpy as np
import pytest
from scipy import ndimage, stats

import augwise as aw
from tests.ops.pixel_peers import PHOTO, apply, assert_agrees, both, drawn, gap, theirs

GREY = np.full((160, 160, 3), 0.5, np.float32)


def likeness_of_bands(image):
    return np.corrcoef(image[..., 0].ravel(), image[..., 1].ravel())[0, 1]


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("GaussNoise", {"std_range": (0.08, 0.08), "mean_range": (0.1, 0.1)}),
        ("GaussNoise", {"std_range": (0.08, 0.08), "noise_scale_factor": 0.5}),
        ("MultiplicativeNoise", {"multiplier": (0.7, 1.5), "elementwise": True}),
    ],
    ids=str,
)
def test_noise_is_distributed_as_in_albumentations(name, arguments, per_channel):
    ours, expected = both(name, GREY, **arguments, per_channel=per_channel)
    assert stats.ks_2samp(ours.ravel(), expected.ravel()).statistic < 0.025
    assert likeness_of_bands(ours) == pytest.approx(0 if per_channel else 1, abs=0.05)


def test_one_multiplier_agrees_with_albumentations():
    assert_agrees("MultiplicativeNoise", 1, multiplier=(1.2, 1.2))
    assert len(np.unique(apply(aw.MultiplicativeNoise(), GREY))) == 1
    assert len(np.unique(apply(aw.MultiplicativeNoise(per_channel=True), GREY))) == 3


def test_salt_and_pepper_has_albumentations_shares():
    ours, expected = both("SaltAndPepper", GREY, amount=(0.2, 0.2), salt_vs_pepper=(0.75, 0.75))
    for value in 0, 0.5, 1:
        assert (ours == value).all(axis=2).mean() == pytest.approx((expected == value).all(axis=2).mean(), abs=0.01)


def test_channel_noise_hits_any_one_band_on_its_own_scale():
    image, spans = np.tile(np.float32([100, 5000, 0.5, 20]), (60, 60, 1)), [255, 15_000, 1, 40]
    seen = set()
    for key in range(20):
        deviations = (apply(aw.ChannelNoise(0.02), image, key, value_range=[(0, s) for s in spans]) - image).std((0, 1))
        (band,) = np.flatnonzero(deviations)
        assert deviations[band] == pytest.approx(0.02 * spans[band], rel=0.06)
        seen.add(band)
    assert seen == {0, 1, 2, 3}


def test_iso_noise_has_its_stated_strength():
    image = np.tile(np.uint8([40, 160, 60]), (120, 120, 1))
    image[60:] = 120, 240, 140
    before, after = (
        cv2.cvtColor(x / np.float32(255), cv2.COLOR_RGB2HLS) for x in (image, apply(aw.ISONoise(0.04, 0.5), image))
    )
    assert (after - before)[..., 0].std() == pytest.approx(360 * 0.04 * 0.5, rel=0.05)
    photons = 255 * (after - before)[..., 1] / (1 - before[..., 1])
    assert photons.mean() == pytest.approx(40 * 0.5, rel=0.03)
    assert photons[:60].var() == pytest.approx(40 * 0.5, rel=0.1)


def test_iso_noise_measures_valid_pixels_alone():
    image = np.full((40, 200), np.nan, np.float32)
    image[:, :20], image[:, 20:40] = 0.2, 0.6
    lifted = apply(aw.ISONoise(intensity=0.5), image)[:, :20].mean()
    assert lifted == pytest.approx(0.2 + 0.2 * 0.5 * 0.8, abs=0.003)


def test_shadows_are_albumentations_for_the_same_polygons():
    op = aw.RandomShadow((0.25, 0, 1, 0.75), (4, 4), 6, (0.2, 0.7))
    draw = drawn(op)
    polygons = np.array(draw["polygons"], np.int32)
    assert polygons.shape == (4, 6, 2)
    assert (polygons >= (32, 0)).all()
    assert (polygons < (128, 72)).all()
    expected = albumentations.RandomShadow().apply(PHOTO.copy(), list(polygons), np.array(draw["intensities"]))
    assert gap(apply(op), expected).max() <= 3  # it rounds down after each shadow
    assert gap(PHOTO, expected).max() > 50


@pytest.mark.parametrize("strength", [0.5, 1.0])
def test_fog_is_as_thick_as_albumentations_from_centre_to_edge(strength):
    black, arguments = np.zeros((300, 400, 3), np.uint8), {"alpha_coef": 0.2, "fog_coef_range": (strength, strength)}
    ours = np.mean([apply(aw.RandomFog(**arguments), black, key) for key in range(4)], axis=0)
    expected = np.mean([theirs("RandomFog", black, seed, **arguments) for seed in range(4)], axis=0)
    for part in np.s_[:], np.s_[100:200, 140:260], np.s_[:60]:
        assert ours[part].mean() == pytest.approx(expected[part].mean(), rel=0.15)


@pytest.mark.parametrize(("shape", "strength"), [((60, 80), 0.6), ((64, 128), 1.0), ((100, 100), 0.3)])
def test_fog_is_as_thick_as_albumentations_on_small_and_wide_images(shape, strength):
    black, arguments = np.zeros((*shape, 3), np.uint8), {"fog_coef_range": (strength, strength)}
    ours = np.mean([apply(aw.RandomFog(**arguments), black, key) for key in range(8)])
    assert ours == pytest.approx(
        np.mean([theirs("RandomFog", black, seed, **arguments) for seed in range(8)]), rel=0.15
    )


def test_no_fog_is_no_change():
    assert np.array_equal(apply(aw.RandomFog(fog_coef_range=0)), PHOTO)


def test_a_hair_is_one_thin_dark_strand_of_its_length():
    skin, op = np.full((400, 400, 3), 200, np.uint8), aw.Hair(1, 0.25, 0.008, 0, shade_range=0)
    lengths = []
    for key in range(12):
        result = apply(op, skin, key)
        assert (result <= skin).all()
        strand = result[..., 0] < 195
        assert ndimage.label(strand, np.ones((3, 3)))[1] == 1
        assert strand.sum() < 100 * 10
        lengths.append(np.hypot(*np.ptp(np.nonzero(strand), axis=1)))
    assert np.median(lengths) == pytest.approx(100, rel=0.08)


def test_hair_hides_the_same_share_at_any_size_and_spares_the_mask():
    shares = []
    for side in 128, 224, 900:
        skin, pipe = np.ones((side, side), np.float32), aw.Compose([aw.Hair(20, p=1)], seed=0)
        result = pipe(image=skin, mask=skin.astype(np.uint8), key=0)
        assert result["mask"].all()
        shares.append(1 - result["image"].mean())
    assert 0.01 < min(shares) <= max(shares) < 1.25 * min(shares)
