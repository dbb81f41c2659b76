"""Decoding every image once, into one memory-mapped file that all trials share."""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from augwise.data import storage
from augwise.data.classes import IGNORE
from augwise.data.dataset import Dataset
from augwise.data.labels import resize_labels, vote
from augwise.data.spec import valid_values
from augwise.data.work import each
from augwise.errors import InputError

log = logging.getLogger(__name__)

_FORMAT = 1
_DETAIL = 1.5  # how much finer than the training size images are kept, for zooms to draw on
_ALIGNMENT = 64


class Cache:
    """The samples of a data set, decoded and ready for a pipeline.

    With `size`, the (height, width) that training resizes to, larger images are kept at 1.5 times that.
    Samples past `limit` bytes are decoded whenever they are asked for, to the same pixels.
    """

    def __init__(self, dataset: Dataset, size: tuple[int, int] | None = None, *, limit: int | None = None) -> None:
        self.dataset, self.size = dataset, size
        self._limit = storage.size_limit() if limit is None else limit
        self._shapes = [_kept_shape(sample.shape, size) for sample in dataset.samples]
        self._dtype = np.dtype(dataset.spec.dtype)
        self._pixel_bytes = dataset.spec.bands * self._dtype.itemsize
        # The target comes first. Soft and random targets also need each annotator's own mask.
        apart = dataset.options.annotators in ("soft", "random")
        self._planes = [
            len(s.masks) + 1 if apart and len(s.masks) > 1 else min(len(s.masks), 1) for s in dataset.samples
        ]
        sizes = np.prod(self._shapes, axis=1) * (self._pixel_bytes + np.array(self._planes))
        self._offsets: list[int] = np.cumsum([0, *(-(-sizes // _ALIGNMENT) * _ALIGNMENT)]).tolist()
        self._bytes = self._open()

    def __len__(self) -> int:
        return len(self._shapes)

    def __reduce__(self) -> tuple[object, ...]:
        return _reopen, (self.dataset, self.size, self._limit)

    @property
    def held(self) -> int:
        """How many samples are in the file. The rest stream."""
        return int(np.searchsorted(self._offsets, len(self._bytes), side="right")) - 1

    def read(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The HWC image and a stack of HW class indices: the target, then any annotators' own. Both are read-only."""
        start, end = self._offsets[index], self._offsets[index + 1]
        if end > len(self._bytes):
            return self._decode(index)
        height, width = self._shapes[index]
        image = np.ndarray((height, width, self.dataset.spec.bands), self._dtype, self._bytes, start)
        return image, np.ndarray((self._planes[index], height, width), np.uint8, self._bytes, start + image.nbytes)

    def image(self, index: int) -> np.ndarray:
        return self.read(index)[0]

    def target(self, index: int) -> np.ndarray:
        return self.read(index)[1][0]

    def _open(self) -> np.ndarray:
        folder = storage.cache_folder(self.dataset.root)
        wanted = self._offsets[np.searchsorted(self._offsets, self._limit, side="right") - 1]
        if folder is None or not wanted:
            return np.empty(0, np.uint8)
        name = hashlib.sha256(repr((_FORMAT, self.dataset.fingerprint, self._shapes, wanted)).encode()).hexdigest()
        entry = folder / f"{name[:32]}.pixels"
        try:
            with storage.lock(entry):
                held = entry.stat().st_size if entry.exists() else None
                # An entry that a full disk cut short is made again once there is room for all of it.
                if held is None or (held < wanted and storage.free(folder) >= wanted):
                    self._write(entry, storage.make_room(folder, wanted, self._limit))
                with suppress(PermissionError):
                    entry.touch()
                return np.asarray(np.memmap(entry, np.uint8, "r")) if entry.stat().st_size else np.empty(0, np.uint8)
        except OSError as error:
            log.warning("Images can't be kept in %s (%s), so each is decoded at every use.", folder, error.strerror)
            return np.empty(0, np.uint8)

    def _write(self, entry: Path, room: int) -> None:
        """Under the entry's lock. The draft has a fixed name, so the next writer replaces what a killed one left."""
        fitting = range(np.searchsorted(self._offsets, room, side="right") - 1)
        draft = entry.with_suffix(".partial")
        try:
            with draft.open("wb") as file:
                for index, (image, masks) in enumerate(each(self._decode, fitting, "Decoding")):
                    file.write(image.data)
                    file.write(masks.tobytes())
                    file.write(bytes(self._offsets[index + 1] - file.tell()))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)

    def _decode(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        dataset, sample, shape = self.dataset, self.dataset.samples[index], self._shapes[index]
        image = dataset.spec.read(sample.files, sample.window, at_least=shape)
        if image.shape[0] < shape[0] or image.shape[1] < shape[1]:
            raise InputError(f"{sample.files[0]} has changed since the data was opened. Run the command again.")
        image = shrink(image, shape, dataset.spec.nodata)
        masks = [resize_labels(mask, shape) for mask in dataset.read_encoded(index, dataset.used_masks(index), image)]
        planes = [vote(masks, IGNORE), *masks][: self._planes[index]] if masks else []
        return image, np.array(planes, np.uint8).reshape(-1, *shape)


def shrink(image: np.ndarray, shape: tuple[int, int], nodata: float | None) -> np.ndarray:
    """Averages an HWC image down. A value is nodata where its nearest source is, and nodata never enters an average."""
    if image.shape[:2] == shape:
        return image

    def averaged(array: np.ndarray) -> np.ndarray:
        parts = (array[..., first : first + 4] for first in range(0, array.shape[2], 4))  # OpenCV's most bands
        return np.dstack([cv2.resize(part, shape[::-1], interpolation=cv2.INTER_AREA) for part in parts])

    if nodata is None and image.dtype.kind != "f":
        return averaged(image)
    valid = valid_values(image, nodata)
    exact = np.result_type(image.dtype, np.float32)
    mean = averaged(np.where(valid, image, 0).astype(exact)) / np.maximum(averaged(valid.astype(exact)), 1e-9)
    mean = (mean if image.dtype.kind == "f" else np.rint(mean)).astype(image.dtype)
    keeps_mean = resize_labels(valid, shape) & valid_values(mean, nodata)
    return np.ascontiguousarray(np.where(keeps_mean, mean, resize_labels(image, shape)))


def _kept_shape(shape: tuple[int, int], size: tuple[int, int] | None) -> tuple[int, int]:
    scale = _DETAIL * max(size[0] / shape[0], size[1] / shape[1]) if size else 1
    # A slight shrink would save little, and cost both time and sharpness.
    return shape if scale > 0.85 else (max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1))


def _reopen(dataset: Dataset, size: tuple[int, int] | None, limit: int) -> Cache:
    return Cache(dataset, size, limit=limit)
