"""VGG16 and gain training in plain PyTorch, and where the reference scripts read and write."""

import math
import os
import sys
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageOps
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision import models, transforms

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
WEIGHTS = (
    Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heed/vgg16.safetensors"
)
DENSE_LAYERS = {
    "pre_logits.fc1": "classifier.0",
    "pre_logits.fc2": "classifier.3",
    "head.fc": "classifier.6",
}

Pixels = NDArray[np.uint8]


def answer(name: str) -> Path:
    path = Path(sys.argv[1]) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def save(name: str, array: ArrayLike) -> None:
    np.save(answer(name), np.ascontiguousarray(array))


def draw_scene(subject: int, view: int = 0) -> Image.Image:
    """A stand-in for a photo: shapes on a smooth ground, with grain, so that no two pixels of a
    pooling window tie. A subject's views differ in their size, their framing and their grain."""
    layout, camera = np.random.default_rng(subject), np.random.default_rng([subject, view + 1])
    ground = layout.integers(0, 256, (*layout.integers(2, 30, 2), 3), dtype=np.uint8)
    scene = Image.fromarray(ground).resize((400, 400), Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(scene)
    shape = (pen.ellipse, pen.rectangle, pen.line)[subject % 3]
    for _ in range(layout.integers(3, 60)):
        corner, colour = layout.integers(0, 340, 2), tuple(layout.integers(0, 256, 3).tolist())
        shape([*corner, *corner + layout.integers(5, 150, 2)], fill=colour, width=4)
    (left, top), (width, height) = camera.integers(0, 40, 2), camera.integers(240, 360, 2)
    pixels = np.asarray(scene)[top : top + height, left : left + width]
    return Image.fromarray(camera.normal(pixels, 6).clip(0, 255).astype(np.uint8))


def upright(image: Image.Image) -> Image.Image:
    return ImageOps.exif_transpose(image).convert("RGB")


def crop(image: Image.Image) -> Pixels:
    return np.asarray(transforms.CenterCrop(224)(transforms.Resize(256)(upright(image))))


def squash(image: Image.Image) -> Pixels:
    return np.asarray(upright(image).resize((224, 224), Image.Resampling.NEAREST))


def normalise(pixels: Pixels) -> Tensor:
    """(N, 224, 224, 3) bytes to the network's input, channels last."""
    mean, deviation = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    return ((torch.tensor(pixels) / 255 - mean) / deviation).permute(0, 3, 1, 2)


class Vgg:
    """torchvision's VGG16, frozen. Features and gains are (…, 7, 7, 512), as in heed's files."""

    def __init__(self) -> None:
        state = {}
        for name, tensor in load_file(WEIGHTS).items():
            layer, part = name.rsplit(".", 1)
            flat = layer in DENSE_LAYERS and part == "weight"
            state[f"{DENSE_LAYERS.get(layer, layer)}.{part}"] = (
                tensor.flatten(1) if flat else tensor
            ).clone()
        with torch.device("meta"):
            network = models.vgg16()
        network.load_state_dict(state, assign=True)
        network.eval().requires_grad_(False)
        self.trunk: nn.Module = network.features.to(memory_format=torch.channels_last)
        self.head: nn.Sequential = network.classifier

    def features(self, pixels: Pixels) -> Tensor:
        batches = [self.trunk(batch) for batch in normalise(pixels).split(4)]
        return torch.cat(batches).permute(0, 2, 3, 1).contiguous()

    def through(self, features: Tensor, layers: int = 7) -> Tensor:
        """The logits; or with 2 layers fc6's output, and with 5 fc7's."""
        output: Tensor = self.head[:layers](features.permute(0, 3, 1, 2).flatten(1))
        return output

    def loss(self, gain: Tensor, features: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self.through(gain * features), labels)


class KerasAdam:
    """Adam as Keras writes it, followed by a clip at zero."""

    def __init__(self, gain: Tensor, rate: float) -> None:
        self.gain, self.rate, self.steps = gain, rate, 0
        self.mean, self.square = torch.zeros_like(gain), torch.zeros_like(gain)

    def step(self, loss: Tensor) -> None:
        (gradient,) = torch.autograd.grad(loss, self.gain)
        self.steps += 1
        size = self.rate * math.sqrt(1 - 0.999**self.steps) / (1 - 0.9**self.steps)
        with torch.no_grad():
            self.mean.lerp_(gradient, 0.1)
            self.square.lerp_(gradient**2, 0.001)
            self.gain.sub_(size * self.mean / (self.square.sqrt() + 1e-7)).clamp_(min=0)


def fresh_gain() -> Tensor:
    return torch.ones(7, 7, 512, requires_grad=True)
