"""Whether intervals under folds cover, in real studies of small sets that share no image.

    python benchmarks/folds.py DATA --work DIR

A replay can't show this, since the risk of folds is that they share training images. DATA has `images/` and `masks/`
whose files sort alike. A recipe's true gain, for a set of this size, is taken to be its mean over all the other sets.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from augwise.commands import study
from augwise.study.options import StudyOptions
from augwise.study.summary import Summary
from augwise.train.settings import TrainSettings

OPTIONS = StudyOptions(recipes=("flips", "any-way-up"), seeds=5, no_images=True, workers=1)
SETTINGS = TrainSettings(model="tiny", size=32, steps=80, batch_size=8, checks=0, threads=1)


def small_study(pairs: np.ndarray, folder: Path) -> Summary:
    if (done := folder / "out/summary.json").exists():
        return Summary.model_validate_json(done.read_bytes())
    for part, files in zip(("images", "masks"), pairs.T, strict=True):
        (folder / "data" / part).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, folder / "data" / part)
    return study(folder / "data", folder / "out", OPTIONS, settings=SETTINGS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--images", type=int, default=15, help="In each set.")
    parser.add_argument("--sets", type=int, help="By default, as many as the data gives.")
    given = parser.parse_args()
    pairs = np.array([sorted((given.data / part).iterdir()) for part in ("images", "masks")]).T
    sets = given.sets or len(pairs) // given.images
    dealt = np.split(np.random.default_rng(0).permutation(pairs)[: sets * given.images], sets)
    studies = [small_study(each, given.work / str(place)) for place, each in enumerate(dealt)]
    gain, low, high = np.array([[(arm.delta, arm.low, arm.high) for arm in each.arms[1:]] for each in studies]).T
    true = (gain.sum(axis=1, keepdims=True) - gain) / (sets - 1)
    covered = ((low <= true) & (true <= high)).all(axis=0)
    print(f"All intervals covered in {covered.sum()} of {sets} studies.")
    print(f"One lay wholly above the true gain in {(low > true).any(axis=0).sum()}.")
    for name, gains, widths in zip(OPTIONS.recipes, 100 * gain, 100 * (high - low), strict=True):
        spread = f"standard deviation {gains.std(ddof=1):.1f}, median half-width {np.median(widths) / 2:.1f}"
        print(f"{name}: mean gain {gains.mean():+.1f} points, {spread}.")


if __name__ == "__main__":
    main()
