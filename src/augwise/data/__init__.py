"""Data sets as people keep them: readers, layouts, labels, splits, statistics, the decoded cache and the loader."""

from augwise.data.cache import Cache
from augwise.data.classes import IGNORE, Classes
from augwise.data.dataset import Dataset
from augwise.data.formats.header import Header, Window
from augwise.data.formats.readers import read_header, read_image, read_mask
from augwise.data.layouts import list_images
from augwise.data.legend import find_classes
from augwise.data.loader import Batch, Loader
from augwise.data.opening import open_dataset
from augwise.data.options import DataOptions
from augwise.data.records import Annotation, Problem, Sample, Source, UnusableData
from augwise.data.spec import ImageSpec, valid_pixels
from augwise.data.splits import Split, Splits, k_fold, make_splits, nested_subsets
from augwise.data.statistics import Statistics, band_statistics
from augwise.data.work import Progress

__all__ = [
    "IGNORE",
    "Annotation",
    "Batch",
    "Cache",
    "Classes",
    "DataOptions",
    "Dataset",
    "Header",
    "ImageSpec",
    "Loader",
    "Problem",
    "Progress",
    "Sample",
    "Source",
    "Split",
    "Splits",
    "Statistics",
    "UnusableData",
    "Window",
    "band_statistics",
    "find_classes",
    "k_fold",
    "list_images",
    "make_splits",
    "nested_subsets",
    "open_dataset",
    "read_header",
    "read_image",
    "read_mask",
    "valid_pixels",
]
