"""The contract again, for the arguments that send a pixel op down another path than its defaults."""

import numpy as np
import pytest

import augwise as aw
from tests.ops import test_contract as contract
from tests.pictures import speckled

VARIANTS = [
    aw.AutoContrast(3, 0, "pil"),
    aw.ChannelDropout((1, 5), "50%"),
    aw.CoarseDropout(fill="random_grey", overhang=True),
    aw.CoarseDropout(fill="inpaint_telea"),
    aw.Downscale(0.4, {"downscale": "area", "upscale": "cubic"}),
    aw.Equalize("pil", by_channels=False),
    aw.GaussNoise(noise_scale_factor=0.3),
    aw.GridDropout(1, False, (2, 90), shift_xy=(50, 1), fill="random_uniform"),
    aw.ImageCompression("webp", 50),
    aw.MedianBlur(3),
    aw.MedianBlur((9, 9)),
    aw.MultiplicativeNoise(per_channel=True, elementwise=True),
    aw.PixelDropout(0.2, per_channel=True, drop_value=None),
    aw.RandomFog(1, 1),
    aw.RandomGamma(invert=True),
    aw.RandomShadow((1, 1, 1, 1)),
    aw.RandomToneCurve(per_channel=True),
    aw.Sharpen(method="gaussian"),
    *(aw.ToGray(method=method) for method in ("from_lab", "desaturation", "max", "pca")),
]


@pytest.mark.parametrize("variant", VARIANTS, ids=repr)
def test_keeps_the_contract(variant, tmp_path):
    op = variant.copy(p=1)
    for dtype in "uint8", "int16", "float16":
        contract.test_keeps_the_dtype_the_range_and_the_labels(contract.on_numba, op, dtype)
    for size in (1, 1), (1, 7), (3, 50):
        contract.test_runs_on_tiny_and_odd_sizes(contract.on_numba, op, size)
    contract.test_nodata_stays_nodata_and_harms_no_neighbour(contract.on_numba, op, "int16", -9999)
    contract.test_an_image_of_nodata_alone_is_no_error(contract.on_numba, op)
    contract.test_survives_pickling_and_saving(op, tmp_path)


@pytest.mark.parametrize(
    "op", [aw.Blur((5, 5)), aw.MedianBlur(), aw.Equalize(), aw.CLAHE(), aw.Downscale(), aw.ImageCompression()], ids=repr
)
def test_each_of_200_bands_is_as_it_would_be_alone(op):
    image, pipe = speckled(16, 16, 200), aw.Compose([op.copy(p=1)], seed=0)
    assert np.array_equal(pipe(image=image, key=0)["image"][..., 199], pipe(image=image[..., 199], key=0)["image"])
