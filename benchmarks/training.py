"""`augwise train` with no options, against a plain script that gets the same split and the same wall time.

    python benchmarks/training.py DATA lesions --work /tmp/quality

DATA holds lesions/, faces/ and burn-scars/. A hash of each lesion's id, or of the file's name, sets 15% aside as the
test set. The 15 burn scars are too few for that, so each third of them is the test set once. Both sides get the rest,
and write predictions for the test images, which `augwise evaluate` scores. Finished steps are kept in --work, and not
run again. Run it on an idle machine.
"""

import argparse
import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

AUGWISE = (sys.executable, "-c", "from augwise.cli import main; main()")
BASELINE = (sys.executable, Path(__file__).with_name("training_baseline.py"))
METRIC = {"lesions": "jaccard", "faces": "accuracy", "burn-scars": "jaccard"}


def hashed(text):
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def part_of(group):
    return "train" if hashed(group) % 100 < 85 else "test"


def table(path):
    with path.open(newline="") as rows:
        return list(csv.DictReader(rows))


def rounds(folder):
    """For each round, every file with its part and its folder there."""
    if folder.name == "faces":
        rows = table(folder / "labels.csv")
        return [[(folder / "images" / row["file"], part_of(row["file"]), row["smile"]) for row in rows]]
    images, masks = (sorted((folder / kind).iterdir()) for kind in ("images", "masks"))
    if folder.name == "lesions":
        lesion = {row["image_id"]: row["lesion_id"] for row in table(folder / "metadata.csv")}
        parts = [[part_of(lesion[image.stem]) for image in images]]
    else:
        ranked = sorted(images, key=lambda image: hashed(image.stem))
        cycle = ["test"] * 5 + ["train"] * 10
        parts = [[cycle[(ranked.index(image) + shift) % 15] for image in images] for shift in (0, 5, 10)]
    return [
        [(file, part, file.parent.name) for files in (images, masks) for file, part in zip(files, each, strict=True)]
        for each in parts
    ]


def lay_out(files, data, tests, truth):
    for file, part, kind in files:
        folders = [data / part / kind]
        if part == "test":
            folders += [truth / kind] if kind == "masks" else [truth / kind, tests]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / file.name).exists():
                shutil.copy(file, folder)


def timed(record, *command):
    """Wall and CPU seconds. CPU time well under twice the wall time on two cores means that others were using them."""
    if not record.exists():
        start, before = time.monotonic(), os.times()
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        record.write_text(json.dumps({"wall": time.monotonic() - start, "cpu": cpu}))
    return json.loads(record.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=METRIC)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, help="stop after this many rounds")
    given = parser.parse_args()
    shared, seed = given.work / given.set, ("--seed", given.seed)
    work = shared / f"seed-{given.seed}"
    work.mkdir(parents=True, exist_ok=True)

    times = {"augwise": [], "baseline": []}
    for index, files in enumerate(rounds(given.data / given.set)[: given.rounds]):
        data, tests, run = shared / f"data-{index}", shared / f"tests-{index}", work / f"run-{index}"
        lay_out(files, data, tests, shared / "truth")
        ours = timed(work / f"train-{index}.json", *AUGWISE, "train", data, "-o", run, *seed)
        timed(work / f"predict-{index}.json", *AUGWISE, "predict", run, tests, "-o", work / "augwise")
        times["augwise"].append(ours)
        plain = (*BASELINE, data, tests, work / "baseline", "--seconds", ours["wall"], *seed)
        times["baseline"].append(timed(work / f"baseline-{index}.json", *plain))

    for side, spent in times.items():
        command = [*AUGWISE, "evaluate", str(work / side), str(shared / "truth"), "--json"]
        scores = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        wall, cpu = (sum(each[kind] for each in spent) / len(spent) for kind in ("wall", "cpu"))
        print(
            f"{given.set}, {side}: {METRIC[given.set]} {scores[METRIC[given.set]]:.4f} on {scores['samples']} test "
            f"images; {wall:.0f} s wall and {cpu:.0f} s CPU a model"
        )


if __name__ == "__main__":
    main()
