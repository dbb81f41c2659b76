"""The method and the versions, in paragraphs that could go into a paper."""

import platform
from importlib.metadata import version

from augwise.study.design import Condition
from augwise.study.results import Results
from augwise.study.summary import Summary
from augwise.study.wording import called, counted, listed, metric_name
from augwise.train.defaults import describe

_PACKAGES = ("augwise", "torch", "timm", "segmentation-models-pytorch", "numpy", "scipy", "numba")


def method(results: Results, summary: Summary) -> list[str]:
    return [_data(results.design.conditions[0]), _training(results, summary), _statistics(summary)]


def setups(results: Results) -> list[str]:
    """One line for each condition, where there are several."""
    pairs = zip(results.design.conditions, results.plan.setups, strict=True)
    lines = [f"{condition.name}: {describe(setup.settings)}." for condition, setup in pairs if results.built_in]
    return lines if len(lines) > 1 else []


def versions() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return f"{packages}; Python {platform.python_version()} on {platform.system()} {platform.machine()}."


def _data(condition: Condition) -> str:
    dataset, splits, split = condition.dataset, condition.splits, condition.splits.replicate(0)
    if splits.approximate:
        held_out = f"{len(split.test)} images were held out for testing" if split.test else "No test set was held out"
        parts = f"{held_out}, and replicate r was validated on the r-th of {len(splits.folds)} grouped folds."
    else:
        parts = (
            f"The split had {len(split.train)} training, {len(split.val)} validation and {len(split.test)} test images."
        )
    return (
        f"The data were {len(dataset)} images in {splits.groups} groups, labelled for {dataset.task} with "
        f"{len(dataset.classes)} classes. {parts} Validation and test images were never augmented."
    )


def _training(results: Results, summary: Summary) -> str:
    design, settings = results.design, results.plan.setups[0].settings
    text = (
        f"The study compared {len(design.arms)} augmentation recipes, with {called(design.baseline)} as the "
        f"baseline, over {counted(summary.seeds, 'seed')} ({len(results.trials)} training runs). "
    )
    if summary.conditions:
        factors = listed(factor.replace("_", " ") for factor in design.conditions[0].levels)
        text += f"Recipes were crossed with {factors}, and overall scores are means over those conditions. "
    if summary.candidates:
        text += (
            f"They were the best built-in and the best searched recipe among {summary.candidates}, each first trained "
            "on one other seed. Optuna's TPE sampler proposed one strength for each family of augmentation. "
        )
    if results.plan.drop:
        text += "From the third seed on, the recipes with the lowest mean so far were dropped between seeds. "
    if not results.built_in:
        return text + "Each run was a call of the authors' own training function, which gave a score for each image."
    if not summary.conditions:
        text += f"The model was {describe(settings)}. "
    stopping = "Early stopping followed the validation loss." if settings.patience else "There was no early stopping."
    return text + (
        "At each seed, all recipes shared the split, the initial weights, the planned number of steps and, apart from "
        f"any oversampling, the order of samples. {stopping}"
    )


def _statistics(summary: Summary) -> str:
    text = (
        f"Recipes were compared by {metric_name(summary.metric)} on validation data, as paired differences from the "
        "baseline. The variance of a difference was the sum of a seed component, pooled over the recipe-by-seed table "
        f"without collapsed recipes, and a paired leave-one-group-out jackknife over {summary.groups} validation "
        "groups. The 95% intervals use Student's t with Satterthwaite's degrees of freedom, and are "
        "Bonferroni-corrected for all recipes that entered the study."
    )
    if summary.test:
        text += (
            " The recipe was chosen on validation scores alone, and then compared with the baseline on the test split."
        )
    return text
