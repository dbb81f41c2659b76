"""What a model's name means."""

from dataclasses import dataclass

import timm
import torch

from augwise.errors import InputError, suggest
from augwise.models.layers import has_layer_norm
from augwise.models.transunet import ENCODERS as TRANSUNETS

PLAIN = ("tiny", "nnunet")
CUSTOM = "custom"
# Those of segmentation-models-pytorch, listed here because importing it takes seconds.
ARCHITECTURES = (
    *("unet", "unetplusplus", "deeplabv3", "deeplabv3plus", "fpn", "segformer"),
    *("upernet", "manet", "linknet", "pspnet", "pan", "dpt"),
)
_DEFAULT_ENCODER = "resnet18"


@dataclass(frozen=True)
class ModelName:
    family: str
    """One of PLAIN or ARCHITECTURES, 'transunet', 'light' or 'spectral' (our U-Nets), or 'classifier'."""
    encoder: str | None = None
    from_timm: bool = True


def parse_name(name: str, task: str) -> ModelName:
    """Raises for a name that doesn't exist, or that is for the other task."""
    parsed = _parse(name, task)
    if task == "classification" and parsed.family not in (*PLAIN, "classifier"):
        raise InputError(f"--model {name} segments, but this is classification. Use a timm name such as resnet18.")
    return parsed


def _parse(name: str, task: str) -> ModelName:
    if name in PLAIN:
        return ModelName(name)
    if name in TRANSUNETS:
        return ModelName("transunet", TRANSUNETS[name])
    if _in_timm(name):
        return ModelName("classifier" if task == "classification" else "light", name)
    family, _, encoder = name.partition("-")
    family = family.lower().replace("+", "plus")
    if family == "transunet" and encoder.startswith("vit_") and _in_timm(encoder):
        return ModelName(family, encoder)
    if family == "spectral" and _in_timm(encoder):
        return ModelName(family, encoder)
    if family in ARCHITECTURES:
        return _with_encoder(family, encoder.removeprefix("tu-") or _DEFAULT_ENCODER)
    raise InputError(
        f"There is no model {name!r}.{suggest(name, [*PLAIN, *TRANSUNETS, *ARCHITECTURES, *timm.list_models()])} "
        f"Use a timm name such as resnet18, ARCHITECTURE-ENCODER such as fpn-resnet34, or one of "
        f"{', '.join([*PLAIN, *TRANSUNETS])}."
    )


def _with_encoder(family: str, encoder: str) -> ModelName:
    if _in_timm(encoder):
        return ModelName(family, encoder)
    from segmentation_models_pytorch.encoders import get_encoder_names

    if encoder not in get_encoder_names():
        raise InputError(
            f"There is no encoder {encoder!r}.{suggest(encoder, [*timm.list_models(), *get_encoder_names()])} "
            "Use a name from timm or from segmentation-models-pytorch."
        )
    return ModelName(family, encoder, from_timm=False)


def _in_timm(name: str) -> bool:
    architecture, _, tag = name.partition(".")
    if not timm.is_model(architecture):
        return False
    if tag and name not in (tagged := timm.list_pretrained(f"{architecture}.*")):
        raise InputError(f"{architecture} has no weights tagged {tag!r}. Use one of: {', '.join(tagged)}.")
    return True


def fixed_size(name: ModelName) -> int | None:
    """The size that an encoder's position embeddings were learned at, where it has any."""
    config = timm.get_pretrained_cfg(name.encoder) if name.encoder and name.from_timm else None
    return config.input_size[-1] if config and config.fixed_input_size else None


def learns_slowly(name: ModelName) -> bool:
    """Encoders with LayerNorm, transformers and ConvNeXts, lose their pretraining at the rates that suit a ResNet."""
    if name.encoder is None or not name.from_timm:
        return (name.encoder or "").startswith("mit_")
    with torch.device("meta"):
        return has_layer_norm(timm.create_model(name.encoder))
