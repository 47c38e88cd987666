"""PyTorch's features, logits and trained gain for drawn scenes. Where real photos are at hand, also
their features and logits, and Pillow's pixels."""

import shutil
import tarfile

import numpy as np
import torch
from common import SHARED, KerasAdam, Vgg, answer, crop, draw_scene, fresh_gain, save
from PIL import Image
from timm.data.imagenet_info import ImageNetInfo
from torch import Tensor

IDS = sorted(ImageNetInfo("imagenet-1k").label_names())
SCENES, STEPS = 26, 20  # past two of heed's groups of 12


def record(name: str, vgg: Vgg, features: Tensor, labels: Tensor) -> None:
    save(f"{name}/labels.npy", labels)
    save(f"{name}/features.npy", features)
    save(f"{name}/logits.npy", vgg.through(features))


def record_scenes(vgg: Vgg) -> None:
    """Every other scene has the class that the network gives it, and the rest its second choice."""
    shutil.rmtree(answer("scenes"), ignore_errors=True)
    paths = [answer(f"scenes/images/{subject:02}.jpg") for subject in range(SCENES)]
    for subject, path in enumerate(paths):
        draw_scene(subject).save(path, quality=90)
    features = vgg.features(np.stack([crop(Image.open(path)) for path in paths]))
    labels = vgg.through(features).topk(2).indices[range(SCENES), torch.arange(SCENES) % 2]
    for path, label in zip(paths, labels, strict=True):
        path.rename(path.with_name(f"{IDS[label]}_{path.name}"))
    labels, order = labels.sort(stable=True)  # as in a cache
    features = features[order]
    record("scenes", vgg, features, labels)

    gain = fresh_gain()
    adam = KerasAdam(gain, 3e-4)
    for _ in range(STEPS):
        adam.step(vgg.loss(gain, features, labels))
    save("scenes/gain.npy", gain.detach())


def record_photos(vgg: Vgg) -> None:
    with tarfile.open(SHARED / "imagenet/fullsize.tar") as tar:
        names = sorted(tar.getnames())
        pixels = np.stack([crop(Image.open(tar.extractfile(name) or name)) for name in names])
    save("photos/pixels.npy", pixels)
    labels = torch.tensor([IDS.index(name[:9]) for name in names])
    record("photos", vgg, vgg.features(pixels), labels)


if __name__ == "__main__":
    network = Vgg()
    record_scenes(network)
    if SHARED.exists():
        record_photos(network)
