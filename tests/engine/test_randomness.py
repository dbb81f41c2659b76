import numpy as np
import pytest
from scipy import stats

import augwise as aw
from augwise.engine.keys import Stream, spell


def test_streams_are_uniform_and_unrelated_between_neighbouring_keys():
    draws = np.array([[stream.random() for _ in range(20)] for stream in map(Stream, map(spell, range(3000)))])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(np.hstack([draws[1:], draws[:-1]]).T) - np.eye(40)).max() < 0.08


def test_integers_reach_both_ends():
    stream = Stream(b"")
    assert {stream.integer((-2, 2)) for _ in range(200)} == {-2, -1, 0, 1, 2}


def test_keys_flatten_but_never_collide():
    assert spell(((1, np.int64(2)), 3)) == spell((1, 2, 3))
    assert len({spell(key) for key in [(1, 23), (12, 3), 123, (-1, 23)]}) == 4
    with pytest.raises(aw.InputError, match="must be an integer"):
        spell(0.5)


def test_noise_is_normal_and_white():
    image = np.zeros((300, 300, 3), np.float32)
    noise = aw.Compose([aw.GaussNoise((0.01, 0.01), p=1)], value_range=(-50, 50))(image=image, key=0)["image"]
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01
    assert noise.std() == pytest.approx(1, rel=0.005)
    assert stats.kurtosis(noise.ravel()) == pytest.approx(0, abs=0.04)
    for axis in range(3):
        assert abs(np.mean(noise * np.roll(noise, 1, axis))) < 0.007


@pytest.mark.parametrize("power", [0.3, 0.8, 2.2])
def test_gamma_matches_numpy(power):
    image = np.linspace(0, 1, 4000, dtype=np.float32).reshape(40, 100)
    result = aw.Compose([aw.RandomGamma((100 * power,) * 2, p=1)])(image=image)["image"]
    np.testing.assert_allclose(result, image.astype(float) ** power, rtol=3e-6)
