"""CPU seconds of `predict` and `evaluate` at a usual size, and at ten times that.

    python -m benchmarks.training_growth --work /tmp/growth

The model is `tiny`, with one view, so that the work around the network shows. Start-up is not counted.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from augwise import commands
from augwise.predict.settings import PredictSettings
from tests.train.drawn_sets import QUICK, class_folders, discs, save_raster, scene, scenes


def one_scene(folder, times):
    pixels, mask = scene(np.random.default_rng(0), (round(600 * times**0.5),) * 2)
    save_raster(folder / "images" / "scene.tif", pixels, nodata=-9999)
    save_raster(folder / "masks" / "scene.tif", mask[..., None])
    return folder


CASES = {
    "200 photos to masks": (discs, lambda folder, times: discs(folder, 200 * times)),
    "600 photos to classes": (class_folders, lambda folder, times: class_folders(folder, 600 * times)),
    "A scene of 600 x 600 x 5": (scenes, one_scene),
}


def seconds(command, *arguments):
    start = time.process_time()
    command(*arguments)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True)
    work = parser.parse_args().work
    for number, (name, (training_set, inputs)) in enumerate(CASES.items()):
        run = work / f"run-{number}"
        commands.train(training_set(work / f"train-{number}"), run, "none", settings=QUICK)
        for times in (1, 10):
            data, out = inputs(work / f"data-{number}-{times}", times), work / f"out-{number}-{times}"
            predicting = seconds(commands.predict, run, data, out, PredictSettings(views="none"))
            print(
                f"{name}, x{times}: predict {predicting:.2f} s, evaluate {seconds(commands.evaluate, out, data):.2f} s"
            )


if __name__ == "__main__":
    main()
