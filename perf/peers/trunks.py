"""VGG1 in each peer, in fp32. Each takes ready tensors, so only heed pays for decoding."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
import torch._inductor.config
from cold import open_ncnn, open_onnxruntime, open_openvino, run_ncnn
from common import Vgg
from numpy.typing import NDArray
from torch import nn

Array = NDArray[np.float32]
Trunk = Callable[[Array], Array]  # (N, 3, 224, 224) to (N, 512, 7, 7)


def export_onnx(network: nn.Module, path: Path) -> None:
    torch.onnx.export(
        network,
        (torch.zeros(1, 3, 224, 224),),
        path,
        input_names=["x"],
        dynamic_axes={"x": {0: "batch"}},
        dynamo=False,
    )


def export_ncnn(network: nn.Sequential, stem: Path) -> None:
    """ncnn's text graph and raw weights. Each ReLU is fused into the layer before it."""
    layers = [m for m in network if isinstance(m, nn.Conv2d | nn.MaxPool2d | nn.Linear)]
    lines = ["7767517", f"{len(layers) + 1} {len(layers) + 1}", "Input input 0 1 b0"]
    with stem.with_suffix(".bin").open("wb") as weights:
        for index, layer in enumerate(layers):
            ends = f"l{index} 1 1 b{index} {'out' if layer is layers[-1] else f'b{index + 1}'}"
            if isinstance(layer, nn.MaxPool2d):
                lines.append(f"Pooling {ends} 0=0 1=2 2=2")
                continue
            count, size = len(layer.weight), layer.weight.numel()
            if isinstance(layer, nn.Conv2d):
                lines.append(f"Convolution {ends} 0={count} 1=3 4=1 5=1 6={size} 9=1")
            else:
                lines.append(f"InnerProduct {ends} 0={count} 1=1 2={size} 9={int(count > 1000)}")
            weights.write(bytes(4))  # the tag for float32
            for part in layer.parameters():
                weights.write(part.contiguous().numpy().tobytes())
    stem.with_suffix(".param").write_text("\n".join(lines) + "\n")


def export_models(vgg: Vgg, folder: Path) -> None:
    """The trunk for throughput, and the whole network for a cold start."""
    trunk = nn.Sequential(*vgg.trunk.children())
    for name, network in {
        "trunk": trunk,
        "whole": trunk + nn.Sequential(nn.Flatten()) + vgg.head,
    }.items():
        if not (folder / f"{name}.param").exists():
            export_onnx(network.eval(), folder / f"{name}.onnx")
            export_ncnn(network, folder / name)


def in_batches(run: Trunk, size: int) -> Trunk:
    return lambda images: np.concatenate(
        [run(images[i : i + size]) for i in range(0, len(images), size)]
    )


def an_image_per_thread(run: Trunk, threads: int) -> Trunk:
    pool = ThreadPoolExecutor(threads)
    return lambda images: np.concatenate(list(pool.map(run, images[:, None])))


def pytorch(module: Callable[[torch.Tensor], torch.Tensor], images: Array) -> Array:
    with torch.no_grad():
        return module(
            torch.from_numpy(images).contiguous(memory_format=torch.channels_last)
        ).numpy()


def onnxruntime(folder: Path, threads: int) -> Trunk:
    session = open_onnxruntime(folder / "trunk.onnx", threads)
    return lambda images: np.asarray(session.run(None, {"x": images})[0])


def openvino(folder: Path, threads: int, streams: int) -> Trunk:
    model = open_openvino(folder / "trunk.onnx", threads, streams)
    return lambda images: np.asarray(model.create_infer_request().infer(images)[0])


kept_ncnn = cache(open_ncnn)


def ncnn_one(folder: Path, threads: int, images: Array) -> Array:
    return run_ncnn(kept_ncnn(folder / "trunk", threads), images[0])[None]


def ncnn_processes(folder: Path, threads: int) -> Trunk:
    """ncnn holds Python's lock, so an image per thread takes a process each."""
    pool = ProcessPoolExecutor(threads, multiprocessing.get_context("spawn"))
    return lambda images: np.concatenate(
        list(pool.map(partial(ncnn_one, folder, 1), images[:, None]))
    )


def configurations(vgg: Vgg, folder: Path, threads: int) -> Iterator[tuple[str, str, Trunk]]:
    """The peer, the configuration, and its function."""
    torch._inductor.config.freezing = True
    compiled = torch.compile(vgg.trunk, dynamic=False)
    for batch in (1, 8):
        yield (
            "PyTorch",
            f"channels-last, batch {batch}",
            in_batches(partial(pytorch, vgg.trunk), batch),
        )
        yield (
            "torch.compile",
            f"frozen, batch {batch}",
            in_batches(partial(pytorch, compiled), batch),
        )
        yield "ONNX Runtime", f"batch {batch}", in_batches(onnxruntime(folder, threads), batch)
        yield "OpenVINO", f"batch {batch}", in_batches(openvino(folder, threads, 1), batch)
    each = "an image per thread"
    yield "ONNX Runtime", each, an_image_per_thread(onnxruntime(folder, 1), threads)
    yield "OpenVINO", each, an_image_per_thread(openvino(folder, threads, threads), threads)
    yield "ncnn", "all threads on one image", in_batches(partial(ncnn_one, folder, threads), 1)
    yield "ncnn", each, ncnn_processes(folder, threads)
