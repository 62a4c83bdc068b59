"""Damages copies of healthy files in seeded ways, and prints for each what the HDF5 library makes of it.

Usage: damage.py FOLDER FIRST_SEED COUNT. A seed alone decides its case.
"""

import json
import random
import sys
from pathlib import Path

import fixtures
import h5py
import numpy as np
import reference


def compressed(f):
    plugins = {
        "lzf": {"compression": "lzf"},
        "szip": {"compression": "szip"},
        "zstd": fixtures.hdf5plugin.Zstd(),
        "blosc": fixtures.hdf5plugin.Blosc(),
        "bzip2": fixtures.hdf5plugin.BZip2(),
        "lz4": fixtures.hdf5plugin.LZ4(),
        "bitshuffle": fixtures.hdf5plugin.Bitshuffle(),
        "scaleoffset": {"scaleoffset": 0},
    }
    for name, options in plugins.items():
        f.create_dataset(name, data=fixtures.field((4, 400)), chunks=(4, 100), **options)


def long_index(f):
    f.create_dataset("data", data=np.arange(600) ** 2, chunks=(4,), maxshape=(None,), compression="gzip")


def stored_chunks(path):
    """Where each chunk's bytes are. The library lists wrong positions for some indexes, so those come from reading."""
    chunks = []
    content = path.read_bytes()

    def visit(name, dataset):
        if not isinstance(dataset, h5py.Dataset) or not dataset.chunks:
            return
        places = [dataset.id.get_chunk_info(i) for i in range(dataset.id.get_num_chunks())]
        places = sorted((place.byte_offset, place.size) for place in places)
        filters = set(dataset._filters) - {"shuffle"}
        for position in np.ndindex(*[-(-size // step) for size, step in zip(dataset.shape, dataset.chunks)]):
            try:
                _, stored = dataset.id.read_direct_chunk(tuple(i * step for i, step in zip(position, dataset.chunks)))
            except (RuntimeError, OSError):
                continue
            start, size = next(place for place in places if content[place[0] : sum(place)] == stored)
            places.remove((start, size))
            label = f"{name}{list(position)}"
            chunks.append((label, start, start + size, bool(filters & {"gzip", "fletcher32"})))

    with h5py.File(path, "r") as f:
        f.visititems(visit)
    return chunks


class Original:
    def __init__(self, path):
        assert not reference.read_apart(path)
        self.path = path
        self.content = path.read_bytes()
        self.chunks = stored_chunks(path)
        self.is_data = np.zeros(len(self.content), bool)
        for _, start, stop, _ in self.chunks:
            self.is_data[start:stop] = True
        # Most of a small file is unused room, so damage is aimed at and around the bytes that are in use.
        used = np.convolve(np.frombuffer(self.content, "u1") != 0, np.ones(5), "same") > 0
        self.metadata = np.flatnonzero(used & ~self.is_data)


def originals(folder):
    for libver in ["earliest", "latest"]:
        for content in [fixtures.layouts, fixtures.types, fixtures.groups, compressed, long_index]:
            path = folder / f"{content.__name__}-{libver}.h5"
            fixtures.write(path, content, libver)
            yield Original(path)
    for file_format in ["NETCDF4", "NETCDF4_CLASSIC"]:
        path = folder / f"{file_format.lower()}.nc"
        fixtures.netcdf(path, file_format)
        yield Original(path)


def damage(original, choose):
    content = bytearray(original.content)
    way = choose.choices(["flipped", "zeroed", "emptied", "cut"], [10, 5, 2, 2])[0]
    if original.chunks and choose.random() < 0.4:
        _, start, stop, _ = choose.choice(original.chunks)
        at = choose.randrange(start, stop)
    else:
        at = int(choose.choice(original.metadata))
        start, stop = at - at % 512, min(len(content), at - at % 512 + 512)
    if way == "flipped":
        content[at] ^= choose.choice([0xFF, 1 << choose.randrange(8)])
    elif way == "zeroed":
        stop = min(stop, at + choose.choice([1, 4, 16, 64]))
        content[at:stop] = bytes(stop - at)
    elif way == "emptied":
        content[start:stop] = bytes(stop - start)
    else:
        del content[at:]
    return f"{way} at {at}", bytes(content)


def netcdf_failures(path):
    """What the netCDF library cannot read, which may be more than HDF5 cannot."""

    def visit(group):
        for item in [group, *group.variables.values()]:
            [item.getncattr(name) for name in item.ncattrs()]
        [variable[:] for variable in group.variables.values()]
        [visit(child) for child in group.groups.values()]

    def read(path):
        failures = []
        reference.readable(lambda: visit(fixtures.netCDF4.Dataset(path)), failures, {})
        return failures

    return reference.read_apart(path, read) if path.suffix == ".nc" else []


def case(folder, bases, seed):
    choose = random.Random(seed)
    original = choose.choice(bases)
    how, content = damage(original, choose)
    path = folder / f"case-{seed}{original.path.suffix}"
    path.write_bytes(content)
    failures = reference.read_apart(path)
    hit = [chunk for chunk in original.chunks if content[chunk[1] : chunk[2]] != original.content[chunk[1] : chunk[2]]]
    is_cut = len(content) < len(original.content)
    only_data = not is_cut and all(
        original.is_data[np.frombuffer(content, "u1") != np.frombuffer(original.content, "u1")]
    )
    return {
        "path": str(path),
        "story": f"seed {seed}: {original.path.name} {how}",
        "errors": [failure["error"] for failure in failures or netcdf_failures(path)][:3],
        "changed": content != original.content,
        "onlyData": bool(only_data),
        "cut": is_cut,
        "checksummed": all(chunk[3] for chunk in hit),
        "hit": [chunk[0] for chunk in hit],
        "unreadable": [f"{failure['array']}{failure['chunk']}" for failure in failures if "chunk" in failure],
    }


if __name__ == "__main__":
    out, first, cases = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    healthy = list(originals(out))
    for number in range(first, first + cases):
        print(json.dumps(case(out, healthy, number)), flush=True)
