"""Makes files that have lost values, and shows how the libraries read what salvage made of them.

write: makes the wrecks in the current folder, and healthy files under like/.
judge: opens each out/NAME with its library's defaults, and prints what it finds as JSON.
"""

import json
import os
import sys
import warnings
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pandas as pd
import xarray

ROWS = np.random.default_rng(1).random((30, 1000), "f4") + 1


def damage(source, name, *, cut=None, zero=(0, 0)):
    data = bytearray(Path("like", source).read_bytes())
    start, stop, _ = slice(*zero).indices(len(data))
    data[start:stop] = bytes(stop - start)
    Path(name).write_bytes(data[:cut])


def reused():
    with netCDF4.Dataset("reused.nc", "w") as file:
        file.createDimension("x", 8192)
        for name in ["old", "kept"]:
            file.createVariable(name, "f8", ["x"], chunksizes=[1024])[:] = 1.1
    file = h5py.File("reused.nc", "a", rdcc_nbytes=0)
    del file["old"]
    file.create_dataset("new", data=np.full(8192, 2.2), chunks=(1024,))
    os._exit(0)


def markers():
    file = netCDF4.Dataset("markers.nc", "w")
    file.createDimension("time", None)
    file.createDimension("x", 1000)
    file.createVariable("field", "f4", ["time", "x"], zlib=True, chunk_cache=1)
    file.createVariable("count", "i8", ["time"])[:10] = 2**60 + np.arange(10)
    file.createVariable("level", "i2", ["time"]).missing_value = np.int16(-999)
    file["level"][:10] = 7
    file.createVariable("flag", "i1", ["time"]).setncattr("dtype", "bool")
    file["flag"][:10] = 0
    for step, row in enumerate(ROWS):
        file["field"][step] = row
        if step == 19:
            file.sync()
    os._exit(0)


def zeros():
    with netCDF4.Dataset("like/classic.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("time", None)
        file.createDimension("x", 1000)
        file.createVariable("fixed", "f4", ["x"])[:] = ROWS[0]
        file.createVariable("a", "f4", ["time", "x"])[:] = ROWS
    damage("classic.nc", "tail.nc", zero=(-10000, None))
    damage("classic.nc", "block.nc", zero=(40960, 45056))
    with h5py.File("like/plain.h5", "w") as file:
        file["a"] = ROWS
        file["small"] = ROWS[0, :600]
    damage("plain.h5", "tail.h5", zero=(-10000, None))


def indexes():
    with h5py.File("like/packed.h5", "w") as file:
        for name in "ab":
            file.create_dataset(name, data=ROWS + (name == "b"), chunks=(1, 1000), compression=1)
        header = h5py.h5o.get_info(file["a"].id).addr
        fourth = file["a"].id.get_chunk_info(3).byte_offset
    data = Path("like/packed.h5").read_bytes()
    index = data.index(b"TREE\x01")
    damage("packed.h5", "index.h5", zero=(index, index + 512))
    damage("packed.h5", "chunks.h5", zero=(index, fourth))
    damage("packed.h5", "header.h5", zero=(header, header + 64))


def frames():
    frame = pd.DataFrame({"a": ROWS.ravel(), "n": np.arange(30000)})
    frame.to_hdf("like/fixed.h5", key="df")
    frame.to_hdf("like/table.h5", key="df", format="table", index=False)
    with h5py.File("like/fixed.h5") as file:
        block, labels = (h5py.h5o.get_info(file[f"df/{name}"].id).addr for name in ["block1_values", "block0_items"])
    damage("fixed.h5", "block.h5", cut=block)
    damage("fixed.h5", "labels.h5", zero=(labels, labels + 64))
    damage("table.h5", "table.h5", cut=300000)


def write():
    for folder in ["like", "out"]:
        Path(folder).mkdir()
    for writer in [reused, markers, zeros, indexes, frames]:
        child = os.fork()
        if child == 0:
            writer()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0, writer


def judge():
    found = {}
    with xarray.open_dataset("out/markers.nc") as data:
        data.to_netcdf("again.nc")
        found["markers.nc"] = (
            f"{data['count'].values[9] - 2**60} {data['count'].dtype}, {int(data.level.count())} levels"
        )
    for name in ["index.h5", "chunks.h5", "header.h5"]:
        with h5py.File(f"out/{name}") as file:
            found[name] = f"{(file['a'][:] == ROWS).all(axis=1).sum()} right"
    block = pd.read_hdf("out/block.h5", "df")
    found["block.h5"] = f"{(block.a == ROWS.ravel()).sum()} right, {block.n.count()} of n"
    table = pd.read_hdf("out/table.h5", "df")
    found["table.h5"] = str(len(table) > 0 and (table.n == np.arange(len(table))).all())
    print(json.dumps(found))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"write": write, "judge": judge}[sys.argv[1]]()
