"""Files and stores whose damage salvage can undo or name. Usage: write | check, in their folder."""

import os
import shutil
import sys
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, ZstdCodec

VALUES = np.random.default_rng(3).integers(1, 2**31, (300, 500), dtype="i4")
FORMATS = {
    "cdf1": "NETCDF3_CLASSIC",
    "cdf2": "NETCDF3_64BIT_OFFSET",
    "cdf5": "NETCDF3_64BIT_DATA",
    "nc4": "NETCDF4",
}
CODECS = {
    "zstd": [ZstdCodec()],
    "gzip": [GzipCodec()],
    "blosc": [BloscCodec()],
    "summed": [ZstdCodec(), Crc32cCodec()],
    "plain": [],
}
GRID = VALUES[:32, :16]


def store(name, inner, codecs, location="end", data=GRID):
    """Writes shards of 16 by 16 values, and returns the last one's path."""
    sharding = ShardingCodec(chunk_shape=inner, codecs=[BytesCodec(), *codecs], index_location=location)
    zarr.create_array(f"{name}.zarr", data=data, chunks=(16, 16), serializer=sharding, compressors=None)
    return Path(f"{name}.zarr/c/{len(data) // 16 - 1}/0")


def drop_index(shard, cells, more=0):
    os.truncate(shard, shard.stat().st_size - 16 * cells - 4 - more)


def write():
    for name, kind in FORMATS.items():
        with netCDF4.Dataset(f"{name}.nc", "w", format=kind) as file:
            file.createDimension("time", None)
            file.createDimension("x", 500)
            file.createVariable("v", "i4", ("time", "x"))[:] = VALUES
    with h5py.File("small.h5", "w") as file:
        file["v"] = [1, 2, 3]
    with h5py.File("block.h5", "w", userblock_size=512) as file:
        file["v"] = VALUES
    with open("block.h5", "r+b") as file:
        file.write(b"a heading\n")

    for name, codecs in CODECS.items():
        drop_index(store(name, (4, 16), codecs), 4, more=9)
    drop_index(store("tiles", (4, 4), CODECS["zstd"]), 16)
    drop_index(store("alone", (4, 4), CODECS["zstd"], data=GRID[:16]), 16)
    with open(store("first", (4, 16), CODECS["zstd"], "start"), "r+b") as shard:
        shard.write(bytes(68))
    with open(store("hit", (4, 16), CODECS["gzip"]), "r+b") as shard:
        shard.seek(40)
        shard.write(b"hit")
    zarr.create_array("v2.zarr", data=GRID, chunks=(16, 16), zarr_format=2)
    os.truncate("v2.zarr/1.0", 5)

    fresh = h5py.File("fresh.h5", "w", libver="latest")
    fresh["v"] = VALUES
    swmr = h5py.File("swmr.h5", "w", libver="latest")
    growing = swmr.create_dataset("v", (0, 500), "i4", maxshape=(None, 500), chunks=(10, 500))
    swmr.swmr_mode = True
    growing.resize(300, 0)
    growing[:] = VALUES
    growing.flush()
    for name in ("fresh", "swmr"):
        shutil.copy(f"{name}.h5", f"{name}-killed.h5")


def check():
    """Prints which rows of each result are right. The others must be fill."""
    for path in sorted(Path("out").iterdir()):
        if path.suffix == ".zarr":
            got = zarr.open_array(path, mode="r")[:]
        else:
            with netCDF4.Dataset(path) as file:
                got = file["v"][:]
        right = (got == VALUES[: len(got), : got.shape[1]]).all(axis=1)
        assert not got[~right].any(), path
        print(path.name, right.sum())


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]]()
