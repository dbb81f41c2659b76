"""The arms of a study: the recipes that it compares. The baseline comes first."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from augwise import recipes
from augwise.data import Dataset
from augwise.errors import InputError
from augwise.pipeline import Compose
from augwise.study.options import StudyOptions

log = logging.getLogger(__name__)

EO_LEVELS = ("none", "eo-basic", "eo-advanced", "eo-aggressive", "eo-extreme")


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    recipe: Compose
    draws: int = 0
    """Above 0 for a repeat of an earlier arm, which differs from it in the augmentation's random draws alone."""
    removes: str | None = None
    """In an ablation: the one part that the whole recipe has and this arm lacks."""

    @cached_property
    def text(self) -> str:
        return recipes.dumps(self.recipe)


def choose_arms(options: StudyOptions, dataset: Dataset) -> tuple[Arm, ...]:
    if options.ablate:
        return ablation(options.ablate, options.ablate_by)
    rivals = list(options.recipes or suited_recipes(dataset))
    if options.baseline in rivals:
        rivals.remove(options.baseline)
    if not rivals:
        raise InputError(f"--recipes holds only the baseline, {options.baseline}. Add one to compare, such as flips.")
    return named_arms([options.baseline, *rivals])


def suited_recipes(dataset: Dataset) -> tuple[str, ...]:
    """Few arms, since each one more costs seeds and widens every interval. Less data gets a stronger recipe."""
    for_rasters = "eo-aggressive" if len(dataset) < 1000 else "eo-advanced"
    return ("flips", "trivialaugment", for_rasters if dataset.raster else "upright")


def named_arms(sources: Sequence[str]) -> tuple[Arm, ...]:
    """A file goes by its stem, or by its path where that would clash."""
    stems = {source: source if source in recipes.names() else Path(source).stem for source in sources}
    clashing = {stem for stem, uses in Counter(stems.values()).items() if uses > 1}
    arms = []
    for place, source in enumerate(sources):
        name = source if stems[source] in clashing else stems[source]
        if repeats := sources[:place].count(source):
            log.info("%s is named again, so it runs again with other random draws.", name)
            name = f"{name} ({repeats + 1})"
        arms.append(Arm(name, recipes.recipe(source), repeats))
    return tuple(arms)


def ablation(source: str, by: str) -> tuple[Arm, ...]:
    """No augmentation, the whole recipe, each part alone, and the whole without each part."""
    none, whole = named_arms(["none", source])
    part_of: Callable[[Any], str] = (lambda op: op.family) if by == "family" else (lambda op: type(op).__name__)
    parts = list(dict.fromkeys(part_of(op) for op in whole.recipe.leaves() if op.family != "frame" and op.p > 0))
    if len(parts) < 2:
        advice = "Try --ablate-by op" if by == "family" else "Compare it with --recipes"
        raise InputError(f"--ablate {source}: it has {len(parts)} {by}, so there is nothing to take apart. {advice}.")

    def keeping(name: str, kept: set[str]) -> Arm:
        recipe = whole.recipe.keeping(lambda op: op.family == "frame" or part_of(op) in kept)
        return Arm(name, recipe.replace(name=name, description=f"{whole.name}, {name.replace('-', ' ')}"))

    alone = [keeping(f"only-{part}", {part}) for part in parts]
    if len(parts) == 2:  # Adding one is removing the other.
        return none, whole, *(replace(arm, removes=other) for arm, other in zip(alone, parts[::-1], strict=True))
    without = [replace(keeping(f"without-{part}", set(parts) - {part}), removes=part) for part in parts]
    return none, whole, *alone, *without
