"""Pipelines that are picked for suiting augwise least, so that the results show its limits."""

from benchmarks.practice import ACROSS, tone
from benchmarks.spec import AREA, Op, Source, Workload

HARD = (
    Workload(  # a phone's photos as they are. Peers read four pixels for each that they make, and augwise all eighty
        "camera",
        Source(3024, 4032),
        (Op("Resize", height=384, width=384), ACROSS, tone(0.2, 0.2, p=0.5)),
        384,
    ),
    Workload(  # the same, with every library told to read them all
        "camera-area",
        Source(3024, 4032),
        (Op("Resize", height=384, width=384, interpolation=AREA), ACROSS, tone(0.2, 0.2, p=0.5)),
        384,
    ),
    Workload(  # so few pixels that a call is mostly Python
        "thumbnails",
        Source(96, 96),
        (Op("RandomCrop", height=64, width=64), ACROSS),
        64,
        region=0.444,
    ),
    Workload(  # one resampling of one band, which leaves little to fuse
        "grey-turn",
        Source(512, 512, 1),
        (Op("RandomCrop", height=256, width=256), Op("Rotate", limit=(-30, 30))),
        256,
        region=0.25,
    ),
)
