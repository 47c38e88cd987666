"""Each backbone's extraction, and training at each place and in each shape, against PyTorch."""

import copy
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import heads
import numpy as np
import trunks
from backbones import Network, seed_vgg19
from common import WEIGHTS
from PIL import Image
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from venue import Contestants, Venue, check, rate_of

Contests = Iterator[tuple[str, Contestants]]  # each with its title

# By place. Early ones take fewer, since PyTorch keeps every map of a batch.
VGG_BATCHES, RESNET_BATCHES = [24, 24, 24, 72, 256], [48, 48, 48, 96, 256]


class Backbone(Venue):
    def __init__(self, name: str, photos: Path, folder: Path, threads: int) -> None:
        super().__init__(photos, folder, threads)
        self.name, self.model, weights = name, name, WEIGHTS.with_stem(name)
        if name == "vgg19" and not weights.exists():
            weights = folder / "seeded-vgg19.safetensors"
            self.name, self.model = "seeded vgg19", str(weights)
            seed_vgg19(weights)
        self.network, self.residual = Network(name, weights), name.startswith("resnet")
        self.batches = dict(
            zip(self.network.places, RESNET_BATCHES if self.residual else VGG_BATCHES, strict=True)
        )

    def variants(self, module: nn.Module) -> Iterator[tuple[str, nn.Module]]:
        yield "PyTorch, channels-last", module
        if any(isinstance(layer, nn.BatchNorm2d) for layer in module.modules()):
            yield "PyTorch, normalisation folded too", fuse(copy.deepcopy(module).eval())

    def extraction(self) -> Contests:
        count = 480 if self.residual else 192
        files = list(self.copy_photos(count).values())[: count // 12]
        images = self.network.prepare([Image.open(io.BytesIO(file)) for file in files]).numpy()
        expected = self.cache_photos("--model", self.model)[0][:8]
        contestants: Contestants = {
            "heed": partial(self.heed, "extract", "photos.tar", "--model", self.model)
        }
        for peer, module in self.variants(self.network.layers):
            runs = {n: trunks.in_batches(partial(trunks.pytorch, module), n) for n in (1, 4, 8)}
            check(peer, runs[8](images[:8]), expected, 1e-3)
            rates = {n: rate_of(8, partial(run, images[:8])) for n, run in runs.items()}
            best = max(rates, key=rates.__getitem__)
            contestants[f"{peer}, batch {best}"] = partial(
                rate_of, len(images), partial(runs[best], images)
            )
        yield f"Extraction, {self.name}, images/s", contestants

    def training(self, place: str, features: Tensor, shape: str) -> tuple[str, Contestants]:
        """An epoch is one batch. Each peer's first step is checked, which also warms it up."""
        count, channels, side, _ = features.shape
        sizes = {"full": (), "channel": (channels, 1, 1), "position": (1, side, side)}[shape]
        options = ["--train", "cache", "--sets", "one.csv", "--holdout", "0", "--shape", shape]
        train = partial(self.heed, "train", *options, "--protocol", "paper", "--epochs")
        train("1")
        expected = np.load(self.folder / "out/gains/s0.npy").transpose(2, 0, 1)
        epochs = 4 if count == heads.BATCH else 1
        contestants: Contestants = {"heed": partial(train, str(8 if epochs > 1 else 2))}
        plain = self.network.head(place)
        # Adam's first step is little more than the gradient's sign, which near zero is rounding's
        # choice, in PyTorch too. So each step counts by the size of its gradient.
        weights = heads.first_gradient(plain, features, self.labels, sizes).abs()
        for peer, head in self.variants(plain):
            run = partial(heads.train, head, features, self.labels, count, shape=sizes)
            check(peer, (run(1) - 1) * weights, (expected - 1) * weights.numpy(), 0.03)
            contestants[peer] = partial(rate_of, epochs * count, partial(run, epochs))
        return f"Training, {self.name}, {place}, {shape}, examples/s", contestants

    def cache_at(self, place: str) -> Tensor:
        self.copy_photos(self.batches[place])
        features, _ = self.cache_photos("--model", self.model, "--place", place)
        self.write_sets("one.csv", 1)
        return features

    def places(self) -> Contests:
        for place in self.batches:
            yield self.training(place, self.cache_at(place), "full")

    def shapes(self) -> Contests:
        """Before a stage of convolutions, and at the last place."""
        for place in list(self.batches)[-2:]:
            features = self.cache_at(place)
            for shape in ("channel", "position"):
                yield self.training(place, features, shape)


PLACE_CONTESTS = {
    "backbones": Backbone.extraction,
    "places": Backbone.places,
    "shapes": Backbone.shapes,
}
