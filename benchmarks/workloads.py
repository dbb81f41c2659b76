"""The pipelines that are timed. Changing one makes earlier figures incomparable: add another instead."""

from benchmarks.spec import Op, Source, Workload

FLIP = Op("HorizontalFlip", p=0.5)
SYMMETRIES = (FLIP, Op("VerticalFlip", p=0.5), Op("RandomRotate90", p=0.5))
TONE = Op("RandomBrightnessContrast", brightness_limit=(-0.2, 0.2), contrast_limit=(-0.2, 0.2), p=0.5)
GAMMA = Op("RandomGamma", gamma_limit=(80, 120), p=0.3)
HSV = Op("HueSaturationValue", hue_shift_limit=(-20, 20), sat_shift_limit=(-30, 30), val_shift_limit=(-20, 20), p=0.5)
JITTER = Op("ColorJitter", brightness=(0.6, 1.4), contrast=(0.6, 1.4), saturation=(0.6, 1.4), hue=(-0.1, 0.1))
NOISE = Op("GaussNoise", std_range=(0.02, 0.05), p=0.3)
BLUR = Op("GaussianBlur", sigma_limit=(0.5, 2.0), p=0.25)
ELASTIC = Op("ElasticTransform", alpha=120, sigma=12, p=0.5)
HOLES = Op("CoarseDropout", num_holes_range=(1, 5), hole_height_range=(8, 32), hole_width_range=(8, 32), p=0.2)


def resize(side: int) -> Op:
    return Op("Resize", height=side, width=side)


def resized_crop(side: int, least: float = 0.08, p: float = 1.0) -> Op:
    return Op("RandomResizedCrop", size=(side, side), scale=(least, 1.0), p=p)


def affine(degrees: float, shift: int = 0, p: float = 1.0) -> Op:
    moved = {"translate_px": (-shift, shift)} if shift else {}
    return Op("Affine", scale=(0.85, 1.15), keep_ratio=True, rotate=(-degrees, degrees), p=p, **moved)


def pad(side: int, fill: int = 0) -> Op:
    return Op("PadIfNeeded", min_height=side, min_width=side, fill=fill)


# The engine is tuned on these.
MAIN = (
    Workload("crop", Source(375, 500), (resized_crop(224), FLIP), 224, region=0.43),
    Workload("colour", Source(375, 500), (resized_crop(224), FLIP, JITTER), 224, region=0.43),
    Workload("face", Source(218, 178), (resize(224), affine(15, shift=20), FLIP), 224),
    Workload(
        "lesion",
        Source(768, 1024, mask=True),
        (
            *(resize(512), *SYMMETRIES, affine(30, p=0.7), ELASTIC),
            *(TONE, GAMMA, HSV, NOISE, Op("GaussianBlur", sigma_limit=(0.5, 3.0), p=0.2)),
        ),
        512,
    ),
    Workload(
        "satellite",
        Source(256, 256, 10, "float32", mask=True),
        (
            *(*SYMMETRIES, affine(0, p=0.4), resized_crop(256, 0.7, p=0.4), ELASTIC.at(0.25)),
            *(TONE.at(0.6), GAMMA, Op("GaussNoise", std_range=(0.025, 0.025), p=0.25), BLUR, HOLES),
        ),
        256,
        region=0.92,
    ),
)

# These are watched while tuning, so that it doesn't fit the five alone.
FURTHER = (
    Workload(
        "letterbox",
        Source(720, 960),
        (Op("LongestMaxSize", max_size=640), pad(640, 114), Op("Perspective", scale=(0.05, 0.1), fill=114), HSV, FLIP),
        640,
    ),
    Workload(
        "xray",
        Source(1024, 1024, 1),
        (resize(512), affine(10, shift=25, p=0.8), TONE.at(0.8), GAMMA.at(0.5), NOISE),
        512,
    ),
    Workload(
        "aerial",
        Source(1024, 1024, 4, mask=True),
        (Op("RandomCrop", height=512, width=512), *SYMMETRIES, TONE),
        512,
        region=0.25,
    ),
    Workload("chips", Source(120, 120, 13, "float32"), (resized_crop(120, 0.5), *SYMMETRIES, TONE), 120, region=0.69),
    Workload(
        "uint16",
        Source(512, 512, 4, "uint16", mask=True),
        (*SYMMETRIES, affine(45, p=0.7), TONE, GAMMA, NOISE),
        512,
    ),
    Workload(
        "nodata",
        Source(256, 256, 6, "float32", mask=True, nodata=-9999.0),
        (*SYMMETRIES, affine(45, p=0.7), TONE, BLUR),
        256,
    ),
    Workload(
        "boxes",
        Source(480, 640, boxes=8, keypoints=17),
        (resize(512), FLIP, affine(15, shift=32, p=0.7), JITTER.at(0.5)),
        512,
    ),
    Workload(
        "randaugment",
        Source(375, 500),
        (resized_crop(224), FLIP, Op("RandAugment", num_ops=2, magnitude=9)),
        224,
        region=0.43,
    ),
    Workload("derm-all", Source(768, 1024, mask=True), (Op("derm-all"), resize(512)), 512, region=0.85),
    Workload("2048", Source(2048, 2048, mask=True), (*SYMMETRIES, affine(30, p=0.7), TONE, HSV), 2048),
)

TINY = Workload("tiny", Source(32, 32), (pad(40), Op("RandomCrop", height=32, width=32), FLIP), 32)
