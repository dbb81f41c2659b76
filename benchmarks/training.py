"""`augwise train` with no options, against a plain script that gets the same split and the same CPU time.

    python benchmarks/training.py DATA lesions --work /tmp/quality

DATA holds lesions/, faces/ and burn-scars/. A hash of each lesion's id, or of the file's name, sets 15% aside as the
test set. The 15 burn scars are too few for that, so each third of them is the test set once. Both sides get the rest,
and write predictions for the test images, which `augwise evaluate` scores. Finished steps are kept in --work, and not
run again. Everything runs on one thread, and the plain script runs once for each of two encoders.
"""

import argparse
import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

AUGWISE = (sys.executable, "-c", "from augwise.cli import main; main()")
BASELINE = (sys.executable, Path(__file__).with_name("training_baseline.py"))
ENCODERS = ("resnet18", "mobilenetv3_small_100")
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
    """The command's CPU seconds."""
    if not record.exists():
        before = sum(os.times()[2:4])
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
        record.write_text(json.dumps(sum(os.times()[2:4]) - before))
    return json.loads(record.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=METRIC)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoders", nargs="*", default=ENCODERS, help="of the plain script")
    parser.add_argument("--rounds", type=int, help="stop after this many rounds")
    given = parser.parse_args()
    shared, seed = given.work / given.set, ("--seed", given.seed)
    work = shared / f"seed-{given.seed}"
    work.mkdir(parents=True, exist_ok=True)

    os.environ["OMP_NUM_THREADS"] = "1"
    times = {side: [] for side in ("augwise", *given.encoders)}
    for index, files in enumerate(rounds(given.data / given.set)[: given.rounds]):
        data, tests, run = shared / f"data-{index}", shared / f"tests-{index}", work / f"run-{index}"
        lay_out(files, data, tests, shared / "truth")
        ours = timed(work / f"train-{index}.json", *AUGWISE, "train", data, "-o", run, "--device", "cpu", *seed)
        timed(work / f"predict-{index}.json", *AUGWISE, "predict", run, tests, "-o", work / "augwise")
        times["augwise"].append(ours)
        for encoder in given.encoders:
            plain = (*BASELINE, data, tests, work / encoder, "--encoder", encoder, "--seconds", ours, *seed)
            times[encoder].append(timed(work / f"{encoder}-{index}.json", *plain))

    for side, spent in times.items():
        command = [*AUGWISE, "evaluate", str(work / side), str(shared / "truth"), "--json"]
        scores = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        print(
            f"{given.set}, {side}: {METRIC[given.set]} {scores[METRIC[given.set]]:.4f} on {scores['samples']} test "
            f"images; {sum(spent) / len(spent):.0f} CPU seconds a model"
        )


if __name__ == "__main__":
    main()
