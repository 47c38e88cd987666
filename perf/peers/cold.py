"""Opens VGG16 in a peer. As a script, classifies one image from a fresh process.

Usage: cold.py PEER FOLDER IMAGE THREADS. Imports wait until they are needed, since they are part of
what is timed.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float32]
Handle = Any  # the peers ship no types


def open_onnxruntime(path: Path, threads: int) -> Handle:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(path, options)


def open_openvino(path: Path, threads: int, streams: int) -> Handle:
    import openvino

    core = openvino.Core()
    model = core.read_model(path)
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": streams,
    }
    return core.compile_model(model, "CPU", settings)


def open_ncnn(stem: Path, threads: int) -> Handle:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    for option in (
        "fp16_packed",
        "fp16_storage",
        "fp16_arithmetic",
        "bf16_storage",
        "vulkan_compute",
    ):
        setattr(net.opt, f"use_{option}", False)
    net.load_param(str(stem.with_suffix(".param")))
    net.load_model(str(stem.with_suffix(".bin")))
    return net


def run_ncnn(net: Handle, image: Array) -> Array:
    import ncnn

    image = np.ascontiguousarray(image)
    with net.create_extractor() as extractor:
        extractor.input("b0", ncnn.Mat(image))
        return np.array(extractor.extract("out")[1])


def prepare(path: str) -> Array:
    image = Image.open(path).convert("RGB")
    size = [256 * side // min(image.size) for side in image.size]
    left, top = (round((side - 224) / 2) for side in size)
    image = image.resize((size[0], size[1]), Image.Resampling.BILINEAR)
    pixels = np.asarray(image.crop((left, top, left + 224, top + 224))) / 255
    scaled = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.ascontiguousarray(scaled.transpose(2, 0, 1)[None], np.float32)


def logits(peer: str, folder: Path, image: Array, threads: int) -> Array:
    if peer == "ONNX Runtime":
        return np.asarray(open_onnxruntime(folder / "whole.onnx", threads).run(None, {"x": image}))
    if peer == "OpenVINO":
        return np.asarray(open_openvino(folder / "whole.onnx", threads, 1)(image)[0])
    if peer == "ncnn":
        return run_ncnn(open_ncnn(folder / "whole", threads), image[0])
    import torch
    from common import Vgg

    torch.set_num_threads(threads)
    vgg = Vgg()
    return np.asarray(vgg.head(vgg.trunk(torch.from_numpy(image)).flatten(1)))


if __name__ == "__main__":
    peer, folder, path, threads = sys.argv[1:]
    print(logits(peer, Path(folder), prepare(path), int(threads)).argmax())
