"""Ten pipelines as users in each field write theirs. They are watched while tuning."""

from benchmarks.spec import Op, Source, Workload

MIRROR = 4  # OpenCV's BORDER_REFLECT_101
ACROSS, DOWN = Op("HorizontalFlip", p=0.5), Op("VerticalFlip", p=0.5)


def tone(brightness: float, contrast: float, p: float) -> Op:
    limits = {"brightness_limit": (-brightness, brightness), "contrast_limit": (-contrast, contrast)}
    return Op("RandomBrightnessContrast", p=p, **limits)


def holes(most: int, least_side: int, most_side: int, p: float) -> Op:
    sides = least_side, most_side
    return Op("CoarseDropout", num_holes_range=(1, most), hole_height_range=sides, hole_width_range=sides, p=p)


PRACTICE = (
    Workload(  # dashcam frames, for a road-sign model
        "dashcam",
        Source(1080, 1920),
        (
            Op("LongestMaxSize", max_size=608),
            Op("PadIfNeeded", min_height=608, min_width=608, fill=114),
            Op("Perspective", scale=(0.02, 0.06), fill=114, p=0.5),
            tone(0.3, 0.3, p=0.7),
            Op("GaussianBlur", sigma_limit=(0.3, 1.2), p=0.15),
            Op("GaussNoise", std_range=(0.01, 0.04), p=0.2),
        ),
        608,
    ),
    Workload(  # chest films
        "chest",
        Source(1280, 1056, 1),
        (
            Op("RandomResizedCrop", size=(384, 384), scale=(0.75, 1.0)),
            ACROSS,
            Op("Rotate", limit=(-12, 12), p=0.6),
            Op("CLAHE", clip_limit=(1, 3), p=0.3),
            tone(0.1, 0.15, p=0.5),
            holes(4, 16, 40, p=0.3),
        ),
        384,
        region=0.8,
    ),
    Workload(  # building footprints in red, green, blue and near infrared
        "orthophoto",
        Source(1500, 1500, 4, mask=True),
        (
            Op("RandomCrop", height=384, width=384),
            *(ACROSS, DOWN, Op("Transpose", p=0.5)),
            Op(
                "ShiftScaleRotate",
                shift_limit=(-0.05, 0.05),
                scale_limit=(-0.2, 0.2),
                rotate_limit=(-30, 30),
                border_mode=MIRROR,
                p=0.5,
            ),
            tone(0.15, 0.15, p=0.4),
            Op("RandomGamma", gamma_limit=(70, 130), p=0.4),
        ),
        384,
        region=0.066,
    ),
    Workload(  # land cover from 64 px Sentinel-2 chips, enlarged for a pretrained network
        "land-cover",
        Source(64, 64, 13, "float32"),
        (
            *(ACROSS, DOWN, Op("RandomRotate90", p=0.75)),
            Op("Resize", height=112, width=112),
            Op("RandomCrop", height=96, width=96),
            Op("GaussNoise", std_range=(0.005, 0.02), p=0.4),
            holes(2, 8, 24, p=0.25),
        ),
        96,
        region=0.73,
    ),
    Workload(  # nuclei in three fluorescence channels
        "microscopy",
        Source(1040, 1388, 3, "uint16", mask=True),
        (
            Op("RandomCrop", height=448, width=448),
            *(ACROSS, Op("RandomRotate90", p=1.0)),
            Op("ElasticTransform", alpha=200, sigma=20, p=0.3),
            Op("RandomGamma", gamma_limit=(70, 150), p=0.5),
            Op("GaussianBlur", sigma_limit=(0.5, 1.5), p=0.2),
            Op("GaussNoise", std_range=(0.01, 0.03), p=0.5),
        ),
        448,
        region=0.139,
    ),
    Workload(  # floods in two radar polarisations, at the edge of a swath
        "radar",
        Source(512, 512, 2, "float32", mask=True, nodata=-9999.0),
        (
            Op("RandomResizedCrop", size=(320, 320), scale=(0.3, 1.0)),
            *(ACROSS, DOWN, Op("Rotate", limit=(-90, 90), p=0.5)),
            Op("GaussNoise", std_range=(0.01, 0.05), p=0.4),
            tone(0.05, 0.1, p=0.3),
        ),
        320,
        region=0.6,
    ),
    Workload(  # people and their joints in sports footage
        "pose",
        Source(720, 1280, boxes=6, keypoints=102),
        (
            Op("SmallestMaxSize", max_size=480),
            Op("RandomCrop", height=448, width=448),
            ACROSS,
            Op("Affine", scale=(0.75, 1.25), keep_ratio=True, rotate=(-30, 30), p=0.6),
            Op(
                "HueSaturationValue",
                hue_shift_limit=(-8, 8),
                sat_shift_limit=(-40, 40),
                val_shift_limit=(-30, 30),
                p=0.7,
            ),
            Op("GaussianBlur", sigma_limit=(0.5, 2.5), p=0.2),
        ),
        448,
        region=0.49,
    ),
    Workload(  # fine-tuning a classifier of plants, with a stronger policy and erasing
        "fine-tune",
        Source(600, 800),
        (
            Op("RandomResizedCrop", size=(288, 288), scale=(0.35, 1.0)),
            ACROSS,
            Op("RandAugment", num_ops=3, magnitude=15),
            holes(1, 40, 110, p=0.25),
        ),
        288,
        region=0.59,
    ),
    Workload(  # dermoscopy at HAM10000's size, with classes and no masks
        "dermoscopy",
        Source(450, 600),
        (Op("derm-all"), Op("Resize", height=320, width=320), DOWN),
        320,
        region=0.85,
    ),
    Workload(  # glands in a stained slide
        "slide",
        Source(2560, 2560, mask=True),
        (
            Op("RandomCrop", height=2048, width=2048),
            *(ACROSS, DOWN, Op("RandomRotate90", p=0.75)),
            Op(
                "ColorJitter",
                brightness=(0.8, 1.2),
                contrast=(0.8, 1.2),
                saturation=(0.7, 1.3),
                hue=(-0.05, 0.05),
                p=0.8,
            ),
            Op("GaussianBlur", sigma_limit=(0.5, 1.5), p=0.2),
        ),
        2048,
        region=0.64,
    ),
)
