"""One of two tasks that meet through files, and so can run on different hosts. Usage: task.py OUT TASK"""

import os
import select
import signal
import sys
from pathlib import Path

import zarr
from faults import leave_open
from healthy import store, values

OUT, TASK = Path(sys.argv[1]), int(sys.argv[2])


def meet(name):
    (OUT / f"{name}.{TASK}").touch()
    while not (OUT / f"{name}.{1 - TASK}").exists():
        select.select([], [], [], 0.01)  # libfaketime breaks time.sleep


class MeetingStore(zarr.storage.LocalStore):
    async def set(self, key, value):
        meet("read")
        await super().set(key, value)


if TASK == 0:
    store(OUT / "shared_chunk.zarr")[:] = 1
    store(OUT / "in_turn.zarr")[:] = 1
meet("created")

zarr.open_array(MeetingStore(OUT / "shared_chunk.zarr"), mode="r+")[TASK] = values(TASK, 64)

for turn in range(4):
    if turn % 2 == TASK:
        store(OUT / "in_turn.zarr", "r+")[TASK] = values(turn, 64)
    meet(f"turn{turn}")

if TASK == 1:
    leave_open(OUT / "killed.h5")
    os.kill(os.getpid(), signal.SIGKILL)
