"""Jobs that need looking after. Usage: arrays.py hang|task OUT"""

import os
import signal
import sys
from pathlib import Path

import h5py

MODE, OUT = sys.argv[1], Path(sys.argv[2])


def hang():
    """Leaves SWMR data unflushed until SIGTERM, and sits out the other signals."""
    for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)
    file = h5py.File(OUT / "hung.h5", "w", libver="latest")
    rows = file.create_dataset("rows", (1000,), "f8", maxshape=(None,), chunks=(100,))
    file.swmr_mode = True
    rows[:] = 1
    while True:
        signal.pause()


def task():
    index = int(os.environ["SLURM_ARRAY_TASK_ID"])
    with h5py.File(OUT / f"row_{index}.h5", "w") as file:
        file["row"] = [index] * 10


{"hang": hang, "task": task}[MODE]()
