"""write FILE LIBVER: writes datasets of many layouts in turn, in no tidy order.
truth FILE: prints each dataset's facts, and the CRC-32 of each stored chunk as the library reads it.
"""

import random
import sys
import zlib

import h5py
import numpy as np

RECORD = np.dtype([("n", "<i2"), ("point", "<f8", (3,)), ("label", "S5")])
WIDE = np.dtype([(f"member_{i}", "<i4") for i in range(200)])
values = np.random.default_rng(1)


def fill(dataset, *where):
    shape = np.empty(dataset.shape, "u1")[where].shape
    count = int(np.prod(shape)) * dataset.dtype.itemsize
    dataset[where] = values.integers(1, values.integers(2, 100), count, "u1").view(dataset.dtype).reshape(shape)


def write_all(file):
    def create(name, shape, dtype, chunks, **options):
        return file.create_dataset(name, shape, dtype, chunks=chunks, track_times=False, **options)

    records = create("records", (0,), RECORD, (50,), maxshape=(None,), compression="gzip")
    grids = [
        create("plain", (64, 96), "<f8", (16, 16)),
        create("packed", (64, 96), ">i4", (16, 16), compression="gzip", shuffle=True, fletcher32=True, fillvalue=-1),
        create("skipped", (64, 96), "u1", (16, 16), compression="lzf"),
        create("both_ways", (64, 96), "<f4", (16, 16), maxshape=(None, None)),
        create("sideways", (64, 96), "<f4", (16, 16), maxshape=(64, None)),
    ]
    places = [(row, column) for row in range(0, 64, 8) for column in range(0, 96, 16)] * 2
    random.Random(1).shuffle(places)
    for step, (row, column) in enumerate(places):
        records.resize((step + 1) * 20, axis=0)
        fill(records, slice(step * 20, None))
        for grid in grids:
            fill(grid, slice(row, row + 8), slice(column, column + 16))
        if step == 30:
            file.flush()
    uncached = create("uncached", (4, 4096), "<f8", (2, 4096))
    for row in [3, 0, 1, 2]:
        fill(uncached, row)
    direct = create("direct", (8,), "u1", (4,), compression="gzip")
    direct.id.write_direct_chunk((4,), b"abcd", filter_mask=1)
    direct.id.write_direct_chunk((0,), zlib.compress(b"efgh"))
    fill(create("wide", (4,), WIDE, (2,)), slice(None))
    fill(create("piece", (100,), "<f8", None), slice(None))
    anonymous = create(None, (40,), "<i8", (10,))
    fill(anonymous, slice(None))
    file["named_late"] = anonymous
    for name in "abc":  # each takes the memory of the one before
        fill(create(name, (40,), "<i8", (10,)), slice(None))


def create_file(path, latest):
    """With no times in it, and a cache that holds few chunks."""
    creation, access = h5py.h5p.create(h5py.h5p.FILE_CREATE), h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    creation.set_obj_track_times(False)
    creation.set_userblock(512 if latest else 0)
    access.set_libver_bounds(h5py.h5f.LIBVER_LATEST if latest else h5py.h5f.LIBVER_EARLIEST, h5py.h5f.LIBVER_LATEST)
    access.set_cache(0, 521, 8192, 0.75)
    return h5py.File(h5py.h5f.create(path.encode(), fcpl=creation, fapl=access))


def write(path, libver):
    with create_file(path, libver == "latest") as file:
        write_all(file)
    with h5py.File(path, "r+") as file:
        for row in range(0, 64, 16):
            fill(file["plain"], row)
            fill(file["packed"], row)


def truth(path):
    with h5py.File(path, "r") as file:
        for name, dataset in file.items():
            print("dataset", f"/{name}", dataset.id.get_type().encode().hex(), *dataset.shape)
            if dataset.chunks is None:
                print("stored", f"/{name}", dataset.id.get_offset(), dataset.nbytes)
                continue
            for position in np.ndindex(*[-(-size // step) for size, step in zip(dataset.shape, dataset.chunks)]):
                mask, data = dataset.id.read_direct_chunk(tuple(np.multiply(position, dataset.chunks).tolist()))
                print("chunk", f"/{name}", *position, "mask", mask, "crc", zlib.crc32(data))


{"write": write, "truth": truth}[sys.argv[1]](*sys.argv[2:])
