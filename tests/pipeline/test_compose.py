import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils.data import DataLoader

import augwise as aw
from tests.pictures import speckled

IMAGE = speckled(24, 32)


def noisy(**settings):
    return aw.Compose([aw.RandomResizedCrop((16, 16)), aw.HorizontalFlip(), aw.GaussNoise(p=1)], **settings)


def picture(pipe, key=None):
    return pipe(image=IMAGE, key=key)["image"].tobytes()


def test_a_seed_and_a_key_fix_the_result():
    assert picture(noisy(seed=1), (3, 4)) == picture(pickle.loads(pickle.dumps(noisy(seed=1))), (3, 4))
    assert len({picture(noisy(seed=seed), key) for seed in (1, 2) for key in (3, 4, (3, 0))}) == 6


def test_calls_without_a_key_differ_and_repeat_only_with_a_seed():
    first, again, unseeded, other = (
        [picture(p) for _ in range(4)] for p in (noisy(seed=1), noisy(seed=1), noisy(), noisy())
    )
    assert first == again
    assert len({*first, *unseeded, *other}) == 12


def test_ranks_draw_differently(monkeypatch):
    pictures = set()
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        aw.pipeline.calls._process.cache_clear()
        pictures.add(picture(noisy(seed=0)))
    aw.pipeline.calls._process.cache_clear()
    assert len(pictures) == 2


def test_switching_one_op_off_leaves_the_others_draws_alone():
    pipe = aw.Compose(
        [aw.RandomGamma(p=1), aw.OneOf([aw.GaussNoise(), aw.GaussianBlur()], p=1), aw.Affine(rotate=(0, 90))]
    )
    fewer = pipe.keeping(lambda op: not isinstance(op, (aw.RandomGamma, aw.GaussNoise)))
    for key in range(30):
        expected = [item for item in pipe.draw(image=IMAGE, key=key).applied if item[0] in ("GaussianBlur", "Affine")]
        assert fewer.draw(image=IMAGE, key=key).applied == expected


@pytest.mark.parametrize(("context", "seed"), [("fork", 0), ("fork", None), ("spawn", 0)])
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_draws_differ_across_samples_workers_and_epochs(context, seed):
    pipe = noisy(seed=seed)
    pipe.batch([IMAGE] * 4, threads=2)  # a pool in the parent must not hang its children

    def two_epochs():
        torch.manual_seed(0)
        options = {"multiprocessing_context": context, "persistent_workers": context == "spawn"}
        loader = DataLoader([IMAGE] * 8, batch_size=2, num_workers=2, collate_fn=pipe.batch, **options)
        return [image.tobytes() for _ in range(2) for batch in loader for image in batch["images"]]

    pictures = two_epochs()
    assert len(set(pictures)) == 16
    if context == "fork":
        assert two_epochs() == pictures


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork", "ignore:This DataLoader will create")
def test_loader_workers_start_no_threads_unless_asked():
    def threads_after(threads):
        noisy().batch([IMAGE] * 8, threads=threads)
        return sum(thread.name.startswith("augwise") for thread in threading.enumerate())

    def counts(threads, workers):
        options = {"batch_size": None, "collate_fn": threads_after, "multiprocessing_context": "fork"}
        return list(DataLoader([threads] * workers, num_workers=workers, **options))

    assert counts(None, 8) == [0] * 8
    assert counts(2, 1) == [1]


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_plain_process_pool_repeats_no_draw():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        batches = pool.map(noisy(seed=0).batch, [[IMAGE]] * 8, chunksize=1)
    assert len({batch["images"].tobytes() for batch in batches}) == 8


def test_one_pipeline_serves_many_threads():
    pipe = noisy(seed=0)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda key: picture(pipe, key), range(200))) == [picture(pipe, key) for key in range(200)]


def test_threads_may_be_the_first_to_need_pytorch():
    program = """if True:
        import numpy as np, augwise as aw
        from concurrent.futures import ThreadPoolExecutor
        pipe, image = aw.Compose([aw.ToTensorV2()]), np.zeros((8, 8, 3), np.uint8)
        print(set(ThreadPoolExecutor(4).map(lambda _: type(pipe(image=image)["image"]).__name__, range(40))))
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "{'Tensor'}\n"


def test_takes_pil_images_and_chw_tensors():
    pipe, mask = noisy(seed=0), IMAGE[..., 0] % 3
    expected = pipe(image=IMAGE, mask=mask, key=0)
    labels = Image.fromarray(mask)
    labels.putpalette([9, 9, 9, 200, 0, 0, 0, 200, 0])
    from_pil = pipe(image=Image.fromarray(IMAGE), mask=labels, key=0)
    from_torch = pipe(image=torch.from_numpy(IMAGE).permute(2, 0, 1), mask=torch.from_numpy(mask)[None], key=0)
    assert np.array_equal(from_pil["image"], expected["image"])
    assert np.array_equal(from_pil["mask"], expected["mask"])
    assert np.array_equal(from_torch["image"].permute(1, 2, 0), expected["image"])
    assert np.array_equal(from_torch["mask"][0], expected["mask"])


def test_grey_images_keep_their_number_of_dimensions():
    assert noisy()(image=IMAGE[..., 0])["image"].shape == (16, 16)
    assert noisy()(image=IMAGE[..., :1])["image"].shape == (16, 16, 1)
    assert aw.Compose([aw.ToTensorV2()])(image=IMAGE[..., 0])["image"].shape == (1, 24, 32)


def test_colour_ops_act_on_the_rgb_bands_alone_and_explain_says_so():
    image, ops = speckled(8, 8, 5), [aw.HueSaturationValue(p=1)]
    pipe = aw.Compose(ops, rgb=(3, 2, 1))
    result = pipe(image=image, key=0)["image"]
    assert np.array_equal(result[..., [0, 4]], image[..., [0, 4]])
    assert np.array_equal(result[..., 3:0:-1], aw.Compose(ops)(image=image[..., 3:0:-1], key=0)["image"])
    assert "rgb bands (3, 2, 1)" in pipe.explain(image.shape)
    assert "the image is grey" in aw.Compose(ops).explain((8, 8))


def test_lengths_scale_with_the_image_when_a_frame_is_stated():
    shift = aw.Compose([aw.Affine(translate_px={"x": 20}, p=1)], frame=100)
    for pipe in shift, aw.Compose([shift]):
        assert (pipe(image=np.ones((10, 50), np.uint8))["image"][0] == 0).sum() == 10


def test_a_skipped_pipeline_still_normalises():
    result = aw.Compose([aw.HorizontalFlip(p=1), aw.Normalize(0, 1), aw.ToTensorV2()], p=0)(image=IMAGE)["image"]
    np.testing.assert_allclose(result.permute(1, 2, 0), IMAGE / 255, rtol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: aw.Affine(rotation=3), "Affine has no argument 'rotation'. Did you mean 'rotate'"),
        (lambda: aw.Affine(border_mode="reflec"), "Did you mean 'reflect'"),
        (lambda: aw.Affine(rotate=(5, 1)), "low end first"),
        (lambda: aw.Resize(10), "Resize needs width"),
        (lambda: aw.Resize(10, 10, 0), "Name the other arguments"),
        (lambda: aw.Compose([aw.HorizontalFlip]), r"Make the op: HorizontalFlip\(\)"),
        (lambda: aw.Compose([print]), "is not an augwise op"),
        (lambda: aw.Compose([], value_range=(1, 0)), "low below high"),
        (
            lambda: aw.Compose([], value_range=[(0, 1), (0, 2)])(image=IMAGE),
            "value_range has 2 values, but there are 3",
        ),
        (lambda: aw.Compose([], rgb=(0, 1, 5))(image=IMAGE), "names a band that the image lacks"),
        (lambda: aw.Compose([aw.Normalize()])(image=IMAGE[..., :2]), "Normalize's mean has 3 values"),
        (lambda: aw.Compose([aw.RandomCrop(99, 9)])(image=IMAGE), "pad_if_needed=True"),
        (lambda: aw.Compose([aw.Resize(400_000, 400_000)])(image=IMAGE), "The limits are"),
        (lambda: aw.Compose([])(IMAGE), "Name each target"),
    ],
)
def test_bad_input_gets_one_clear_error(make, message):
    with pytest.raises(aw.InputError, match=message):
        make()
