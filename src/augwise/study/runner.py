"""Runs the trials that a plan needs and that are not on disk yet."""

import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from statistics import fmean

from augwise.errors import InputError
from augwise.progress import Bar, in_words, track
from augwise.study.design import Design, digest
from augwise.study.lab import Lab
from augwise.study.plan import FORMAT, Plan, Workload
from augwise.study.results import Results
from augwise.study.schedule import Schedule
from augwise.study.trial import Cell, Job
from augwise.study.wording import counted

log = logging.getLogger(__name__)

_DRAWS_APART = 1_000_003


@dataclass
class _Running:
    cell: Cell
    since: float
    shown: float = 0
    """How much of it the progress bar has counted."""


class Runner:
    """Only this process writes to the folder, a trial at a time, so a kill loses just the trials in flight."""

    def __init__(self, lab: Lab, design: Design, plan: Plan, *, first_seed: int = 0, keep_models: bool = True) -> None:
        self.results = Results(design, plan, first_seed)
        self._lab, self._design = lab, design
        self._names = tuple(arm.name for arm in design.arms)
        # A crossed design's weights could fill a disk. Its one model is trained again at the end instead.
        self._keep_models = keep_models and len(design.conditions) == 1
        self._running: dict[Future, _Running] = {}
        self._waiting = self._load_needed()
        self.reused = len(self.results.trials)

    def trials_left(self) -> int:
        ended = len(self.results.trials) + len(self.results.failures)
        return sum(self._schedule().sizes()) * len(self._design.conditions) - ended

    def run(self) -> Results:
        finished = 0
        with track("Training", self.trials_left()) as bar:
            while self._waiting or self._running:
                while self._waiting and len(self._running) < self._lab.workers.count():
                    cell = self._waiting.pop(0)
                    self._running[self._submit(self._job(cell))] = _Running(cell, time.monotonic())
                done, _ = wait(self._running, timeout=1, return_when=FIRST_COMPLETED)
                for future in done:
                    if future.cancelled():  # Dask's answer to losing its scheduler. It is no fault of the trial's.
                        raise ConnectionError("The Dask scheduler is gone. The same command resumes the study.")
                    running = self._running.pop(future)
                    self._record(running.cell, future)
                    bar.advance(1 - running.shown)
                    finished += 1
                if done:
                    self._keep_to_budget()
                    self._waiting = self._load_needed()
                    bar.resize(finished + self.trials_left())
                self._show_running(bar)
        if not self.results.table()[self._design.baseline]:
            raise next(iter(self.results.failures.values()))
        return self.results

    def publish_model(self, cell: Cell) -> None:
        """Makes that trial's model the study's, training it again if its weights were not kept."""
        folder, key = self._lab.folder, self.results.keys[cell]
        if not folder.has_model(key):
            log.info("Training %s once more for its weights (about %s).", cell.arm, in_words(self._seconds_each()))
            trained = self._submit(replace(self._job(cell), keep_model=True)).result()
            folder.save_trial(key, replace(self.results.trials[cell], model=trained.model))
        folder.publish_model(key)

    def _schedule(self) -> Schedule:
        return Schedule(self._names, self.results.plan.seeds, self.results.plan.drop)

    def _load_needed(self) -> list[Cell]:
        """Takes up the needed trials that are on disk, which may make others needed. Returns those left to start."""
        results, conditions = self.results, range(len(self._design.conditions))
        while True:
            over = results.trials.keys() | results.failures.keys()
            ended = {cell[1:] for cell in over if all(cell._replace(condition=each) in over for each in conditions)}
            slots = self._schedule().needed(results.table() if results.plan.drop else {}, ended)
            cells = [Cell(condition, *slot) for slot in slots for condition in conditions]
            if not (new := set(cells) - results.keys.keys()):
                begun = over | {each.cell for each in self._running.values()}
                return [cell for cell in cells if cell not in begun]
            results.keys |= {cell: self._key(cell) for cell in new}
            results.trials |= {cell: trial for cell in new if (trial := self._lab.folder.trial(results.keys[cell]))}

    def _job(self, cell: Cell) -> Job:
        arm, seed = self._design.arm(cell.arm), self.results.seed(cell)
        settings = self.results.plan.setups[cell.condition].settings
        settings = settings.replace(seed=seed, augment_seed=seed + arm.draws * _DRAWS_APART)
        keep = self._keep_models and cell.replicate == 0
        return Job(self._design.conditions[cell.condition], arm.recipe, cell.replicate, settings, keep)

    def _key(self, cell: Cell) -> str:
        job = self._job(cell)
        settings = job.settings.model_dump_json(exclude={"device", "threads"})
        recipe = self._design.arm(cell.arm).text
        return digest(FORMAT, self._lab.trainer.identity, job.condition.fingerprint, settings, recipe, cell.replicate)

    def _submit(self, job: Job) -> Future:
        return self._lab.workers.executor.submit(self._lab.trainer.run, job)

    def _record(self, cell: Cell, future: Future) -> None:
        condition = self._design.conditions[cell.condition].name
        name = ", ".join(filter(None, (cell.arm, condition, f"seed {self.results.seed(cell)}")))
        try:
            trial = future.result()
        except Exception as error:
            self.results.failures[cell] = error
            if self._hopeless():
                raise
            log.warning("%s failed, and the study goes on without it: %s", name, describe_failure(error))
            return
        self._lab.folder.save_trial(self.results.keys[cell], trial)
        self.results.trials[cell] = replace(trial, model={})
        log.info("  %s: %s %.3f", name, self.results.metric(cell.condition), self.results.score(cell).value)

    def _hopeless(self) -> bool:
        """The baseline has had three seeds, or all there are, without one success."""
        failed = sum(cell.arm == self._design.baseline for cell in self.results.failures)
        tries = min(3, self.results.plan.seeds) * len(self._design.conditions)
        return failed >= tries and not self.results.compared_conditions()

    def _seconds_each(self) -> float:
        seconds = [trial.seconds for trial in self.results.trials.values()]
        enough = len(seconds) >= len(self._design.conditions)
        return fmean(seconds) if enough else self.results.plan.trial_seconds

    def _keep_to_budget(self) -> None:
        """Looks at the clock alone, never at the scores, so the intervals still hold."""
        plan, conditions = self.results.plan, len(self._design.conditions)
        if plan.budget is None or len(self.results.trials) < len(self._names) * conditions:
            return
        work = Workload(self._names, conditions, plan.drop, self._lab.workers.count(), plan.extra_trials)
        begun = [*self.results.trials, *self.results.failures, *(each.cell for each in self._running.values())]
        seeds = max(work.seeds_within(plan.budget, self._seconds_each()), 1 + max(cell.replicate for cell in begun))
        if seeds != plan.seeds:
            log.info("Trials take %s each, so the budget allows %d seeds.", in_words(self._seconds_each()), seeds)
            self.results.plan = plan.model_copy(update={"seeds": seeds})
            self._lab.folder.save_plan(self.results.plan)

    def _show_running(self, bar: Bar) -> None:
        """Workers may be on other machines, so progress within a trial is judged by the clock."""
        expected = self._seconds_each()
        for running in self._running.values() if expected else ():
            share = max(running.shown, min(0.95, (time.monotonic() - running.since) / expected))
            bar.advance(share - running.shown, note=f"{counted(self.trials_left(), 'trial')} to go")
            running.shown = share


def describe_failure(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
