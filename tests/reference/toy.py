"""A small study on made-up features, with every number computed by PyTorch.

A class's features are noise plus the direction that raises its logit, so the real head gets some
right and some wrong. No photo is needed.
"""

import torch
from common import KerasAdam, Vgg, save
from scipy.optimize import minimize_scalar
from scipy.stats import norm
from torch import Tensor
from torch.nn.functional import cross_entropy

CLASSES = torch.arange(10) * 97 + 3
TRAINING_COUNTS, VALIDATION_COUNTS = [8] * 10, [9, 4, 7, 12, 5, 8, 6, 10, 3, 11]
SET_SIZE, HELD_OUT, EPOCHS, RATE = 3, 2, 4, 0.4
SET = CLASSES[:SET_SIZE]
IN_SET = torch.isin(torch.arange(1000), SET)
SHAPES = {"full": (7, 7, 512), "channel": (1, 1, 512), "position": (7, 7, 1)}


def draw(vgg: Vgg, counts: list[int]) -> tuple[Tensor, Tensor]:
    fc6, fc7, fc8 = (vgg.head.get_parameter(f"{layer}.weight") for layer in (0, 3, 6))
    directions = (fc8[CLASSES] @ fc7 @ fc6).view(-1, 512, 7, 7).permute(0, 2, 3, 1)
    which = torch.arange(len(CLASSES)).repeat_interleave(torch.tensor(counts))
    signal = directions[which] / directions.std() * torch.rand(len(which), 1, 1, 1) * 0.3
    return 8 * (signal + torch.randn(signal.shape) - 1).relu(), CLASSES[which]


def class_means(met: Tensor, labels: Tensor) -> Tensor:
    return torch.stack([met[labels == label].double().mean() for label in CLASSES])


def class_accuracies(vgg: Vgg, features: Tensor, labels: Tensor) -> Tensor:
    return class_means(vgg.through(features).argmax(1) == labels, labels)


def measures(logits: Tensor, labels: Tensor) -> list[float]:
    """In the order of heed_measure."""
    top = logits.topk(5).indices
    found = []
    for met in top[:, 0] == labels, (top == labels[:, None]).any(1), torch.isin(top[:, 0], SET):
        found += [part.mean().item() for part in class_means(met, labels).tensor_split([SET_SIZE])]
    counts = torch.tensor(VALIDATION_COUNTS).double().tensor_split([SET_SIZE])
    nudges = [0.5 * (1 / part).sum().item() / len(part) ** 2 for part in counts]
    hit, false_alarm = (
        norm.ppf({0.0: nudge, 1.0: 1 - nudge}.get(rate, rate))
        for rate, nudge in zip(found[-2:], nudges, strict=True)
    )
    return [*found, hit - false_alarm, -(hit + false_alarm) / 2]


def mixed_loss(logits: Tensor, labels: Tensor, classes: Tensor, intensity: float) -> Tensor:
    losses, inside = cross_entropy(logits, labels, reduction="none"), torch.isin(labels, classes)
    others = losses[~inside].mean() if intensity < 1 else 0
    return intensity * losses[inside].mean() + (1 - intensity) * others


def held_out(labels: Tensor) -> Tensor:
    return torch.arange(len(labels)) % TRAINING_COUNTS[0] < HELD_OUT


def train(
    vgg: Vgg, features: Tensor, labels: Tensor, shape: str, intensity: float, classes: Tensor = SET
) -> tuple[Tensor, list[list[float]]]:
    """The gain and its curve. Full batches, so that the order of examples does not matter."""
    gain = torch.ones(SHAPES[shape], requires_grad=True)
    used, held = torch.isin(labels, classes) | (intensity < 1), held_out(labels)

    def loss_on(part: Tensor) -> Tensor:
        return mixed_loss(vgg.through(gain * features[part]), labels[part], classes, intensity)

    adam = KerasAdam(gain, RATE)
    curve: list[list[float]] = []
    best, best_loss, waited = gain, float("inf"), 0
    while len(curve) < EPOCHS and waited < 2:
        loss = loss_on(used & ~held)
        adam.step(loss)
        holdout = loss_on(used & held).item()
        curve.append([loss.item(), holdout])
        waited += 1
        if holdout < 0.999 * best_loss:
            best, best_loss, waited = gain.detach().clone(), holdout, 0
    return best, curve


def train_offset(logits: Tensor, labels: Tensor, intensity: float) -> Tensor:
    """Newton's method, with both derivatives from autograd."""
    offset, before = torch.zeros((), dtype=torch.double, requires_grad=True), float("inf")
    while (loss := mixed_loss(logits + offset * IN_SET, labels, SET, intensity)) < 0.999 * before:
        (slope,) = torch.autograd.grad(loss, offset, create_graph=True)
        (curvature,) = torch.autograd.grad(slope, offset)
        offset, before = offset - (slope / curvature).clamp(-1, 1).detach(), loss.item()
    return offset.detach()


def smooth_probe(vgg: Vgg, features: Tensor, shape: str) -> Tensor:
    """A random gain that leaves no ReLU within rounding of its kink, where the gradient jumps."""
    while True:
        probe = (2 * torch.rand(SHAPES[shape]) - 0.2).relu()
        sums = (vgg.through(probe * features, layers).abs() for layers in (1, 4))
        if all(layer.min() > 2e-6 * layer.mean() for layer in sums):
            return probe.requires_grad_()


def experiments(vgg: Vgg, training: tuple[Tensor, Tensor], val: tuple[Tensor, Tensor]) -> None:
    """Other shapes and intensities, and all four networks of a channel gain at one half."""
    features, labels = training
    for shape in "channel", "position":
        probe = smooth_probe(vgg, features, shape)
        save(f"toy/{shape}-probe.npy", probe.detach())
        save(f"toy/{shape}-gradient.npy", torch.autograd.grad(vgg.loss(probe, *training), probe)[0])
    gains = {}
    for shape, intensity in ("channel", 1), ("position", 1), ("full", 0.8), ("channel", 0.5):
        gains[shape], curve = train(vgg, features, labels, shape, intensity)
        save(f"toy/{shape}-{intensity}.npy", gains[shape])
        save(f"toy/{shape}-{intensity}-curve.npy", curve)
    general, _ = train(vgg, features, labels, "channel", 1, CLASSES)
    save("toy/all-classes.npy", general)

    kept = ~held_out(labels)
    logits = vgg.through(features[kept]).double()
    offsets = [train_offset(logits, labels[kept], intensity) for intensity in (0.5, 1)]
    least = minimize_scalar(
        lambda b: mixed_loss(logits + b * IN_SET, labels[kept], SET, 0.5).item()
    )
    save("toy/offsets.npy", [*offsets, least.x])

    base, attended, tuned = (vgg.through(gain * val[0]) for gain in (1, gains["channel"], general))
    networks = base, attended, tuned, base + offsets[0] * IN_SET
    save("toy/measures.npy", [measures(logits, val[1]) for logits in networks])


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

    gain, curve = train(vgg, features, labels, "full", 1)
    save("toy/curve.npy", curve)
    save("toy/gain.npy", gain)
    save("toy/base.npy", class_accuracies(vgg, val_features, val_labels))
    save("toy/attended.npy", class_accuracies(vgg, gain * val_features, val_labels))
    experiments(vgg, (features, labels), (val_features, val_labels))


if __name__ == "__main__":
    main()
