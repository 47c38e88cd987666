"""Times heed beside its peers: interleaved, with the same weights, inputs, threads and fp32.

Rates leave out the loading of weights, for heed and peers alike. heed's are those that its commands
print, so they include reading, decoding, writing and warming up. Every peer's output is checked
against heed's.
"""

import argparse
import csv
import io
import json
import os
import statistics
import subprocess
import sys
import warnings
from functools import cache, partial
from pathlib import Path

import heads
import numpy as np
import torch
import trunks
from backbones import TAGS
from common import Vgg, crop, normalise
from PIL import Image
from places import PLACE_CONTESTS, Backbone
from venue import HEED, Contestants, Venue, check, rate_of

IMAGES, PEER_IMAGES, GAINS = 512, 32, 31

Results = dict[str, dict[str, list[float]]]


class Contest(Venue):
    """VGG16 at its last place, against every peer."""

    def __init__(self, photos: Path, folder: Path, threads: int) -> None:
        super().__init__(photos, folder, threads)
        self.vgg, self.files = Vgg(), self.copy_photos(IMAGES)
        trunks.export_models(self.vgg, folder)
        self.features = self.cache_photos()[0].flatten(1)
        layers = [self.vgg.head[:end](self.features) for end in (0, 2, 5)]
        densities = [f"{layer.count_nonzero() / layer.numel():.3f}" for layer in layers]
        print(f"{threads} threads; density of z, fc6 and fc7: {', '.join(densities)}")

    def extraction(self) -> Contestants:
        chosen = range(0, IMAGES, IMAGES // PEER_IMAGES)
        files = list(self.files.values())
        pixels = np.stack([crop(Image.open(io.BytesIO(files[i]))) for i in chosen])
        images = normalise(pixels).contiguous().numpy()
        best: dict[str, tuple[float, str, trunks.Trunk]] = {}
        for peer, configuration, trunk in trunks.configurations(
            self.vgg, self.folder, self.threads
        ):
            check(peer, trunk(images[:8]).reshape(8, -1), self.features[chosen[:8]], 1e-3)
            rate = max(rate_of(16, partial(trunk, images[:16])) for _ in range(2))
            if peer not in best or rate > best[peer][0]:
                best[peer] = rate, f"{peer} ({configuration})", trunk
        extract = partial(self.heed, "extract", "photos.tar", "photos.tar")  # each is computed
        return {"heed": extract, "heed, one thread": partial(extract, threads=1)} | {
            name: partial(rate_of, PEER_IMAGES, partial(trunk, images))
            for _, name, trunk in best.values()
        }

    def training(self) -> Contestants:
        self.write_sets("one.csv", 1)
        self.write_sets("each.csv", self.threads)
        options = ["--train", "cache", "--holdout", "0", "--protocol", "paper"]
        train = partial(self.heed, "train", *options, "--sets")
        train("one.csv", "--epochs", "2", "--batch", str(IMAGES))
        expected = np.load(self.folder / "out/gains/s0.npy").transpose(2, 0, 1).ravel()
        contestants: Contestants = {
            "heed": partial(train, "each.csv", "--epochs", "20"),
            "heed, one set": partial(train, "one.csv", "--epochs", "20"),
            "heed, one thread": partial(train, "one.csv", "--epochs", "20", threads=1),
        }
        for name, head in heads.configurations(self.vgg):
            run = partial(heads.train, head, self.features, self.labels)
            check(name, run(IMAGES, 2) - 1, expected - 1, 0.01)
            contestants[name] = partial(rate_of, 2 * IMAGES, partial(run, heads.BATCH, 2))
        return contestants

    def evaluation(self) -> Contestants:
        (self.folder / "run/gains").mkdir(parents=True, exist_ok=True)
        self.write_sets("run/sets.csv", GAINS)
        gains = torch.rand(GAINS, 512, 7, 7, generator=torch.manual_seed(0)) + 0.5
        for number, gain in enumerate(gains):
            np.save(self.folder / f"run/gains/s{number}.npy", gain.permute(1, 2, 0).contiguous())
        contestants: Contestants = {"heed": partial(self.heed, "evaluate", "run", "--val", "cache")}
        contestants["heed"]()
        rows = csv.DictReader((self.folder / "out/class-results.csv").read_text().splitlines())
        expected = [int(row["correct"]) for row in rows if row["set"] == "s0"]
        for name, head in heads.configurations(self.vgg):
            run = partial(heads.predict, head, self.features.repeat(3, 1), gains[0].flatten())
            correct = self.labels[run()[:IMAGES] == self.labels].bincount(minlength=1000)
            check(name, correct[self.labels.unique()], expected, 0)
            contestants[name] = partial(rate_of, 3 * IMAGES, run)
        return contestants

    def cold_start(self) -> Contestants:
        photo = self.folder / "photo.jpg"
        photo.write_bytes(next(iter(self.files.values())))
        output = partial(subprocess.check_output, text=True)
        commands = {"heed": [str(HEED), "classify", str(photo), "--threads", str(self.threads)]}
        expected = self.ids.index(output(commands["heed"]).splitlines()[1].split()[0])
        for peer in ("PyTorch", "ONNX Runtime", "OpenVINO", "ncnn"):
            script = Path(__file__).with_name("cold.py")
            commands[peer] = [
                sys.executable,
                *map(str, (script, peer, self.folder, photo, self.threads)),
            ]
            check(peer, [int(output(commands[peer])) + 1], [expected + 1], 0)
        return {
            name: partial(rate_of, 1, partial(output, command))
            for name, command in commands.items()
        }


def run_rounds(title: str, contestants: Contestants, rounds: int) -> dict[str, list[float]]:
    rates: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, measure in contestants.items():
            rates[name].append(measure())
    print(f"\n{title:<48}{'median':>9}{'range':>20}{'heed is':>10}")
    for name, measured in rates.items():
        median, span = statistics.median(measured), f"{min(measured):.5g} to {max(measured):.5g}"
        ratio = statistics.median(rates["heed"]) / median
        print(f"  {name:<46}{median:>9.5g}{span:>20}{ratio:>9.2f}x", flush=True)
    return rates


def main() -> None:
    contests = {
        "extraction": ("Extraction, images/s", Contest.extraction),
        "training": ("Gain training, examples/s", Contest.training),
        "evaluation": ("Gain evaluation, examples/s", Contest.evaluation),
        "classify": ("One image from process start, runs/s", Contest.cold_start),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a tar of WNID_name.JPEG files")
    parser.add_argument("--out", type=Path, default=Path("build/peers"))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    names = [*contests, *PLACE_CONTESTS]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument(
        "--models", nargs="+", choices=TAGS, default=list(TAGS), help="for the last three contests"
    )
    options = parser.parse_args()

    warnings.simplefilter("ignore")
    torch.set_num_threads(options.threads)
    folder = options.out.resolve()
    vgg16 = cache(partial(Contest, options.photos, folder, options.threads))
    results: Results = {}
    for name in (name for name in contests if name in options.only):
        title, prepare = contests[name]
        results[name] = run_rounds(title, prepare(vgg16()), options.rounds)
    for model in options.models if PLACE_CONTESTS.keys() & options.only else []:
        backbone = Backbone(model, options.photos, folder / "backbone", options.threads)
        for name in (name for name in PLACE_CONTESTS if name in options.only):
            for title, contestants in PLACE_CONTESTS[name](backbone):
                results[title] = run_rounds(title, contestants, options.rounds)
    (options.out / "peers.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
