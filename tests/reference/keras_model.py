"""One seeded VGG16 in both of Keras's HDF5 layouts and as safetensors, and Keras's own output."""

import os

os.environ["KERAS_BACKEND"] = "torch"

import h5py
import keras
import numpy as np
import torch
from common import answer, save, squash
from keras.src.legacy.saving.legacy_h5_format import save_weights_to_hdf5_group
from PIL import Image
from safetensors.torch import save_file
from torch import Tensor

TORCH_LAYERS = [f"features.{i}" for i in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)] + [
    f"classifier.{i}" for i in (0, 3, 6)
]
TORCH_MEAN = 255 * torch.tensor([0.406, 0.456, 0.485])  # BGR, like the next two
TORCH_DEVIATION = 255 * torch.tensor([0.225, 0.224, 0.229])
KERAS_MEAN = torch.tensor([103.939, 116.779, 123.68])


def seeded_layer(shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    kernel = torch.randn(shape) * (2 / np.prod(shape[:-1])) ** 0.5
    if shape == (3, 3, 3, 64):
        # The conventions' means differ a little, and padding keeps a bias from making up for that.
        # Filters that are blind to the difference serve both.
        gap = torch.nn.functional.normalize(KERAS_MEAN - TORCH_MEAN, dim=0)[:, None]
        kernel = (kernel - gap * (kernel * gap).sum(2, keepdim=True)) / 64
    return kernel, 0.05 * torch.randn(shape[-1])


def to_torch(kernel: Tensor) -> Tensor:
    if kernel.shape == (3, 3, 3, 64):
        kernel = (kernel * TORCH_DEVIATION[:, None]).flip(2)
    if kernel.shape[0] == 7 * 7 * 512:
        return kernel.view(7, 7, 512, -1).permute(3, 2, 0, 1).flatten(1)
    return (kernel.permute(3, 2, 0, 1) if kernel.dim() == 4 else kernel.T).contiguous()


def write_old_style_file() -> None:
    """As Keras 1 wrote the published file: names of a fixed length, datasets not nested."""
    with h5py.File(answer("keras/old.h5"), "w") as file:
        group = file.create_group("fc1")
        group.attrs["weight_names"] = np.array([b"fc1_W_1:0", b"fc1_b_1:0"])
        group["fc1_W_1:0"] = np.arange(6, dtype=np.float32).reshape(2, 3)
        group["fc1_b_1:0"] = np.full(3, 7, dtype=np.float32)


def write_longer_file() -> None:
    """VGG16's layers and one more. A dataset that is never written takes no room."""
    with (
        h5py.File(answer("keras/seeded.weights.h5")) as whole,
        h5py.File(answer("keras/longer.weights.h5"), "w") as file,
    ):
        for name, layer in whole["layers"].items():
            for part, values in layer["vars"].items():
                file.create_dataset(f"layers/{name}/vars/{part}", values.shape, values.dtype)
        file["layers/p_re_lu/vars/0"] = np.ones(4096, dtype=np.float32)


def main() -> None:
    torch.manual_seed(0)
    model = keras.applications.VGG16(weights=None)
    state = {}
    for layer, name in zip(
        [each for each in model.layers if each.weights], TORCH_LAYERS, strict=True
    ):
        kernel, bias = seeded_layer(tuple(layer.kernel.shape))
        layer.set_weights([kernel, bias])
        state[f"{name}.weight"], state[f"{name}.bias"] = to_torch(kernel), bias
    save_file(state, answer("keras/seeded.safetensors"))
    first = model.layers[1].kernel.value.detach().permute(3, 2, 0, 1).contiguous()
    state["features.0.weight"] = first
    wrapped = {key.replace("features", "features.module"): value for key, value in state.items()}
    save_file(wrapped, answer("keras/caffe.safetensors"))
    model.save_weights(answer("keras/seeded.weights.h5"))
    write_longer_file()
    with h5py.File(answer("keras/seeded.h5"), "w") as file:
        save_weights_to_hdf5_group(file, model)
    write_old_style_file()

    noise = np.random.default_rng(0).integers(0, 256, (12, 15, 3), dtype=np.uint8)
    image = Image.fromarray(noise).resize((375, 300), Image.Resampling.BICUBIC)
    image.save(answer("keras/n01440764_noise.png"))
    inputs = keras.applications.vgg16.preprocess_input(squash(image)[None].astype(np.float32))
    both = keras.Model(model.input, [model.get_layer("block5_pool").output, model.output])
    features, probabilities = both.predict(inputs, verbose=0)
    save("keras/features.npy", features)
    save("keras/probabilities.npy", probabilities)


if __name__ == "__main__":
    main()
