"""Usage: stream.py SECONDS. Writes a tar of distinct JPEGs of many sizes to standard output."""

import io
import sys
import tarfile
import time

import numpy as np
from PIL import Image


def draw(generator: np.random.Generator) -> bytes:
    noise = Image.fromarray(generator.integers(0, 256, (24, 24, 3), np.uint8))
    width, height = (int(side) for side in generator.lognormal(6, 0.6, 2))
    file = io.BytesIO()
    noise.resize((width, height)).save(file, "JPEG")
    return file.getvalue()


def main() -> None:
    generator = np.random.default_rng(0)
    drawings = [draw(generator) for _ in range(101)]
    end, number = time.monotonic() + float(sys.argv[1]), 0
    with open(sys.stdout.fileno(), "wb") as pipe, tarfile.open(fileobj=pipe, mode="w|") as tar:
        while time.monotonic() < end:
            content = drawings[number % len(drawings)] + b"%d" % number  # so none is recalled
            member = tarfile.TarInfo(f"n01440764_{number}.JPEG")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
            number += 1


if __name__ == "__main__":
    main()
