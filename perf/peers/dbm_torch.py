"""Times heed's Deep Boltzmann Machine against batched PyTorch and scikit-learn, in one run.

heed first trains the four architectures, and keeps them. It is timed as a whole command, with its
start-up, data and files. The peers are timed on the computation alone, PyTorch after a warm-up and
with the faster of its two libraries for products.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from sklearn.neural_network import BernoulliRBM
from torch import Tensor

CYCLES, BLOCK = 50, 500


@dataclass
class Link:
    weights: Tensor  # (units below, units), dense
    mask: Tensor | None
    up_bias: Tensor
    down_bias: Tensor


@dataclass
class Machine:
    links: list[Link]
    labels: Link  # from the labels up to the top layer
    recipe: dict[str, float]
    persistent: bool


def expand(fields: Tensor, side: int, below: int) -> Tensor:
    """(side², field, field) → (below², side²)."""
    field = fields.shape[1]
    origins = np.floor(np.linspace(0, below - field, side) + 0.5).astype(int)
    dense = torch.zeros(below, below, side * side)
    for unit, weights in enumerate(fields):
        top, left = origins[unit // side], origins[unit % side]
        dense[top : top + field, left : left + field, unit] = weights
    return dense.flatten(0, 1)


def load(path: Path) -> Machine:
    tensors = load_file(path)
    with safe_open(path, "pt") as file:  # type: ignore[no-untyped-call, unused-ignore]
        layout, recipe = (json.loads(file.metadata()[key]) for key in ("layout", "recipe"))
    links, below = [], layout["image"][0]
    for level, layer in enumerate(layout["layers"], 1):
        stored, side = tensors[f"layer{level}.weight"], layer["size"]
        weights = expand(stored, side, below) if layer["field"] else stored.T.contiguous()
        mask = (weights != 0).float() if 0 < layer["field"] < below else None
        biases = tensors[f"layer{level}.up_bias"], tensors[f"layer{level - 1}.down_bias"]
        links.append(Link(weights, mask, *biases))
        below = side
    label_weights = tensors["labels.weight"].T.contiguous()
    labels = Link(label_weights, None, torch.empty(0), tensors["labels.bias"])
    return Machine(links, labels, recipe, recipe["method"] == "persistent")


def draw(probabilities: Tensor) -> Tensor:
    """Several times faster than torch.bernoulli."""
    return torch.rand_like(probabilities).lt_(probabilities)


def draw_label(inputs: Tensor) -> Tensor:
    return torch.zeros_like(inputs).scatter_(1, torch.multinomial(inputs.softmax(1), 1), 1)


class Product:
    """start + inputs × weights, through MKL or through oneDNN, which on AMD is the one that uses
    AVX-512. Frozen weights are packed once."""

    def __init__(self, weights: Tensor, onednn: bool, frozen: bool = True) -> None:
        self.weights, self.onednn = weights.T if onednn else weights, onednn
        if frozen:
            self.weights = self.weights.contiguous()
        if frozen and onednn:
            self.weights = torch.ops.mkldnn._reorder_linear_weight(self.weights, BLOCK)

    def __call__(self, start: Tensor, inputs: Tensor) -> Tensor:
        if not self.onednn:
            return torch.addmm(start, inputs, self.weights)
        linear = torch.ops.mkldnn._linear_pointwise
        outputs: Tensor = (
            linear(inputs, self.weights, start, "none", [], "")
            if start.dim() == 1
            else linear.binary(inputs, start, self.weights, None, "add")
        )
        return outputs


def classify(machine: Machine, images: Tensor, onednn: bool) -> Tensor:
    """The sweep and the cycles of a three-layer model, with the image's input computed once."""
    first, second, third, labels = links = [*machine.links, machine.labels]
    up1, up2, up3, from_labels = (Product(link.weights, onednn) for link in links)
    down2, down3, to_labels = (Product(link.weights.T, onednn) for link in links[1:])
    middle_bias = second.up_bias + third.down_bias
    answers = []
    for block in images.split(BLOCK):
        image_input = up1(first.up_bias, block)
        clamped_bias = image_input + second.down_bias
        middle = draw(up2(second.up_bias, draw(image_input.sigmoid_())).sigmoid_())
        top_input = up3(third.up_bias, middle)
        for _ in range(CYCLES):
            low = draw(down2(clamped_bias, middle).sigmoid_())
            top = draw(top_input.sigmoid_())
            middle = draw(down3(up2(middle_bias, low), top).sigmoid_())
            label = draw_label(to_labels(labels.down_bias, top))
            top_input = up3(from_labels(third.up_bias, label), middle)
        answers.append(to_labels(labels.down_bias, top_input.sigmoid_()).argmax(1))
    return torch.cat(answers)


def train_layer(machine: Machine, level: int, images: Tensor, labels: Tensor, onednn: bool) -> None:
    """One epoch of heed's algorithm. The labels are more visible units of the top RBM."""
    link, recipe, is_top = machine.links[level], machine.recipe, level == len(machine.links) - 1
    groups = [link, machine.labels] if is_top else [link]
    weights = torch.cat([group.weights for group in groups]).uniform_(-1, 1) * recipe["spread"]
    mask = link.mask
    if mask is not None and is_top:
        mask = torch.cat([mask, torch.ones_like(machine.labels.weights)])
    up_bias, down_bias = torch.full_like(link.up_bias, -4), torch.full((len(weights),), -4.0)
    up, down = (Product(view, onednn, frozen=False) for view in (weights, weights.T))
    below = [(Product(lower.weights, onednn), lower.up_bias) for lower in machine.links[:level]]
    parameters = [weights, up_bias, down_bias]
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    rate, momentum, units = recipe["rate"], recipe["momentum"], len(link.weights)
    chains, no_bias = None, torch.zeros_like(up_bias)
    for block in torch.randperm(len(images)).split(2000):
        examples = images[block]
        for product, bias in below:
            examples = draw(product(bias, examples).sigmoid_())
        if is_top:
            examples = torch.cat([examples, labels[block]], 1)
        for data in examples.split(int(recipe["batch"])):
            positive = up(up_bias, data).sigmoid_()
            inputs = down(down_bias, draw(positive) if chains is None else chains[: len(data)])
            fantasy = draw(inputs.sigmoid())
            if is_top:
                fantasy[:, units:] = draw_label(inputs[:, units:])
            negative = up(up_bias, fantasy).sigmoid_()
            chains = draw(negative) if machine.persistent else None
            visible, hidden = torch.cat([data, fantasy]), torch.cat([positive, negative.neg_()])
            step = rate / len(data)
            if onednn:
                gradient = Product(hidden, onednn, frozen=False)(no_bias, visible.T.contiguous())
            else:
                gradient = visible.T @ hidden
            gradient.add_(weights, alpha=-len(data) * recipe["decay"])
            if level == 0 and recipe["lasso"]:
                gradient.add_(weights.sign(), alpha=-len(data) * recipe["lasso"])
            if mask is not None:
                gradient.mul_(mask)
            gradients = [gradient, hidden.sum(0), (data - fantasy).sum(0)]
            for parameter, velocity, change in zip(parameters, velocities, gradients, strict=True):
                if momentum:
                    change = torch.add(change, velocity, alpha=momentum, out=velocity)
                parameter.add_(change, alpha=step)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prefers_onednn(trial: Callable[[bool], object]) -> bool:
    """Also warms both up."""
    return min([False, True] * 2, key=lambda onednn: seconds(lambda: trial(onednn)))


class Race:
    """One architecture on one data set."""

    def __init__(self, options: argparse.Namespace, data: str, arch: str, scratch: Path) -> None:
        self.options, self.data, self.arch, self.scratch = options, data, arch, scratch
        self.model = options.out / f"{data}-{arch}.safetensors"
        if not self.model.exists():
            self.heed("train", "--data", data, "--arch", arch, "--out", self.model)
        self.machine = load(self.model)

    def heed(self, *arguments: object, threads: int = 0) -> str:
        options = self.options
        command = [options.heed, "dbm", *arguments, "--quiet"]
        command += ["--threads", threads or options.threads]
        command += ["--kernels", options.kernels]
        command += ["--mnist", options.mnist] if options.mnist else []
        return subprocess.check_output([str(word) for word in command], text=True)

    def arrays(self, name: str, split: str, count: int) -> tuple[Path, Tensor, Tensor]:
        folder = self.scratch / f"{name}-{split}-{count}"
        self.heed("data", name, "--split", split, "--count", count, "--out", folder)
        images, labels = (np.load(folder / f"{part}.npy") for part in ("images", "labels"))
        return folder, torch.tensor(images).flatten(1).float(), torch.tensor(labels).long()

    def report(self, work: str, amount: int, ours: list[float], theirs: list[float]) -> None:
        rates = [amount / statistics.median(times) for times in (ours, theirs)]
        print(
            f"| {work} | {self.data} {self.arch} | {rates[0]:,.0f} | {rates[1]:,.0f} "
            f"| {rates[0] / rates[1]:.2f}× |",
            flush=True,
        )

    def gibbs(self, count: int) -> None:
        folder, images, labels = self.arrays(f"{self.data}-clutter", "test", count)
        longer = max(1, 500 // count)  # few chains run for longer, so that start-up is not all
        command = ["evaluate", self.model, "--data", folder, "--cycles", CYCLES * longer]
        onednn = prefers_onednn(lambda choice: classify(self.machine, images[:BLOCK], choice))
        answers: list[Tensor] = []
        ours, theirs = [], []
        for _ in range(self.options.repeats):
            ours.append(seconds(lambda: self.heed(*command)) / longer)
            theirs.append(seconds(lambda: answers.append(classify(self.machine, images, onednn))))
        error = float(next(csv.DictReader(self.heed(*command).splitlines()))["class_error"])
        peer_error = float((answers[0] != labels).float().mean())
        if abs(error - peer_error) > 4 * (0.5 / count) ** 0.5:
            sys.exit(f"{self.model}: heed's error is {error}, but PyTorch's is {peer_error}")
        self.report(f"Gibbs cycles, {count:,} at once", count * CYCLES, ours, theirs)

    def scaling(self, count: int) -> None:
        command = ["evaluate", self.model, "--data", f"{self.data}-clutter", "--count", count]
        times = [
            (seconds(lambda: self.heed(*command)), seconds(lambda: self.heed(*command, threads=1)))
            for _ in range(3)
        ]
        ours, alone = map(list, zip(*times, strict=True))
        self.report("Gibbs cycles, against heed on one thread", count * CYCLES, ours, alone)

    def one_layer(self, count: int) -> None:
        """scikit-learn trains one dense layer, by persistent chains."""
        epochs, out = self.options.epochs, self.scratch / "layer.safetensors"
        images = self.arrays(self.data, "train", count)[1].numpy()
        command = ["train", "--data", self.data, "--count", count, "--layers", 500, "--batch", 100]
        ours = seconds(lambda: self.heed(*command, "--epochs", epochs, "--out", out))
        peer = BernoulliRBM(500, batch_size=100, n_iter=1, random_state=0)
        theirs = epochs * seconds(lambda: peer.fit(images))
        self.report("Training one layer, against scikit-learn", count * epochs, [ours], [theirs])

    def training(self, count: int) -> None:
        """heed runs several epochs, as it pays for start-up and files. PyTorch's are all alike."""
        epochs, depth = self.options.epochs, len(self.machine.links)
        _, images, labels = self.arrays(self.data, "train", count)
        one_hot = torch.eye(len(self.machine.labels.down_bias))[labels]
        out = self.scratch / "model.safetensors"
        command = ["train", "--data", self.data, "--count", count, "--arch", self.arch]

        def train_peer(size: int, onednn: bool) -> None:
            for level in range(depth):
                train_layer(self.machine, level, images[:size], one_hot, onednn)

        onednn = prefers_onednn(lambda choice: train_peer(2000, choice))
        ours, theirs = [], []
        for _ in range(self.options.repeats):
            out.unlink(missing_ok=True)
            ours.append(seconds(lambda: self.heed(*command, "--epochs", epochs, "--out", out)))
            theirs.append(epochs * seconds(lambda: train_peer(count, onednn)))
        self.report(f"Training, {count:,} images", count * depth * epochs, ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/peers"))
    parser.add_argument("--mnist", type=Path, help="a folder of IDX files")
    parser.add_argument("--heed", default="build/heed")
    parser.add_argument("--kernels", default="best")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--chains", type=int, nargs="*", default=[1, 10000])
    parser.add_argument("--images", type=int, nargs="*", default=[60000])
    parser.add_argument("--epochs", type=int, default=12)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    print("| Work | Model | heed, per second | Peer | Ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        races = [
            Race(options, data, arch, Path(scratch))
            for data in ("shapes", "mnist")
            for arch in ("plain", "rrf")
        ]
        for count in options.chains:
            for race in races:
                race.gibbs(count)
        for count in options.images:
            for race in races:
                race.training(count)
            races[2].one_layer(count)
        races[0].scaling(30000)


if __name__ == "__main__":
    main()
