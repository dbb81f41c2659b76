import pytest
import torch
from torch.nn import functional as F
from torchvision.ops import sigmoid_focal_loss

from augwise.models.model import class_logits
from augwise.train.losses import Loss
from augwise.train.settings import LOSSES


def example(classes, shape=(3, 8, 8)):
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(shape[0], classes, *shape[1:], generator=generator)
    return logits, torch.randint(classes, shape, generator=generator)


@pytest.mark.parametrize("shape", [(3, 8, 8), (20,)])
def test_cross_entropy_equals_pytorchs_with_weights_and_ignored_targets(shape):
    logits, target = example(4, shape)
    target[0] = 255
    expected = F.cross_entropy(logits, target, torch.tensor([1.0, 2, 3, 4]), ignore_index=255)
    assert Loss("ce", [1, 2, 3, 4])(logits, target.to(torch.uint8)) == pytest.approx(expected)


def test_soft_targets_equal_pytorchs():
    logits, _ = example(3)
    soft = logits.flip(0).softmax(dim=1)
    assert Loss("ce", [1, 1, 1])(logits, soft) == pytest.approx(F.cross_entropy(logits, soft))


def test_one_logit_gives_the_binary_losses_of_torch_and_torchvision():
    logit, target = example(2)[0][:, :1], example(2)[1]
    plain = (logit[:, 0], target.float())
    assert Loss("ce", [1, 1])(class_logits(logit), target) == pytest.approx(F.binary_cross_entropy_with_logits(*plain))
    assert Loss("focal", [1, 1])(class_logits(logit), target) == pytest.approx(
        sigmoid_focal_loss(*plain, -1, 2, "mean")
    )


@pytest.mark.parametrize(("name", "expected"), [("dice", 1 - 2 * 6 / (8 + 10)), ("tversky", 1 - 6 / (6 + 0.6 + 2.8))])
def test_overlap_losses_by_hand(name, expected):
    """6,000 true positives, 2,000 false positives and 4,000 false negatives."""
    truth = torch.tensor([1] * 6 + [0] * 2 + [1] * 4 + [0] * 3).repeat(1000)
    logit = torch.tensor([50.0] * 8 + [-50.0] * 7).repeat(1000)
    assert Loss(name, [1, 1])(class_logits(logit[:, None]), truth) == pytest.approx(expected, abs=1e-4)


def test_a_sum_weighs_its_terms():
    pair, ones = example(3), [1, 1, 1]
    assert Loss("0.5*focal + dice", ones)(*pair) == pytest.approx(
        Loss("focal", ones)(*pair) / 2 + Loss("dice", ones)(*pair)
    )


@pytest.mark.parametrize("name", LOSSES)
def test_ignored_pixels_change_nothing_in_hard_or_soft_targets(name):
    (logits, target), loss = example(3), Loss(name, [1, 2, 3])
    soft = F.one_hot(target).permute(0, 3, 1, 2).float()
    expected = loss(logits[1:], target[1:])
    target[0], soft[0] = 255, 0
    assert loss(logits, target) == pytest.approx(expected)
    assert loss(logits, soft) == pytest.approx(expected)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("value", [1, 255], ids=["all foreground", "all ignored"])
def test_a_large_float16_batch_has_a_finite_loss_and_gradient(name, value):
    logits = torch.ones(1, 2, 512, 512, dtype=torch.float16, requires_grad=True)
    loss = Loss(name, [1, 1])(logits, torch.full((1, 512, 512), value, dtype=torch.uint8))
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()
    assert (loss == 0) == (value == 255)
