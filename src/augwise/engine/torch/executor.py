"""Carries out each sample's steps on a device. Between passes a frame is as stored, so it rounds as on the CPU."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby
from typing import TypeVar

import numpy as np
import torch

from augwise.engine import masks as labels
from augwise.engine import steps as S
from augwise.engine.cpu import executor as cpu
from augwise.engine.geometry import crop
from augwise.engine.plan import Fill, Pass, plan
from augwise.engine.torch import frames as F
from augwise.engine.torch import needs_cpu, sampling
from augwise.engine.torch import values as V
from augwise.engine.torch.pictures import Downloads, Picture, arrive, held_as, staged, torch_type
from augwise.engine.torch.pixels import as_affine, paint_mask, run_pixel, taking
from augwise.engine.torch.sampling import Route
from augwise.engine.torch.schedule import Request, Work, together
from augwise.engine.units import FLOAT32, Units

T = TypeVar("T")

# In the order that pipelines are mostly written in, so that one round serves most of a pass.
KERNELS = (
    *(sampling.copy, sampling.resample, V.decode, F.fill_in, F.correlate, V.take, F.add, F.blend, V.affine),
    *(V.about_mean, V.gamma, V.curve, V.colour_matrix, V.hsv, sampling.fill, V.noise, V.overlay, V.speckle, V.stamp),
    *(V.encode, F.choose, F.relabel),
)
_CLIP = S.Gain()


def finish(works: Sequence[Work[T]], device: torch.device) -> list[T]:
    """Runs the samples' works in batched calls. Under a caller's autocast, filters would lose their precision."""
    casts = torch.amp.is_autocast_available(device.type)
    with torch.no_grad(), torch.autocast(device.type, enabled=False) if casts else nullcontext():
        return together(works, KERNELS)


def run(
    steps: Sequence[S.Step], image: Picture, units: Units, mask: Picture | None = None, ignore_index: int | None = None
) -> Work[tuple[Picture, Picture | None]]:
    for job in plan(steps, image.height, image.width):
        if not isinstance(job, Pass):
            image, units = yield from _run_barrier(job, image, units)
            if mask and isinstance(job, S.Call) and job.mask_function:
                mask = _returned(cpu.run_masks([job], [*Downloads([mask])])[0], mask)
            continue
        route = Route(job)
        if mask:
            mask = yield from _follow(route, mask, ignore_index)
        if not job.upright and job.footprint != (1, 1):
            averaging, rest = job.averaging_first()
            image, _ = yield from _run_pass(Route(averaging), image, units)
            route = Route(rest)
        image, units = yield from _run_pass(route, image, units)
    return image, mask


def _returned(array: np.ndarray, like: Picture) -> Picture:
    arrays, device = [np.atleast_3d(array)], like.stack.device
    return arrive(staged(arrays, device), arrays, device)[0]


def _moves(job: Pass, picture: Picture) -> bool:
    return bool(job.moves) or job.window != (0, 0, picture.height, picture.width)


def _follow(route: Route, mask: Picture, ignore_index: int | None) -> Work[Picture]:
    if _moves(route.job, mask):
        pixel = np.empty((1, 1, mask.bands), mask.dtype)
        mask = yield route.copying(mask, labels.fills(pixel, route.job.moves, ignore_index))
    for step in route.job.pixels:
        mask = yield from paint_mask(step, mask)
    return mask


def _run_pass(route: Route, image: Picture, units: Units) -> Work[tuple[Picture, Units]]:
    steps = route.job.pixels
    if not _moves(route.job, image):
        values = yield from _decoded(image, units)
    else:  # the first fills, and a gain or Normalize after them, join the resampling
        fused = next((place for place, step in enumerate(steps) if not isinstance(step, Fill)), len(steps))
        then = as_affine(steps[fused], units) if fused < len(steps) else None
        values = yield route.sampling(image, units, steps[:fused], then or as_affine(None, units))  # type: ignore[arg-type]
        units, steps = (units.after(steps[fused]), steps[fused + 1 :]) if then else (units, steps[fused:])
    for fills, neighbours in groupby(steps, lambda step: isinstance(step, Fill)):
        if fills:
            values = yield route.filling(values, units, list(neighbours))  # type: ignore[arg-type]
        for step in () if fills else neighbours:
            values = yield from run_pixel(step, values, units)
            units = units.after(step)
    return (yield from _encoded(values, units)), units


def _decoded(image: Picture, units: Units) -> Work[Picture]:
    if units.dtype == FLOAT32 and not units.has_nodata:
        return image
    return (yield Request(V.decode, (image,), V.decoding(units), dtype=FLOAT32))


def _encoded(values: Picture, units: Units) -> Work[Picture]:
    if units.dtype == FLOAT32 and not units.has_nodata:
        return values
    return (yield Request(V.encode, (values,), V.encoding(units), (), (torch_type(held_as(units.dtype)),), units.dtype))


def _run_barrier(step: S.Barrier, image: Picture, units: Units) -> Work[tuple[Picture, Units]]:
    if isinstance(step, S.Measure):
        job = Pass(image.height, image.width)
        job.pixels += step.function(image.download(), units)
        return (yield from _run_pass(Route(job), image, units))
    if isinstance(step, S.OnBands):
        bands = list(step.bands)
        part, _ = yield from run(step.steps, (yield taking(bands, image)), units.select(bands))
        order = [image.bands + bands.index(band) if band in bands else band for band in range(image.bands)]
        return (yield taking(order, image, part)), units
    if not isinstance(step, S.Blend) and needs_cpu(step):
        return _returned(cpu.run([step], image.download(), units)[0], image), units
    result = values = yield from _decoded(image, units)
    if isinstance(step, S.Blend):
        for number, (branch, weight) in enumerate(zip(step.branches, step.weights, strict=True)):
            part, _ = yield from run(branch, values, units.as_float32())
            result = yield Request(F.add, (result, part), (number > 0, weight))
    else:
        assert isinstance(step, S.Filter)
        kernel, size = np.asarray(step.kernel, np.float32), (image.height, image.width)
        gaps, averages = units.has_nodata or units.dtype.kind == "f", bool(kernel.min() >= 0)
        if gaps and not averages:
            result = yield Request(F.fill_in, (values,), size, (), (len(kernel) // 2,))
        numbers = (*size, len(kernel) // 2, float(kernel.sum()) ** (3 - kernel.ndim))
        result = yield Request(F.correlate, (values, result), numbers, (kernel,), (kernel.ndim, gaps and averages))
        if averages and not gaps:  # integers that were only averaged are not clipped
            return (yield from _encoded(result, units)), units
    return (yield from _encoded((yield from run_pixel(_CLIP, result, units)), units)), units


def region_of(step: S.Paste, height: int, width: int) -> np.ndarray:
    """Where a paste lands."""
    region, size = np.zeros((height, width), bool), step.moves[-1] if step.moves else None
    window = region[step.top :, step.left :][: size and size.height, : size and size.width]
    window[...] = True if step.region is None else step.region
    return region


def _placed(step: S.Paste, own: Picture) -> list[S.Step]:
    """The other sample's moves, and one more into place: frames of one size make fewer calls than windows of many."""
    return [*step.moves, crop(-step.left, -step.top, own.height, own.width, S.Border("replicate"))]


def paste(
    step: S.Paste, region: np.ndarray, own: Picture, other: Picture, units: Units, soft: bool = False
) -> Work[Picture]:
    """On an image, or on `soft` masks."""
    other, _ = yield from run(_placed(step, own), other, units)
    if step.weight != 1:
        pair = (yield from _decoded(own, units)), (yield from _decoded(other, units))
        other = yield from _encoded((yield Request(F.blend, pair, [step.weight], (), (soft and own.bands > 1,))), units)
    return other if region.all() else (yield Request(F.choose, (own, other), (), (region,)))


def paste_mask(step: S.Paste, region: np.ndarray, own: Picture, other: Picture) -> Work[Picture]:
    if step.weight <= 0.5:
        return own
    for job in plan(_placed(step, own), other.height, other.width):
        other = yield from _follow(Route(job), other, None)  # type: ignore[arg-type]
    return (yield Request(F.choose, (own, other), (), (region,)))


def relabel(picture: Picture, old: np.ndarray, new: np.ndarray) -> Work[Picture]:
    return (yield Request(F.relabel, (picture,), (), (old, new), (len(old),))) if len(old) else picture
