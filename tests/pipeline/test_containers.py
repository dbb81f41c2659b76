from collections import Counter

import numpy as np
import pytest

import augwise as aw
from tests.pictures import speckled

IMAGE = speckled(8, 8, 5)
H, V, T = aw.HorizontalFlip, aw.VerticalFlip, aw.Transpose


def rates(op, draws=3000):
    """How often each sequence of ops fires, spelt by their initials."""
    pipe = aw.Compose([op])
    fired = Counter("".join(name[0] for name, _ in pipe.draw(image=IMAGE, key=key).applied) for key in range(draws))
    return {sequence: count / draws for sequence, count in fired.items()}


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (aw.OneOf([H(p=0.3), V(p=0.1), T(p=0)], p=0.8), {"H": 0.6, "V": 0.2, "": 0.2}),
        (aw.OneOf([H(p=1), V(p=0.5)], weights=[1, 3], p=1), {"H": 0.25, "V": 0.375, "": 0.375}),
        (aw.Sequential([H(p=1), V(p=0.5)], p=0.5), {"HV": 0.25, "H": 0.25, "": 0.5}),
        (aw.SomeOf([H(p=1), V(p=1), T(p=1)], n=2), dict.fromkeys(["HV", "HT", "VT"], 1 / 3)),
        (aw.SomeOf([H(p=1), V(p=1)], n=2, replace=True), {"HH": 0.25, "HV": 0.5, "VV": 0.25}),
        (aw.RandomOrder([H(p=1), V(p=1)], n=(0, 2)), {"": 1 / 3} | dict.fromkeys(["H", "V", "HV", "VH"], 1 / 6)),
    ],
    ids=repr,
)
def test_members_fire_at_their_rates(op, expected):
    assert rates(op) == pytest.approx(expected, abs=0.03)


def test_an_op_picked_twice_draws_twice():
    pipe = aw.Compose([aw.SomeOf([aw.RandomGamma(p=1)], n=2, replace=True)])
    first, second = pipe.draw(image=IMAGE, key=0).applied
    assert first != second


def test_ops_on_chosen_bands_leave_the_others_alone():
    inner = [aw.RandomGamma((200, 200), p=1), aw.GaussianBlur(sigma_limit=(1, 1), p=1)]
    result = aw.Compose([aw.SelectiveChannelTransform(inner, channels=[4, 1])])(image=IMAGE)["image"]
    assert np.array_equal(result[..., [0, 2, 3]], IMAGE[..., [0, 2, 3]])
    assert np.array_equal(result[..., [4, 1]], aw.Compose(inner)(image=IMAGE[..., [4, 1]])["image"])


def test_chosen_bands_cannot_be_moved():
    with pytest.raises(aw.InputError, match="must not move pixels"):
        aw.Compose([aw.SelectiveChannelTransform([H(p=1)])])(image=IMAGE)


def test_a_users_function_sees_the_frame_so_far_and_cannot_change_the_input():
    def blank_left(array, **_):
        array[:, :4] = 0
        return array

    image, mask = IMAGE.copy(), IMAGE[..., 0].copy()
    for flip in 0, 1:
        result = aw.Compose([H(p=flip), aw.Lambda(image=blank_left, mask=blank_left)])(image=image, mask=mask)
        assert np.array_equal(result["image"], blank_left(IMAGE[:, :: 1 - 2 * flip].copy()))
        assert np.array_equal(result["mask"], result["image"][..., 0])
    assert np.array_equal(image, IMAGE)


def test_a_users_function_gets_a_seed_from_the_key():
    pipe = aw.Compose([aw.Lambda(lambda image, seed: np.random.default_rng(seed).permutation(image))])
    assert len({pipe(image=IMAGE, key=key)["image"].tobytes() for key in (1, 2, 1)}) == 2


def test_a_users_function_must_keep_shape_and_dtype_and_cannot_be_saved(tmp_path):
    for function, message in (lambda image: image[1:], "shape"), (lambda image: image / 2, "dtype"):
        with pytest.raises(aw.InputError, match=message):
            aw.Compose([aw.Lambda(function)])(image=IMAGE)
    with pytest.raises(aw.InputError, match="holds a function"):
        aw.save(aw.Compose([aw.Lambda(function)]), tmp_path / "mine.yaml")
    assert not list(tmp_path.iterdir())
