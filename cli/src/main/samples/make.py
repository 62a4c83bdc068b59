"""Writes the files beside it, which archive-classes.sh verifies to learn what classes that loads."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr


def write(name: str, file_format: str, **storage: bool) -> None:
    with netCDF4.Dataset(Path(__file__).with_name(name), "w", format=file_format) as file:
        file.createDimension("time", None)
        file.createDimension("y", 6)
        file.createDimension("x", 6)
        time = file.createVariable("time", "f8", ("time",))
        time.units = "days since 2000-01-01"
        time[:] = np.arange(6)
        values = 280 + np.arange(216).reshape(6, 6, 6) / 8
        values[:, 0] = np.nan
        values[3] = np.nan
        file.createVariable("tas", "f4", ("time", "y", "x"), **storage)[:] = values
        file.createVariable("height", "f4", ("y", "x"))[:] = values[0]


write("netcdf3.nc", "NETCDF3_64BIT_OFFSET")
write("netcdf4.nc", "NETCDF4", zlib=True)
with h5py.File(Path(__file__).with_name("plain.h5"), "w") as plain:
    plain.create_dataset("group/a", data=np.arange(512.0).reshape(2, 16, 16), chunks=(1, 16, 16), compression="gzip")
tiled = 280 + np.arange(64, dtype="f4").reshape(2, 8, 4)
tiled[:, :4] = np.nan
store = Path(__file__).with_name("store.zarr")
keys = {"name": "default", "separator": "."}
names = ["time", "y", "x"]
zarr.create_array(store, data=tiled, chunks=(1, 4, 4), chunk_key_encoding=keys, dimension_names=names, overwrite=True)
