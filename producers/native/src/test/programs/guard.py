"""Writers for the guard's tests. Usage: guard.py CASE [ARGUMENT]"""

import ctypes
import importlib
import os
import signal
import sys

import h5py
import numpy as np


def die(number=signal.SIGKILL):
    os.kill(os.getpid(), number)


def clock():
    """killer.c's, in milliseconds."""
    return ctypes.c_long.in_dll(ctypes.CDLL(None), "set_millis")


def virtual():
    with h5py.File("virtual.h5", "w") as file:
        layout = h5py.VirtualLayout((1,), "i4")
        layout[:] = h5py.VirtualSource(file.create_dataset("source", (1,), "i4"))
        file.create_virtual_dataset("d", layout)[0] = 1


def swmr():
    """Prints the files in the folder, before and after strings are written."""
    file = h5py.File("swmr.h5", "w", libver="latest")
    events = file.create_dataset("d", (2,), "i4", compression="gzip")
    names = file.create_dataset("names", (2,), h5py.string_dtype())
    file.swmr_mode = True
    events[0] = 1
    print(len(os.listdir()))
    names[0] = "a"
    file.flush()
    print(len(os.listdir()))


def netcdf():
    """Writes 10 records of a and b, level by level, and of `never` none. Dies in the next record, or by SIGTERM."""
    clock().value = 1
    version, names, number = sys.argv[2], sys.argv[3].split(), int(sys.argv[4])
    file = importlib.import_module("netCDF4").Dataset("model.nc", "w", format=version)
    file.createDimension("time", None)
    file.createDimension("level", 3)
    variables = {name: file.createVariable(name, "i4", ("time", "level")) for name in names}
    for record in range(11):
        for name, level in np.ndindex(2, 3):
            clock().value += 20
            if record == 10 and (number == signal.SIGTERM or (name, level) == (1, 2)):
                die(number)
            variables["ab"[name]][record, level] = 1


def netcdf3_closed():
    clock().value = 1
    with importlib.import_module("netCDF4").Dataset(sys.argv[2], "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("time", None)
        variable = file.createVariable("a", "i4", ("time",))
        for record in (*range(5), 4):
            clock().value += 1000
            variable[record] = record


def print_netcdf():
    with importlib.import_module("netCDF4").Dataset("model.nc") as file:
        print(len(file.dimensions["time"]), file["b"][:].count() // 3 == len(file["b"]))


def two_libraries():
    """The other HDF5 hands out the same ids."""
    assert ctypes.CDLL(sys.argv[2]).main(3, (ctypes.c_char_p * 3)(b"rows", b"plain", b"close")) == 0
    with h5py.File("own.h5", "w") as own:
        own.create_dataset("d", data=[1], compression="gzip")


def extending_ahead():
    with h5py.File("ahead.h5", "w") as file:
        datasets = [file.create_dataset(name, (1,), "i4", maxshape=(None,)) for name in "ab"]
        for row in range(20):
            for dataset in datasets:
                clock().value += 20
                dataset[row] = 1
                dataset.resize((row + 2,))


def checkpoint():
    """Leaves a checkpoint of ones, and is killed while it overwrites that with twos."""
    name = sys.argv[2]
    with h5py.File(name, "w", libver="latest") as file:
        for field in "abc":
            file[field] = np.ones(50_000)
    file = h5py.File(name, "r+")
    file["a"][:] = 2
    file["later"] = np.full(20_000, 3.0)
    if sys.argv[3:] == ["rename"]:
        os.rename(name, "renamed.h5")
    die(signal.SIGSTOP if sys.argv[3:] == ["stop"] else signal.SIGKILL)


def snapshots():
    """h5py links each dataset after writing it. The attributes are all that the job writes for two intervals."""
    clock().value = 1
    file = h5py.File("snapshots.h5", "w")
    for name in "abc":
        file[name] = np.ones(3)
    for number in range(10 if sys.argv[2] == "9" else 0):
        clock().value += 50
        file.attrs[f"loss{number}"] = number
    die(int(sys.argv[2]))


def print_snapshots():
    with h5py.File("snapshots.h5") as file:
        print(*file, len(file.attrs))


def print_checkpoint():
    with h5py.File(sys.argv[2], *sys.argv[3:]) as file:
        print(*(f"{name}={file[name][:].max():g}" for name in file))


globals()[sys.argv[1]]()
