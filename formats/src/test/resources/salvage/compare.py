"""Prints a line for each way in which the files of a second folder differ from those of a first, to the library."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np

try:
    import hdf5plugin  # noqa: F401
    import netCDF4
except ImportError:
    netCDF4 = None

REPORT = "chunkwatch_salvage"


def plain(value, file):
    """A value that can be compared between files."""
    if isinstance(value, h5py.Reference):
        return h5py.h5o.get_info(file[value].id).addr if value else None
    if isinstance(value, (np.ndarray, np.void)):
        if not value.dtype.hasobject:
            return value.tobytes()
        return [plain(item, file) for item in (value.ravel() if isinstance(value, np.ndarray) else value)]
    return repr(value)


def describe(path):
    facts = {}

    def visit(name, item):
        facts[name, "attributes"] = [(k, plain(v, file)) for k, v in item.attrs.items() if k != REPORT]
        facts[name, "link count"] = h5py.h5o.get_info(item.id).rc
        if isinstance(item, h5py.Group):
            facts[name, "links"] = [(key, type(item.get(key, getlink=True))) for key in item]
        elif isinstance(item, h5py.Dataset):
            plist = item.id.get_create_plist()
            facts[name, "filters"] = [plist.get_filter(i)[:3] for i in range(plist.get_nfilters())]
            facts[name, "layout"] = item.shape, item.maxshape, item.chunks, item.id.get_type().encode()
            if not name.endswith("offset_wide"):  # HDF5 1.14 cannot read what it writes there
                facts[name, "values"] = plain(item[::97] if (item.size or 0) > 100_000 else item[()], file)

    with h5py.File(path, "r") as file:
        visit("", file)
        file.visititems(visit)
    return facts


def describe_netcdf(path):
    with netCDF4.Dataset(path) as file:
        return [(name, v.dimensions, v.ncattrs(), v[:].tobytes()) for name, v in file.variables.items()]


def grow(path):
    """The result must also take further writes."""
    with h5py.File(path, "r+") as file:
        file.attrs["more"] = file["more"] = 1
        for name in {"rows", "holes", "room_to_grow"} & set(file):
            rows = len(file[name])
            file[name].resize(rows + 200, axis=0)
            file[name][rows:] = 5
            assert (file[name][rows:] == 5).all()


for original in sorted(Path(sys.argv[1]).iterdir()):
    result = Path(sys.argv[2], original.name)
    before, after = describe(original), describe(result)
    for key in before.keys() | after.keys():
        if before.get(key) != after.get(key):
            print(original.name, "differs in", key)
    dump = subprocess.run([Path(sys.executable).with_name("h5dump"), "-A", result], capture_output=True, check=False)
    if dump.returncode or REPORT.encode() not in dump.stdout:
        print(original.name, "is not dumped with its report:", dump.stderr[:200])
    if original.suffix == ".nc":
        if describe_netcdf(original) != describe_netcdf(result):
            print(original.name, "differs to netCDF")
        with netCDF4.Dataset(result, "a") as dataset:
            dataset["v0"][20] = 1
    else:
        grow(result)
