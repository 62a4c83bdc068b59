"""Files that the guard must leave alone, each named for its reason. Usage: guard.py CASE [ARGUMENT]"""

import ctypes
import importlib
import sys
import time

import h5py
import numpy as np


def obstacles():
    with h5py.File("filtered.h5", "w") as file:
        file.create_dataset("d", data=[1], fletcher32=True)
    with h5py.File("allocated.h5", "w") as file:
        file.create_dataset("unwritten", (4,), "i4", compression="gzip")
        file["d"] = [1]
    with h5py.File("strings.h5", "w") as file:
        file["d"] = np.array([(1, "a")], [("n", "i4"), ("s", h5py.string_dtype())])
    with h5py.File("copied.h5", "w") as file, h5py.File("filtered.h5") as source:
        source.copy("d", file)
        file["e"] = [1]
    with h5py.File("updated.h5", "w"):
        pass
    with h5py.File("updated.h5", "r+") as file:
        file["d"] = [1]
    with h5py.File("flushed.h5", "w") as file:
        file["d"] = [1]
        file.flush()
        file["e"] = [1]
    with h5py.File("virtual.h5", "w") as file:
        layout = h5py.VirtualLayout((1,), "i4")
        layout[:] = h5py.VirtualSource(file.create_dataset("source", (1,), "i4"))
        file.create_virtual_dataset("d", layout)[0] = 1
    with h5py.File("swmr-strings.h5", "w", libver="latest") as file:
        names = file.create_dataset("d", (2,), h5py.string_dtype())
        file.swmr_mode = True
        names[0] = "a"


def swmr_after_obstacles():
    with h5py.File("swmr.h5", "w", libver="latest") as file:
        file["title"] = "a string"
        events = file.create_dataset("d", (2,), "i4", compression="gzip")
        file.swmr_mode = True
        events[0] = 1


def netcdf():
    dataset = importlib.import_module("netCDF4").Dataset
    for name, version in ("uneven.nc", "NETCDF4"), ("classic.nc", "NETCDF3_CLASSIC"):
        with dataset(name, "w", format=version) as file:
            file.createDimension("time", None)
            written, _ = (file.createVariable(variable, "i4", ("time",)) for variable in "ab")
            for record in range(5):
                written[record] = record


def two_libraries():
    """The other HDF5 hands out the same ids, to a dataset without a filter."""
    assert ctypes.CDLL(sys.argv[2]).main(3, (ctypes.c_char_p * 3)(b"rows", b"plain", b"close")) == 0
    with h5py.File("gzip.h5", "w") as gzip, h5py.File("plain.h5", "w") as plain:
        gzip.create_dataset("d", data=[1], compression="gzip")
        plain["d"] = [1]


def extending_ahead():
    with h5py.File("ahead.h5", "w") as file:
        datasets = [file.create_dataset(name, (1,), "i4", maxshape=(None,)) for name in "ab"]
        for row in range(6):
            for dataset in datasets:
                time.sleep(0.002)
                dataset[row] = 1
                dataset.resize((row + 2,))


globals()[sys.argv[1]]()
