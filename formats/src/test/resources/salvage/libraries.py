"""Kills writers that use netCDF4, h5py, pynwb, anndata and pandas, and opens what salvage made of their files.

write: makes killed/NAME and its finished sibling like/NAME in the current folder.
judge: opens each out/NAME with its library's defaults, and prints what it finds as JSON.
"""

import datetime
import json
import os
import sys
import traceback
import warnings
from functools import partial
from pathlib import Path

import anndata
import h5py
import netCDF4
import numpy as np
import pandas as pd
import pynwb
import scipy.sparse
import xarray
from hdmf.backends.hdf5 import H5DataIO
from hdmf.data_utils import DataChunkIterator

FIELDS = ["wind", "rain", "heat"]


def die(killed):
    if killed:
        os._exit(0)


def noise(*seed, shape=(40, 50)):
    return np.random.default_rng(seed).random(shape, "f4")


def field(name, step, apart):
    return noise(FIELDS.index(name), step) + apart * FIELDS.index(name)


def model(
    path, killed, *, zlib=True, sync=(), apart=0, calendar="standard", time="f8", chunks=None, torn=False, fill=True
):
    """Writes its fields in another order than it defines them. Four steps stay in each cache."""
    file = netCDF4.Dataset(path, "w")
    if not fill:
        file.set_fill_off()
    for name, size in [("time", None), ("y", 40), ("x", 50)]:
        file.createDimension(name, size)
    file.createVariable("time", time, ["time"]).setncatts({"units": "days since 2001-01-01", "calendar": calendar})
    file.createVariable("y", "f8", ["y"])
    for name in sorted(FIELDS):
        file.createVariable(name, "f4", ["time", "y", "x"], zlib=zlib, chunksizes=chunks, chunk_cache=33000)
    file.sync()
    file["y"][:] = np.arange(40) / 2
    for step in range(90 if killed else 2):
        file["time"][step] = step + 1
        for name in FIELDS:
            file[name][step] = field(name, step, apart)
            die(killed and torn and step == 80)
        if step in sync:
            file.sync()
    die(killed)
    file.close()


def read_model(path, apart=0):
    with xarray.open_dataset(path) as data:
        steps = data.sizes["time"]
        right = [sum(np.array_equal(data[name][i], field(name, i, apart)) for i in range(steps)) for name in FIELDS]
        times = int(data.time.notnull().sum())
        return f"{steps} steps, {times} times, right {right}, y ends {float(data.y[-1])}"


def reuse(path, killed, *, change="delete", values=None, **options):
    file = h5py.File(path, "w", rdcc_nbytes=0)
    values = values or (lambda level: np.full(8000, level))
    old = file.create_dataset("old", data=values(1.0), **options)
    file.flush()
    if change == "shrink":
        old.resize((2000,))
    elif change != "keep":
        del old, file["old"]
    file.create_dataset("old" if change == "replace" else "new", data=values(2.0), **options)
    die(killed)
    file.close()


def varied(level):
    return np.where(np.arange(8000) % 1000 < np.arange(8000) // 10, noise(int(level), shape=8000), 0)


def scales(path, killed):
    file = h5py.File(path, "w", rdcc_nbytes=0)
    counts = file.create_dataset("counts", (0, 2000), "f4", maxshape=(None, 2000), chunks=(1, 2000), compression=1)
    for row in range(9 if killed else 3):
        counts.resize(row + 1, axis=0)
        counts[row] = noise(row, killed, shape=2000)
    die(killed)
    file.create_dataset("energy", data=np.arange(2000.0), chunks=(300,), compression=1).make_scale("keV")
    counts.dims[1].attach_scale(file["energy"])
    counts.attrs["units"] = "per second"
    file["total"] = counts[:].sum()
    file.close()


def read_scales(path):
    with h5py.File(path) as file:
        counts = file["counts"]
        right = sum(np.array_equal(row, noise(i, True, shape=2000)) for i, row in enumerate(counts))
        scale = counts.dims[1]["keV"]
        marked = "chunkwatch_copied" in scale.attrs
        return f"{right} rows {counts.attrs['units']}, {scale[-1]} {marked}, {file['total'][()]}"


def nwb(path, killed, flush=False):
    def rows():
        for row in range(40 if killed else 2):
            yield from (noise(row, killed, shape=(8000, 4)) * 1000).astype("i2")[None]
        if killed and flush:
            file.close()
        die(killed)

    session = pynwb.NWBFile("a session", str(killed), datetime.datetime.now(datetime.timezone.utc))
    group = session.create_electrode_group("shank", "a shank", "CA1", session.create_device("probe"))
    for _ in range(4):
        session.add_electrode(group=group, location="CA1")
    data = H5DataIO(DataChunkIterator(rows(), buffer_size=1), compression="gzip", chunks=(1, 8000, 4))
    electrodes = session.create_electrode_table_region([0, 1, 2, 3], "all")
    session.add_acquisition(pynwb.ecephys.ElectricalSeries(name="raw", data=data, electrodes=electrodes, rate=100.0))
    file = h5py.File(path, "w", rdcc_nbytes=0)
    with pynwb.NWBHDF5IO(file=file, mode="w") as io:
        io.write(session)


def read_nwb(path):
    with pynwb.NWBHDF5IO(path) as io:
        raw = io.read().acquisition["raw"]
        right = sum(
            np.array_equal(row, (noise(i, True, shape=(8000, 4)) * 1000).astype("i2")) for i, row in enumerate(raw.data)
        )
        return f"{right} rows at {raw.rate} from {raw.electrodes.table['group'][0].device.name}"


def matrix(killed):
    return scipy.sparse.random(600, 200, 0.2, "csr", "f4", np.random.default_rng(int(killed)))


def cells(path, killed, flush=False):
    names = pd.DataFrame(index=[f"{killed} {i}" for i in range(600)])
    data = anndata.AnnData(matrix(killed), obs=names, var=pd.DataFrame(index=[f"gene {i}" for i in range(200)]))
    data.layers["raw"] = data.X * 2
    create = h5py.Group.create_dataset

    def create_or_die(group, name, *arguments, **options):
        if killed and group.name == "/layers/raw" and name == "indptr":
            if flush:
                group.file.close()
            die(True)
        return create(group, name, *arguments, **options)

    h5py.Group.create_dataset = create_or_die
    data.write_h5ad(path, compression="gzip")


def read_cells(path):
    data = anndata.read_h5ad(path)
    aside = [name for name in data.uns["chunkwatch_incomplete"] if name.startswith("layers")]
    return f"{(matrix(True) != data.X).nnz} wrong, {data.obs_names[1]}, {data.var_names[1]}, {aside}"


def table(path, killed):
    with pd.HDFStore(path, "w", complevel=1) as store:
        store.append("rows", pd.DataFrame({"n": np.arange(50000 if killed else 10), "label": "x"}), index=False)
    if killed:
        with h5py.File(path) as file:
            start = file["rows/table"].id.get_chunk_info(0).byte_offset
        with open(path, "r+b") as raw:
            raw.seek(96)
            raw.write(bytes(start - 96))


def read_table(path):
    rows = pd.read_hdf(path, "rows")
    return f"{len(rows)} rows, {(rows.n == np.arange(len(rows))).sum()} right, {list(rows)}"


CASES = {
    "alike.nc": (model, read_model),
    "plain.nc": (partial(model, zlib=False), read_model),
    "tiled.nc": (partial(model, chunks=(1, 20, 50)), read_model),
    "synced.nc": (partial(model, sync=[29], time="i4"), read_model),
    "noleap.nc": (partial(model, sync=[29], calendar="noleap", time="i4"), read_model),
    "nofill.nc": (partial(model, sync=[29], fill=False), read_model),
    "torn.nc": (partial(model, sync=[29], torn=True), read_model),
    "named.nc": (model, read_model),
    "apart.nc": (partial(model, apart=100), partial(read_model, apart=100)),
    "deleted.h5": (partial(reuse, chunks=(1000,)), None),
    "shrunk.h5": (partial(reuse, change="shrink", chunks=(1000,)), None),
    "replaced.h5": (partial(reuse, change="replace"), None),
    "constant.h5": (partial(reuse, chunks=(1000,), compression=1), None),
    "overwritten.h5": (partial(reuse, values=varied, chunks=(1000,), compression=1), None),
    "kept.h5": (partial(reuse, change="keep", values=varied, chunks=(1000,), compression=1), None),
    "scales.h5": (scales, read_scales),
    "session.nwb": (nwb, read_nwb),
    "commit.nwb": (partial(nwb, flush=True), read_nwb),
    "cells.h5ad": (cells, read_cells),
    "commit.h5ad": (partial(cells, flush=True), read_cells),
    "table.h5": (table, read_table),
}


def write():
    for folder in ["killed", "like", "out"]:
        Path(folder).mkdir(exist_ok=True)
    for name, (writer, _) in CASES.items():
        for killed in [True, False]:
            child = os.fork()
            if child == 0:
                writer(f"{'killed' if killed else 'like'}/{name}", killed)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0, name


def judge():
    found = {}
    for name, (_, reader) in CASES.items():
        try:
            found[name] = reader and reader(f"out/{name}")
        except Exception:  # noqa: BLE001
            found[name] = traceback.format_exc()[-600:]
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"write": write, "judge": judge}[sys.argv[1]]()
