"""The method and the versions, in paragraphs that could go into a paper."""

import platform
from importlib.metadata import version

from augwise.models.names import PLAIN, parse_name
from augwise.study.design import Condition
from augwise.study.results import Results
from augwise.study.summary import Summary
from augwise.study.wording import called, counted, listed, metric_name
from augwise.train.settings import TrainSettings, loss_terms

_PACKAGES = ("augwise", "torch", "timm", "segmentation-models-pytorch", "numpy", "scipy", "numba")
_TERMS = {"ce": "cross-entropy", "dice": "Dice", "tversky": "Tversky", "adam": "Adam", "adamw": "AdamW"}
_TRANSFER = {
    "pointwise": ", with its backbone's depthwise filters frozen",
    "frozen": ", with its backbone frozen",
    "staged": ", with its backbone frozen for a quarter of the steps",
}
_KEPT = {
    "average": "a moving average of the weights",
    "last": "the last weights",
    "best-loss": "the weights with the best validation loss",
    "best-score": "the weights with the best validation score",
}


def method(results: Results, summary: Summary) -> list[str]:
    data = _data(results.design.conditions, summary.divided_groups)
    return [data, _design(results, summary), *_setups(results), _statistics(summary)]


def _setups(results: Results) -> list[str]:
    """One line for each different model and training, with the conditions that had it."""
    sharing: dict[str, list[str]] = {}
    for condition, setup in zip(results.design.conditions, results.plan.setups, strict=True):
        if results.built_in:
            sharing.setdefault(_model(setup.settings, condition.dataset.task), []).append(condition.name)
    return [f"For {'; '.join(names)}. {text}" for text, names in sharing.items()] if len(sharing) > 1 else [*sharing]


def versions() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return f"{packages}; Python {platform.python_version()} on {platform.system()} {platform.machine()}."


def _data(conditions: tuple[Condition, ...], divided: int) -> str:
    dataset, splits, split = conditions[0].dataset, conditions[0].splits, conditions[0].splits.replicate(0)
    if splits.approximate:
        held_out = f"{len(split.test)} images were held out for testing" if split.test else "No test set was held out"
        parts = f"{held_out}, and replicate r was validated on the r-th of {len(splits.folds)} grouped folds."
    else:
        parts = (
            f"The split had {len(split.train)} training, {len(split.val)} validation and {len(split.test)} test images."
        )
    if sizes := {
        each.levels["train_size"]: len(each.split(0).train) for each in conditions if "train_size" in each.levels
    }:
        parts += f" Training used {listed(map(str, sizes.values()))} of the training images"
        parts += ", in nested subsets." if len(sizes) > 1 else "."
    kept = f"the given split divided {divided:,} of them" if divided else "no group was divided between splits"
    return (
        f"The data were {len(dataset):,} images, labelled for {dataset.task} with {len(dataset.classes)} classes. They "
        f"formed {splits.groups:,} groups (the images of one subject or scene, and copies of them), and {kept}. "
        f"{parts} Validation and test images were never augmented."
    )


def _model(settings: TrainSettings, task: str) -> str:
    name = parse_name(settings.model or "", task)
    kinds = {"classifier": name.encoder, "light": f"a U-Net on a {name.encoder} encoder"}
    start = "random" if name.family in PLAIN else settings.weights if settings.weights == "random" else "pretrained"
    terms = [
        f"{f'{factor:g} times ' * (factor != 1)}{_TERMS.get(term, term)}"
        for factor, term in loss_terms(settings.loss or "")
    ]
    rate = f"{settings.lr:g}" + f" and {settings.head_lr:g} times that outside the backbone" * (settings.head_lr != 1)
    stopping = "Early stopping followed the validation loss" if settings.patience else "There was no early stopping"
    return (
        f"The model was {kinds.get(name.family, settings.model)}, started from {start} weights"
        f"{_TRANSFER.get(settings.transfer or '', '')}. It was trained on {settings.size} px "
        f"{'crops' if settings.crop else 'images'} for {settings.steps:,} steps in batches of {settings.batch_size}, "
        f"with {' plus '.join(terms)} loss and {_TERMS[settings.optimizer or '']} (learning rate {rate}, "
        f"{settings.schedule} schedule, weight decay {settings.weight_decay:g}). {stopping}, and scores are those of "
        f"{_KEPT[settings.keep or '']}."
    )


def _design(results: Results, summary: Summary) -> str:
    design = results.design
    text = (
        f"The study compared {counted(len(design.arms) - 1, 'augmentation recipe')} with {called(design.baseline)}, "
        f"over {counted(summary.seeds, 'seed')} ({len(results.trials)} training runs). "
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
        text += "After two seeds, each further seed went only to the baseline and the recipes leading at the time. "
    if not results.built_in:
        return text + "Each run was a call of the authors' own training function, which gave a score for each image."
    return text + (
        "At each seed, all recipes shared the split, the initial weights, the planned number of steps and, apart from "
        "any oversampling, the order of samples."
    )


def _statistics(summary: Summary) -> str:
    text = (
        f"Recipes were compared by {metric_name(summary.metric)} on validation data, as paired differences from the "
        "baseline. The variance of a difference was the sum of a seed component, pooled over the recipe-by-seed table "
        f"without collapsed recipes, and a paired leave-one-group-out jackknife over {summary.groups} validation "
        "groups. The 95% intervals use Student's t with Satterthwaite's degrees of freedom, and are "
        f"Bonferroni-corrected for all recipes that {'were tried' if summary.candidates else 'entered the study'}."
    )
    if other := summary.other_source:
        text += f" Every model was also scored on {counted(other.groups, 'group')} from another source."
    if summary.test:
        text += (
            " The recipe was chosen on validation scores alone, and then compared with the baseline on the test split."
        )
    return text
