"""Data sets as people keep them: readers, layouts, labels, splits, statistics, the decoded cache and the loader.

Names are imported on first use, so that the command line can list the options without loading any decoder.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from augwise.data.cache import Cache as Cache
    from augwise.data.classes import IGNORE as IGNORE
    from augwise.data.classes import Classes as Classes
    from augwise.data.dataset import Dataset as Dataset
    from augwise.data.dataset import UnusableData as UnusableData
    from augwise.data.formats.header import Header as Header
    from augwise.data.formats.header import Window as Window
    from augwise.data.formats.readers import read_header as read_header
    from augwise.data.formats.readers import read_image as read_image
    from augwise.data.formats.readers import read_mask as read_mask
    from augwise.data.layouts import list_images as list_images
    from augwise.data.loader import Batch as Batch
    from augwise.data.loader import Loader as Loader
    from augwise.data.opening import announce as announce
    from augwise.data.opening import open_dataset as open_dataset
    from augwise.data.options import DataOptions as DataOptions
    from augwise.data.records import Annotation as Annotation
    from augwise.data.records import Problem as Problem
    from augwise.data.records import Sample as Sample
    from augwise.data.records import Source as Source
    from augwise.data.spec import ImageSpec as ImageSpec
    from augwise.data.spec import valid_pixels as valid_pixels
    from augwise.data.splits import Split as Split
    from augwise.data.splits import Splits as Splits
    from augwise.data.splits import k_fold as k_fold
    from augwise.data.splits import make_splits as make_splits
    from augwise.data.splits import nested_subsets as nested_subsets
    from augwise.data.statistics import Statistics as Statistics
    from augwise.data.statistics import band_statistics as band_statistics

_EXPORTS = {
    "cache": ("Cache",),
    "classes": ("IGNORE", "Classes"),
    "dataset": ("Dataset", "UnusableData"),
    "formats.header": ("Header", "Window"),
    "formats.readers": ("read_header", "read_image", "read_mask"),
    "layouts": ("list_images",),
    "loader": ("Batch", "Loader"),
    "opening": ("announce", "open_dataset"),
    "options": ("DataOptions",),
    "records": ("Annotation", "Problem", "Sample", "Source"),
    "spec": ("ImageSpec", "valid_pixels"),
    "splits": ("Split", "Splits", "k_fold", "make_splits", "nested_subsets"),
    "statistics": ("Statistics", "band_statistics"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
