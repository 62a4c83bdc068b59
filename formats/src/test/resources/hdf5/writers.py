"""Writers that do not finish, or that write much. Usage: writers.py KIND FILE [CHUNKS]."""

import itertools
import os
import signal
import sys

import h5py
import numpy as np


def live(path):
    """Appends to two kinds of index and flushes, until it is killed. Prints where a finished chunk lies."""
    f = h5py.File(path, "w", libver="latest")
    shapes = {"array": (None, 8), "tree": (None, None)}
    datasets = [f.create_dataset(n, (0, 8), "i8", chunks=(2, 8), maxshape=m, compression=1) for n, m in shapes.items()]
    settled = f.create_dataset("settled", data=np.arange(100), chunks=(100,), compression=1)
    f.swmr_mode = True
    print("ready", settled.id.get_chunk_info(0).byte_offset, flush=True)
    for rows in itertools.count(1):
        for dataset in datasets:
            dataset.resize(rows, axis=0)
            dataset[-1] = rows
            dataset.flush()


def killed(path, flush):
    f = h5py.File(path, "w")
    f.create_dataset("data", data=np.arange(4000), chunks=(1000,), maxshape=(None,))
    if flush:
        f.flush()
    f["more"] = np.arange(100_000)
    os.kill(os.getpid(), signal.SIGKILL)


def interleaved(path, chunks):
    """Two datasets written in turn, so that no chunk lies next to another of its own dataset."""
    with h5py.File(path, "w", libver="latest") as f:
        pair = [f.create_dataset(name, (chunks // 2,), "i8", chunks=(1,), maxshape=(None,)).id for name in "ab"]
        for i in range(chunks):
            pair[i % 2].write_direct_chunk((i // 2,), bytes(8))


if __name__ == "__main__":
    kind, file = sys.argv[1:3]
    if kind == "live":
        live(file)
    elif kind == "interleaved":
        interleaved(file, int(sys.argv[3]))
    else:
        killed(file, flush=kind == "flushed")
