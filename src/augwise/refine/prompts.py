"""SAM's square frame, and the boxes that prompt it."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from augwise.data import IGNORE
from augwise.models.build import IMAGENET
from augwise.predict.whole import enlarged

MOST_REGIONS = 16


@dataclass(frozen=True)
class Frame:
    """SAM keeps an image's aspect and pads it below and to the right. MedSAM stretches it."""

    side: int
    style: str

    def content(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The height and width that an image takes up in the frame."""
        if self.style == "medsam":
            return self.side, self.side
        height, width = (max(1, int(each * self.side / max(shape[:2]) + 0.5)) for each in shape[:2])
        return height, width

    def pixels(self, image: np.ndarray) -> Tensor:
        """An 8-bit grey or RGB image as the 1 x 3 x side x side input."""
        height, width = self.content(image.shape)
        photo = Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image).convert("RGB")
        values = np.asarray(photo.resize((width, height), Image.Resampling.BILINEAR), np.float32)
        if self.style == "medsam":
            values = (values - values.min()) / max(float(np.ptp(values)), 1e-8)
        else:
            values = ((values / 255 - IMAGENET[0]) / IMAGENET[1]).astype(np.float32)
        padded = np.pad(values, [(0, self.side - height), (0, self.side - width), (0, 0)])
        return torch.from_numpy(padded).permute(2, 0, 1)[None]

    def mask(self, mask: np.ndarray) -> np.ndarray:
        """A mask in the frame, ignored where that is padding."""
        height, width = self.content(mask.shape)
        inside = cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return np.pad(inside, [(0, self.side - height), (0, self.side - width)], constant_values=IGNORE)

    def boxes(self, boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        height, width = self.content(shape)
        return boxes * np.tile([width / shape[1], height / shape[0]], 2)

    def undo(self, logits: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """One of SAM's small maps, back on the image."""
        height, width = self.content(shape)
        return enlarged(enlarged(logits[None], (self.side, self.side))[:, :height, :width], shape)[0]


def regions(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The foreground's connected regions: a map of their ids, and the ids and boxes (x0, y0, x1, y1) of the largest."""
    _, ids, stats, _ = cv2.connectedComponentsWithStats((mask == 1).astype(np.uint8))
    largest = 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_REGIONS]
    corners, sides = stats[largest, :2], stats[largest, 2:4]
    return ids, largest, np.concatenate([corners, corners + sides], axis=1).astype(np.float64)
