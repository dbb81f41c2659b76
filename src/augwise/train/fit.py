"""Training one model on one split."""

import copy
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel
from torch import nn

from augwise.data import DataOptions, Dataset, Split
from augwise.models import Model
from augwise.models.build import build_network
from augwise.models.devices import reusing_memory, using_threads
from augwise.models.model import check_outputs
from augwise.models.names import CUSTOM
from augwise.pipeline import Compose
from augwise.recipes import dumps
from augwise.train import inputs
from augwise.train.checkpoints import Checkpoint
from augwise.train.defaults import resolve, steps_per_epoch
from augwise.train.history import CurvePoint, History
from augwise.train.learner import Learner
from augwise.train.loop import Loop
from augwise.train.losses import Loss
from augwise.train.processes import Processes
from augwise.train.scoring import validate
from augwise.train.settings import Plan, TrainSettings
from augwise.train.shortages import advising

SAMPLES_FOR_A_CURVE = 400


class TrainedOn(BaseModel):
    """Enough to find the data again, and to know which samples the model has not seen."""

    root: Path
    options: DataOptions
    fingerprint: str
    split: Split


@dataclass(frozen=True)
class Fitted:
    model: Model
    data: TrainedOn
    recipe: Compose
    settings: TrainSettings
    """With every default filled in."""
    curve: tuple[CurvePoint, ...]
    steps: int
    """Fewer than the settings ask for only where training stopped early."""
    seconds: float
    waiting: float
    """The share of `seconds` spent waiting for data."""


def fit(
    dataset: Dataset,
    split: Split,
    recipe: Compose,
    settings: TrainSettings,
    *,
    network: nn.Module | None = None,
    checkpoint: Path | None = None,
    on_step: Callable[[int, float], None] | None = None,
    on_point: Callable[[CurvePoint], None] | None = None,
) -> Fitted:
    """Trains on `split.train`, and never reads `split.test`.

    The seed alone decides the initial weights and the sample order, so two recipes differ in nothing else. On one kind
    of CPU and one thread count the result repeats exactly, also when it is resumed from `checkpoint`.

    `network` is a module of your own from NCHW images to logits, of which a copy is trained. `on_step` gets the
    steps done and the loss.
    """
    settings = resolve(settings if network is None else settings.replace(model=CUSTOM), dataset, split)
    plan, digest = Plan.of(settings), identity(dataset, split, recipe, settings, network) if checkpoint else ""
    processes = Processes(plan.device)
    kept = "The same command resumes from the last checkpoint." if checkpoint else ""
    less = f"Close other programs, or use a --batch-size under {plan.batch_size} or a --size under {plan.size}."
    with advising(less, kept), using_threads(plan.threads), reusing_memory(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(plan.seed)
        cache = inputs.open_cache(dataset, plan)
        card = inputs.make_card(cache, split.train, plan)
        if network is None:
            shape = {"bands": dataset.spec.bands, "classes": len(dataset.classes), "size": plan.size}
            network = build_network(plan.model, dataset.task, weights=plan.weights, **shape)
        else:
            network = copy.deepcopy(network)
        model = Model(card, [network])
        check_outputs(model)
        loss = Loss(plan.loss, inputs.class_weights(dataset, split.train, plan))
        learner = Learner(network, loss, plan, processes)
        saved = Checkpoint(checkpoint, digest) if checkpoint else None
        history = saved.restore(learner) if saved else History()
        if history.step < plan.steps and not history.stopped:
            watched = split.val if settings.steered else split.val[:: len(split.val) // SAMPLES_FOR_A_CURVE + 1]
            loop = Loop(
                learner,
                plan,
                processes,
                steps_per_epoch(dataset, split, plan.size if plan.crop else None, plan.batch_size),
                lambda: validate(model, cache, watched, loss, plan.metric),
                saved,
                on_step,
                on_point,
            )
            pipeline = inputs.training_pipeline(recipe, card, plan)
            loader = inputs.open_loader(cache, split.train, pipeline, plan, processes, history.step)
            loop.run(loader, history)
        learner.finish()
    waiting = history.seconds_waiting / history.seconds
    data = TrainedOn(root=dataset.root, options=dataset.options, fingerprint=dataset.fingerprint, split=split)
    return Fitted(model.eval(), data, recipe, settings, tuple(history.curve), history.step, history.seconds, waiting)


def identity(
    dataset: Dataset, split: Split, recipe: Compose, settings: TrainSettings, network: nn.Module | None
) -> str:
    """A digest of all that decides a run. Where it runs is left out, so that it can be resumed elsewhere.

    A user's module counts without its initial weights, since the script that resumes it may draw them anew.
    """
    where, own = {"device", "threads"}, [] if network is None else list(map(_design, network.modules()))
    parts = (dataset.fingerprint, split.train, split.val, dumps(recipe), own, *settings.weights_stamp())
    return hashlib.sha256(repr((*parts, settings.model_dump_json(exclude=where))).encode()).hexdigest()


def _design(layer: nn.Module) -> list[object]:
    """A layer's class and its code, its plain attributes, and its tensors' shapes. A repr may hide these."""
    kind = type(layer)
    named = {name: getattr(each, "__qualname__", each) for name, each in vars(layer).items() if name != "training"}
    plain = {name: each for name, each in named.items() if isinstance(each, int | float | str)}
    shapes = [(name, tuple(each.shape), each.requires_grad) for name, each in layer.named_parameters(recurse=False)]
    design: list[object] = [kind.__qualname__, layer.extra_repr(), plain, shapes]
    if not kind.__module__.startswith("torch."):
        with suppress(OSError, TypeError):  # code typed at a prompt has no source
            design.append(inspect.getsource(kind.forward))
    return design
