from augwise import commands
from augwise.cli.frame import Output
from augwise.cli.options import Out
from augwise.cli.predict import Run


def onnx(run: Run, out: Out) -> Output:
    """Export a run's model to ONNX, checked against PyTorch."""
    result = commands.onnx(run, out)
    return Output(
        result,
        f"{result.file} takes float32 images {result.input_shape} in their own units, and gives probabilities.",
        f"They differ from PyTorch's by at most {result.difference:.1g}.",
    )
