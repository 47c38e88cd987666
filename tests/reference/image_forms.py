"""A small image in each form that heed reads, and beside each file the pixels that Pillow gives."""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, PngImagePlugin

WIDTH, HEIGHT = 37, 21
ORIENTATION = 0x0112
GENERATOR = np.random.default_rng(1)

Forms = Iterator[tuple[str, bytes]]


def as_seen(image: Image.Image) -> Image.Image:
    """Upright, and on white. Pillow clips 16-bit grey, so that is narrowed as its colour is."""
    rounded = image.format == "PPM"
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        wide = np.asarray(image)
        image = Image.fromarray((np.rint(wide / 257) if rounded else wide >> 8).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def samples(channels: int, top: int = 255) -> NDArray[Any]:
    kind = np.uint8 if top < 256 else np.uint16
    return GENERATOR.integers(0, top + 1, (HEIGHT, WIDTH, channels)).astype(kind).squeeze()


def noise(mode: str) -> Image.Image:
    if mode == "P":
        return noise("RGB").quantize(40)
    if mode == "I;16":
        return Image.fromarray(samples(1, 65535))
    size = WIDTH * HEIGHT * Image.getmodebands(mode)
    return Image.frombytes(mode, (WIDTH, HEIGHT), GENERATOR.bytes(size))


def encode(image: Image.Image, form: str, **options: Any) -> bytes:
    file = BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def exif_of(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def png_of(values: NDArray[Any], colour_type: int) -> bytes:
    """16 bits a sample, which Pillow writes only for grey."""

    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + zlib.crc32(content).to_bytes(4)

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = struct.pack(">IIBB3x", WIDTH, HEIGHT, 16, colour_type)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def tiff_of(values: NDArray[Any], tiled: bool) -> bytes:
    """Big-endian RGB, in one strip or in one tile that is larger than the image."""
    if tiled:
        values = np.pad(values, ((0, 48 - HEIGHT), (0, 48 - WIDTH), (0, 0)))
    data = values.astype(values.dtype.newbyteorder(">")).tobytes()
    tags = {256: WIDTH, 257: HEIGHT, 258: 8 * values.itemsize, 259: 1, 262: 2, 277: 3}
    tags |= {322: 48, 323: 48, 324: 8, 325: len(data)} if tiled else {273: 8, 279: len(data)}
    entries = b"".join(struct.pack(">HHIH2x", tag, 3, 1, tags[tag]) for tag in sorted(tags))
    directory = struct.pack(">H", len(tags)) + entries + bytes(4)
    return b"MM\0*" + struct.pack(">I", 8 + len(data)) + data + directory


def bmp_of(bits: int, compression: int, table: bytes, data: bytes, height: int = HEIGHT) -> bytes:
    start = 54 + len(table)
    sizes = struct.pack("<IiiHHII16x", 40, WIDTH, height, 1, bits, compression, len(data))
    return b"BM" + struct.pack("<I4xI", start + len(data), start) + sizes + table + data


def pngs() -> Forms:
    for mode in ("RGBA", "LA", "I;16"):
        yield f"{mode.replace(';', '')}.png", encode(noise(mode), "PNG")
    yield "stored.png", encode(noise("RGB"), "PNG", compress_level=0)
    yield "opaque.png", encode(noise("RGB").convert("RGBA"), "PNG")
    yield "clear-palette.png", encode(noise("P"), "PNG", transparency=GENERATOR.bytes(40))
    for mode in ("RGB", "L"):
        image = noise(mode)
        yield f"keyed-{mode}.png", encode(image, "PNG", transparency=image.getpixel((3, 4)))
    yield "RGB16.png", png_of(samples(3, 65535), 2)
    yield "RGBA16.png", png_of(samples(4, 65535), 6)
    yield "black16.png", png_of(samples(3, 0), 2)


def turned() -> Forms:
    element, attribute = "<tiff:Orientation>6</tiff:Orientation>", '<a tiff:Orientation="8"/>'
    digits = exif_of(5).tobytes().hex()
    xmp, raw = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    xmp.add_itxt("XML:com.adobe.xmp", element, zip=True)
    raw.add_text("Raw profile type exif", f"\nexif\n 32\n{digits[:40]}\n{digits[40:]}\n", zip=True)
    yield "xmp.png", encode(noise("RGB"), "PNG", pnginfo=xmp)
    yield "raw-profile.png", encode(noise("RGB"), "PNG", pnginfo=raw)
    yield "exif-over-xmp.png", encode(noise("RGB"), "PNG", pnginfo=xmp, exif=exif_of(1))
    for form in ("JPEG", "WEBP"):
        options: dict[str, Any] = {"xmp": attribute.encode()}
        yield f"xmp.{form.lower()}", encode(noise("RGB"), form, **options)
        options["exif"] = exif_of(3)
        yield f"exif-over-xmp.{form.lower()}", encode(noise("RGB"), form, **options)
    for orientation in range(2, 9):
        options = {"exif": exif_of(orientation), "compression": "tiff_lzw"}
        yield f"turned-{orientation}.tif", encode(noise("RGB"), "TIFF", **options)


def tiffs() -> Forms:
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "RGBX", "CMYK", "I;16"):
        yield f"{mode.replace(';', '')}.tif", encode(noise(mode), "TIFF")
    for compression in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg"):
        yield f"{compression}.tif", encode(noise("RGB"), "TIFF", compression=compression)
    yield "YCbCr.tif", encode(noise("YCbCr"), "TIFF", compression="jpeg")
    yield "inverted.tif", encode(noise("L"), "TIFF", tiffinfo={262: 0})
    yield "fax.tif", encode(noise("1"), "TIFF", compression="group4")
    yield "big.tif", encode(noise("RGB"), "TIFF", big_tiff=True)
    yield "pages.tif", encode(noise("RGB"), "TIFF", save_all=True, append_images=[noise("L")])
    yield "tiled.tif", tiff_of(samples(3), tiled=True)
    yield "RGB16.tif", tiff_of(samples(3, 65535), tiled=False)


def bmps() -> Forms:
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield f"{mode}.bmp", encode(noise(mode), "BMP")
    runs = b"".join(bytes([30, y, WIDTH - 30, 255 - y, 0, 0]) for y in range(HEIGHT)) + b"\0\1"
    yield "runs.bmp", bmp_of(8, 1, GENERATOR.bytes(1024), runs)
    yield "top-down.bmp", bmp_of(24, 0, b"", GENERATOR.bytes(112 * HEIGHT), -HEIGHT)
    yield "padded.bmp", bmp_of(32, 0, b"", np.pad(samples(3), ((0, 0), (0, 0), (0, 1))).tobytes())
    yield "555.bmp", bmp_of(16, 0, b"", GENERATOR.bytes(76 * HEIGHT))
    masks = struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000) + bytes(52)
    clear = bmp_of(32, 3, masks, samples(4).tobytes())
    yield "clear.bmp", clear[:14] + struct.pack("<I", 108) + clear[18:]  # the header has the masks
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    yield "565.bmp", bmp_of(16, 3, masks, GENERATOR.bytes(76 * HEIGHT))


def webps_and_gifs() -> Forms:
    for mode in ("RGB", "RGBA"):
        yield f"lossy-{mode}.webp", encode(noise(mode), "WEBP")
        yield f"lossless-{mode}.webp", encode(noise(mode), "WEBP", lossless=True)
    inset = Image.new("RGBA", (WIDTH + 20, HEIGHT + 9))
    inset.paste(noise("RGBA"), (8, 4))
    for name, first in {"frames": noise("RGB"), "inset": inset}.items():
        later = [first.rotate(180)]
        yield f"{name}.webp", encode(first, "WEBP", save_all=True, append_images=later)
    yield "plain.gif", encode(noise("P"), "GIF", interlace=False)
    yield "clear.gif", encode(noise("P"), "GIF", transparency=3)
    yield "frames.gif", encode(noise("P"), "GIF", save_all=True, append_images=[noise("P")])
    for name, options in {"inset": {}, "clear-inset": {"transparency": 3}}.items():
        file = encode(noise("P"), "GIF", **options)
        file = file[:6] + struct.pack("<HH", WIDTH + 9, HEIGHT + 4) + file[10:]
        corner = b"," + struct.pack("<4H", 0, 0, WIDTH, HEIGHT)
        yield f"{name}.gif", file.replace(corner, b"," + struct.pack("<4H", 5, 2, WIDTH, HEIGHT))


def pnms() -> Forms:
    for mode, suffix in {"1": "pbm", "L": "pgm", "RGB": "ppm", "I;16": "16.pgm"}.items():
        yield f"raw.{suffix}", encode(noise(mode), "PPM")
    size = f"\n# a comment\n# and another\n{WIDTH} {HEIGHT}\n"
    for magic, channels, top in (("P1", 1, 1), ("P2", 1, 100), ("P3", 3, 255)):
        text = " ".join(map(str, samples(channels, top).flat))
        yield f"{magic}.pnm", f"{magic}{size}{top if top > 1 else ''}\n{text}\n".encode()
    for top in (15, 100, 4095):
        data = samples(1, top).astype("u1" if top < 256 else ">u2").tobytes()
        yield f"to-{top}.pgm", f"P5{size}{top}\n".encode() + data
    for top in (1023, 65535):
        data = samples(3, top).astype(">u2").tobytes()
        yield f"to-{top}.ppm", f"P6{size}{top}\n".encode() + data


def readable() -> Forms:
    yield "progressive.jpg", encode(noise("RGB"), "JPEG", progressive=True)
    for family in (pngs, turned, tiffs, bmps, webps_and_gifs, pnms):
        yield from family()


def unreadable() -> Forms:
    for form, suffix in {"PNG": "png", "TIFF": "tif", "PPM": "pgm"}.items():
        yield f"dim.{suffix}", encode(Image.fromarray(samples(1, 1020)), form)
    yield "float.tif", encode(noise("L").convert("F"), "TIFF")
    yield "32-bit.tif", encode(noise("L").convert("I"), "TIFF", big_tiff=True)
    yield "signed.tif", encode(noise("I;16"), "TIFF", tiffinfo={339: 2})
    yield "lab.tif", encode(noise("LAB"), "TIFF")
    jpeg = encode(noise("RGB"), "JPEG")
    yield "12-bit.jpg", jpeg.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    yield "a.jp2", encode(noise("RGB"), "JPEG2000")
    yield "a.avif", encode(noise("RGB"), "AVIF")
    yield "huge.pgm", b"P5 20000 20000 255\n" + bytes(100)
    yield "huge.tif", encode(Image.new("1", (11000, 11000)), "TIFF", compression="group4")
    yield "huge.gif", b"GIF89a\xff\xff\xff\xff" + encode(noise("P"), "GIF")[10:]
    yield "pointer.png", b"version https://git-lfs.github.com/spec/v1\n"
