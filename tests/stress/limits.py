"""Usage: limits.py FOLDER. Gives heed an input past each limit under a cap of 2 GiB, and checks
that it is refused within a second, with its cause."""

import io
import json
import os
import resource
import struct
import subprocess
import sys
import tarfile
import time
import zipfile
import zlib
from pathlib import Path

from PIL import Image

MIB = 1 << 20
MEMBER = "n01440764_a.JPEG"


def encode(form: str, **options: bool) -> bytes:
    file = io.BytesIO()
    Image.new("RGB", (16, 16)).save(file, form, **options)
    return file.getvalue()


def write(name: str, start: bytes, size: int = 0) -> str:
    """The rest, up to `size`, is zeros that take no room on the disk."""
    Path(name).write_bytes(start)
    os.truncate(name, max(size, len(start)))
    return name


def header(name: str, size: int, kind: bytes = tarfile.REGTYPE) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def tar_of(name: str, content: bytes) -> bytes:
    return header(name, len(content)) + content + bytes(-len(content) % 512 + 1024)


def huge_jpeg() -> bytes:
    file = encode("JPEG")
    at = file.index(b"\xff\xc0") + 5
    return file[:at] + struct.pack(">2H", 11000, 11000) + file[at + 4 :]


def huge_png() -> bytes:
    file = encode("PNG")
    chunk = b"IHDR" + struct.pack(">2I", 100000, 100000) + file[24:29]
    return file[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + file[33:]


def endless_jpeg() -> bytes:
    file = encode("JPEG", progressive=True)
    return file[:-2] + file[file.rindex(b"\xff\xda") : -2] * 100000 + file[-2:]


def nested_tar() -> bytes:
    content = tar_of(MEMBER, encode("JPEG"))
    for _ in range(8):
        content = tar_of("inner.tar", content)
    return content


def zeros_in_gzip(size: int) -> bytes:
    block = zlib.compress(bytes(MIB), wbits=31)
    end = zlib.compress(bytes(1024), wbits=31)
    return zlib.compress(header(MEMBER, size), wbits=31) + block * (size // MIB) + end


def zeros_in_zip(size: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MEMBER, bytes(size))
    return file.getvalue()


def vast_dbm() -> bytes:
    layout = {"image": [20, 20], "layers": [{"size": 10**9, "field": 0}], "classes": 0}
    metadata = {"format": "heed-dbm", "version": "1", "layout": json.dumps(layout)}
    text = json.dumps({"__metadata__": metadata}).encode()
    return struct.pack("<Q", len(text)) + text


def cases() -> list[tuple[str, str, str]]:
    """A command, the file that follows it, and the cause that it must give."""
    image = write(MEMBER, encode("JPEG"))
    subprocess.run(["heed", "extract", image, "--out", "cache"], capture_output=True, check=True)
    extract, dbm = "extract --out out", "dbm train --out out --data"
    sets = "train --train cache --out out --sets"
    many = "set,classes\n" + "".join(f"{number},n01440764\n" for number in range(10001))
    pax = header("pax", 1024 * MIB, tarfile.XHDTYPE)
    return [
        (extract, write("jpeg.tar", tar_of(MEMBER, huge_jpeg())), "120 megapixels"),
        ("classify", write("huge.png", huge_png()), "120 megapixels"),
        ("classify", write("scans.jpg", endless_jpeg()), "100 progressive scans"),
        ("classify", write("large.jpg", encode("JPEG"), 4096 * MIB), "256 MiB"),
        (extract, write("large.tar", header(MEMBER, 4096 * MIB), 4097 * MIB), "256 MiB"),
        (extract, write("large.tgz", zeros_in_gzip(257 * MIB)), "256 MiB"),
        (extract, write("vast.tgz", zeros_in_gzip(16384 * MIB)), "256 MiB"),
        (extract, write("large.zip", zeros_in_zip(257 * MIB)), "256 MiB"),
        (extract, write("nested.tar", nested_tar()), "8 deep"),
        (extract, write("name.tar", tar_of("n" * 5000, b"")), "too long"),
        (extract, write("pax.tar", pax, 1025 * MIB), "too large"),
        (extract, write("cls.tar", tar_of("a.cls", b"0" * 2 * MIB)), "1 MiB"),
        (f"{extract} {image} --labels", write("labels.csv", b"a,0", 4096 * MIB), "64 MiB"),
        ("run", write("study.ini", b"out = a", 4096 * MIB), "64 MiB"),
        ("report --out out", "/dev/zero", "64 MiB"),
        (sets, write("many.csv", many.encode()), "10000 sets"),
        (sets, write("long.csv", b"set,classes\n" + b"a" * MIB + b",tench"), "too long"),
        (
            f"classify {image} --model",
            write("header.safetensors", struct.pack("<Q", 1000 * MIB) + b"{", 1024 * MIB),
            "16 MiB",
        ),
        (
            f"classify {image} --gain",
            write("header.npy", b"\x93NUMPY\2\0" + struct.pack("<I", 1000 * MIB), 1024 * MIB),
            "4 KiB",
        ),
        (dbm, write("vast.idx", struct.pack(">4I", 0x803, 2**31, 28, 28)), "1 GiB"),
        ("dbm evaluate --data shapes", write("vast.safetensors", vast_dbm()), "units"),
    ]


def is_refused(command: str, file: str, cause: str) -> bool:
    subprocess.run(["rm", "-rf", "out"], check=True)
    began = time.monotonic()
    words = ["heed", *command.split(), file, "--threads", "2"]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - began
    named = file in result.stderr and cause in result.stderr
    refused = result.returncode == 1 and named and seconds < 1
    print(f"{seconds:.2f} s  {file}: {cause}" + ("" if refused else f"  FAILED: {result.stderr}"))
    return refused


def main() -> None:
    os.chdir(sys.argv[1])
    inputs = cases()
    resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))
    sys.exit(sum(not is_refused(*case) for case in inputs))


if __name__ == "__main__":
    main()
