"""Heads in PyTorch, on cached features that are already in its own order."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from common import KerasAdam, Vgg
from torch import Tensor, nn

Head = Callable[[Tensor], Tensor]  # features to (N, 1000)
BATCH = 256


class FrozenLinear(torch.autograd.Function):
    """A product through oneDNN, with the weights packed once for each direction.

    PyTorch's usual path calls MKL, which on some CPUs reaches less than half of this speed.
    """

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, forward: Tensor, backward: Tensor, bias: Tensor
    ) -> Tensor:
        ctx.backward = backward
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, forward, bias, "none", [], "")
        return outputs

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, None, None, None]:
        inputs = torch.ops.mkldnn._linear_pointwise(slopes, ctx.backward, None, "none", [], "")
        return inputs, None, None, None


def packed_head(vgg: Vgg) -> Head:
    def pack(weights: Tensor) -> Tensor:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weights.contiguous(), BATCH)
        return packed

    linears = [layer for layer in vgg.head if isinstance(layer, nn.Linear)]
    layers = [(pack(layer.weight), pack(layer.weight.T), layer.bias) for layer in linears]

    apply: Callable[..., Tensor] = FrozenLinear.apply

    def head(values: Tensor) -> Tensor:
        for layer in layers[:-1]:
            values = apply(values, *layer).relu()
        return apply(values, *layers[-1])

    return head


def configurations(vgg: Vgg) -> Iterator[tuple[str, Head]]:
    yield "PyTorch", vgg.head
    yield "PyTorch, packed for oneDNN", packed_head(vgg)


def unit_gain(features: Tensor, shape: Sequence[int]) -> Tensor:
    return torch.ones(shape or features.shape[1:], requires_grad=True)


def loss(head: Head, gain: Tensor, features: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(head(gain * features), labels)


def train(
    head: Head, features: Tensor, labels: Tensor, batch: int, epochs: int, shape: Sequence[int] = ()
) -> Tensor:
    gain = unit_gain(features, shape)
    adam = KerasAdam(gain, 3e-4)
    for _ in range(epochs):
        for chosen in torch.randperm(len(labels)).split(batch):
            adam.step(loss(head, gain, features[chosen], labels[chosen]))
    return gain.detach()


def first_gradient(head: Head, features: Tensor, labels: Tensor, shape: Sequence[int]) -> Tensor:
    gain = unit_gain(features, shape)
    return torch.autograd.grad(loss(head, gain, features, labels), gain)[0]


def predict(head: Head, features: Tensor, gain: Tensor) -> Tensor:
    return torch.cat([head(gain * batch).argmax(1) for batch in features.split(BATCH)])
