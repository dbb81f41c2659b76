import csv

import numpy as np
from PIL import Image

from augwise.commands import study
from augwise.data import DataOptions
from augwise.study.design import open_conditions
from augwise.study.options import StudyOptions
from augwise.train.settings import TrainSettings

TINY = TrainSettings(model="tiny", size=32, steps=2, checks=0)


def labelled(folder, count, columns):
    random = np.random.default_rng(0)
    (folder / "images").mkdir(parents=True)
    rows = [{"file": f"{i}.png", **columns(i)} for i in range(count)]
    for row in rows:
        Image.fromarray(random.integers(0, 255, (32, 32, 3), np.uint8)).save(folder / "images" / row["file"])
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return folder


def test_crossed_labels_hold_out_the_same_images(tmp_path):
    data = labelled(tmp_path, 120, lambda i: {"a": "xy"[i % 2], "b": "pq"[i % 7 < 3] if i % 11 else ""})
    for labels in ("a", "b"), ("b", "a"):
        parts = [
            {name: {each.dataset.samples[i].id for i in indices} for name, indices in each.split(0)}
            for each in open_conditions(data, DataOptions(), TINY, {"label": labels}, None)
        ]
        for one, other in parts, parts[::-1]:
            assert one["test"]
            assert not one["test"] & (other["train"] | other["val"])


def test_a_given_split_that_divides_patients_is_reported(tmp_path):
    def columns(i):
        return {"label": "xy"[i % 2], "patient_id": f"p{i % 20}", "split": ("train", "val", "test")[i // 20]}

    options = StudyOptions(recipes=("flips",), seeds=2, workers=1, no_images=True)
    study(labelled(tmp_path / "data", 60, columns), tmp_path / "out", options, settings=TINY)
    report = (tmp_path / "out" / "report.html").read_text()
    assert "The given split divides 20 of the groups" in report
    assert "no group was divided" not in report
