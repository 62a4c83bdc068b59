"""Leaves files whose guarded writers died, and judges what is salvaged from them.

At the last commit, "values" has 40 rows, each a multiple of the first. The writer then appends 20 more and
negates the first 10.
"""

import os
import signal
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np

WIDTH = 2048


def rows(start, stop):
    return np.arange(start + 1, stop + 1, dtype="f8")[:, None] * np.random.default_rng(1).random(WIDTH)


def go_on_and_die(values, rewrites=True):
    if isinstance(values, h5py.Dataset):
        values.resize(60, axis=0)
    values[40:60] = rows(40, 60)
    if rewrites:
        values[:10] = -rows(0, 10)
    os.kill(os.getpid(), signal.SIGKILL)


def write_hdf5(path, libver, rewrites=True, **options):
    file = h5py.File(path, "w", libver=libver, rdcc_nbytes=0, **options)
    values = file.create_dataset(
        "values", data=rows(0, 40), maxshape=(None, WIDTH), chunks=(2, WIDTH), compression="gzip"
    )
    values.attrs["units"] = "m"
    file["names"] = ["one", "two"]
    file["x"] = np.arange(WIDTH)
    file["x"].make_scale("x")
    values.dims[1].attach_scale(file["x"])
    file.flush()
    go_on_and_die(values, rewrites)


def write_netcdf(path):
    file = netCDF4.Dataset(path, "w")
    file.createDimension("time", None)
    file.createDimension("x", WIDTH)
    file.createDimension("name", 2)
    file.createVariable("x", "i8", ("x",))[:] = np.arange(WIDTH)
    file.createVariable("names", str, ("name",))[:] = np.array(["one", "two"], dtype=object)
    values = file.createVariable("values", "f8", ("time", "x"), zlib=True, chunksizes=(2, WIDTH))
    values.set_var_chunk_cache(1, 1, 1.0)
    values.units = "m"
    values[:40] = rows(0, 40)
    file.sync()
    go_on_and_die(values)


def write_small(path):
    file = h5py.File(path, "w", rdcc_nbytes=0)
    values = file.create_dataset("values", data=np.arange(1024), chunks=(64,))
    file.flush()
    for start in (0, 128, 100, 0):
        values[start : start + 64] = -1 - start
    os.kill(os.getpid(), signal.SIGKILL)


def write_closed(path):
    """As if the writer died between its last write and the removal of its log."""
    log = path.with_name(f".{path.name}.chunkwatch-log")
    with h5py.File(path, "w") as file:
        file["values"] = rows(0, 2)
        file.flush()
        os.link(log, f"{log}.kept")
        file["more"] = rows(0, 2)
    os.rename(f"{log}.kept", log)
    os.kill(os.getpid(), signal.SIGKILL)


def write(folder):
    writers = {
        "v0.h5": lambda path: write_hdf5(path, "earliest"),
        "v2.h5": lambda path: write_hdf5(path, ("v108", "v108")),
        "v3.h5": lambda path: write_hdf5(path, "latest"),
        "user-block.h5": lambda path: write_hdf5(path, "latest", userblock_size=1024),
        "appended.h5": lambda path: write_hdf5(path, "earliest", rewrites=False),
        "model.nc": write_netcdf,
        "closed.h5": write_closed,
        "small.h5": write_small,
    }
    for name, writer in writers.items():
        child = os.fork()
        if child == 0:
            writer(Path(folder, name))
        assert os.waitpid(child, 0)[1] == signal.SIGKILL


def restore(*paths):
    """Under the guard, an open restores the file first."""
    for path in paths:
        h5py.File(path, "r").close()


def is_commit(*paths):
    """Also opens and closes each file as a writer."""
    for path in paths:
        if path.endswith(".nc"):
            with netCDF4.Dataset(path, "a") as file:
                assert np.array_equal(file["values"][:], rows(0, 40)), path
                assert list(file["names"][:]) == ["one", "two"]
                assert (file["values"].units, file["values"].dimensions) == ("m", ("time", "x"))
        else:
            with h5py.File(path, "r+") as file:
                assert np.array_equal(file["values"][:], rows(0, 40)), path
                assert list(file["names"].asstr()) == ["one", "two"]
                assert (file["values"].attrs["units"], file["values"].dims[1][0].name) == ("m", "/x")


def has_later_rows(*paths):
    for path in paths:
        with h5py.File(path, "r") as file:
            assert np.array_equal(file["values"][40:58], rows(40, 58)), path


def update(path):
    with h5py.File(path, "r+") as file:
        file["values"][20] = 7


def plain(path):
    with h5py.File(path, "w") as file:
        file["values"] = np.arange(65536, dtype="i4")


def is_plain(path):
    with h5py.File(path, "r") as file:
        assert np.array_equal(file["values"][:], np.arange(65536))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
