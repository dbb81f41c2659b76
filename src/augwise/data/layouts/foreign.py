"""Recognising the labels of detection tools, which augwise doesn't read, so that they aren't passed over in silence."""

import re
from collections.abc import Sequence

from augwise.data.layouts.listing import Entry
from augwise.errors import InputError
from augwise.files import start_of

_FORMATS = {
    "COCO": (".json", re.compile(rb'"(file_name|coco_url|iscrowd|supercategory|category_id)"\s*:')),
    "LabelMe": (".json", re.compile(rb'"shapes"\s*:\s*\[')),
    "YOLO": (".txt", re.compile(rb"\A\d+( +[01]\.\d+){4}")),
}
_TRIED = 20  # files of each suffix


def refuse_annotations(entries: Sequence[Entry], other_labels: bool) -> None:
    for name, (suffix, pattern) in _FORMATS.items():
        for entry in [entry for entry in entries if entry.kind == suffix][:_TRIED]:
            if pattern.search(start_of(entry.path, 1 << 16)):
                raise InputError(
                    f"{entry.path} holds {name} annotations, which augwise doesn't read. Save them as one mask image "
                    f"for each image{', or pass --label folder to classify by the folders' * other_labels}."
                )
