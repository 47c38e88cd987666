"""A small study on made-up features, with every number computed by PyTorch.

A class's features are noise plus the direction that raises its logit, so the real head gets some
right and some wrong. No photo is needed.
"""

import math

import torch
from common import KerasAdam, Vgg, save
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import binomtest, norm
from torch import Tensor
from torch.nn.functional import cross_entropy

CLASSES = torch.arange(10) * 97 + 3
TRAINING_COUNTS, VALIDATION_COUNTS = [8] * 10, [9, 4, 7, 12, 5, 8, 6, 10, 3, 11]
SET_SIZE, HELD_OUT, EPOCHS, RATE = 3, 2, 4, 0.4
SET = CLASSES[:SET_SIZE]
IN_SET = torch.isin(torch.arange(1000), SET)
ABSENT = torch.where(torch.isin(torch.arange(1000), CLASSES), 0, -math.inf)  # to add to logits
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


def converge(
    vgg: Vgg, features: Tensor, labels: Tensor, shape: str
) -> tuple[Tensor, list[list[float]]]:
    """The converged protocol as docs/methods.md gives it, for one batch an epoch."""
    used, held = torch.isin(labels, SET), held_out(labels)

    def loss_on(gain: Tensor, part: Tensor) -> Tensor:
        return cross_entropy(
            vgg.through(gain * features[used & part]) + ABSENT, labels[used & part]
        )

    def views(full: Tensor) -> list[Tensor]:
        return [full, full.sum((0, 1), keepdim=True)] if shape == "full" else [full]

    gain = average = best = torch.ones(SHAPES[shape])
    mean, squares = 0 * gain, views(0 * gain)
    first = least = loss_on(gain, held).item()
    scale, losses, falls, idle = 1.0, 0.0, 0.0, 0
    curve: list[list[float]] = []
    while idle < 2:
        step = len(curve) + 1
        loss = loss_on(gain := gain.clone().requires_grad_(), ~held)
        (gradient,) = torch.autograd.grad(loss, gain)
        mean = (mean + gradient) / 2
        squares = [0.99 * s + 0.01 * g**2 for s, g in zip(squares, views(gradient), strict=True)]
        roots = [(s / (1 - 0.99**step)).sqrt() + 1e-12 for s in squares]
        fall = sum((g**2 / r).sum().item() for g, r in zip(views(gradient), roots, strict=True))
        losses, falls = 0.8 * losses + loss.item(), 0.8 * falls + fall
        size = min(0.4 * scale * losses / falls, 0.2 * min(scale, 1)) / math.sqrt(1 + step / 20)
        direction = sum(m / r for m, r in zip(views(mean), roots, strict=True)) / (1 - 0.5**step)
        gain = (gain.detach() - size * direction).relu()
        average = average.lerp(gain, 4 / (step + 3))

        holdout, backtracks = loss_on(average, held).item(), 0
        while holdout >= least and backtracks < (2 if step == 1 else 1):
            average, backtracks = (average + best) / 2, backtracks + 1
            holdout = loss_on(average, held).item()
        gained = least - holdout
        if gained > 0 or step == 1:
            best, least = average, holdout
        idle = idle + 1 if gained <= 0.002 * least + 0.005 * max(0, first - least) else 0
        scale = min(8, scale * (0.5 if backtracks else 1.5))
        if backtracks:
            gain, mean = best, 0 * mean
        curve.append([loss.item(), holdout])
    return best, curve


def score_interval(gained: float, lost: float, trials: float) -> list[float]:
    """Inverts the score test, with the likeliest shares under each change found numerically."""

    def excess(change: float) -> float:
        def cost(x: float) -> float:
            cells = (gained, x + change), (lost, x), (1 - gained - lost, 1 - 2 * x - change)
            return -sum(seen * math.log(share) for seen, share in cells)

        bounds = max(0, -change), (1 - change) / 2
        x = minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-12}).x
        deviation = math.sqrt((2 * x + change - change**2) / trials)
        return float(abs(gained - lost - change) - norm.ppf(0.975) * deviation)

    return [brentq(excess, gained - lost, end) for end in (-0.9999, 0.9999)]


def paired_changes(base: Tensor, attended: Tensor, labels: Tensor) -> list[list[float]]:
    """In the order of heed_paired_change, in set and out of set."""
    before, after = base.argmax(1) == labels, attended.argmax(1) == labels
    rows = []
    for side in torch.arange(len(CLASSES)).tensor_split([SET_SIZE]):
        flips, images = (after & ~before, before & ~after), torch.isin(labels, CLASSES[side])
        gained, lost = (int(flip[images].sum()) for flip in flips)
        rise, fall = (class_means(flip, labels)[side].mean().item() for flip in flips)
        trials = len(side) ** 2 / sum(1 / VALIDATION_COUNTS[member] for member in side)
        p = binomtest(gained, gained + lost).pvalue if gained + lost else 1
        rows.append([gained, lost, *score_interval(rise, fall, trials), p])
    return rows


def defaults(vgg: Vgg, training: tuple[Tensor, Tensor], val: tuple[Tensor, Tensor]) -> None:
    """Converged gains, and the scores of a full one among the classes present."""
    for shape in "position", "full":
        gain, curve = converge(vgg, *training, shape)
        save(f"toy/converged-{shape}.npy", gain)
        save(f"toy/converged-{shape}-curve.npy", curve)
    base, attended = (vgg.through(each * val[0]) + ABSENT for each in (1, gain))
    save("toy/present-measures.npy", [measures(logits, val[1]) for logits in (base, attended)])
    wrong = (vgg.through(training[0]) + ABSENT).argmax(1) != training[1]
    save("toy/training-errors.npy", class_means(wrong, training[1]))
    save("toy/present-base.npy", class_means(base.argmax(1) == val[1], val[1]))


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
    save("toy/changes.npy", paired_changes(base, attended, val[1]))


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
    defaults(vgg, (features, labels), (val_features, val_labels))


if __name__ == "__main__":
    main()
