"""Usage: netcdf3_files.py OUT. Writes healthy NetCDF-3 files, and one whose writer is killed."""

import os
import signal
import sys
from pathlib import Path

import netCDF4
import numpy as np

FORMATS = {1: "NETCDF3_CLASSIC", 2: "NETCDF3_64BIT_OFFSET", 5: "NETCDF3_64BIT_DATA"}


def write(path, version, records, width):
    """Two fixed variables, then three that share each record. No value has a zero byte."""
    file = netCDF4.Dataset(path, "w", format=FORMATS[version])
    file.title = "a test"
    file.createDimension("time", None)
    file.createDimension("x", width)
    file.createVariable("grid", "i2", ("x", "x"))[:] = 0x0101
    file.createVariable("scalar", "i4")[:] = 0x01010101
    for name, kind in (("flag", "i1"), ("level", "i2"), ("count", "u4" if version == 5 else "i4")):
        variable = file.createVariable(name, kind, ("time", "x"))
        variable.units = "m"
        variable.limits = np.array([1, 2, 3], kind)
    for record in range(records):
        for name in ("flag", "level", "count"):
            variable = file[name]
            variable[record] = np.full(width * variable.dtype.itemsize, 1, "u1").view(variable.dtype)
    return file


def main(out):
    healthy = out / "netcdf3"
    healthy.mkdir()
    for version, name in FORMATS.items():
        write(healthy / f"cdf{version}.nc", version, records=6, width=5).close()
        # A lone record variable is not padded.
        with netCDF4.Dataset(healthy / f"lone{version}.nc", "w", format=name) as file:
            file.createDimension("time", None)
            file.createVariable("flag", "i1", ("time",))[:] = np.arange(1, 8)
    write(healthy / "no-records.nc", 1, records=0, width=5).close()
    with netCDF4.Dataset(out / "wide.nc", "w", format=FORMATS[2]) as file:
        file.createDimension("time", None)
        file.createDimension("x", 10_000)
        for name in ("u", "v"):
            file.createVariable(name, "f4", ("time", "x"))[:3] = 1

    if os.fork() == 0:
        left_open = write(out / "killed.nc", 1, records=40, width=200)
        os.kill(os.getpid(), signal.SIGKILL)
        left_open.close()
    os.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
