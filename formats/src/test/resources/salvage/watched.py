"""Writes whole.h5, and killed.h5 with nothing but its raw data. Prints as JSON what capture would have seen."""

import json
from pathlib import Path

import h5py
import numpy as np

RECORD = np.dtype([("n", "<i2"), ("point", "<f8", (3,)), ("label", "S5")])
random = np.random.default_rng(1)
writes = []


def store(dataset, position, values):
    corner = tuple(i * size for i, size in zip(position, dataset.chunks))
    dataset[tuple(slice(at, at + size) for at, size in zip(corner, dataset.chunks))] = values
    dataset.file.flush()
    info = dataset.id.get_chunk_info_by_coord(corner)
    data = Path("whole.h5").read_bytes()[info.byte_offset : info.byte_offset + info.size]
    writes.append({"dataset": dataset.name, "position": position, "offset": info.byte_offset, "bytes": data.hex()})


def describe(dataset):
    plist = dataset.id.get_create_plist()
    return {
        "path": dataset.name,
        "type": dataset.id.get_type().encode().hex(),
        "shape": dataset.shape,
        "maxShape": [-1 if size is None else size for size in dataset.maxshape],
        "chunk": dataset.chunks or [],
        "filters": [plist.get_filter(i)[:3] for i in range(plist.get_nfilters())],
        "fill": np.array(dataset.fillvalue, dataset.dtype).tobytes().hex(),
    }


with h5py.File("whole.h5", "w") as file:
    records = file.create_dataset("run/records", (60,), RECORD, chunks=(10,), maxshape=(None,), compression="gzip")
    rows = file.create_dataset("run/rows", (24, 8), "<f4", chunks=(4, 8), maxshape=(None, 8))
    wide = file.create_dataset("wide", (20, 30), ">i4", chunks=(10, 10), compression="gzip", shuffle=True, fillvalue=-1)
    piece = file.create_dataset("piece", data=np.arange(1.0, 100.0))
    stored = piece[:].tobytes().hex()
    writes.append({"dataset": "/piece", "position": [], "offset": piece.id.get_offset(), "bytes": stored})
    for step, place in enumerate(random.permutation(6).tolist()):
        store(records, [step], np.array([(step, random.random(3), b"abc")] * 10, RECORD))
        store(rows, [step, 0], random.random((4, 8)))
        store(wide, [place // 3, place % 3], random.integers(1, 9, (10, 10)))
    store(wide, [0, 1], random.integers(1, 2**30, (10, 10)))
    store(wide, [1, 0], random.integers(1, 3, (10, 10)))
    datasets = [describe(dataset) for dataset in (records, rows, wide, piece)]

whole = Path("whole.h5").read_bytes()
killed = bytearray(whole[:96]).ljust(len(whole), b"\0")
killed[20] = 1  # open for writing
for write in writes:
    data = bytes.fromhex(write["bytes"])
    killed[write["offset"] : write["offset"] + len(data)] = data
Path("killed.h5").write_bytes(killed)
print(json.dumps({"datasets": datasets, "writes": writes}))
