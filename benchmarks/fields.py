"""Ten more pipelines from the fields of `practice`, with other sizes and ops. They too are watched while tuning."""

from benchmarks.practice import ACROSS, DOWN, MIRROR, holes, tone
from benchmarks.spec import Op, Source, Workload

TURN = Op("RandomRotate90", p=0.5)


def gamma(low: int, high: int, p: float) -> Op:
    return Op("RandomGamma", gamma_limit=(low, high), p=p)


def noise(low: float, high: float, p: float) -> Op:
    return Op("GaussNoise", std_range=(low, high), p=p)


def zoom_and_turn(low: float, high: float, degrees: float, p: float) -> Op:
    return Op("Affine", scale=(low, high), keep_ratio=True, rotate=(-degrees, degrees), p=p)


FIELDS = (
    Workload(  # upright phone photos of shelves
        "shelves",
        Source(1200, 900),
        (
            Op("LongestMaxSize", max_size=704),
            Op("PadIfNeeded", min_height=704, min_width=704, fill=128),
            Op("Perspective", scale=(0.03, 0.08), fill=128, p=0.7),
            Op("ColorJitter", brightness=(0.7, 1.3), contrast=(0.8, 1.2), saturation=(0.8, 1.2), hue=(0, 0), p=0.6),
            holes(3, 24, 80, p=0.2),
        ),
        704,
    ),
    Workload(  # bones in hand X-rays
        "hands",
        Source(1100, 860, 1, mask=True),
        (
            Op("Resize", height=448, width=448),
            *(ACROSS, zoom_and_turn(0.9, 1.1, 20, p=0.7)),
            *(gamma(70, 140, p=0.4), tone(0.15, 0.2, p=0.6)),
            Op("GaussianBlur", sigma_limit=(0.4, 1.0), p=0.2),
        ),
        448,
    ),
    Workload(  # weeds in drone mosaics with near infrared
        "weeds",
        Source(1200, 1200, 4, mask=True),
        (
            Op("RandomCrop", height=320, width=320),
            *(ACROSS, DOWN, Op("Rotate", limit=(-45, 45), border_mode=MIRROR, p=0.5)),
            *(tone(0.2, 0.1, p=0.6), noise(0.01, 0.03, p=0.25)),
        ),
        320,
        region=0.071,
    ),
    Workload(  # crop types in Sentinel-2 chips
        "crop-types",
        Source(144, 144, 13, "float32", mask=True),
        (
            Op("RandomCrop", height=128, width=128),
            *(ACROSS, DOWN, TURN, zoom_and_turn(0.8, 1.2, 15, p=0.3)),
            *(tone(0.05, 0.1, p=0.5), holes(3, 8, 20, p=0.2)),
        ),
        128,
        region=0.79,
    ),
    Workload(  # organs in CT slices
        "ct",
        Source(512, 512, 1, "uint16", mask=True),
        (
            Op("RandomResizedCrop", size=(384, 384), scale=(0.6, 1.0)),
            Op("Rotate", limit=(-25, 25), p=0.5),
            Op("ElasticTransform", alpha=150, sigma=15, p=0.25),
            *(noise(0.005, 0.03, p=0.3), gamma(70, 150, p=0.3)),
        ),
        384,
        region=0.73,
    ),
    Workload(  # landslides in height, slope and aspect, with voids
        "terrain",
        Source(384, 384, 3, "float32", mask=True, nodata=-9999.0),
        (
            Op("RandomCrop", height=288, width=288),
            *(ACROSS, TURN, zoom_and_turn(0.85, 1.2, 30, p=0.5), noise(0.005, 0.02, p=0.5)),
        ),
        288,
        region=0.56,
    ),
    Workload(  # animals and their landmarks in camera traps
        "wildlife",
        Source(768, 1024, boxes=3, keypoints=24),
        (
            Op("RandomResizedCrop", size=(416, 416), scale=(0.4, 1.0)),
            *(ACROSS, Op("Rotate", limit=(-10, 10), p=0.4), tone(0.3, 0.2, p=0.6), noise(0.01, 0.05, p=0.2)),
        ),
        416,
        region=0.62,
    ),
    Workload(  # dishes, classified as timm's recipes do
        "food",
        Source(512, 512),
        (
            Op("RandomResizedCrop", size=(256, 256), scale=(0.2, 1.0)),
            *(ACROSS, Op("RandAugment", num_ops=2, magnitude=12)),
        ),
        256,
        region=0.55,
    ),
    Workload(  # skin in clinic photos
        "clinic",
        Source(960, 720, mask=True),
        (Op("derm-all"), Op("Resize", height=384, width=384), ACROSS),
        384,
        region=0.85,
    ),
    Workload(  # cracks in photos of bridges
        "cracks",
        Source(2048, 2048, mask=True),
        (
            *(ACROSS, DOWN, Op("Transpose", p=0.5), Op("Rotate", limit=(-20, 20), border_mode=MIRROR, p=0.4)),
            *(tone(0.25, 0.25, p=0.7), gamma(80, 125, p=0.3), noise(0.01, 0.03, p=0.2)),
        ),
        2048,
    ),
)
