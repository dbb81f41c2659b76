from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Data, Out
from augwise.cli.study import shown
from augwise.data.options import DataOptions
from augwise.study.options import RunOptions
from augwise.train.settings import TrainSettings


def search(data: Data, out: Out, options: RunOptions, source: DataOptions, settings: TrainSettings) -> Output:
    """Tune a recipe for your data, then check it against the best built-in one on fresh seeds."""
    return shown(commands.search(data, out, options, source, settings), out)
