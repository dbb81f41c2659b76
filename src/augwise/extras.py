"""Says which extra to install when an optional library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

MODULES = {
    "train": (
        "accelerate",
        "huggingface_hub",
        "jinja2",
        "loky",
        "matplotlib",
        "psutil",
        "safetensors",
        "segmentation_models_pytorch",
        "timm",
        "torch",
    ),
    "cluster": ("distributed",),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
    "refine": ("transformers",),
    "search": ("optuna",),
    "tensorboard": ("tensorboard",),
}


class MissingExtraError(ModuleNotFoundError):
    """The message holds the command that installs it."""


@contextmanager
def needed_by(user: str) -> Iterator[None]:
    """Explains a failed import inside the block. `user` is the command or function that was asked for."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        extra = next((name for name, modules in MODULES.items() if module in modules), None)
        if extra is None:
            raise
        if extra == "train" and user in MODULES:
            extra = user  # A command's own extra includes `train`, so one install is enough.
        message = f"{user} needs {module}, which is not installed. Run: pip install 'augwise[{extra}]'"
        raise MissingExtraError(message, name=error.name) from None
