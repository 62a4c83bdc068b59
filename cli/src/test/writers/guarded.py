"""Appends compressed rows to rows.h5 and then ends in the way that its argument names."""

import os
import signal
import sys

import h5py
import numpy as np

WIDTH = 4096


def row(number: int) -> np.ndarray:
    return np.random.default_rng(number).integers(0, 1000, WIDTH)


def append(rows: h5py.Dataset, count: int) -> None:
    for number in range(len(rows), len(rows) + count):
        rows.resize(number + 1, axis=0)
        rows[number] = row(number)


def write(ending: str) -> None:
    with h5py.File("rows.h5", "a", rdcc_nbytes=0) as file:
        if "rows" not in file:
            file.create_dataset("rows", (0, WIDTH), "i8", maxshape=(None, WIDTH), chunks=(3, WIDTH), compression=1)
        append(file["rows"], 10)
        if ending == "close":
            return
        file.flush()
        # These rewrite the last flushed chunk, and go beyond it.
        append(file["rows"], 30)
        if ending == "kill-run":
            os.kill(os.getppid(), signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)


def count(path: str) -> None:
    rows = h5py.File(path)["rows"][:]
    assert all((values == row(number)).all() for number, values in enumerate(rows))
    print(len(rows))


if __name__ == "__main__":
    count(sys.argv[2]) if sys.argv[1] == "count" else write(sys.argv[1])
