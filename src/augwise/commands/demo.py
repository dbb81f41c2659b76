"""A small real study on generated images."""

import logging
from os import PathLike
from pathlib import Path

from augwise.commands.study import study
from augwise.study.folder import check_free
from augwise.study.options import StudyOptions
from augwise.study.summary import Summary
from augwise.study.synthetic import NOTICE, SIDE, write_synthetic_set
from augwise.train.settings import TrainSettings

log = logging.getLogger(__name__)


def demo(out: str | PathLike[str] = "augwise-demo") -> Summary:
    """Draws a synthetic set into `out`, and studies it with a model that needs no download."""
    check_free(Path(out))
    data = Path(out) / "synthetic-data"
    if not data.exists():
        write_synthetic_set(data)
    log.info("%s", NOTICE)
    options = StudyOptions(recipes=("flips", "trivialaugment"), seeds=4)
    settings = TrainSettings(model="tiny", size=SIDE, steps=300, batch_size=8)
    return study(data, out, options, settings=settings, notice=NOTICE)
