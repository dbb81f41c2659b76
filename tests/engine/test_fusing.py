"""A fused chain equals its ops run one at a time, up to resampling and rounding."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter, minimum_filter

import augwise as aw
from tests.pictures import RANGES, as_unit, smooth, speckled


def ops(cls, **strategies):
    return st.builds(cls, p=st.just(1), **strategies)


def fixed(low, high):
    return st.floats(low, high).map(lambda value: (value, value))


sides = st.integers(40, 90)
border = {
    "border_mode": st.sampled_from(["constant", "replicate", "reflect", "reflect_101", "wrap"]),
    "fill": st.sampled_from(["0%", "45%", "100%"]),
    "fill_mask": st.sampled_from([0, 9]),
}
exact = st.one_of(
    *map(ops, (aw.HorizontalFlip, aw.VerticalFlip, aw.Transpose, aw.RandomRotate90)),
    ops(aw.RandomCrop, height=sides, width=sides, pad_if_needed=st.just(True), **border),
    ops(aw.Affine, translate_px=st.just((-20, 20)), **border),
)
resampling = st.one_of(
    ops(aw.Resize, height=sides, width=sides),
    ops(aw.RandomResizedCrop, size=st.tuples(sides, sides), scale=st.just((0.5, 1))),
    ops(aw.Affine, scale=st.just((0.75, 1.3)), rotate=st.just((-180, 180)), shear=st.just((-8, 8)), **border),
    ops(aw.ElasticTransform, alpha=st.floats(30, 200), sigma=st.just(10), **border),
)
values = st.one_of(
    ops(aw.RandomBrightnessContrast, brightness_limit=fixed(-0.5, 0.5), contrast_limit=fixed(-0.5, 0.5)),
    ops(aw.RandomGamma, gamma_limit=fixed(90, 150)),
    ops(aw.ColorJitter, hue=st.just(0.1)),
    ops(aw.GaussNoise, std_range=st.just(0.02)),
    ops(aw.GaussianBlur, sigma_limit=fixed(0.5, 1.5)),
    ops(aw.CoarseDropout, fill=border["fill"], fill_mask=st.sampled_from([None, 7])),
)
dtypes, bands, keys = st.sampled_from(list(RANGES)), st.sampled_from([1, 3, 4, 6]), st.integers(0, 10**6)


def both_ways(chain, image, mask, key):
    """Switching ops off leaves the others' draws alone, so each op draws alone just what it drew in the chain."""
    declared = {"seed": 0, "value_range": RANGES[image.dtype.name]}
    apart = {"image": image, "mask": mask}
    for turn in range(len(chain)):
        alone = [op.copy(p=int(place == turn)) for place, op in enumerate(chain)]
        apart = aw.Compose(alone, **declared)(**apart, key=key)
    return aw.Compose(chain, **declared)(image=image, mask=mask, key=key), apart


@settings(max_examples=300)
@given(st.lists(exact | values, min_size=2, max_size=6), dtypes, bands, keys)
def test_without_resampling_only_rounding_differs(chain, dtype, bands, key):
    fused, apart = both_ways(chain, speckled(50, 61, bands, dtype), speckled(50, 61, 1)[..., 0], key)
    assert np.array_equal(fused["mask"], apart["mask"])
    level = {"uint8": 1 / 255, "float16": 1e-3, "uint16": 1e-4, "int16": 1 / 4095}.get(dtype, 1e-5)
    roundings = sum(op.family != "geometric" for op in chain)
    assert np.abs(as_unit(fused["image"]) - as_unit(apart["image"])).max() <= 2 * level * roundings


@settings(max_examples=400)
@given(st.lists(exact | resampling | values, min_size=2, max_size=5), dtypes, bands, keys)
def test_with_resampling_only_blur_differs(chain, dtype, bands, key):
    blocks = (np.indices((64, 72)) // 16).sum(axis=0).astype(np.uint8) + 1
    fused, apart = both_ways(chain, smooth(64, 72, bands, dtype), blocks, key)
    ours, theirs = as_unit(fused["image"]), as_unit(apart["image"])
    error = np.abs(ours - theirs)
    # Blur moves a value towards its neighbours and no further, so on flat ground the two must agree.
    relief = np.maximum(*(maximum_filter(one, (5, 5, 1)) - minimum_filter(one, (5, 5, 1)) for one in (ours, theirs)))
    assert (error > relief + 0.02).mean() < 0.001
    assert error.mean() < 0.015
    inland = maximum_filter(apart["mask"], 5) == minimum_filter(apart["mask"], 5)
    assert (fused["mask"] != apart["mask"])[inland].mean() < 0.005


def test_a_rotation_after_a_crop_shows_fill_and_nothing_from_outside_the_crop():
    image = np.full((60, 60, 3), 255, np.uint8)
    image[20:40, 20:40] = 100
    result = aw.Compose([aw.CenterCrop(20, 20), aw.Affine(rotate=45, fill=7, p=1)])(image=image)["image"]
    assert result.max() == 100
    assert (result[0, 0] == 7).all()


def test_fill_is_changed_by_later_ops_and_not_by_earlier_ones():
    image = np.full((30, 30, 3), 100, np.uint8)
    brighten, turn = aw.RandomBrightnessContrast((0.2, 0.2), (0, 0), p=1), aw.Affine(rotate=45, fill=10, p=1)
    assert aw.Compose([brighten, turn])(image=image)["image"][[0, 15], [0, 15], 0].tolist() == [10, 151]
    assert aw.Compose([turn, brighten])(image=image)["image"][[0, 15], [0, 15], 0].tolist() == [61, 151]


def test_a_clamp_between_two_ops_still_clamps():
    up, down = (aw.RandomBrightnessContrast((shift, shift), (0, 0), p=1) for shift in (0.4, -0.4))
    assert aw.Compose([up, down])(image=np.array([[100, 200]], np.uint8))["image"].tolist() == [[100, 153]]


def test_detail_lost_to_a_strong_shrink_stays_lost():
    image = speckled(64, 64)
    assert aw.Compose([aw.Resize(8, 8), aw.Resize(64, 64)])(image=image)["image"].std() < image.std() / 4


def test_a_chain_of_geometry_and_values_is_one_pass():
    chain = [aw.Resize(80, 80), aw.HorizontalFlip(), aw.Affine(rotate=10), aw.ElasticTransform(), aw.RandomGamma()]
    lines = aw.Compose([*chain, aw.GaussianBlur(), aw.Normalize(), aw.ToTensorV2()]).explain((100, 100, 3)).splitlines()
    assert [line.split()[1].rstrip(":") for line in lines[:-1]] == ["pass", "barrier", "pass"]
    assert "one linear resampling" in lines[0]


def test_a_change_of_interpolation_ends_the_pass():
    text = aw.Compose([aw.Resize(30, 30, interpolation="nearest"), aw.Affine(rotate=10)]).explain((20, 20))
    assert text.count("pass") == 2
