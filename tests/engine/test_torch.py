"""The PyTorch executor gives the Numba one's pictures. That one is tested against other libraries."""

import numpy as np
import pytest
import torch

import augwise as aw
from augwise.pipeline.batch import torch_device
from augwise.pipeline.device import DeviceBatch
from tests.devices import every_device
from tests.ops.examples import OPS, name_of
from tests.pictures import RANGES, smooth, speckled

INTERPOLATIONS = ["nearest", "linear", "cubic", "area", "lanczos"]
BORDERS = ["constant"] * 5 + ["wrap", "reflect_101", "reflect", "replicate", "wrap"]
MIXERS = (aw.MixUp, aw.CutMix, aw.Mosaic, aw.RICAP, aw.CopyPaste, aw.SamplePairing)


def pictures(count=4, height=23, width=37, bands=3, dtype="uint8", make=speckled):
    images = np.stack([make(height, width, bands, dtype, seed) for seed in range(count)])
    return torch.from_numpy(images).permute(0, 3, 1, 2)


def targets(count, height, width):
    random = torch.Generator().manual_seed(0)
    masks, soft = torch.randint(4, (count, height, width), generator=random), (count, 4, height, width)
    return {"masks": masks, "soft_masks": torch.rand(soft, generator=random), "labels": torch.arange(count) % 4}


def moved(value, device):
    if isinstance(value, list):
        return [moved(item, device) for item in value]
    return value.to(device) if torch.is_tensor(value) else value


def assert_alike(pipe, images, device, levels=1, strays=0.0, key=3, **given):
    """Within `levels` of rounding, but for a share of `strays`, which rounding sent to the other side of a jump."""
    expected = pipe.batch(images, **given, key=key)
    there = {name: moved(value, device) for name, value in given.items()}
    result = pipe.batch(moved(images, device), **there, key=key, executor="torch")
    assert list(result) == list(expected)
    for name, wanted in expected.items():
        got = result[name]
        assert (got.device.type, got.dtype, got.shape) == (device, wanted.dtype, wanted.shape), name
        assert got.is_contiguous()
        # A position may round to the next 1/4096 of a pixel, along both axes.
        tolerance = 5e-4 * max(1, wanted.double().nan_to_num().max().item()) if wanted.is_floating_point() else 0
        if name == "images":
            low, high = RANGES[str(wanted.dtype).removeprefix("torch.")]
            tolerance = levels * max(tolerance, 5e-4 * (high - low), 0 if wanted.is_floating_point() else 1)
        close = np.isclose(got.cpu().double(), wanted.double(), rtol=0, atol=tolerance, equal_nan=True)
        assert 1 - close.mean() <= strays, name
    return result


@every_device
@pytest.mark.parametrize("op", OPS, ids=name_of)
def test_every_op_gives_the_same_picture(op, device):
    for dtype, bands, nodata in ("uint8", 3, None), ("int16", 5, -9999), ("float32", 1, np.nan):
        images = pictures(bands=bands, dtype=dtype)
        if nodata is not None:
            images[:, :, 5:12, 8:20] = images[:, 0, 15, 3] = nodata
        resize = aw.Resize(21, 30, interpolation="nearest")  # some ops give each sample another size
        pipe = aw.Compose([op, resize], seed=0, nodata=nodata, num_classes=4, ignore_index=255)
        assert_alike(pipe, images, device, strays=2e-4, **targets(4, 23, 37))


@every_device
@pytest.mark.parametrize(("interpolation", "border"), [*zip(INTERPOLATIONS * 2, BORDERS, strict=True)])
def test_interpolations_and_borders(interpolation, border, device):
    how = {"interpolation": interpolation, "border_mode": border, "fill": (10, 200, 90), "fill_mask": 3, "p": 0.8}
    ops = [aw.Affine(scale=(0.2, 1.5), rotate=(-60, 60), **how), aw.ElasticTransform(40, 3, **how), aw.Rotate(**how)]
    assert_alike(aw.Compose(ops, seed=0), pictures(6), device, levels=2, strays=1e-3, **targets(6, 23, 37))


VARIANTS = {
    "fill after colour": [aw.RandomGamma(p=1), aw.Rotate(fill=99, p=1), aw.ToSepia(), aw.Pad(3, fill=7)],
    "averaging": [aw.RandomResizedCrop((6, 6), scale=(0.02, 1)), aw.D4()],
    "sizes apart": [aw.RandomScale(0.6, p=1), aw.GaussNoise(), aw.MeanContrast(), aw.Blur(), aw.Resize(20, 20)],
    "holes": [aw.CoarseDropout((1, 4), fill=fill, fill_mask=2) for fill in ("random", "random_uniform", 9)],
    "on bands": [aw.SelectiveChannelTransform([aw.RandomGamma(), aw.Blur()], channels=(2, 0)), aw.ChannelDropout()],
    "fewer bands": [aw.ToGray(num_output_channels=1, p=1), aw.MultiplicativeNoise()],
    "own function": [aw.Lambda(image=np.flipud, mask=np.flipud, p=0.6), aw.PixelDropout(0.2, mask_drop_value=1)],
    "wide filters": [aw.GaussianBlur(sigma_limit=(1, 15)), aw.Sharpen(method="gaussian", kernel_size=9)],
    "crop of an object": [aw.Rotate(), aw.CropNonEmptyMaskIfExists(8, 8, ignore_values=(1, 2))],
}


@every_device
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16"])
@pytest.mark.parametrize("name", VARIANTS)
def test_samples_that_draw_different_steps(name, dtype, device):
    images, pipe = pictures(8, dtype=dtype, make=smooth), aw.Compose(VARIANTS[name], seed=0, rgb=(2, 1, 0))
    assert_alike(pipe, images, device, levels=2 if dtype == "uint8" else 4, strays=1e-3, **targets(8, 23, 37))


@every_device
@pytest.mark.parametrize("name", ["derm-all", "eo-extreme", "nnunet", "face-mix", "augmix"])
def test_recipes(name, device):
    pipe = aw.Compose([aw.recipe(name), aw.Resize(32, 32)], seed=0, num_classes=4)
    assert_alike(pipe, pictures(16, 48, 48, make=smooth), device, levels=2, strays=0.01, **targets(16, 48, 48))


@every_device
@pytest.mark.parametrize("normalization", ["standard", "image_per_channel"])
def test_normalize_blanks_nodata(normalization, device):
    images = pictures()
    images[:, :, :9, :9] = 255
    pipe = aw.Compose([aw.Rotate(p=0.5), aw.Normalize(normalization=normalization)], seed=0, nodata=255)
    assert (assert_alike(pipe, images, device, levels=20)["images"] == 0).sum() > 4 * 3 * 20


@every_device
def test_uint16_keeps_its_upper_half_and_masks_keep_their_bits(device):
    images = (pictures(dtype="uint16").int() + 50_000).to(torch.uint16)
    pipe = aw.Compose([aw.HorizontalFlip(p=1)], value_range=(0, 65535), nodata=65535)
    for value, dtype in (2**53 + 1, torch.int64), (65535, torch.uint16), (1, torch.bool), (0.1, torch.float64):
        masks = torch.tensor([0] * 36 + [value], dtype=dtype).expand(4, 23, 37)
        result = pipe.batch(images.to(device), masks.to(device), executor="torch")
        assert np.array_equal(result["images"].cpu(), images.numpy()[..., ::-1])
        assert result["masks"].dtype == dtype and result["masks"][3, 22].tolist() == [value] + [0] * 36


@every_device
def test_mixing_in_a_row_with_mirrored_classes(device):
    mixers = aw.Sequential([mixer(p=0.5) for mixer in MIXERS], p=1)
    ops = [aw.HorizontalFlip(), mixers, aw.VerticalFlip(), aw.CutMix()]
    pipe, given = aw.Compose(ops, seed=0, mirror_classes=[(1, 2)], ignore_index=255), targets(8, 23, 37)
    given["masks"][:, :4] = 255
    result = assert_alike(pipe, pictures(8), device, levels=2, **given, num_classes=4)
    assert result["masks"].shape == (8, 4, 23, 37) and result["labels"].sum(1).tolist() == pytest.approx([1] * 8)


@every_device
def test_takes_lists_and_targets_that_are_still_on_the_host(device):
    pipe = aw.Compose([aw.RandomCrop(9, 9), aw.HorizontalFlip()], seed=0, mirror_classes=[("left", "rightmost")])
    images = [pictures(1, 20 + extra, 30 - extra)[0] for extra in range(4)]
    masks = [speckled(*image.shape[1:], 2) for image in images]
    assert_alike(pipe, images, device, levels=0, masks=masks, labels=[1, 2, 3, 4])
    unlike = [pictures(1)[0], pictures(1, dtype="uint16")[0]]
    assert_alike(aw.Compose([aw.RandomGamma(p=1), aw.ToFloat()], seed=0), unlike, device)
    names = pipe.batch(moved(images, device), labels=["left"] * 4, key=0, executor="torch")["labels"]
    assert list(names) == list(pipe.batch(images, labels=["left"] * 4, key=0)["labels"]) and "rightmost" in names


def test_a_leading_crop_is_all_that_is_uploaded():
    scene = np.broadcast_to(np.uint8(7), (100_000, 100_000, 3))
    batch = DeviceBatch(aw.Compose([aw.RandomCrop(8, 9, pad_if_needed=True)]), "cpu", 0, images=[scene] * 2)
    assert torch.equal(batch.run()["images"], torch.full((2, 3, 8, 9), 7, dtype=torch.uint8))


@every_device
def test_results_never_share_the_inputs_memory(device):
    given = {"images": pictures(dtype="float32").contiguous(), **targets(4, 23, 37)}
    given = {name: tensor.to(device) for name, tensor in given.items()}
    before = {name: tensor.clone() for name, tensor in given.items()}
    for tensor in aw.Compose([]).batch(**given, executor="torch").values():
        tensor.zero_()
    torch.testing.assert_close(given, before)


@every_device
def test_autocast_changes_nothing(device):
    pipe, images = aw.Compose([aw.Blur(p=1)], seed=0), pictures(dtype="float32")
    with torch.autocast(device, torch.bfloat16):
        assert_alike(pipe, images, device, levels=0.01)
        assert_alike(aw.Compose([aw.RandomGamma()], seed=0), list(images.half()), device)


@every_device
def test_the_default_dtype_changes_nothing(device):
    pipe = aw.Compose([aw.Rotate(p=1), aw.ColorJitter(p=1), aw.GaussNoise(p=1), aw.Blur(p=1)], seed=0)
    torch.set_default_dtype(torch.float64)
    try:
        assert_alike(pipe, pictures(dtype="float32"), device, levels=2)
    finally:
        torch.set_default_dtype(torch.float32)


@every_device
def test_a_missing_label_spreads_only_to_those_it_is_mixed_with(device):
    labels = torch.tensor([[np.nan, 1.0]] + [[0.5, 2.0]] * 7)
    result = assert_alike(aw.Compose([aw.CutMix(p=0.7)], seed=0), pictures(8), device, labels=labels)
    assert 0 < result["labels"].isnan().sum() < 4


@pytest.mark.parametrize(
    ("ops", "given", "message"),
    [
        ([aw.RandomScale(0.5, p=1)], {}, "must come out alike"),
        ([], {"masks": torch.zeros(4, 5, 5)}, "must be one size"),
        ([], {"masks": torch.zeros(3, 23, 37)}, "as many items"),
        ([], {"soft_masks": torch.zeros(4, 23, 37, dtype=torch.int64)}, "must hold floats"),
        ([], {"images": torch.zeros(4, 3, 5, 5, dtype=torch.bfloat16)}, "bfloat16"),
        ([], {"images": torch.zeros(4, 3, 5, 5, dtype=torch.int32)}, "not supported"),
        ([], {"images": torch.zeros(0, 3, 5, 5)}, "not empty"),
        ([], {"executor": "cuda"}, "'numba' or 'torch'"),
        ([aw.MixUp()], {"labels": torch.arange(4)}, "give num_classes"),
        ([aw.MixUp()], {"labels": torch.arange(4), "num_classes": 3}, "below num_classes=3"),
    ],
)
def test_bad_input_is_named(ops, given, message):
    with pytest.raises(aw.InputError, match=message):
        aw.Compose(ops, seed=0).batch(**{"images": pictures(), "executor": "torch"} | given)


def test_only_tensors_off_the_cpu_go_to_pytorch():
    images = pictures()
    assert torch_device(images.to("meta"), None).type == torch_device(list(images.to("meta")), None).type == "meta"
    for given in images, images.numpy(), images.to("meta", torch.float64):
        assert torch_device(given, None) is None


def test_explain_names_what_leaves_the_device():
    ops = [aw.Blur(), aw.ImageCompression(), aw.Sharpen(), aw.Equalize()]
    lines = aw.Compose(ops).explain((32, 32, 5)).splitlines()  # JPEG runs on the colours, and then on the other bands
    assert ["on the CPU" in line for line in lines[:5]] == [False, True, True, False, True]
