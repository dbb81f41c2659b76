"""Carries out each sample's steps on a device. Between passes a frame is as stored, so it rounds as on the CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from augwise.engine import masks as labels
from augwise.engine import steps as S
from augwise.engine.cpu import executor as cpu
from augwise.engine.geometry import crop
from augwise.engine.plan import Fill, Pass, plan
from augwise.engine.torch import frames as F
from augwise.engine.torch import needs_cpu, sampling
from augwise.engine.torch import values as V
from augwise.engine.torch.pictures import Downloads, Picture, arrive, held_as, staged, torch_type
from augwise.engine.torch.pixels import as_affine, painting_mask, request_for, taking
from augwise.engine.torch.sampling import Route
from augwise.engine.torch.schedule import Request, Work
from augwise.engine.units import FLOAT32, Units

# In the order that pipelines are mostly written in, so that one round serves most of a pass.
KERNELS = (
    *(sampling.copy, sampling.average, V.encode, sampling.resample, V.decode, F.fill_in, F.correlate, V.take, F.add),
    *(F.blend, V.affine, V.about_mean, V.gamma, V.curve, V.colour_matrix, V.hsv, sampling.fill, V.noise, V.overlay),
    *(V.speckle, V.stamp, V.encode, F.choose, F.relabel),
)
_CLIP = S.Gain()


def run(
    steps: Sequence[S.Step], image: Picture, units: Units, mask: Picture | None = None, ignore_index: int | None = None
) -> Work[tuple[Picture, Picture | None]]:
    for job in plan(steps, image.height, image.width):
        if not isinstance(job, Pass):
            image, units = yield from _run_barrier(job, image, units)
            if mask and isinstance(job, S.Call) and job.mask_function:
                mask = _returned(cpu.run_masks([job], [*Downloads([mask])])[0], mask)
            continue
        route = Route(job) if _moves(job, image) else None
        if mask:
            mask = yield from _follow(job, route, mask, ignore_index)
        if job.averages_first:
            averaging, job = job.averaging_first()
            image, _ = yield from _run_pass(averaging.pixels, Route(averaging), image, units)
            route = Route(job)
        image, units = yield from _run_pass(job.pixels, route, image, units)
    return image, mask


def _returned(array: np.ndarray, like: Picture) -> Picture:
    arrays, device = [np.atleast_3d(array)], like.stack.device
    return arrive(staged(arrays, device), arrays, device)[0]


def _moves(job: Pass, picture: Picture) -> bool:
    return bool(job.moves) or job.window != (0, 0, picture.height, picture.width)


def _follow(job: Pass, route: Route | None, mask: Picture, ignore_index: int | None) -> Work[Picture]:
    if route:
        pixel = np.empty((1, 1, mask.bands), mask.dtype)
        mask = yield route.copying(mask, labels.fills(pixel, job.moves, ignore_index))
    for step in job.pixels:
        if isinstance(step, (S.Holes, S.Overlay)) and step.fill_mask is not None:
            mask = yield painting_mask(step, mask)
    return mask


def _run_pass(
    steps: Sequence[S.Pixel], route: Route | None, image: Picture, units: Units
) -> Work[tuple[Picture, Units]]:
    """Without a route, nothing moves."""
    ahead = list(reversed(steps))
    if route:  # the first fills, and a gain or Normalize after them, join the resampling
        fills = _take_fills(ahead)
        then = as_affine(ahead[-1], units) if ahead else None
        values = yield route.sampling(image, units, fills, then)
        units = units.after(ahead.pop()) if then else units
    else:
        values = yield from _decoded(image, units)
    while ahead:
        if route and isinstance(ahead[-1], Fill):
            values = yield route.filling(values, units, _take_fills(ahead))
            continue
        if isinstance(step := ahead.pop(), S.Pick):
            values = yield taking(step.order, values)
        if request := request_for(step, values, units):
            values = yield request
        units = units.after(step)
    return (yield from _encoded(values, units)), units


def _take_fills(ahead: list[Any]) -> list[Fill]:
    fills = []
    while ahead and isinstance(ahead[-1], Fill):
        fills.append(ahead.pop())
    return fills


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
        return (yield from _run_pass(step.function(image.download(), units), None, image, units))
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
    clipped = yield Request(V.affine, (result,), as_affine(_CLIP, units) or ())
    return (yield from _encoded(clipped, units)), units


def _placed(step: S.Paste, own: Picture) -> list[S.Step]:
    """The other sample's moves, and one more into place: frames of one size make fewer calls than windows of many."""
    if len(step.moves) == 1 and step.moves[0].matrix == (1, 0, step.left, 0, 1, step.top):  # it is in place already
        return []
    return [*step.moves, crop(-step.left, -step.top, own.height, own.width, S.Border("replicate"))]


def _chosen(step: S.Paste, own: Picture, other: Picture) -> Work[Picture]:
    last = step.moves[-1] if step.moves else own
    edges = top, bottom, left, right = step.top, step.top + last.height, step.left, step.left + last.width
    if step.region is None:
        return other if edges == (0, own.height, 0, own.width) else (yield Request(F.choose, (own, other), edges))
    region = np.zeros((own.height, own.width), bool)
    region[top:bottom, left:right] = step.region
    return (yield Request(F.choose, (own, other), edges, (region,)))


def paste(step: S.Paste, own: Picture, other: Picture, units: Units, soft: bool = False) -> Work[Picture]:
    """On an image, or on `soft` masks."""
    other, _ = yield from run(_placed(step, own), other, units)
    if step.weight != 1:
        pair = (yield from _decoded(own, units)), (yield from _decoded(other, units))
        other = yield from _encoded((yield Request(F.blend, pair, [step.weight], (), (soft and own.bands > 1,))), units)
    return (yield from _chosen(step, own, other))


def paste_mask(step: S.Paste, own: Picture, other: Picture) -> Work[Picture]:
    if step.weight <= 0.5:
        return own
    for job in plan(_placed(step, own), other.height, other.width):
        assert isinstance(job, Pass)
        other = yield from _follow(job, Route(job), other, None)
    return (yield from _chosen(step, own, other))


def relabel(picture: Picture, old: np.ndarray, new: np.ndarray) -> Work[Picture]:
    return (yield Request(F.relabel, (picture,), (), (old, new), (len(old),))) if len(old) else picture
