"""Which of a data set's splits `augwise train` learns from, so that the model handed back sees most of the data."""

from augwise.data import Dataset, Split, Splits
from augwise.data.splits import nested_subsets
from augwise.train.defaults import has_time_for, resolve
from augwise.train.settings import RunOptions, TrainSettings

_ENOUGH_TO_WATCH = 50


def folds_to_train(dataset: Dataset, splits: Splits, settings: TrainSettings, options: RunOptions) -> tuple[Split, ...]:
    """A split for each member of the ensemble."""
    first = splits.folds[0]
    if options.all_data:
        return (_validating_on((), first),)
    if options.folds:
        return splits.folds[: options.folds]
    if len(splits.folds) > 1:
        return splits.folds if has_time_for(len(splits.folds), settings, dataset, first) else (first,)
    given = any(dataset.samples[index].split == "val" for index in first.val)
    if given or not first.test or resolve(settings, dataset, first).steered:
        return (first,)
    # The test split gives the score, so validation only draws the curve and judges a refinement.
    share = min(1, max(1 / 3, _ENOUGH_TO_WATCH / len(first.val)))
    return (_validating_on(nested_subsets(dataset, first.val, [share])[0], first),)


def _validating_on(val: tuple[int, ...], split: Split) -> Split:
    return Split(train=tuple(sorted({*split.train, *split.val} - {*val})), val=val, test=split.test)
