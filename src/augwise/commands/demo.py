"""A small real study on generated images."""

import logging
from os import PathLike
from pathlib import Path

from augwise.commands.study import study
from augwise.study.folder import check_free
from augwise.study.options import StudyOptions
from augwise.study.summary import Summary
from augwise.study.synthetic import NOTICE, write_synthetic_set
from augwise.train.settings import TrainSettings

log = logging.getLogger(__name__)


def demo(out: str | PathLike[str] = "augwise-demo") -> Summary:
    """Draws a synthetic set into `out`, and asks what helps a tiny model that has only 8 images to learn from."""
    check_free(Path(out))
    data = Path(out) / "synthetic-data"
    if not data.exists():
        write_synthetic_set(data, 128, train_on=8)
    log.info("%s", NOTICE)
    settings = TrainSettings(model="tiny", size=48, steps=200, batch_size=8, device="cpu")
    return study(data, out, StudyOptions(seeds=4), settings=settings, synthetic=True)
