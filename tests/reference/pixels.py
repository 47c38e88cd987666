"""Pillow's pixels for made-up images of awkward sizes and orientations, and for real formats."""

from pathlib import Path

import numpy as np
from common import SHARED, answer, crop, save, squash
from image_forms import as_seen, readable, unreadable
from PIL import Image

SIZES = [(20, 17), (1, 300), (224, 224), (256, 257), (259, 256), (448, 336), (1203, 2001)]
EXIF_ORIENTATION = 0x0112
UNREADABLE = {"precision12.jpg"}


def made_up_images() -> list[Path]:
    generator = np.random.default_rng(0)

    def noise(width: int, height: int) -> Image.Image:
        return Image.fromarray(generator.integers(0, 256, (height, width, 3), dtype=np.uint8))

    paths = []
    for width, height in SIZES:
        paths.append(answer(f"images/{width}x{height}.png"))
        noise(width, height).save(paths[-1])
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[EXIF_ORIENTATION] = orientation
        for suffix in ("jpg", "png"):
            paths.append(answer(f"images/turned-{orientation}.{suffix}"))
            noise(301, 270).save(paths[-1], exif=exif)
    return paths


def record(name: str, paths: list[Path]) -> None:
    answer(f"{name}.txt").write_text("".join(f"{path.resolve()}\n" for path in paths))
    images = [as_seen(Image.open(path)) for path in paths]
    save(f"{name}.npy", [[resize(image) for resize in (crop, squash)] for image in images])


def record_forms() -> None:
    for name, content in readable():
        answer(f"forms/{name}").write_bytes(content)
        save(f"forms-seen/{name}.npy", np.asarray(as_seen(Image.open(answer(f"forms/{name}")))))
    for name, content in unreadable():
        answer(f"unreadable/{name}").write_bytes(content)


if __name__ == "__main__":
    record("made-up", made_up_images())
    record_forms()
    if SHARED.exists():
        files = sorted((SHARED / "formats").glob("*.*g"))
        record("formats", [path for path in files if path.name not in UNREADABLE])
