import huggingface_hub
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file
from segmentation_models_pytorch import MODEL_ARCHITECTURES_MAPPING
from segmentation_models_pytorch.encoders import get_encoder

from augwise.errors import InputError
from augwise.models.build import backbone_of, build_network, pretraining_statistics
from augwise.models.names import ARCHITECTURES
from augwise.models.spectral import Whitening
from augwise.models.transunet import ENCODERS

SMALL = "test_resnet"


def build(name, task="segmentation", *, bands=3, classes=2, size=64, weights="random"):
    return build_network(name, task, bands=bands, classes=classes, size=size, weights=weights)


def from_hub(name):
    try:
        return load_file(huggingface_hub.hf_hub_download(f"timm/{name}", "model.safetensors"))
    except Exception as error:
        pytest.skip(f"{name} can't be downloaded: {type(error).__name__}")


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("tiny", 50),
        ("nnunet", 32),
        ("resnet18", 50),
        ("mobilenetv3_small_100", 64),
        ("spectral-mobilenetv3_small_100", 51),
        ("unet", 64),
        ("unetplusplus-test_resnet", 64),
        ("deeplabv3plus-resnet10t", 64),
        ("fpn-convnext_atto", 64),
        ("segformer-mit_b0", 64),
        ("transunet-vit_tiny_patch16_224", 48),
    ],
)
def test_a_segmenter_takes_five_bands_and_every_part_of_it_learns(name, size):
    network = build(name, bands=5, classes=3, size=size)
    logits = network(torch.randn(2, 5, size, size))
    assert logits.shape == (2, 3, size, size)
    logits.square().mean().backward()
    stem = next(layer for layer in backbone_of(network) if isinstance(layer, torch.nn.Conv2d))
    assert stem.weight.grad.abs().sum() > 0


@pytest.mark.parametrize("name", ["unet-swin_tiny_patch4_window7_224", "swin_tiny_patch4_window7_224"])
def test_swin_encoders_take_other_sizes(name):
    with torch.device("meta"):
        assert build(name, size=128)(torch.empty(2, 3, 128, 128)).shape == (2, 1, 128, 128)


@pytest.mark.parametrize("name", ["tiny", SMALL, "test_vit"])
def test_a_classifier_has_a_head_outside_its_backbone(name):
    network = build(name, "classification", bands=1, classes=4)
    images = torch.randn(2, 1, 64, 64)
    assert network.forward_head(network.forward_features(images)).shape == (2, 4)
    frozen = {each for layer in backbone_of(network) for each in layer.parameters(recurse=False)}
    assert set(network.parameters()) - frozen == set(network.get_classifier().parameters())


def test_every_architecture_of_segmentation_models_pytorch_has_a_name():
    assert set(ARCHITECTURES) == set(MODEL_ARCHITECTURES_MAPPING)


def test_whitening_decorrelates_the_bands_and_learns_only_in_training():
    torch.manual_seed(0)
    images = 0.8 * torch.randn(8, 1, 128, 128) + 0.6 * torch.randn(8, 5, 128, 128)
    whitening = Whitening(5)
    assert torch.allclose(whitening.eval()(images), images)
    whitening.train()(images)
    covariance = whitening.eval()(images).transpose(0, 1).flatten(1).cov()
    torch.testing.assert_close(covariance, torch.eye(5), atol=0.1, rtol=0)


def test_the_hybrid_transunet_has_the_original_number_of_parameters():
    with torch.device("meta"):
        assert sum(each.numel() for each in build("transunet-r50-b16", size=224).parameters()) == 105_275_921


@pytest.mark.parametrize("name", ENCODERS)
def test_each_transunet_takes_any_multiple_of_its_patch_and_any_bands(name):
    size = 96 if name.endswith("32") else 80
    with torch.device("meta"):
        assert build(name, bands=7, classes=4, size=size)(torch.empty(2, 7, size, size)).shape == (2, 4, size, size)
    assert pretraining_statistics(name, "segmentation") == ((0.5,) * 3, (0.5,) * 3)


def test_transunet_refuses_a_size_that_its_patch_does_not_divide():
    with torch.device("meta"), pytest.raises(InputError, match="multiple of 32, not 80"):
        build("transunet-b32", size=80)


def test_transunet_loads_a_pretrained_vit_without_its_class_token():
    name = "vit_base_patch16_224.augreg2_in21k_ft_in1k"
    published = from_hub(name)
    encoder = build(f"transunet-{name}", size=224, weights="pretrained").encoder
    assert torch.equal(encoder.pos_embed, published["pos_embed"][:, 1:])
    assert torch.equal(encoder.blocks[11].mlp.fc2.weight, published["blocks.11.mlp.fc2.weight"])


def test_pretrained_weights_adapt_to_six_bands():
    published = from_hub("resnet18.a1_in1k")["conv1.weight"]
    stem = build("resnet18", bands=6, weights="pretrained").encoder.conv1.weight
    assert torch.allclose(stem[:, :3] + stem[:, 3:], published)


@pytest.mark.parametrize(
    ("name", "task"), [(SMALL, "classification"), (SMALL, "segmentation"), (f"fpn-{SMALL}", "segmentation")]
)
def test_weights_come_from_a_local_file_and_adapt_to_grey(tmp_path, name, task):
    source = timm.create_model(SMALL, zero_init_last=False).state_dict()
    save_file(source, tmp_path / "w.safetensors")
    network = build(name, task, bands=1, weights=str(tmp_path / "w.safetensors"))
    stem = next(layer for layer in backbone_of(network) if isinstance(layer, torch.nn.Conv2d))
    assert torch.allclose(stem.weight, source["conv1.0.weight"].sum(dim=1, keepdim=True))


def test_an_encoder_that_timm_lacks_takes_a_local_file_too(tmp_path):
    source = get_encoder("mit_b0").state_dict()
    save_file(source, tmp_path / "w.safetensors")
    encoder = build("segformer-mit_b0", weights=str(tmp_path / "w.safetensors")).encoder
    assert torch.equal(encoder.patch_embed2.proj.weight, source["patch_embed2.proj.weight"])


@pytest.mark.parametrize("task", ["classification", "segmentation"])
def test_a_file_of_other_weights_never_leaves_random_ones_in_silence(tmp_path, task):
    save_file({"something.weight": torch.zeros(3)}, tmp_path / "w.safetensors")
    with pytest.raises(InputError, match=r"w\.safetensors doesn't hold the weights"):
        build(SMALL, task, weights=str(tmp_path / "w.safetensors"))


@pytest.mark.parametrize(("name", "task"), [("resnet18", "classification"), ("fpn-resnet18", "segmentation")])
def test_weights_downloaded_before_are_used_without_asking_the_hub(monkeypatch, name, task):
    published = from_hub("resnet18.a1_in1k")["conv1.weight"]
    monkeypatch.delattr(timm.models._hub, "hf_hub_download")
    layers = backbone_of(build(name, task, bands=3, weights="pretrained"))
    assert torch.equal(next(each for each in layers if isinstance(each, torch.nn.Conv2d)).weight, published)


@pytest.mark.parametrize("name", [SMALL, f"unet-{SMALL}"])
def test_weights_that_cannot_be_downloaded_are_an_error_with_advice(monkeypatch, name):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(timm.models._hub, "hf_hub_download", unreachable)
    monkeypatch.setattr("augwise.models.build.try_to_load_from_cache", lambda *_: None)
    with pytest.raises(InputError, match=r"could not be downloaded.*--weights FILE.*--weights random"):
        build(name, weights="pretrained")


@pytest.mark.parametrize(
    ("name", "task", "message"),
    [
        ("resnet-18", "segmentation", "Did you mean 'resnet18'"),
        ("transunet-r50", "segmentation", "Did you mean 'transunet-r50-b16'"),
        ("fpn-resnot34", "segmentation", "no encoder 'resnot34'"),
        ("resnet18.nope", "classification", "resnet18.a1_in1k"),
        ("unet-resnet18", "classification", "segments, but this is classification"),
        ("vit_small_patch14_dinov2", "segmentation", "no feature pyramid"),
    ],
)
def test_a_wrong_name_says_what_to_do(name, task, message):
    with pytest.raises(InputError, match=message):
        build(name, task)
