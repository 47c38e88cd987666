"""Independent answers for the tests of the Deep Boltzmann Machine.

Usage: dbm.py FOLDER. Writes small models with NumPy, their exact distributions by enumeration,
their mean fields and expected joint updates, and the results of RBM updates and projections in
PyTorch, all under FOLDER/dbm.
"""

import itertools
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import entr, expit, logsumexp, softmax

Array = NDArray[np.float64]


@dataclass
class Model:
    side: int
    layers: list[tuple[int, int]]  # size and field
    classes: int
    tensors: dict[str, Array]

    def units(self, level: int) -> int:
        size, field = self.layers[level - 1] if level else (self.side, 1)
        return size * size if field else size

    def weights(self, level: int) -> Array:
        """The layer's weights as a dense matrix (units, units below)."""
        stored = self.tensors[f"layer{level}.weight"]
        size, field = self.layers[level - 1]
        if not field:
            return stored
        below = self.layers[level - 2][0] if level > 1 else self.side
        origins = np.floor(np.linspace(0, below - field, size) + 0.5).astype(int)
        dense = np.zeros((size * size, below, below))
        for unit, (top, left) in enumerate(itertools.product(origins, origins)):
            dense[unit, top : top + field, left : left + field] = stored[unit]
        return dense.reshape(size * size, -1)

    def bias(self, level: int, direction: str) -> Array:
        return self.tensors.get(f"layer{level}.{direction}_bias", np.zeros(self.units(level)))

    def save(self, path: Path) -> None:
        layers = [{"size": size, "field": field} for size, field in self.layers]
        layout = {"image": [self.side] * 2, "layers": layers, "classes": self.classes}
        save_file(
            {name: tensor.astype(np.float32) for name, tensor in self.tensors.items()},
            path,
            {"format": "heed-dbm", "version": "1", "layout": json.dumps(layout)},
        )


def random_model(side: int, layers: list[tuple[int, int]], classes: int, scale: float) -> Model:
    model = Model(side, layers, classes, {})
    shapes = {"labels.weight": (model.units(len(layers)), classes), "labels.bias": (classes,)}
    for level, (_, field) in enumerate(layers, 1):
        units, below = model.units(level), model.units(level - 1)
        shapes[f"layer{level}.weight"] = (units, field, field) if field else (units, below)
        shapes[f"layer{level}.up_bias"] = (units,)
        shapes[f"layer{level - 1}.down_bias"] = (below,)
    generator = np.random.default_rng(side)
    for name, shape in shapes.items():
        values = generator.normal(0, scale, shape).astype(np.float32)
        model.tensors[name] = values.astype(np.float64)
    return model


def all_states(units: int) -> Array:
    """Row i holds the bits of i, lowest first."""
    return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(np.float64)


def negative_energies(model: Model, images: Array) -> Array:
    """The paper's equation 2, over (image, layer 1, …, top layer, label)."""
    states = [images] + [all_states(model.units(k + 1)) for k in range(len(model.layers))]
    log_weight = images @ model.bias(0, "down")
    for level in range(1, len(states)):
        own = states[level] @ (model.bias(level, "up") + model.bias(level, "down"))
        joint = states[level - 1] @ model.weights(level).T @ states[level].T
        log_weight = log_weight[..., None] + joint + own
    label = states[-1] @ model.tensors["labels.weight"] + model.tensors["labels.bias"]
    return np.asarray(log_weight[..., None] + label)


def exact_distribution(model: Model, images: Array) -> Array:
    return np.asarray(softmax(negative_energies(model, images)))


def mean_field(
    model: Model, images: Array, cycles: int, zeta: float = 1, given: Array | None = None
) -> list[Array]:
    """The means of the image, each hidden layer and the labels, unless those are `given`."""
    depth, label_weights = len(model.layers), model.tensors["labels.weight"]
    means = [images] + [np.zeros(0)] * depth
    labels = np.zeros((len(images), model.classes)) if given is None else given

    def update(level: int, sweeping: bool) -> None:
        total = means[level - 1] @ model.weights(level).T + model.bias(level, "up")
        if level == depth:
            total += labels @ label_weights.T
        elif not sweeping:
            top_down = means[level + 1] @ model.weights(level + 1) + model.bias(level, "down")
            total += np.where(top_down < 0, zeta * top_down, top_down)
        means[level] = expit(total)

    for level in range(1, depth + 1):
        update(level, True)
    for _, parity in itertools.product(range(cycles), (1, 0)):
        for level in range(2 - parity, depth + 1, 2):
            update(level, False)
        if given is None and (depth - 1) % 2 == parity:
            labels = softmax(means[depth] @ label_weights + model.tensors["labels.bias"], axis=1)
    return [*means, labels]


def factorial_distribution(means: list[Array], row: int) -> Array:
    """One image's mean field, over (layer 1, …, top layer, label)."""
    joint = np.ones(())
    for layer in means[1:-1]:
        states = all_states(layer.shape[1])
        joint = np.multiply.outer(joint, np.where(states, layer[row], 1 - layer[row]).prod(1))
    return np.asarray(np.multiply.outer(joint, means[-1][row]))


def likelihood(model: Model, images: Array) -> list[float]:
    """log Z, and the means of the mean-field bound and of log p(image), all by enumeration."""
    log_z = logsumexp(negative_energies(model, all_states(model.units(0))))
    means, energies = mean_field(model, images, 50), negative_energies(model, images)
    fields = [factorial_distribution(means, row) for row in range(len(images))]
    bound = np.mean([(q * e + entr(q)).sum() for q, e in zip(fields, energies, strict=True)])
    return [log_z, bound - log_z, np.mean([logsumexp(each) for each in energies]) - log_z]


def joint_step(model: Model, images: Array, labels: Array) -> Model:
    """The expected centred update at rate 1 and decay 0.1, with the model's moments exact."""
    depth = len(model.layers)
    data = mean_field(model, images, 10, given=labels)
    values = [all_states(model.units(k)) for k in range(depth + 1)] + [np.eye(model.classes)]
    joint = exact_distribution(model, values[0])
    tensors = dict(model.tensors)
    links = [(k - 1, k, f"layer{k}.weight", f"layer{k - 1}.down_bias") for k in range(1, depth + 1)]
    for low, high, name, down in [*links, (depth + 1, depth, "labels.weight", "labels.bias")]:
        pair = np.moveaxis(joint, (high, low), (0, 1)).sum(tuple(range(2, joint.ndim)))
        x, y = pair.sum(0) @ values[low], pair.sum(1) @ values[high]
        data_x, data_y = data[low].mean(0), data[high].mean(0)
        weights = model.weights(high) if low < high else tensors[name]
        step = data[high].T @ data[low] / len(images) - np.outer(data_y, data_x)
        step -= values[high].T @ pair @ values[low] - np.outer(y, x) + 0.1 * weights
        step *= weights != 0
        tensors[name] = tensors[name] + step[weights != 0].reshape(tensors[name].shape)
        tensors[down] = tensors[down] + data_x - x - data_y @ step
        up = f"layer{high}.up_bias"
        tensors[up] = tensors[up] + (data_y - y) * (low < high) - step @ data_x
    return Model(model.side, model.layers, model.classes, tensors)


def attended_first_layer(model: Model, image: Array) -> Array:
    """P(layer 1 after one cycle | layer 2 after the sweep), by equation 3 with ζ = 3, under a
    spotlight of strength 2 and radius 1 on the first pixel. Fields are 2×2 in a 3×3 image."""
    centres = np.array(list(itertools.product([0.5, 1.5], repeat=2)))
    spotlight = -2 * (1 - np.exp(-(centres**2).sum(1) / 2))
    bottom_up = model.weights(1) @ image + model.bias(1, "up") + spotlight
    top_down = all_states(model.units(2)) @ model.weights(2) + model.bias(1, "down")
    return np.asarray(expit(bottom_up + np.where(top_down < 0, 3 * top_down, top_down)))


def top_two(model: Model) -> Model:
    """The top RBM of a plain model with three layers. Its lower layer stands as the image."""
    names = {"layer2.down_bias": "layer0.down_bias", "layer3": "layer1", "labels": "labels"}
    tensors = {
        name.replace(old, new): tensor
        for old, new in names.items()
        for name, tensor in model.tensors.items()
        if name.startswith(old)
    }
    return Model(model.side, model.layers[2:], model.classes, tensors)


def write_small_models(folder: Path) -> None:
    cases = {
        "plain": random_model(2, [(3, 0), (2, 0), (2, 0)], 2, 0.8),
        "shallow": random_model(2, [(3, 0)], 3, 0.8),
        "banded": random_model(3, [(2, 2), (2, 1), (1, 0)], 2, 0.8),
    }
    for name, model in cases.items():
        images = all_states(model.units(0))
        model.save(folder / f"{name}.safetensors")
        np.save(folder / f"{name}-clamped.npy", exact_distribution(model, images[[0b1011]]))
        examples = images[[0b1011, 0b0110, 0b1111, 0b0001]]
        np.save(folder / f"{name}-examples.npy", examples)
        np.save(folder / f"{name}-likelihood.npy", likelihood(model, examples))
        stepped = joint_step(model, examples, np.eye(model.classes)[[0, 1, 0, 1]])
        stepped.save(folder / f"{name}-stepped.safetensors")
        if model.side == 2:
            np.save(folder / f"{name}-free.npy", exact_distribution(model, images))
    np.save(folder / "plain-top.npy", exact_distribution(top_two(cases["plain"]), all_states(2)))
    attended = attended_first_layer(cases["banded"], all_states(9)[0b1011])
    np.save(folder / "banded-attended.npy", attended)


def write_wide_models(folder: Path) -> None:
    """A banded model, its masked dense twin, its mean field, and the projection of top states."""
    banded = random_model(20, [(26, 7), (26, 13), (15, 20)], 3, 0.25)
    dense = Model(20, [(banded.units(k), 0) for k in (1, 2, 3)], 3, dict(banded.tensors))
    states = np.random.default_rng(0).random((9, banded.units(3))) < 0.2
    projection = torch.from_numpy(states).double()
    for level in (3, 2, 1):
        dense.tensors[f"layer{level}.weight"] = banded.weights(level)
        weights, bias = banded.weights(level), banded.bias(level - 1, "down")
        projection = torch.sigmoid(projection @ torch.from_numpy(weights) + torch.from_numpy(bias))
    banded.save(folder / "wide-banded.safetensors")
    dense.save(folder / "wide-dense.safetensors")
    images = (np.random.default_rng(1).random((9, banded.units(0))) < 0.2).astype(np.float64)
    np.save(folder / "wide-images.npy", images)
    for level, means in enumerate(mean_field(banded, images, 4, zeta=1.5)[1:], 1):
        np.save(folder / f"wide-means-{level}.npy", means)
    np.save(folder / "wide-states.npy", states)
    np.save(folder / "wide-projection.npy", projection.numpy())


def write_updates(folder: Path) -> None:
    """An epoch of CD-1 with a short last batch, by autograd on the free energy. Visible biases of
    ±100 fix the chains' states, so that no random draw matters."""
    model = random_model(12, [(9, 4)], 0, 0.3)
    generator = np.random.default_rng(1)
    fantasy = generator.random(model.units(0)) < 0.3
    model.tensors["layer0.down_bias"] = np.where(fantasy, 100.0, -100.0)
    model.save(folder / "rbm.safetensors")
    examples = generator.random((170, model.units(0))) < 0.3
    np.save(folder / "rbm-examples.npy", examples)

    start = [model.weights(1), model.bias(1, "up"), model.bias(0, "down")]
    weights, up, down = (torch.tensor(values, requires_grad=True) for values in start)
    links = torch.from_numpy(start[0] != 0)

    def free_energy(visible: torch.Tensor) -> torch.Tensor:
        hidden = torch.nn.functional.softplus(visible @ (weights * links).T + up)
        return -(visible @ down + hidden.sum(-1)).mean()

    groups: list[dict[str, object]] = [
        {"params": [weights], "weight_decay": 0.01},
        {"params": [up, down]},
    ]
    optimiser = torch.optim.SGD(groups, lr=0.1, momentum=0.5)
    for batch in torch.from_numpy(examples).double().split(70):
        optimiser.zero_grad()
        gap = free_energy(batch) - free_energy(torch.tensor(fantasy).double())
        torch.autograd.backward(gap + 0.02 * weights.abs().sum())
        optimiser.step()
    for name, values in {"weights": weights, "up": up, "down": down}.items():
        np.save(folder / f"rbm-{name}.npy", values.detach().numpy())


def main() -> None:
    folder = Path(sys.argv[1]) / "dbm"
    folder.mkdir(parents=True, exist_ok=True)
    write_small_models(folder)
    write_wide_models(folder)
    write_updates(folder)


if __name__ == "__main__":
    main()
