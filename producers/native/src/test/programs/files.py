"""HDF5 and NetCDF scenarios. Usage: files.py SCENARIO"""

import os
import subprocess
import sys

import h5py
import numpy as np


def two_datasets():
    """Only `a` is flushed, and through another id than the one it was written by."""
    file = h5py.File("t.h5", "w", libver="latest")
    for name in "ab":
        file.create_dataset(name, shape=(1000,), chunks=(100,), dtype="<i8")
    file.swmr_mode = True
    os.chdir("/")
    file["a"][:100] = 1
    file["b"][:30] = 2
    file["a"][100:200] = 3
    file["a"].flush()
    os._exit(0)


def no_close():
    global file
    file = h5py.File("t.h5", "w", userblock_size=1024)
    file["x"] = np.arange(1000)
    subprocess.run(["true"], check=True)
    if os.fork() == 0:
        os._exit(0)
    os.wait()


def locked_out():
    """A second process empties the file, and only then finds it locked."""
    with h5py.File("t.h5", "w") as file:
        file["x"] = np.arange(1000)
    with h5py.File("t.h5", "r"):
        second = subprocess.run([sys.executable, "-c", "import h5py; h5py.File('t.h5', 'w')"], capture_output=True)
    assert b"lock" in second.stderr and os.path.getsize("t.h5") == 0


def damaged():
    """Prints the errors of reading bad chunks, and of a read that is merely wrong."""
    with h5py.File("t.h5", "w") as file:
        file.create_dataset("g/zipped", data=np.arange(1000), chunks=(500,), compression="gzip")
        file.create_dataset("summed", data=np.arange(1000), chunks=(500,), fletcher32=True)
        offsets = [file[name].id.get_chunk_info(1).byte_offset for name in ("g/zipped", "summed")]
    with open("t.h5", "r+b") as raw:
        for offset in offsets:
            raw.seek(offset + 20)
            raw.write(b"damage")
    with h5py.File("t.h5", "r") as file:
        for name, kind in (("g/zipped", "<i8"), ("summed", "<i8"), ("summed", "S3")):
            try:
                file[name].read_direct(np.empty(1000, kind))
            except (OSError, TypeError) as error:
                print(error)


def netcdf():
    import netCDF4

    for kind in ("NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"):
        with netCDF4.Dataset(kind, "w", format=kind) as file:
            file.createDimension("t")
            file.createVariable("v", "f8", "t")[:] = np.arange(5000)
    file = netCDF4.Dataset("NETCDF3_CLASSIC", "a")
    file["v"][5000:] = np.arange(5000)
    os._exit(0)


def two_libraries():
    """Loads Debian's HDF5 beside this Python's own, and has both hand out the same ids."""
    import ctypes

    other = ctypes.CDLL(sys.argv[2])
    file = h5py.File("t.h5", "w")
    file["x"] = np.arange(10)
    assert other.main(3, (ctypes.c_char_p * 3)(b"", b"plain", b"close")) == 0
    file["y"] = np.arange(20)
    file.close()


globals()[sys.argv[1]]()
