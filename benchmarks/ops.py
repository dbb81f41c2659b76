"""Times every op alone beside both Albumentations, on uint8 RGB and on 10-band float32."""

from dataclasses import replace
from typing import Any

from benchmarks import tables
from benchmarks import workloads as shared
from benchmarks.command import Command, progress
from benchmarks.environments import OURS
from benchmarks.race import Entry, Row, race
from benchmarks.spec import Op, Source, Workload

SOURCES = Source(512, 512), Source(256, 256, 10, "float32")
SQUARE = {"height": 224, "width": 224}
LABELS: dict[str, dict[str, Any]] = {
    "CropNonEmptyMaskIfExists": {"mask": True},
    "RandomSizedBBoxSafeCrop": {"boxes": 2},
}
AT_DEFAULTS = (
    *("HorizontalFlip", "VerticalFlip", "Transpose", "RandomRotate90", "D4", "RandomScale", "Rotate"),
    *("ShiftScaleRotate", "Perspective", "GridDistortion", "OpticalDistortion"),
    *("RandomBrightnessContrast", "RandomGamma", "HueSaturationValue", "RGBShift", "Solarize", "Posterize"),
    *("InvertImg", "RandomToneCurve", "ToGray", "ToSepia", "ChannelShuffle", "Equalize", "AutoContrast", "CLAHE"),
    *("ToFloat", "ISONoise", "MultiplicativeNoise", "SaltAndPepper", "Blur", "MotionBlur", "MedianBlur", "Sharpen"),
    *("GaussianBlur", "ImageCompression", "Downscale", "RandomShadow", "RandomFog"),
    *("CoarseDropout", "Erasing", "GridDropout", "ChannelDropout", "PixelDropout", "ToTensorV2"),
)
OPS = (
    *map(Op, AT_DEFAULTS),
    *(shared.resize(224), shared.resized_crop(224), shared.affine(30, shift=20), shared.pad(640)),
    *(shared.ELASTIC, shared.JITTER, shared.NOISE),
    *(Op(name, **SQUARE) for name in ("RandomCrop", "CenterCrop", *LABELS)),
    *(Op(name, max_size=320) for name in ("LongestMaxSize", "SmallestMaxSize")),
    Op("Pad", padding=16),
    Op("Crop", x_min=16, y_min=16, x_max=240, y_max=240),
    Op("RandomSizedCrop", min_max_height=(128, 256), size=(224, 224)),
    Op("Normalize"),
)


def alone(op: Op, source: Source) -> Workload:
    workload = Workload(op.name, replace(source, **LABELS.get(op.name, {})), (op.at(1.0),))
    if op.name == "Normalize":
        return replace(workload, ops=(workload.normalize(),))
    return workload


def keeps_up(row: Row) -> bool | None:
    """Whether augwise is at most 10% or 20 microseconds behind the faster peer."""
    ours, peer = row.mean(OURS), row.fastest_peer()
    return ours <= max(1.1 * peer[1], peer[1] + 20) if ours and peer else None


def markdown(rows: list[Row]) -> str:
    words = {True: "yes", False: "**no**", None: tables.NOTHING}
    text = "Microseconds per call, with the standard error. The faster peer is in bold.\n\n"
    text += tables.table(
        ["Op", "Input", *rows[0].timings, "Speed-up", "Keeps up"],
        (
            [row.workload, row.source, *tables.cells(row), tables.times(row.ratio()), words[keeps_up(row)]]
            for row in rows
        ),
        words=2,
    )
    verdicts = [keeps_up(row) for row in rows]
    compared = len(verdicts) - verdicts.count(None)
    text += f"\n\n{verdicts.count(True)} of the {compared} compared are at most 10% or 20 µs behind."
    return text + tables.row_gaps(rows)


def main() -> None:
    workloads = [alone(op, source) for source in SOURCES for op in sorted(OPS, key=lambda op: op.name)]
    libraries = OURS, "albumentations", "albumentationsx"
    with Command("ops", __doc__, workloads, libraries=libraries, seconds=0.4) as command:
        entries = [Entry(name, (worker,)) for name, worker in command.start(command.libraries).items()]
        samples = {source: command.inputs.samples(source)[:8] for source in {w.source for w in command.workloads}}
        rows = []
        for workload in command.workloads:
            rows.append(race(workload, samples[workload.source], entries, command.options.seconds))
            progress(f"{workload.name} on {workload.source}: {tables.times(rows[-1].ratio())}")
        command.save(markdown(rows), rows)


if __name__ == "__main__":
    main()
