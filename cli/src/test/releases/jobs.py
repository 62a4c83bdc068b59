"""Usage: jobs.py NAME. The jobs whose traces make.sh packs. Each writes to out/NAME."""

import os
import signal
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import zarr

VALUES = np.arange(64 * 64, dtype="<i4").reshape(64, 64) % 251


def write_and_close(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("values", data=VALUES, chunks=(16, 64))


def write_and_die(path):
    """Dies before any metadata is flushed, so only the history knows where the chunks lie."""
    file = h5py.File(path, "w", libver="latest", rdcc_nbytes=0)
    file.create_dataset("values", data=VALUES, chunks=(16, 64))
    os.kill(os.getpid(), signal.SIGKILL)


def main(name):
    out = Path("out", name)
    out.mkdir()
    if name != "killed":
        write_and_close(out / "closed.h5")
    if name == "healthy":
        zarr.array(VALUES, chunks=(16, 64), compressor=None, store=str(out / "store.zarr"))
        return
    while name == "interrupted" and not Path("go").exists():
        time.sleep(0.1)
    write_and_die(out / "open.h5")


if __name__ == "__main__":
    main(sys.argv[1])
