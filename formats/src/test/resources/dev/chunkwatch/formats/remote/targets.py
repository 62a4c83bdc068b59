"""Writes sound and damaged targets into the folder that is given."""

import os
import shutil
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr

os.chdir(sys.argv[1])
values = np.random.default_rng(1).normal(size=(8, 300, 300)).astype("f4")
small = values[:, :8, :8]


def overwrite(path: str, offset: int) -> None:
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 16)


for version, first, second in ((2, "1.0.0", "2.0.0"), (3, "c/1/0/0", "c/2/0/0")):
    sound, damaged = f"sound{version}.zarr", f"damaged{version}.zarr"
    group = zarr.open_group(sound, mode="w", zarr_format=version)
    group.create_array("a", data=small, chunks=(2, 4, 8))
    group.create_group("in ner+é%").create_array("b", data=small, chunks=(4, 8, 8))
    zarr.consolidate_metadata(sound)
    shutil.copytree(sound, damaged)
    os.truncate(f"{damaged}/a/{first}", 40)
    os.truncate(f"{damaged}/a/{second}", 0)
    Path(damaged, "a", first.replace("1", "3")).unlink()
zarr.open_group("unlisted.zarr", mode="w").create_array("a", data=small, chunks=(4, 8, 8))
zarr.create_array("shards.zarr", data=small, chunks=(1, 8, 8), shards=(4, 8, 8))
overwrite("shards.zarr/c/1/0/0", 0)
shutil.make_archive("zipped.zarr", "zip", "damaged3.zarr")

with h5py.File("sound.h5", "w") as file:
    data = file.create_dataset("a", data=values, chunks=(1, 300, 300), compression="gzip")
    place = data.id.get_chunk_info(5).byte_offset
shutil.copy("sound.h5", "damaged.h5")
overwrite("damaged.h5", place + 1000)
shutil.copy("sound.h5", "cut.h5")
os.truncate("cut.h5", place)
Path("empty.h5").touch()
with h5py.File("linked.h5", "w") as file:
    file["a"] = h5py.ExternalLink("sound.h5", "a")
with netCDF4.Dataset("cut.nc", "w", format="NETCDF3_CLASSIC") as file:
    file.createDimension("x", small.size)
    file.createVariable("a", "f4", ("x",))[:] = small.ravel()
os.truncate("cut.nc", 1000)
