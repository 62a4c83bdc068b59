"""Appends compressed steps to steps.h5 until SIGTERM, or with "read" says what the file holds."""

import os
import signal
import sys

import h5py

STEPS = 200
WIDTH = 1000


def write() -> None:
    with h5py.File("steps.h5", "w") as file:
        field = file.create_dataset("field", (0, WIDTH), "f4", maxshape=(None, WIDTH), compression="gzip")
        for step in range(STEPS):
            field.resize(step + 1, axis=0)
            field[step] = step + 1
        os.kill(os.getpid(), signal.SIGTERM)
        signal.pause()


def read() -> None:
    with h5py.File("steps.h5") as file:
        right = sum((row == step + 1).all() for step, row in enumerate(file["field"]))
    print(f"Plain h5py opens the file, and reads {right} of its {STEPS} steps right.")


if __name__ == "__main__":
    read() if sys.argv[1:] == ["read"] else write()
