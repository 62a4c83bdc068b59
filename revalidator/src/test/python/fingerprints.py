"""Writes the targets of FingerprintTest into the folder that is its argument."""

import os
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import split_oom
import zarr

os.chdir(sys.argv[1])
FIELD = np.random.default_rng(1).random((300, 400))


def write_in_every_format(name, data, history):
    for kind, options in {"h5": {}, "gzip.h5": {"chunks": (64, 64), "compression": "gzip"}}.items():
        with h5py.File(f"{name}.{kind}", "w") as f:
            f.attrs["history"] = history
            f.create_dataset("field", data=data, **options)
    with h5py.File(f"{name}.vector.h5", "w") as f:
        f["energy"] = data.ravel()
    with netCDF4.Dataset(f"{name}.nc3", "w", format="NETCDF3_CLASSIC") as f:
        f.history = history
        f.createDimension("j", 300)
        f.createDimension("i", 400)
        f.createVariable("field", "f8", ("j", "i"))[:] = data
    zarr.create_array(f"{name}.zarr", data=data, chunks=(64, 64), attributes={"history": history})
    zarr.create_array(f"{name}.sharded.zarr", data=data, chunks=(10, 10), shards=(300, 400))


def write_template(name, records, kind):
    with netCDF4.Dataset(f"{name}.{kind}", "w", format=kind) as f:
        f.createDimension("step", records)
        f.createDimension("station", 5000)
        f.createVariable("station", "f8", ("station",))[:] = FIELD.ravel()[:5000]
        f.createVariable("field", "f4", ("step", "station"))


altered = FIELD.copy()
altered[299, 399] = 0
write_in_every_format("first", FIELD, "Monday")
write_in_every_format("stamped", FIELD, "Tuesday " * 500)
write_in_every_format("altered", altered, "Monday")
write_in_every_format("constant", np.full_like(FIELD, 273.15), "Monday")

for kind in "NETCDF4", "NETCDF3_CLASSIC":
    write_template("template", 2, kind)
    write_template("no-records", None, kind)
group = zarr.create_group("template.zarr")
group.create_array("easting", data=FIELD)
group.create_array("field", shape=(5, 300, 400), dtype="f4")
with h5py.File("tiny.h5", "w") as f:
    f["field"] = FIELD[:5, :5]
with h5py.File("strings.h5", "w") as f:
    f["names"] = [f"{i:04}" for i in range(2000)]
with h5py.File("axes.h5", "w") as f:
    f["lat"] = FIELD
    f["time"] = FIELD.ravel()

for mode in "same-slice", "healthy":
    Path(mode).mkdir()
    for row in 0, 1:
        split_oom.write_row(row, Path(mode), mode)
