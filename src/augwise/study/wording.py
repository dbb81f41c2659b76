"""A summary in plain sentences, the same in the terminal and in the report. Scores are given in points out of 100."""

from collections.abc import Iterable

from augwise.study.summary import ArmSummary, Comparison, Confirmation, Fit, Summary

_METRIC_NAMES = {
    "jaccard": "Jaccard",
    "dice": "Dice",
    "jaccard_per_image": "per-image Jaccard",
    "dice_per_image": "per-image Dice",
    "mean_iou": "mean IoU",
    "f1": "F1",
    "macro_f1": "macro-F1",
}


def metric_name(metric: str) -> str:
    return " and ".join(_METRIC_NAMES.get(each, each) for each in metric.split(" and "))


def points(score: float, *, signed: bool = False) -> str:
    return f"{100 * score:+.1f}" if signed else f"{100 * score:.1f}"


def interval(arm: ArmSummary) -> str:
    if arm.low is None or arm.high is None:
        return "none"
    return f"{points(arm.low, signed=True)} to {points(arm.high, signed=True)}"


def reading(arm: ArmSummary, comparison: Comparison) -> str:
    """What the arm's interval says, in a word or two."""
    if arm.recipe == comparison.baseline:
        return "baseline"
    if arm.low is None or arm.high is None:
        return "no interval"
    return "better" if arm.low > 0 else "worse" if arm.high < 0 else "unclear"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def listed(names: Iterable[str]) -> str:
    *rest, last = names
    return f"{', '.join(rest)} and {last}" if rest else last


def verdict_sentence(summary: Summary) -> str:
    baseline, best = called(summary.baseline), summary.arm(summary.recommended)
    if len(summary.arms) == 1:
        return f"No verdict: every trial failed except those with {baseline}."
    tested = {arm.recipe: arm for arm in summary.test.arms} if summary.test else {}
    on_test = {recipe: reading(arm, summary) for recipe, arm in tested.items()}
    if winner := summary.winner:
        gain = _gain(summary.arm(winner), summary)
        if on_test.get(winner) == "worse":
            return f"The recipe {winner} beat {baseline} on validation images, by {gain}, but lost on the test images."
        return f"The recipe {winner} is better than {baseline}: {gain}."
    if summary.too_few_groups or all(reading(arm, summary) in ("baseline", "no interval") for arm in summary.arms):
        why = "fewer than 5 independent groups" if summary.too_few_groups else "one seed or one validation group"
        return f"No verdict: {why} can't tell a gain from luck. The best score came with {called(best.recipe)}."
    if summary.candidates:
        gain = _gain(summary.arms[1], summary)
        return f"The search found nothing clearly better than {baseline}. Its own recipe gave {gain}."
    if not summary.learned:
        return "No verdict: the models learned nothing, with any recipe."
    if best.recipe == summary.baseline:
        return f"No recipe did better than {baseline}."
    if on_test.get(best.recipe) == "better":
        return (
            f"Validation named no clear winner, but its best recipe, {best.recipe}, beat {baseline} on the test "
            f"images: {_gain(tested[best.recipe], summary)}."
        )
    return f"No recipe is clearly better than {baseline}. The best was {best.recipe}: {_gain(best, summary)}."


def findings(summary: Summary) -> list[str]:
    """What a reader should know beside the verdict, the most important first."""
    lines = []
    if summary.divided_groups:
        lines.append(
            f"The given split divides {summary.divided_groups} of the groups (one subject's images, or copies), so "
            "the scores are optimistic. Leave the split out, and augwise makes one that divides none."
        )
    if not summary.learned:
        lines.append(
            "No model did better than giving one answer to everything. Check the labels with augwise preview, "
            "and try more --steps, a larger --size or, for a rare class, --class-weights balanced."
        )
    if summary.winner and summary.winner != summary.recommended:
        lines.append(
            f"The best mean, and so the recommendation, is {summary.recommended}, though its gain is less sure."
        )
    if summary.conditions:
        lines.append(f"Scores are means over {len(summary.conditions)} conditions. The report has each on its own.")
    if summary.candidates:
        lines.append(
            f"These two were the best of {summary.candidates} recipes tried on the same validation images, "
            "and the interval is widened to allow for that."
        )
    if summary.test:
        lines.append(_confirmation(summary.test, summary))
    else:
        lines.append("No test set was held out, so nothing confirms this on untouched data.")
    if summary.outlook:
        lines.append(_outlook(summary))
    if other := summary.other_source:
        lines.append(_elsewhere(other))
    if summary.fit:
        lines += _fit(summary.fit, {arm.recipe for arm in summary.arms})
    if summary.approximate and not summary.too_few_groups:
        lines.append("With so few groups, each seed was scored on another fold, and the intervals are approximate.")
    if collapsed := [called(arm.recipe) for arm in summary.arms if arm.collapsed]:
        lines.append(f"Training collapsed at least once, to under half of the best score, with {listed(collapsed)}.")
    if summary.failures:
        failed = listed(dict.fromkeys(failure.recipe for failure in summary.failures))
        lines.append(f"Failed trials are left out: {len(summary.failures)}, of {failed}. The same command tries again.")
    return lines


def called(recipe: str) -> str:
    return "no augmentation" if recipe == "none" else recipe


def _gain(arm: ArmSummary, comparison: Comparison) -> str:
    gain = f"{points(arm.delta, signed=True)} points of {metric_name(comparison.metric)}"
    return gain if arm.low is None else f"{gain} (95% interval {interval(arm)})"


def _elsewhere(other: Comparison) -> str:
    best = other.arm(other.winner or other.recommended)
    if best.recipe == other.baseline:
        return f"On the other source, no recipe did better than {called(other.baseline)}."
    found = f"{best.recipe} is clearly better" if other.winner else f"the best was {best.recipe}, but not clearly"
    return f"On the other source, {found}: {_gain(best, other)}."


def _outlook(summary: Summary) -> str:
    assert summary.outlook
    outlook = summary.outlook
    chance = f"{min(99, round(100 * outlook.chance_best))}%"
    question = f"{outlook.contender} against {called(summary.baseline)}"
    if outlook.seeds:
        cost = f"{outlook.seeds / summary.seeds:.1f} times this study's time"
        remedy = (
            f"About {outlook.seeds} seeds ({cost}) could settle {question}: run again with --seeds {outlook.seeds}."
        )
    elif outlook.groups:
        remedy = (
            f"More seeds alone would not settle {question}: that also takes validation images of about "
            f"{outlook.groups} independent subjects or scenes, and this study had {summary.groups}."
        )
    else:
        remedy = f"If the difference of {question} is as small as it came out here, no practical budget can settle it."
    return f"The chance that {called(summary.recommended)} is truly the best of these is about {chance}. {remedy}"


def _confirmation(test: Confirmation, summary: Summary) -> str:
    base, *chosen = test.arms
    looks = (
        "This is the first look at them." if test.looks == 1 else f"They have now been looked at {test.looks} times."
    )
    opening = f"On {test.samples} test images that played no part in the choice,"
    if not chosen:
        return f"{opening} {called(base.recipe)} scored {points(base.mean)}. {looks}"
    meanings = {"better": "which confirms a gain", "worse": "which is a loss"}
    scored = [
        f"{arm.recipe} scored {points(arm.mean)} against {points(base.mean)}: {_gain(arm, summary)}, "
        f"{meanings.get(reading(arm, summary), 'which could be chance')}"
        for arm in chosen
    ]
    return f"{opening} {'; '.join(scored)}. {looks}"


def _fit(fit: Fit, tried: set[str]) -> list[str]:
    scores = (
        f"The recommended recipe scores {points(fit.train)} on training images, {points(fit.validation)} on new ones"
    )
    such_as = f", such as {fit.next_recipe}" if fit.next_recipe else ""
    advice = {
        "stronger": f"it overfits, so a stronger recipe is worth a try{such_as}",
        "keep": "no reason to go a level up or down",
        "weaker": f"it does not overfit, so try longer training or a weaker recipe{such_as} before a stronger one",
    }
    if fit.next_recipe in tried:
        advice["stronger"] = f"it overfits, but the next level up, {fit.next_recipe}, did no better here"
        advice["weaker"] = f"it does not overfit, and {fit.next_recipe} did no better, so try longer training"
    lines = [f"{scores}: {advice[fit.advice]}."]
    if fit.still_rising:
        few = len(fit.still_rising) <= 4
        rising = listed(map(called, fit.still_rising)) if few else f"{len(fit.still_rising)} of the recipes"
        lines.append(
            f"Scores were still rising at the end for {rising}. "
            "Short runs favour weak augmentation, so longer ones may rank the recipes differently."
        )
    return lines
