import numpy as np
import pytest
from sklearn import metrics as sk

from augwise.errors import InputError
from augwise.metrics import confusion, default_metric, per_class, per_sample, score, tally
from augwise.metrics.annotators import annotator_scores
from augwise.metrics.summary import summarize


def counted(truths, predictions, classes):
    return tally((confusion(*pair, classes) for pair in zip(truths, predictions, strict=True)), classes)


def random_pair(classes, shape=(6, 9, 7)):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=shape)
    return truth, np.where(rng.random(shape) < 0.6, truth, rng.integers(classes, size=shape))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("jaccard", sk.jaccard_score),
        ("dice", sk.f1_score),
        ("f1", sk.f1_score),
        ("precision", sk.precision_score),
        ("recall", sk.recall_score),
    ],
)
def test_pooled_scores_equal_scikit_learns(classes, metric, reference):
    truth, prediction = random_pair(classes)
    samples, flat = counted(truth, prediction, classes).samples, (truth.ravel(), prediction.ravel())
    assert score(samples, metric) == pytest.approx(reference(*flat, average="binary" if classes == 2 else "macro"))
    assert per_class(samples, metric) == pytest.approx(reference(*flat, average=None))


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_over_all_classes_equal_scikit_learns(classes):
    truth, prediction = random_pair(classes, shape=(80,))
    counts = counted(truth, prediction, classes)
    assert score(counts.samples, "accuracy") == pytest.approx(sk.accuracy_score(truth, prediction))
    assert score(counts.samples, "macro_f1") == pytest.approx(sk.f1_score(truth, prediction, average="macro"))
    assert score(counts.samples, "mean_iou") == pytest.approx(sk.jaccard_score(truth, prediction, average="macro"))
    assert (counts.confusion == sk.confusion_matrix(truth, prediction)).all()


def test_per_image_scores_weigh_a_small_lesion_like_a_large_one():
    samples = counted([[1] * 9 + [0], [1] + [0] * 9], [[1] * 9 + [0], [0] * 10], 2).samples
    assert score(samples, "jaccard") == 0.9
    assert score(samples, "jaccard_per_image") == 0.5
    assert per_class(samples, "dice_per_image")[1] == 0.5


def test_empty_truth_scores_zero_against_a_prediction_and_one_against_none():
    counts = counted([[0, 0], [0, 0], [0, 1]], [[0, 1], [0, 0], [0, 1]], 2)
    assert per_sample(counts.samples, "dice").tolist() == [0, 1, 1]
    assert summarize(counts, "segmentation", ["skin", "lesion"]).both_empty == 1


def test_a_class_that_is_nowhere_is_left_out_of_the_mean():
    counts = counted([[0, 0, 1, 1]], [[0, 1, 1, 1]], 3)
    assert score(counts.samples, "mean_iou") == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert summarize(counts, "segmentation", "abc").per_class["c"]["jaccard"] is None


def test_ignored_pixels_count_for_nothing():
    assert confusion(np.uint8([255, 1, 0]), np.uint8([1, 1, 1]), 2).tolist() == [[0, 1], [0, 1]]


def test_many_classes_do_not_overflow_eight_bits():
    assert confusion(np.uint8([200]), np.uint8([199]), 201)[200, 199] == 1


def test_annotator_scores_by_hand():
    first = counted([[1, 1, 0, 0], [1, 0, 0, 0]], [[1, 1, 0, 0]] * 2, 2).samples
    second = counted([[1, 1, 1, 1]], [[1, 0, 0, 0]], 2).samples
    assert annotator_scores([first, second]) == pytest.approx(
        {
            "jaccard_meanofmax": (1 + 1 / 4) / 2,
            "jaccard_meanofmean": (3 / 4 + 1 / 4) / 2,
            "dice_meanofmax": (1 + 2 / 5) / 2,
            "dice_meanofmean": (5 / 6 + 2 / 5) / 2,
        }
    )


def test_scores_by_a_column():
    by = summarize(counted([0, 1, 1], [0, 1, 0], 2), "classification", "ny", by=["a", "b", "b"]).by
    assert {value: (each["samples"], each["accuracy"]) for value, each in by.items()} == {"a": (1, 1), "b": (2, 0.5)}


def test_default_metrics():
    cases = [("segmentation", 2), ("segmentation", 7), ("classification", 2)]
    assert [default_metric(*case) for case in cases] == ["jaccard", "mean_iou", "macro_f1"]


def test_an_unknown_metric_suggests_one():
    with pytest.raises(InputError, match="Did you mean 'jaccard'"):
        score(np.zeros((1, 2, 3)), "jacard")
