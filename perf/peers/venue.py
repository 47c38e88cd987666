"""What every contest needs: photos in a folder, heed's commands, timing and checks."""

import io
import itertools
import re
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike
from timm.data.imagenet_info import ImageNetInfo
from torch import Tensor

HEED = Path(__file__).resolve().parents[2] / "build/heed"

Contestants = dict[str, Callable[[], float]]  # each gives a rate


def rate_of(count: int, work: Callable[[], object]) -> float:
    time.sleep(0.3)  # lets the last contestant's threads stop spinning
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


def check(name: str, actual: ArrayLike, expected: ArrayLike, tolerance: float) -> None:
    error = np.linalg.norm(np.subtract(actual, expected)) / np.linalg.norm(expected)
    if not error <= tolerance:
        sys.exit(f"{name} differs from heed by {error:.2g}")


class Venue:
    def __init__(self, photos: Path, folder: Path, threads: int) -> None:
        self.photos, self.folder, self.threads = photos, folder, threads
        self.ids = sorted(ImageNetInfo("imagenet-1k").label_names())
        folder.mkdir(parents=True, exist_ok=True)

    def copy_photos(self, count: int) -> dict[str, bytes]:
        """Repeats the photos, which are named by class, to fill photos.tar."""
        files = {}
        with (
            tarfile.open(self.photos) as source,
            tarfile.open(self.folder / "photos.tar", "w") as copy,
        ):
            for number, member in zip(range(count), itertools.cycle(source.getmembers())):
                name = f"{Path(member.name).name[:9]}_{number:03}.jpg"
                files[name] = (source.extractfile(member) or io.BytesIO()).read()
                entry = tarfile.TarInfo(name)
                entry.size = member.size
                copy.addfile(entry, io.BytesIO(files[name]))
        return dict(sorted(files.items()))

    def heed(self, *arguments: str, out: str = "out", threads: int = 0) -> float:
        """Runs a command afresh, and gives the rate of the stage that it is named after."""
        shutil.rmtree(self.folder / out, ignore_errors=True)
        command = [str(HEED), *arguments, "--out", out, "--threads", str(threads or self.threads)]
        log = subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True)
        return float(re.findall(rf"{arguments[0]}: .* ([\d.]+)/s, done", log.stderr)[0])

    def cache_photos(self, *options: str) -> tuple[Tensor, Tensor]:
        """Makes `cache`, and gives its features (N, channels, side, side) and its labels."""
        self.heed("extract", "photos.tar", *options, out="cache")
        self.heed("export", "cache", out="arrays")
        features, self.labels = (
            torch.from_numpy(np.load(self.folder / f"arrays/{name}.npy"))
            for name in ("features", "labels")
        )
        return features.permute(0, 3, 1, 2), self.labels

    def write_sets(self, name: str, count: int) -> None:
        classes = " ".join(self.ids[label] for label in self.labels.unique())
        rows = "".join(f"s{number},{classes}\n" for number in range(count))
        (self.folder / name).write_text("set,classes\n" + rows)
