"""Small writers for the gate. Usage: outputs.py ACTION PATH [ACTION PATH]..."""

import os
import signal
import sys

import h5py
import numpy as np


def good(path):
    with h5py.File(path, "w") as file:
        file["x"] = np.random.rand(1000)


def add(path):
    with h5py.File(path, "a") as file:
        file["y"] = np.random.rand(1000)


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def killed(path):
    file = h5py.File(path, "w", rdcc_nbytes=0)
    file.create_dataset("x", data=np.arange(40_000.0), chunks=(4000,))
    die(path)


def raising(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (40_000,), "f8", chunks=(4000,))[:8000] = 1
        raise RuntimeError("bad input")


def store(path, chunks=4):
    import zarr

    array = zarr.create_array(path, shape=(4, 100), chunks=(1, 100), dtype="f8")
    array[:chunks] = np.random.rand(chunks, 100)


def half_store(path):
    store(path, 2)
    die(path)


for action, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    globals()[action](target)
