"""Appends and flushes four rows a second until a file named "end" appears; then closes or dies."""

import os
import signal
import sys
import time
from pathlib import Path

import h5py
import numpy as np

WIDTH = 64


def main() -> None:
    folder, ending = Path(sys.argv[1]), sys.argv[2]
    random = np.random.default_rng()
    with h5py.File(folder / "rows.h5", "w") as file:
        rows = file.create_dataset("rows", (0, WIDTH), "f8", maxshape=(None, WIDTH), chunks=(1, WIDTH))
        print("writing", flush=True)
        while len(rows) == 0 or not (folder / "end").exists():
            rows.resize(len(rows) + 1, axis=0)
            rows[-1] = random.random(WIDTH)
            file.flush()
            time.sleep(0.25)
        print(rows.nbytes, "bytes", flush=True)
        if ending == "die":
            os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
