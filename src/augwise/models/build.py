"""From a model's name to a network that maps NCHW images to logits."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models import PretrainedCfg
from torch import nn

from augwise.errors import InputError
from augwise.models.light_unet import STRIDES, LightUNet
from augwise.models.names import CUSTOM, PLAIN, ModelName, parse_name
from augwise.models.plain import PlainClassifier, PlainUNet, instance_norm
from augwise.models.spectral import WIDTH, SpectralUNet
from augwise.models.transunet import TransUNet

# timm warns of the classifier weights that an encoder has no use for. `_from_file` checks for what matters.
logging.getLogger("timm.models._builder").setLevel(logging.ERROR)

IMAGENET = (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)


def build_network(name: str, task: str, *, bands: int, classes: int, size: int, weights: str) -> nn.Module:
    """`weights` is 'pretrained', 'random' or a file. Binary segmentation gets one logit; all else, one a class."""
    parsed = parse_name(name, task)
    outputs = 1 if task == "segmentation" and classes == 2 else classes
    if parsed.family in PLAIN:
        if weights not in ("pretrained", "random"):
            raise InputError(f"--model {name} always starts from random weights. Leave out --weights.")
        return _plain(name, task, bands, outputs, size)

    def make(weights: str) -> nn.Module:
        return _on_encoder(parsed, bands, outputs, size, weights)

    if weights not in ("pretrained", "random"):
        return _from_file(make, weights, name)
    try:
        return make(weights)
    except InputError:
        raise
    except Exception as error:
        # The hub's clients raise many kinds of error. If the network builds without weights, it was the download.
        try:
            make("random")
        except Exception as unbuildable:
            raise InputError(f"--model {name} can't be built for {size} px: {unbuildable}") from unbuildable
        raise InputError(
            f"The pretrained weights of {parsed.encoder} could not be downloaded ({type(error).__name__}). Check the "
            "connection to huggingface.co, or give a copy with --weights FILE, or start without: --weights random."
        ) from error


def pretraining_statistics(name: str, task: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The mean and deviation, on a scale of 0 to 1, that the model's encoder was pretrained with."""
    parsed = None if name == CUSTOM else parse_name(name, task)
    config = timm.get_pretrained_cfg(parsed.encoder) if parsed and parsed.encoder and parsed.from_timm else None
    return (config.mean, config.std) if config else IMAGENET


def backbone_of(network: nn.Module) -> list[nn.Module]:
    """The modules that frozen training leaves alone. Each stands for its own parameters, not for its children's."""
    for attribute in ("encoder", "backbone"):
        if isinstance(backbone := getattr(network, attribute, None), nn.Module):
            return list(backbone.modules())
    if callable(find_head := getattr(network, "get_classifier", None)):
        heads = found if isinstance(found := find_head(), tuple) else (found,)
        kept = {module for head in heads for module in head.modules()}
        return [module for module in network.modules() if module not in kept]
    return []


def _plain(name: str, task: str, bands: int, outputs: int, size: int) -> nn.Module:
    kind = PlainClassifier if task == "classification" else PlainUNet
    if name == "tiny":
        return kind(bands, outputs, (8, 16, 24, 32), nn.BatchNorm2d)
    # nnU-Net's rule: halve until the map is 4 to 8 pixels wide, doubling the channels from 32 up to 512.
    stages = size.bit_length() - 2
    return kind(bands, outputs, [min(32 << stage, 512) for stage in range(stages)], instance_norm)


def _on_encoder(name: ModelName, bands: int, outputs: int, size: int, weights: str) -> nn.Module:
    assert name.encoder is not None
    options: dict[str, Any] = {}
    if name.from_timm:
        config = timm.get_pretrained_cfg(name.encoder)
        if config and config.fixed_input_size:
            options["img_size"] = size
        file = _cached(config) if weights == "pretrained" else weights
        if file and file != "random":
            options["pretrained_cfg_overlay"] = {"file": file, "custom_load": file.endswith(".npz")}
    if name.family not in ("classifier", "transunet", "light", "spectral"):
        return _from_smp(name, bands, outputs, weights, options)

    options.update(pretrained=weights != "random", in_chans=bands)
    if name.family == "classifier":
        classifier: Any = timm.create_model(name.encoder, num_classes=outputs, **options)
        # A random head sends large, meaningless gradients through the pretrained layers, and differs by seed.
        if isinstance(head := classifier.get_classifier(), nn.Linear):
            nn.init.zeros_(head.weight)
        return classifier
    if name.family == "transunet":
        network = TransUNet(timm.create_model(name.encoder, num_classes=0, **options), outputs)
        if size % network.patch:
            raise InputError(f"This TransUNet needs a --size that is a multiple of {network.patch}, not {size}.")
        return network
    with torch.device("meta"):
        outline: Any = timm.create_model(name.encoder, features_only=True)
    stages = [stage for stage, info in enumerate(outline.feature_info.info) if info["reduction"] in STRIDES][
        -len(STRIDES) :
    ]
    if not stages:
        raise InputError(f"{name.encoder} has no feature pyramid for a U-Net. Use --model dpt-{name.encoder}.")
    encoder: Any = timm.create_model(name.encoder, features_only=True, out_indices=stages, **options)
    pyramid = (encoder, encoder.feature_info.channels(), encoder.feature_info.reduction())
    if name.family == "spectral":
        return SpectralUNet(LightUNet(*pyramid, WIDTH), bands, outputs)
    return LightUNet(*pyramid, outputs)


def _cached(config: PretrainedCfg | None) -> str | None:
    """Weights downloaded before. timm would ask the hub again each time, and wait where it is out of reach."""
    if not (config and config.hf_hub_id) or config.hf_hub_filename:
        return None
    file = try_to_load_from_cache(config.hf_hub_id, "model.safetensors")
    return file if isinstance(file, str) else None


def _from_smp(name: ModelName, bands: int, outputs: int, weights: str, options: dict[str, Any]) -> nn.Module:
    import segmentation_models_pytorch as smp

    if name.from_timm:
        pretrained = None if weights == "random" else True
        return smp.create_model(name.family, f"tu-{name.encoder}", pretrained, bands, outputs, **options)
    if weights in ("pretrained", "random"):
        return smp.create_model(name.family, name.encoder, "imagenet" if weights != "random" else None, bands, outputs)
    network = smp.create_model(name.family, name.encoder, None, 3, outputs)
    network.encoder.load_state_dict(load_file(weights))
    network.encoder.set_in_channels(bands, pretrained=True)
    return network


def _from_file(make: Callable[[str], nn.Module], file: str, name: str) -> nn.Module:
    if not Path(file).is_file():
        raise InputError(f"--weights {file}: no such file. Give a file, 'pretrained' or 'random'.")
    with torch.random.fork_rng(devices=[]):
        untouched = make("random")
    advice = f"--weights {file} doesn't hold the weights of {name}'s encoder"
    try:
        network = make(file)
    except Exception as error:
        raise InputError(f"{advice}: {str(error).splitlines()[0]} Give the file that timm publishes for it.") from error
    # timm skips in silence the tensors that a file lacks. Those still equal the ones of a twin with the same seed.
    pairs = zip(backbone_of(network), backbone_of(untouched), strict=True)
    for loaded, twin in pairs:
        if isinstance(loaded, nn.Conv2d | nn.Linear) and torch.equal(loaded.weight, twin.get_parameter("weight")):
            raise InputError(f"{advice}: some layers are missing from it. Give the file that timm publishes for it.")
    return network
