"""Each network's features, logits and gain's gradient at each place, from timm and autograd."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from common import WEIGHTS, answer, draw_scene, save, upright
from PIL import Image
from safetensors.torch import load_file, save_file
from timm.data.config import resolve_model_data_config
from timm.data.imagenet_info import ImageNetInfo
from timm.data.transforms_factory import create_transform
from torch import Tensor, nn

TAGS = {"vgg16": "tv_in1k", "vgg19": "tv_in1k", "resnet18": "a1_in1k", "resnet50": "a1_in1k"}
VGG_PLACES = ["pool1", "pool2", "pool3", "pool4", "pool5"]
RESNET_PLACES = ["stem", "stage1", "stage2", "stage3", "stage4"]

# ResNet-18's go past heed's group of 12, and the others' past its groups of 3.
COUNTS = {"resnet18": 14, "resnet50": 4, "vgg16": 4, "vgg19": 2}
STUDY_CLASSES, TRAINING_VIEWS, VALIDATION_VIEWS = 13, 8, 9


def skeleton(name: str) -> nn.Module:
    with torch.device("meta"):
        network: nn.Module = timm.create_model(f"{name}.{TAGS[name]}")
    return network


def seed_vgg19(path: Path) -> None:
    """VGG16's weights, with a noisy identity for each extra layer, so that it still classifies."""
    known, generator = load_file(WEIGHTS), torch.manual_seed(19)
    state = {name: value for name, value in known.items() if not name.startswith("features")}
    old = iter(sorted({int(name.split(".")[1]) for name in known if name.startswith("features")}))
    for index, layer in enumerate(skeleton("vgg19").get_submodule("features").children()):
        if not isinstance(layer, nn.Conv2d):
            continue
        if index in (16, 25, 34):
            noise = 0.002 * torch.randn(layer.weight.shape, generator=generator)
            weight = nn.init.dirac_(torch.empty(noise.shape)) + noise
            bias = 0.1 * torch.randn(len(noise), generator=generator)
        else:
            source = next(old)
            weight, bias = known[f"features.{source}.weight"], known[f"features.{source}.bias"]
        state |= {f"features.{index}.weight": weight, f"features.{index}.bias": bias}
    save_file(state, path)


class Network:
    """Frozen, and cut at any place. Maps are (N, channels, side, side), stored channels-last."""

    def __init__(self, name: str, weights: Path | None = None) -> None:
        self.model = skeleton(name)
        state = load_file(weights or WEIGHTS.with_stem(name))
        self.model.load_state_dict(
            {key: value.clone() for key, value in state.items()}, assign=True
        )
        self.model.eval().requires_grad_(False)
        self.config = resolve_model_data_config(self.model)
        parts = dict(self.model.named_children())
        if name.startswith("vgg"):
            layers = list(parts["features"].children())
            ends = [i + 1 for i, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d)]
            self.places = dict(zip(VGG_PLACES, ends, strict=True))
            self.classifier = nn.Sequential(parts["pre_logits"], parts["head"])
        else:
            layers = list(parts.values())[:-2]
            self.places = dict(zip(RESNET_PLACES, range(4, 9), strict=True))
            self.classifier = nn.Sequential(parts["global_pool"], parts["fc"])
        self.layers = nn.Sequential(*layers)
        nn.utils.convert_conv2d_weight_memory_format(self.layers, torch.channels_last)

    def prepare(self, images: Sequence[Image.Image]) -> Tensor:
        transform = create_transform(**self.config)
        batch = torch.stack([transform(upright(image)) for image in images])
        return batch.contiguous(memory_format=torch.channels_last)

    def trunk(self, place: str) -> nn.Sequential:
        return nn.Sequential(*list(self.layers)[: self.places[place]])

    def head(self, place: str) -> nn.Sequential:
        return nn.Sequential(*list(self.layers)[self.places[place] :], self.classifier)

    def save_config(self, path: Path) -> None:
        path.write_text(json.dumps({"pretrained_cfg": self.config}))


def record_place(name: str, network: Network, place: str, z: Tensor, labels: Tensor) -> None:
    """Files have channels last."""
    z = z.permute(0, 2, 3, 1)
    gain = (1.2 * torch.rand(z.shape[1:]) + 0.4).mul(torch.rand(z.shape[1:]) > 0.02)
    logits = network.head(place)((gain.requires_grad_() * z).permute(0, 3, 1, 2))
    loss = nn.functional.cross_entropy(logits, labels, reduction="sum")
    save(f"{name}/{place}-features.npy", z)
    save(f"{name}/{place}-gain.npy", gain.detach())
    save(f"{name}/{place}-logits.npy", logits.detach())
    save(f"{name}/{place}-gradient.npy", torch.autograd.grad(loss, gain)[0])


def write_study(ids: Sequence[str]) -> None:
    """Each class is a subject, named as ResNet-18 sees it, so that a study has some accuracy."""
    network, free = Network("resnet18"), torch.ones(len(ids), dtype=torch.bool)
    shutil.rmtree(answer("study"), ignore_errors=True)
    for subject in range(STUDY_CLASSES):
        views = [draw_scene(subject, view) for view in range(TRAINING_VIEWS + VALIDATION_VIEWS)]
        label = int((network.model(network.prepare(views[:2])).softmax(1).sum(0) * free).argmax())
        free[label] = False
        for view, image in enumerate(views):
            folder = f"train/{ids[label]}" if view < TRAINING_VIEWS else "val"
            image.save(answer(f"study/{folder}/{ids[label]}_{view}.jpg"), quality=90)


def main() -> None:
    ids = sorted(ImageNetInfo("imagenet-1k").label_names())
    write_study(ids)
    files = [f"{wnid}_scene.jpg" for wnid in ids[::70]]
    for name, count in COUNTS.items():
        for subject, file in enumerate(files[:count]):
            draw_scene(subject).save(answer(f"{name}/scenes/{file}"), quality=90)
    seed_vgg19(answer("vgg19/seeded.safetensors"))
    for name, count in COUNTS.items():
        network = Network(name, answer("vgg19/seeded.safetensors") if name == "vgg19" else None)
        scenes = [Image.open(answer(f"{name}/scenes/{file}")) for file in files[:count]]
        labels = torch.tensor([ids.index(file[:9]) for file in files[:count]])
        maps, done = network.prepare(scenes), 0
        save(f"{name}/logits.npy", network.model(maps))
        for place, end in network.places.items():
            maps, done = network.layers[done:end](maps), end
            if name != "vgg19" or place in ("pool2", "pool5"):
                record_place(name, network, place, maps, labels)
        if name == "resnet18":
            network.config |= {"interpolation": "bilinear", "crop_pct": 0.875, "std": (0.3, 0.2, 1)}
            network.save_config(answer("resnet18/other-config.json"))
            save(
                "resnet18/other-features.npy", network.layers(network.prepare(scenes)).movedim(1, 3)
            )


if __name__ == "__main__":
    main()
