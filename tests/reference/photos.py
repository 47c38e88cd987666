"""Pillow's pixels and PyTorch's features, logits and trained gain for 200 real photos."""

import tarfile

import numpy as np
import torch
from common import SHARED, KerasAdam, Vgg, crop, fresh_gain, save
from PIL import Image
from timm.data.imagenet_info import ImageNetInfo

TRAINED_PHOTOS, STEPS = 40, 20


def main() -> None:
    ids = sorted(ImageNetInfo("imagenet-1k").label_names())
    with tarfile.open(SHARED / "imagenet/fullsize.tar") as tar:
        names = sorted(tar.getnames())
        pixels = np.stack([crop(Image.open(tar.extractfile(name) or name)) for name in names])
    labels = torch.tensor([ids.index(name[:9]) for name in names])
    vgg = Vgg()
    features = vgg.features(pixels)
    save("photos/pixels.npy", pixels)
    save("photos/labels.npy", labels)
    save("photos/features.npy", features)
    save("photos/logits.npy", vgg.through(features))

    gain = fresh_gain()
    adam = KerasAdam(gain, 3e-4)
    for _ in range(STEPS):
        adam.step(vgg.loss(gain, features[:TRAINED_PHOTOS], labels[:TRAINED_PHOTOS]))
    save("photos/gain.npy", gain.detach())


if __name__ == "__main__" and SHARED.exists():
    main()
