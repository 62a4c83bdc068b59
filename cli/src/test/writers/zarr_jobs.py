"""Zarr jobs for zarr-python 3. Usage: zarr_jobs.py SCENARIO FOLDER [ARGUMENT]"""

import fcntl
import multiprocessing
import os
import struct
import sys
from pathlib import Path

import numpy as np
import zarr

CELLS = struct.Struct("<2q")


def zipped(ending):
    import xarray

    store = zarr.storage.ZipStore("s.zip", mode="w")
    xarray.Dataset({"x": ("t", np.arange(1.0, 5000))}).to_zarr(store, consolidated=False)
    np.savez("other.npz", x=np.arange(10))
    if ending == "killed":
        os.kill(os.getpid(), 9)
    store.close()


def remote():
    zarr.create_array("local.zarr", data=np.arange(1, 5))
    zarr.create_array("memory://me:secret@bucket/s.zarr", data=np.arange(1, 5))


def count_by_zarr(cell, lock):
    array = zarr.open_array("renamed.zarr", mode="r+")
    for count in range(1, 41):
        with lock:
            array[cell] = count


def count_in_place(cell, lock):
    for _ in range(200):
        with open("in_place.zarr/c/0", "r+b") as chunk:
            fcntl.flock(chunk, fcntl.LOCK_EX)
            cells = list(CELLS.unpack(chunk.read()))
            cells[cell] += 1
            chunk.seek(0)
            chunk.write(CELLS.pack(*cells))


def race_in_place(cell, both_read):
    with open("in_place.zarr/c/0", "r+b") as chunk:
        cells = list(CELLS.unpack(chunk.read()))
        both_read.wait()
        cells[cell] = 7
        chunk.seek(0)
        chunk.write(CELLS.pack(*cells))


def in_two_processes(work, shared):
    workers = [multiprocessing.Process(target=work, args=(cell, shared)) for cell in (0, 1)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def updates(manner):
    multiprocessing.set_start_method("fork")
    renamed, in_place = (
        zarr.create_array(name, data=np.array([-1, -1]), compressors=None) for name in ("renamed.zarr", "in_place.zarr")
    )
    assert Path("in_place.zarr/c/0").stat().st_mtime_ns % 10**9 == 0
    if manner == "locked":
        in_two_processes(count_by_zarr, multiprocessing.Lock())
        in_two_processes(count_in_place, None)
        assert (renamed[:].tolist(), in_place[:].tolist()) == ([40, 40], [199, 199])
    else:
        in_two_processes(race_in_place, multiprocessing.Barrier(2))
        assert sorted(in_place[:]) == [-1, 7]


os.chdir(sys.argv[2])
globals()[sys.argv[1]](*sys.argv[3:])
