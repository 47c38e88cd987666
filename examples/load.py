"""Loads heed's features, gains and Deep Boltzmann Machines with NumPy and safetensors.

heed export val-cache --out val-arrays
python load.py val-arrays run rrf.safetensors
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

parser = argparse.ArgumentParser(description="Summarise features, gains and a DBM.")
parser.add_argument("arrays", type=Path, help="a folder from `heed export`")
parser.add_argument("run", type=Path, help="a folder from `heed train`")
parser.add_argument("machine", type=Path, help="a model from `heed dbm train`")
paths = parser.parse_args()

# (images, height, width, channels). Mapped, since all of ImageNet's would not fit in memory.
features = np.load(paths.arrays / "features.npy", mmap_mode="r")
labels = np.load(paths.arrays / "labels.npy")
print(f"features {features.shape}, of {len(np.unique(labels))} classes")

# A gain multiplies the features; one for each channel or each position broadcasts.
sample = features[:256]
for path in sorted((paths.run / "gains").glob("*.npy")):
    gain = np.load(path)
    kept = (gain * sample).sum() / sample.sum()
    print(f"gain {path.stem} {gain.shape} scales the features' sum by {kept:.3f}")

for name, tensor in sorted(load_file(paths.machine).items()):
    print(f"{name} {tensor.shape}, with a mean of {tensor.mean():.3f}")
