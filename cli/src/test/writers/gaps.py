"""Writes arrays of which some steps hold no data. Usage: gaps.py FOLDER NAME..."""

import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr

SHAPE = (24, 40, 50)
STEP = (1, *SHAPE[1:])


def write_steps(array, how):
    """Steps 10 to 13 are skipped, or are given zeros or NaN."""
    values = 280 + np.random.default_rng().random(SHAPE, "f4")
    values[10:14] = np.nan if how == "nan" else 0
    for step in range(SHAPE[0]):
        if how != "declared" and not (how == "skipped" and 10 <= step < 14):
            array[step] = values[step]


def write(path):
    how = path.stem
    if path.suffix == ".zarr":
        group = zarr.open_group(path, mode="a")
        if "tas" not in group:
            group.create_array("tas", shape=SHAPE, chunks=STEP, dtype="f4", dimension_names=["time", "y", "x"])
        elif how == "declared":
            how = "skipped"
        write_steps(group["tas"], how)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            write_steps(file.create_dataset("tas", SHAPE, "f4", chunks=STEP), how)
    else:
        with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
            for name, length in zip(("time", "y", "x"), SHAPE):
                file.createDimension(name, length)
            write_steps(file.createVariable("tas", "f4", ("time", "y", "x")), how)


for name in sys.argv[2:]:
    write(Path(sys.argv[1], name))
