"""What every op in the catalogue must do."""

import dataclasses
import pickle
from functools import partial

import numpy as np
import pytest

import augwise as aw
from augwise.ops.mixing import Mixing
from augwise.pipeline.device import DeviceBatch
from tests.devices import DEVICES, uncompiled
from tests.ops.examples import OPS, name_of
from tests.pictures import RANGES, as_unit, smooth, speckled

every_op = pytest.mark.parametrize("op", OPS, ids=name_of)
keeping_units = pytest.mark.parametrize("op", [op for op in OPS if not op.finishes], ids=name_of)
LABELS = np.array([0, 3, 257, 1203])


@pytest.fixture(params=["numba", *DEVICES])
def augment(request):
    """`on_numba`, or the same on the PyTorch executor."""
    with uncompiled(request.param):
        yield on_numba if request.param == "numba" else partial(on_torch, request.param)


def labels_for(image):
    return LABELS[np.random.default_rng(1).integers(0, 4, image.shape[:2])]


def on_numba(op, image, key=0, **settings):
    """The image and mask, as arrays with the image HWC. A mixing op gets a partner."""
    mask = labels_for(image)
    if not isinstance(op, Mixing):
        result = aw.Compose([op], seed=0, **settings)(image=image, mask=mask, key=key)
    else:
        pipe = aw.Compose([op], seed=0, num_classes=LABELS.max() + 1, **settings)
        batch = pipe.batch([image, image[::-1]], None if op.blends_masks else [mask, mask[::-1]], key=key)
        result = {"image": batch["images"][0], "mask": batch.get("masks", [mask])[0]}
    if isinstance(op, aw.ToTensorV2):
        return result["image"].permute(1, 2, 0).numpy(), result["mask"].numpy()
    return result["image"], result["mask"]


def on_torch(device, op, image, key=0, **settings):
    pipe, mask = aw.Compose([op], seed=0, **settings), labels_for(image)
    images, masks = ([array, array[::-1]] if pipe.mixes else [array] for array in (image, mask))
    key = key or ()  # the first sample of that batch draws what a call with key 0 does
    batch = DeviceBatch(pipe, device, key, images=images, masks=None if pipe.blends else masks).run()
    result = batch["images"][0].cpu().numpy()
    assert result.flags.c_contiguous
    return np.moveaxis(result, 0, 2).copy(), mask if pipe.blends else batch["masks"][0].cpu().numpy()


@keeping_units
@pytest.mark.parametrize("dtype", RANGES)
def test_keeps_the_dtype_the_range_and_the_labels(augment, op, dtype):
    low, high = RANGES[dtype]
    for bands in (1, 2, 3, 4, 5, 13):
        image = speckled(23, 37, bands, dtype)
        before = image.copy()
        result, mask = augment(op, image, key=bands, value_range=(low, high))
        assert result.dtype == image.dtype
        assert result.flags.c_contiguous
        assert low <= result.min()
        assert result.max() <= high
        assert mask.dtype == LABELS.dtype
        assert mask.shape == result.shape[:2]
        assert np.isin(mask, LABELS).all()
        assert np.array_equal(image, before)
        assert not np.shares_memory(result, image)


@every_op
@pytest.mark.parametrize("size", [(1, 1), (1, 7), (7, 1), (2, 2), (3, 50), (17, 16)], ids=str)
def test_runs_on_tiny_and_odd_sizes(augment, op, size):
    for key, image in enumerate([speckled(*size), speckled(*size, 1, "float32")[..., 0], speckled(*size, 5, "int16")]):
        result, mask = augment(op, image, key)
        assert result.shape[:2] == mask.shape
        assert np.isfinite(result).all()


@every_op
def test_views_and_read_only_arrays_give_what_a_copy_gives(augment, op):
    whole = speckled(60, 50, 6, "uint16")
    whole.flags.writeable = False
    for view in whole, whole[::-2, 5:40], whole[..., ::-2], whole.transpose(1, 0, 2), whole.astype(">u2"):
        assert np.array_equal(augment(op, view)[0], augment(op, view.astype(np.uint16, order="C"))[0])


@keeping_units
def test_strength_follows_the_value_range(augment, op):
    unit = as_unit(smooth(40, 48))
    expected = augment(op, unit.astype(np.float32))[0]
    deep = augment(op, np.rint(unit * 255 * 40).astype(np.uint16), value_range=(0, 255 * 40))[0]
    assert np.abs(deep / (255 * 40) - expected).mean() < 0.002


@keeping_units
@pytest.mark.parametrize(
    ("dtype", "nodata"), [("float32", np.nan), ("float32", -9999), ("int16", -9999), ("uint8", 255)]
)
def test_nodata_stays_nodata_and_harms_no_neighbour(augment, op, dtype, nodata):
    def missing(image):
        return np.isnan(image) | (image == nodata)

    image = smooth(40, 48, 3, dtype)
    assert not missing(augment(op, image, nodata=nodata)[0]).any()
    image[10:22, 14:30] = nodata
    result = augment(op, image, nodata=nodata)[0]
    if op.family in ("photometric", "noise", "dropping"):
        assert np.array_equal(missing(result), missing(image))
    # Had the nodata value leaked into a pixel or a statistic, another nodata value would give another picture.
    other = 1 if dtype == "uint8" else 30_000
    relabelled = augment(op, np.where(missing(image), other, image).astype(dtype), nodata=other)[0]
    assert np.array_equal(relabelled == other, missing(result))
    assert np.abs(as_unit(relabelled) - as_unit(result))[~missing(result)].max(initial=0) < 1.5 / 255


@keeping_units
def test_an_image_of_nodata_alone_is_no_error(augment, op):
    result = augment(op, np.full((12, 12, 3), np.nan, np.float32))[0]
    assert np.isnan(result).any() or op.family == "geometric"
    assert not np.isinf(result).any()


@every_op
def test_survives_pickling_and_saving(op, tmp_path):
    image, pipe = speckled(30, 30), aw.Compose([op])
    expected = on_numba(op, image)[0]
    copies = [pickle.loads(pickle.dumps(pipe))]
    for name in "op.yaml", "op.json":
        aw.save(pipe, tmp_path / name)
        copies.append(aw.load(tmp_path / name))
    for copy in copies:
        assert copy == pipe
        assert np.array_equal(on_numba(copy.transforms[0], image)[0], expected)


@every_op
def test_at_p_zero_does_nothing(op):
    image = speckled(9, 11)
    assert np.array_equal(aw.Compose([op.copy(p=0)])(image=image)["image"], image)


@every_op
def test_is_frozen_documented_and_strict(op):
    assert type(op).__doc__
    assert op.family != "custom" or name_of(op) == "NoOp"
    with pytest.raises(dataclasses.FrozenInstanceError):
        op.p = 0
    with pytest.raises(aw.InputError, match="has no argument 'probability'"):
        op.copy(probability=1)
    with pytest.raises(aw.InputError, match=r"p=1\.5"):
        op.copy(p=1.5)


@every_op
def test_defaults_are_written_as_they_are_stored(op):
    assert type(op)(**{field.name: getattr(op, field.name) for field in dataclasses.fields(op)}) == op


@every_op
def test_explains_itself(op):
    assert "Result: " in aw.Compose([op]).explain((32, 32, 3))
