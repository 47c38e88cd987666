"""A small study on made-up features, with every number computed by PyTorch.

A class's features are noise plus the direction that raises its logit, so the real head gets some
right and some wrong. No photo is needed.
"""

import torch
from common import KerasAdam, Vgg, fresh_gain, save
from torch import Tensor

CLASSES = torch.arange(10) * 97 + 3
TRAINING_COUNTS, VALIDATION_COUNTS = [8] * 10, [9, 4, 7, 12, 5, 8, 6, 10, 3, 11]
SET_SIZE, HELD_OUT, EPOCHS, RATE = 3, 2, 4, 0.4


def draw(vgg: Vgg, counts: list[int]) -> tuple[Tensor, Tensor]:
    fc6, fc7, fc8 = (vgg.head.get_parameter(f"{layer}.weight") for layer in (0, 3, 6))
    directions = (fc8[CLASSES] @ fc7 @ fc6).view(-1, 512, 7, 7).permute(0, 2, 3, 1)
    which = torch.arange(len(CLASSES)).repeat_interleave(torch.tensor(counts))
    signal = directions[which] / directions.std() * torch.rand(len(which), 1, 1, 1) * 0.3
    return 8 * (signal + torch.randn(signal.shape) - 1).relu(), CLASSES[which]


def class_accuracies(vgg: Vgg, features: Tensor, labels: Tensor) -> Tensor:
    correct = (vgg.through(features).argmax(1) == labels).double()
    return torch.stack([correct[labels == label].mean() for label in CLASSES])


def train(vgg: Vgg, features: Tensor, labels: Tensor) -> Tensor:
    """Full batches, so that the order of examples does not matter."""
    inside = torch.isin(labels, CLASSES[:SET_SIZE])
    held = torch.arange(len(labels)) % TRAINING_COUNTS[0] < HELD_OUT
    gain = fresh_gain()
    adam = KerasAdam(gain, RATE)
    curve, best, best_loss = [], gain, float("inf")
    for _ in range(EPOCHS):
        loss = vgg.loss(gain, features[inside & ~held], labels[inside & ~held])
        adam.step(loss)
        holdout = vgg.loss(gain, features[inside & held], labels[inside & held]).item()
        curve.append([loss.item(), holdout])
        if holdout < 0.999 * best_loss:
            best, best_loss = gain.detach().clone(), holdout
    save("toy/curve.npy", curve)
    return best


def main() -> None:
    torch.manual_seed(0)
    vgg = Vgg()
    features, labels = draw(vgg, TRAINING_COUNTS)
    val_features, val_labels = draw(vgg, VALIDATION_COUNTS)
    save("toy/train-features.npy", features)
    save("toy/train-labels.npy", labels)
    save("toy/val-features.npy", val_features)
    save("toy/val-labels.npy", val_labels)

    probe = (2 * torch.rand(7, 7, 512) - 0.2).relu().requires_grad_()
    save("toy/probe.npy", probe.detach())
    save("toy/gradient.npy", torch.autograd.grad(vgg.loss(probe, features, labels), probe)[0])

    outputs = vgg.through(features, layers=5).double()
    means = torch.stack([outputs[labels == label].mean(0) for label in CLASSES])
    save("toy/similarity.npy", torch.cosine_similarity(means[:, None], means[None], dim=2))

    gain = train(vgg, features, labels)
    save("toy/gain.npy", gain)
    save("toy/base.npy", class_accuracies(vgg, val_features, val_labels))
    save("toy/attended.npy", class_accuracies(vgg, gain * val_features, val_labels))


if __name__ == "__main__":
    main()
