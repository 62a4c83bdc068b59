"""Writes, edits, damages and repairs files and stores. Usage: edits.py FOLDER STEP..."""

import ctypes
import os
import signal
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr

ROWS = (4, 4096)


def write():
    for name in "a.h5", "b.h5":
        with h5py.File(name, "w") as file:
            file.create_dataset("x", data=np.random.rand(*ROWS), chunks=(1, 4096))
    for name, kind in ("c.nc", "NETCDF4"), ("d.nc", "NETCDF3_CLASSIC"):
        with netCDF4.Dataset(name, "w", format=kind) as file:
            file.createDimension("t", 10_000)
            file.createVariable("x", "f8", ("t",))[:] = np.random.rand(10_000)
    data = np.random.rand(*ROWS)
    zarr.create_array("s.zarr", data=data, chunks=(1, 4096), compressors=None, overwrite=True)


def annotate():
    for name in "a.h5", "b.h5":
        with h5py.File(name, "r+") as file:
            file.attrs["licence"] = "CC-BY"
    for name in "c.nc", "d.nc":
        with netCDF4.Dataset(name, "a") as file:
            file.licence = "CC-BY"
    store = zarr.open_array("s.zarr", mode="r+")
    store.attrs["licence"] = "CC-BY"
    store[3] = np.random.rand(4096)


def extend():
    with h5py.File("a.h5", "r+") as file:
        file["more"] = np.random.rand(100)


def row_offset(name, row):
    with h5py.File(name, "r") as file:
        return file["x"].id.get_chunk_info(row).byte_offset


def rot():
    """Flips a bit of the second row as a disk would, with no new modification time."""
    for path, offset in ("a.h5", row_offset("a.h5", 1)), ("s.zarr/c/1/0", 0):
        was = os.stat(path)
        with open(path, "r+b") as file:
            byte = os.pread(file.fileno(), 1, offset)[0]
            os.pwrite(file.fileno(), bytes([byte ^ 1]), offset)
        os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def touch():
    for path in "a.h5", "s.zarr/c/1/0":
        Path(path).touch()


def repair():
    with h5py.File("a.h5", "r+") as file:
        file["x"][1] = np.random.rand(4096)
    zarr.open_array("s.zarr", mode="r+")[1] = np.random.rand(4096)


def purge():
    Path("s.zarr/c/0/0").unlink()


def empty():
    h5py.File("b.h5", "w").close()


def die():
    """Is killed between changes and their journal entries, which raw system calls stand for."""
    offset = row_offset("a.h5", 0)
    zarr.open_array("s.zarr", mode="r+")[2] = np.random.rand(4096)
    file = h5py.File("a.h5", "r+")
    file["more"] = np.random.rand(100)
    file.flush()
    pwrite, unlinkat = {"x86_64": (18, 263), "aarch64": (68, 35)}[os.uname().machine]
    call, long = ctypes.CDLL(None).syscall, ctypes.c_long
    assert call(long(pwrite), long(file.id.get_vfd_handle()), bytes(8), long(8), long(offset)) == 8
    assert call(long(unlinkat), long(0), os.fsencode(Path("s.zarr/c/3/0").resolve()), long(0)) == 0
    os.kill(os.getpid(), signal.SIGKILL)


def reopen():
    h5py.File("a.h5", "r+").close()


os.chdir(sys.argv[1])
for step in sys.argv[2:]:
    globals()[step]()
