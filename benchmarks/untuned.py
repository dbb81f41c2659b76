"""Ten pipelines that show whether speed carries over. Never tune on these: once one is profiled, write a new set."""

from benchmarks.fields import TURN, gamma, noise, zoom_and_turn
from benchmarks.practice import ACROSS, DOWN, MIRROR, holes, tone
from benchmarks.spec import Op, Source, Workload

UNTUNED = (
    Workload(  # number plates in gate cameras
        "plates",
        Source(960, 1280),
        (
            Op("LongestMaxSize", max_size=544),
            Op("PadIfNeeded", min_height=544, min_width=544, fill=114),
            Op("Perspective", scale=(0.04, 0.12), fill=114, p=0.6),
            *(tone(0.35, 0.25, p=0.8), Op("GaussianBlur", sigma_limit=(0.4, 1.6), p=0.25)),
        ),
        544,
    ),
    Workload(  # cartilage in knee X-rays
        "knees",
        Source(1210, 990, 1, mask=True),
        (
            Op("RandomResizedCrop", size=(416, 416), scale=(0.65, 1.0)),
            *(ACROSS, Op("Rotate", limit=(-15, 15), p=0.6)),
            *(tone(0.2, 0.2, p=0.7), gamma(75, 130, p=0.3), noise(0.005, 0.02, p=0.2)),
        ),
        416,
        region=0.72,
    ),
    Workload(  # tree crowns in aerial tiles with near infrared
        "crowns",
        Source(900, 900, 4, mask=True),
        (
            Op("RandomCrop", height=448, width=448),
            *(ACROSS, DOWN, TURN, zoom_and_turn(0.8, 1.25, 10, p=0.3)),
            *(tone(0.15, 0.25, p=0.5), holes(4, 16, 48, p=0.2)),
        ),
        448,
        region=0.248,
    ),
    Workload(  # clouds in Sentinel-2 chips
        "clouds",
        Source(192, 192, 13, "float32", mask=True),
        (
            Op("RandomResizedCrop", size=(160, 160), scale=(0.5, 1.0)),
            *(ACROSS, DOWN, Op("Transpose", p=0.5), tone(0.05, 0.15, p=0.4), noise(0.002, 0.015, p=0.3)),
        ),
        160,
        region=0.69,
    ),
    Workload(  # cells in phase contrast, from a 14-bit camera
        "cells",
        Source(520, 704, 1, "uint16", mask=True),
        (
            Op("RandomCrop", height=352, width=352),
            *(ACROSS, DOWN, Op("Rotate", limit=(-180, 180), border_mode=MIRROR, p=0.5)),
            *(tone(0.1, 0.2, p=0.5), Op("GaussianBlur", sigma_limit=(0.5, 1.5), p=0.25), noise(0.005, 0.02, p=0.4)),
        ),
        352,
        region=0.339,
    ),
    Workload(  # sea ice in five bands, with the land left out
        "sea-ice",
        Source(320, 320, 5, "float32", mask=True, nodata=-9999.0),
        (
            Op("RandomResizedCrop", size=(240, 240), scale=(0.45, 1.0)),
            *(ACROSS, DOWN, Op("Rotate", limit=(-35, 35), p=0.4), tone(0.1, 0.1, p=0.5)),
        ),
        240,
        region=0.66,
    ),
    Workload(  # faces and their landmarks in group photos
        "crowd",
        Source(683, 1024, boxes=12, keypoints=60),
        (
            Op("Resize", height=480, width=480),
            *(ACROSS, zoom_and_turn(0.7, 1.3, 12, p=0.5)),
            Op(
                "ColorJitter",
                brightness=(0.7, 1.3),
                contrast=(0.7, 1.3),
                saturation=(0.7, 1.3),
                hue=(-0.04, 0.04),
                p=0.6,
            ),
        ),
        480,
    ),
    Workload(  # breeds of pets
        "pets",
        Source(480, 640),
        (
            Op("RandomResizedCrop", size=(240, 240), scale=(0.25, 1.0)),
            *(ACROSS, Op("RandAugment", num_ops=2, magnitude=7), holes(1, 30, 90, p=0.25)),
        ),
        240,
        region=0.53,
    ),
    Workload(  # moles in dermoscopy, at a lower resolution
        "moles",
        Source(576, 768, mask=True),
        (Op("derm-all"), Op("Resize", height=256, width=256)),
        256,
        region=0.85,
    ),
    Workload(  # vessels in fundus photos
        "fundus",
        Source(2336, 3504, mask=True),
        (
            Op("CenterCrop", height=2048, width=2048),
            *(ACROSS, DOWN, zoom_and_turn(0.9, 1.1, 45, p=0.5)),
            *(tone(0.2, 0.2, p=0.6), gamma(80, 120, p=0.4)),
        ),
        2048,
        region=0.512,
    ),
)
