"""ResNet-18's weights in the forms that people save them in, and timm's answers with each."""

import json
import zipfile
from typing import Any

import timm
import torch
from backbones import Network
from common import WEIGHTS, answer, draw_scene, save
from safetensors.torch import load_file, save_file
from timm.data.config import resolve_data_config
from timm.models._pretrained import filter_pretrained_cfg
from torch import Tensor
from torchvision import models

IMAGE = draw_scene(5)
CAFFE = {"mean": [103.939, 116.779, 123.68], "std": [57.4, 57.1, 58.4]}


def record(name: str, network: Network, inputs: Tensor) -> None:
    save(f"weights/{name}.npy", network.model(inputs).softmax(1))


def record_config(name: str, config: dict[str, Any], network: Network, inputs: Tensor) -> None:
    answer(f"weights/{name}.json").write_text(json.dumps(config))
    record(name, network, inputs)


def precisions(state: dict[str, Tensor]) -> None:
    """Each under a wrapper's names too."""
    for name, kind, prefix in (
        ("float16", torch.float16, "module._orig_mod."),
        ("bfloat16", torch.bfloat16, "_orig_mod.model.module.net."),
    ):
        narrow = {key: value.to(kind) for key, value in state.items()}
        path = answer(f"weights/{name}.safetensors")
        save_file({prefix + key: value for key, value in narrow.items()}, path)
        network = Network("resnet18")
        network.model.load_state_dict(narrow)
        record(name, network, network.prepare([IMAGE]))


def configs(network: Network) -> None:
    for tag in ("tv2_in1k", "a1h_in1k", "a3_in1k"):
        published = timm.get_pretrained_cfg(f"resnet50.{tag}")
        assert published
        settings = filter_pretrained_cfg(published.to_dict(), remove_source=True)
        network.config = resolve_data_config(pretrained_cfg=settings, use_test_size=True)
        config = {"architecture": "resnet18", "pretrained_cfg": settings}
        record_config(tag, config, network, network.prepare([IMAGE]))
    record("torchvision-v2", network, models.ResNet50_Weights.DEFAULT.transforms()(IMAGE)[None])

    network.config |= {"mean": (0, 0, 0), "std": (1, 1, 1)}
    mean, deviation = (torch.tensor(CAFFE[key])[:, None, None] for key in ("mean", "std"))
    inputs = (255 * network.prepare([IMAGE]).flip(1) - mean) / deviation
    record_config("caffe", network.config | CAFFE | {"input_space": "BGR"}, network, inputs)


def unreadable() -> None:
    tiny = {"fc.weight": torch.zeros(2)}
    torch.save(tiny, answer("weights/new.pth"))
    torch.save(tiny, answer("weights/old.pt"), _use_new_zipfile_serialization=False)
    with zipfile.ZipFile(answer("weights/model.keras"), "w") as archive:
        archive.writestr("metadata.json", "{}")
    for name in ("vit_tiny_patch16_224", "vgg16_bn", "convnext_atto", "regnetx_002"):
        with torch.device("meta"):
            keys = timm.create_model(name).state_dict()
        save_file({key: torch.zeros(1) for key in keys}, answer(f"weights/{name}.safetensors"))
    twice = {prefix + "fc.weight": torch.zeros(1) for prefix in ("", "module.")}
    save_file(twice, answer("weights/twice.safetensors"))


if __name__ == "__main__":
    IMAGE.save(answer("weights/scene.png"))
    precisions(load_file(WEIGHTS.with_stem("resnet18")))
    configs(Network("resnet18"))
    unreadable()
