"""Writes files with Blosc2 and Snappy into the working folder, and the bytes of each array as NAME.raw."""

import zlib

import h5py
import hdf5plugin
import numpy as np
import tables

random = np.random.default_rng(3)
ARRAYS = {
    # Several blocks, with padding along each axis.
    "cube": random.integers(0, 50, (37, 101, 31)).astype("i4"),
    "ramp": np.arange(70_003.0),
    # Repeats that are far apart.
    "echo": np.tile(np.concatenate([random.integers(0, 255, 500), np.zeros(9000)]).astype("u1"), 9),
    "zeros": np.zeros((300, 70), "f4"),
    "noise": random.integers(0, 255, 3000).astype("u1"),
}

for name, values in ARRAYS.items():
    values.tofile(name + ".raw")

with tables.open_file("pytables.h5", "w") as file:
    for codec in ["blosc:snappy", "blosc2:blosclz", "blosc2:lz4", "blosc2:zlib", "blosc2:zstd"]:
        for shuffle in ["none", "bytes", "bits"]:
            filters = tables.Filters(5, codec, shuffle=shuffle == "bytes", bitshuffle=shuffle == "bits")
            for name, values in ARRAYS.items():
                label = f"{codec.replace(':', '_')}_{shuffle}_{name}"
                file.create_carray("/", label, obj=values, filters=filters, chunkshape=values.shape)

with h5py.File("hdf5plugin.h5", "w") as file:
    for label, step in [("delta", hdf5plugin.Blosc2.DELTA), ("bytes", hdf5plugin.Blosc2.SHUFFLE)]:
        for name, values in ARRAYS.items():
            options = hdf5plugin.Blosc2("lz4", filters=step)
            file.create_dataset(f"{label}_{name}", data=values, chunks=values.shape, **options)

for name, last_rows in [("short_edge", 5), ("too_short", 4)]:
    with h5py.File(name + ".h5", "w") as file:
        dataset = file.create_dataset("rows", (13, 3), "u1", chunks=(8, 3), compression="gzip")
        dataset.id.write_direct_chunk((0, 0), zlib.compress(bytes(range(1, 25))))
        dataset.id.write_direct_chunk((8, 0), zlib.compress(bytes(range(25, 25 + 3 * last_rows))))
