"""Which augmentation helps this data?"""

import logging
import time
from os import PathLike
from pathlib import Path

from augwise.data.options import DataOptions
from augwise.errors import InputError
from augwise.report.deliver import deliver
from augwise.study.arms import choose_arms
from augwise.study.builtin_trainer import BuiltinTrainer, check_recipes
from augwise.study.design import Design, open_conditions
from augwise.study.folder import check_free
from augwise.study.lab import open_lab
from augwise.study.options import StudyOptions
from augwise.study.own_trainer import OwnTrainer, TrainFunction
from augwise.study.plan import DEFAULT_SEEDS, Workload
from augwise.study.planner import announce, make_plan
from augwise.study.runner import Runner
from augwise.study.study_file import Request, with_study_file
from augwise.study.summary import Summary
from augwise.train.settings import TrainSettings

log = logging.getLogger(__name__)

DEFAULT_BUDGET = "15m"


def study(
    data: str | PathLike[str],
    out: str | PathLike[str],
    options: StudyOptions | None = None,
    source: DataOptions | None = None,
    settings: TrainSettings | None = None,
    *,
    data_folder: str | PathLike[str] | None = None,
    train: TrainFunction | None = None,
    synthetic: bool = False,
) -> Summary:
    """Trains each recipe on paired seeds, and writes the verdict, a report, the best recipe and its model into `out`.

    `data` is a data folder or a study's YAML file. `data_folder` replaces the folder that such a file names. `train` is
    a function of your own, to run each trial in place of augwise's training. `synthetic` makes the report say
    that the images were generated.
    """
    began, out = time.monotonic(), Path(out)
    given = Request(Path(data), options or StudyOptions(), source or DataOptions(), settings or TrainSettings())
    request = with_study_file(given, Path(data_folder) if data_folder else None)
    options = request.options if train is None else _for_own_function(request.options)
    check_free(out)
    _check_recipes_outside(options, out)
    conditions = open_conditions(request.data, request.source, request.settings, options.cross, options.test)
    design = Design(choose_arms(options, conditions[0].dataset), conditions)
    if train is None:
        check_recipes(design)
    names = tuple(arm.name for arm in design.arms)
    log.info("Comparing %s with %s.", ", ".join(names[1:]), names[0])

    # An ablation or a crossed design is there to measure every arm, not just to find the best.
    drop = len(names) > 5 and not options.ablate and len(conditions) == 1 if options.drop is None else options.drop
    shaped = options.seeds or options.recipes or options.ablate or options.cross
    trainer = BuiltinTrainer() if train is None else OwnTrainer(train)
    trials = len(names) * len(conditions) * (options.seeds or DEFAULT_SEEDS)
    with open_lab(out, trainer, options, device=request.settings.device, trials=trials, began=began) as lab:
        work = Workload(names, len(conditions), drop, lab.workers.count())
        plan = make_plan(lab, design, options, work, None if shaped or train else DEFAULT_BUDGET)
        runner = Runner(lab, design, plan)
        announce(plan, design, work, runner.reused)
        runner.run()
        return deliver(runner, lab.folder, pictures=not options.no_images, synthetic=synthetic)


def _check_recipes_outside(options: StudyOptions, out: Path) -> None:
    written = {(folder / "recipe.yaml").resolve() for folder in (out, out / "model")}
    for recipe in (*(options.recipes or ()), options.baseline, options.ablate):
        if recipe and Path(recipe).resolve() in written:
            raise InputError(f"The study would write over {recipe}. Copy it to another name, or choose another -o.")


def _for_own_function(options: StudyOptions) -> StudyOptions:
    if options.budget or options.test:
        raise InputError("budget and test need augwise's own training. With train=, set the seeds and leave them out.")
    return options if options.scheduler else options.model_copy(update={"workers": options.workers or 1})
