from pathlib import Path

from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Out
from augwise.cli.study import shown


def demo(out: Out = Path("augwise-demo")) -> Output:
    """Run a small study on synthetic images, in a minute or two. It needs no data and no download."""
    return shown(commands.demo(out), out)
