"""Writes healthy files into a folder, and prints what the library counts in each as JSON.

Runs on every supported HDF5 version; what a version or environment lacks is left out.
"""

import ctypes
import json
import os
import sys

import h5py
import numpy as np
from h5py import h5d, h5f, h5p, h5s, h5t, h5z

try:
    import hdf5plugin
    import netCDF4
except ImportError:
    hdf5plugin = netCDF4 = None

RANDOM = np.random.default_rng(1)


def call(name, plist, *arguments):
    """Call a property setter that h5py does not wrap, in the library that h5py uses."""
    function = getattr(ctypes.CDLL(h5p.__file__), name)
    assert function(ctypes.c_int64(plist.id), *arguments) >= 0


def field(shape, dtype="<i4"):
    """Smooth values with noise and a flat stretch, so that each coding option of a compressor is used."""
    count = int(np.prod(shape))
    values = 50 + 40 * np.sin(np.arange(count) / 50) + RANDOM.integers(0, 3, count)
    values[count // 4 : count // 2] = 7
    values[count // 2 : 5 * count // 8] = 7 + (RANDOM.random(5 * count // 8 - count // 2) < 0.1)
    values[-count // 8 :] = RANDOM.integers(0, 127, -(-count // 8))
    return values.reshape(shape).astype(dtype)


def create(group, name, data, chunks, configure, type_id=None):
    """Make a dataset whose creation properties h5py's own keywords cannot express."""
    plist = h5p.create(h5p.DATASET_CREATE)
    if chunks:
        plist.set_chunk(chunks)
    configure(plist)
    type_id = type_id or h5t.py_create(data.dtype, logical=True)
    dataset = h5py.Dataset(h5d.create(group.id, name.encode(), type_id, h5s.create_simple(data.shape), dcpl=plist))
    dataset[...] = data
    return dataset


def early(plist):
    plist.set_alloc_time(h5d.ALLOC_TIME_EARLY)


def layouts(f):
    f["scalar"] = 3.5
    f["null"] = h5py.Empty("f4")
    f["contiguous"] = field((20, 10))
    f.create_dataset("empty", (0, 4), "f4")
    f.create_dataset("unwritten", (6, 4), "f4")
    create(f, "compact", field((8,)), None, lambda p: p.set_layout(h5d.COMPACT))
    create(f, "implicit", field((20, 10)), (8, 4), early)
    f.create_dataset("single", data=field((20, 10)), chunks=(20, 10), compression="gzip")
    f.create_dataset("fixed", data=field((40, 30)), chunks=(16, 16), compression="gzip", shuffle=True)
    f.create_dataset("rows", data=field((90, 8)), chunks=(10, 8), maxshape=(None, 8), fletcher32=True)
    f.create_dataset("columns", data=field((12, 60)), chunks=(6, 12), maxshape=(12, None), compression="gzip")
    f.create_dataset("both", data=field((30, 30)), chunks=(10, 10), maxshape=(None, None), compression="gzip")
    numbers = np.arange(900, dtype="i4").reshape(30, 30)
    shrunk = f.create_dataset("shrunk", data=numbers, chunks=(8, 8), maxshape=(None, 40), fillvalue=-1)
    shrunk.resize((11, 17))


def types(f):
    text = h5py.string_dtype()
    ragged = h5py.vlen_dtype("i4")
    record = np.dtype([("n", "i2"), ("label", text), ("point", "f8", (3,)), ("inner", [("a", "u1"), ("b", "S5")])])
    f["record_type"] = record
    rows = np.array([(i, f"row {i}", (i, 0, 1), (i, b"abc")) for i in range(12)], record)
    f.create_dataset("records", data=rows, dtype=f["record_type"], chunks=(5,), compression="gzip", shuffle=True)
    f["strings"] = np.array(["", "one", "zwölf", "x" * 5000], text)
    sequences = f.create_dataset("sequences", (9,), ragged, chunks=(4,))
    for i in range(6):
        sequences[i] = np.arange(i)
    f["colours"] = np.array([0, 1, 1], h5py.enum_dtype({"red": 0, "green": 1}, basetype="i1"))
    f["opaque"] = np.void(b"\x01\x02\x03")
    f["complex"] = np.array([1 + 2j, 3j])
    f["halves"] = field((6,), ">f2")
    f["references"] = np.array([f["strings"].ref], h5py.ref_dtype)
    f["regions"] = np.array([f["halves"].regionref[1:3]], h5py.regionref_dtype)
    f.attrs.create("typed", rows[:2], dtype=f["record_type"])
    f.attrs["title"] = "a string in the global heap"
    if hasattr(h5t, "COMPLEX_IEEE_F32LE"):
        h5d.create(f.id, b"native_complex", h5t.COMPLEX_IEEE_F32LE, h5s.create_simple((3,)))


def groups(f, links=40):
    for name, ordered in [("plain", False), ("ordered", True)]:
        group = f.create_group(name, track_order=ordered)
        group["data"] = [1, 2]
        for i in range(links):
            group[f"link {i} é"] = group["data"] if i % 2 else h5py.SoftLink(f"link {i + 1} é")
        for i in range(12):
            group.attrs[f"attribute {i}"] = i
        group.attrs["huge"] = np.arange(700)
        del group["link 5 é"], group.attrs["attribute 3"]
    f["plain/up"] = f["/"]


def many_links(f):
    groups(f, links=3000)


def places(f):
    """Every element of a stored chunk holds that chunk's number in the row-major grid of the shape."""

    def sparse(name, shape, chunks, maxshape, step):
        dataset = f.create_dataset(name, shape, "<i8", chunks=chunks, maxshape=maxshape)
        grid = [-(-size // chunk) for size, chunk in zip(shape, chunks)]
        for number in range(0, int(np.prod(grid)), step):
            position = np.unravel_index(number, grid)
            offset = tuple(int(i * chunk) for i, chunk in zip(position, chunks))
            dataset.id.write_direct_chunk(offset, np.full(chunks, number, "<i8").tobytes())

    sparse("holes", (900, 4), (1, 2), (None, 4), 7)
    sparse("unlimited_last", (6, 5, 50), (2, 2, 2), (6, 5, None), 1)
    sparse("unlimited_middle", (6, 50, 5), (2, 2, 2), (6, None, 5), 2)
    sparse("room_to_grow", (40, 6), (2, 2), (None, 20), 1)
    sparse("fixed_room_to_grow", (10, 6), (2, 2), (30, 20), 1)
    sparse("paged_extensible", (300_000,), (1,), (None,), 2999)
    sparse("paged_fixed", (100, 100), (1, 1), (100, 100), 2503)
    sparse("deep_tree", (120, 120), (1, 1), (None, None), 2)


def filters(f):
    """Each dataset is one chunk, and names in its attribute `twin` one that stores its bytes plainly."""
    plugins = {"gzip": {"compression": "gzip"}, "lzf": {"compression": "lzf"}, "shuffle": {"shuffle": True}}
    if "szip" in h5py.filters.encode:
        plugins["szip_nn"] = {"compression": "szip", "compression_opts": ("nn", 8)}
        plugins["szip_ec"] = {"compression": "szip", "compression_opts": ("ec", 32)}
    if hdf5plugin:
        plugins.update(
            bzip2=hdf5plugin.BZip2(),
            zstd=hdf5plugin.Zstd(),
            blosc=hdf5plugin.Blosc(),
            lz4=hdf5plugin.LZ4(nbytes=1000),
            bitshuffle=hdf5plugin.Bitshuffle(cname="none"),
            bitshuffle_lz4=hdf5plugin.Bitshuffle(nelems=256),
            bitshuffle_zstd=hdf5plugin.Bitshuffle(cname="zstd"),
        )
    for dtype in ["u1", ">i2", "<f4", "<f8"]:
        data = field((11, 187), dtype)
        twin = np.dtype(dtype).name
        f[twin] = data
        for name, options in plugins.items():
            f.create_dataset(f"{name}_{twin}", data=data, chunks=data.shape, **options).attrs["twin"] = twin

        def checksum_first(plist):
            plist.set_fletcher32()
            plist.set_shuffle()
            plist.set_deflate(1)

        create(f, f"checksum_first_{twin}", data, data.shape, checksum_first).attrs["twin"] = twin


def packing(f):
    narrow = h5t.STD_I32LE.copy()
    narrow.set_precision(17)
    record = h5t.create(h5t.COMPOUND, 16)
    record.insert(b"a", 0, narrow)
    record.insert(b"b", 4, h5t.array_create(narrow, (2,)))
    record.insert(b"c", 12, h5t.py_create(np.dtype("S4")))
    rows = np.zeros(20, [("a", "i4"), ("b", "i4", (2,)), ("c", "S4")])
    create(f, "nbit", field((50,)), (15,), lambda p: p.set_filter(h5z.FILTER_NBIT), narrow)
    create(f, "nbit_records", rows, (7,), lambda p: p.set_filter(h5z.FILTER_NBIT), record)
    create(f, "nbit_full", field((50,)), (15,), lambda p: p.set_filter(h5z.FILTER_NBIT))
    f.create_dataset("offset", data=field((80,)), chunks=(15,), scaleoffset=0)
    f.create_dataset("offset_full", data=field((80,)), chunks=(15,), scaleoffset=32)
    f.create_dataset("offset_wide", data=RANDOM.integers(-(2**31), 2**31, 40, "i4"), chunks=(15,), scaleoffset=0)
    f.create_dataset("scaled", data=field((80,), "f8"), chunks=(15,), scaleoffset=2, shuffle=True, compression="gzip")
    masked = f.create_dataset("masked", data=field((8,)), chunks=(4,), compression="gzip", shuffle=True)
    masked.id.write_direct_chunk((4,), bytes(range(16)), filter_mask=2)

    def plain_edges(plist):
        plist.set_deflate(1)
        call("H5Pset_chunk_opts", plist, 2)

    create(f, "plain_edges", field((10, 10)), (4, 5), plain_edges)


def everything(f):
    layouts(f.create_group("layouts"))
    types(f.create_group("types"))
    groups(f.create_group("groups"), links=20)


def tuned(path, configure):
    plist = h5p.create(h5p.FILE_CREATE)
    configure(plist)
    with h5py.File(h5f.create(os.fsencode(path), h5f.ACC_TRUNC, fcpl=plist)) as f:
        everything(f)


def shared_messages(list_size):
    def configure(plist):
        call("H5Pset_shared_mesg_nindexes", plist, 1)
        call("H5Pset_shared_mesg_index", plist, 0, 0x182A, 1)
        call("H5Pset_shared_mesg_phase_change", plist, list_size, 0)

    return configure


def filtered_heap(f):
    plist = h5p.create(h5p.GROUP_CREATE)
    call("H5Pset_deflate", plist, 6)
    group = h5py.Group(h5py.h5g.create(f.id, b"group", gcpl=plist))
    f["data"] = [1]
    for i in range(200):
        group[f"a rather long name for link {i}"] = f["data"]


def netcdf(path, file_format="NETCDF4"):
    with netCDF4.Dataset(path, "w", format=file_format) as f:
        f.createDimension("time", None)
        f.createDimension("x", 40)
        f.createVariable("time", "f8", ("time",), chunksizes=(4,))[:] = np.arange(9)
        for i in range(9):
            variable = f.createVariable(f"v{i}", "f4", ("time", "x"), zlib=True, fletcher32=i < 4, chunksizes=(5, 40))
            variable[:] = field((9, 40))
            variable.units = "K"
            f.setncattr(f"attribute_{i}", i)
        if file_format == "NETCDF4":
            f.createGroup("stations").createVariable("name", str, ("x",))[:] = np.array(["a", "bc"] * 20, object)


def write(path, content, libver, **options):
    with h5py.File(path, "w", libver=libver, **options) as f:
        content(f)


def count(path):
    datasets = []
    with h5py.File(path, "r") as f:
        f.visititems(lambda _, item: datasets.append(item) if isinstance(item, h5py.Dataset) else None)
        return {"arrays": len(datasets), "chunks": sum(d.id.get_num_chunks() for d in datasets if d.chunks)}


def main(folder):
    os.chdir(folder)
    for libver in ["earliest", "latest"]:
        for content in [layouts, types, groups, many_links, places, filters, packing]:
            write(f"{content.__name__}-{libver}.h5", content, libver)
        write(f"user_block-{libver}.h5", everything, libver, userblock_size=2048)
    write("filtered_heap.h5", filtered_heap, "latest")
    write("paged_space.h5", everything, "latest", fs_strategy="page", fs_persist=True)
    tuned("superblock1.h5", lambda plist: call("H5Pset_istore_k", plist, 2))
    tuned("small_addresses.h5", lambda plist: plist.set_sizes(4, 8))
    tuned("shared_list.h5", shared_messages(500))
    tuned("shared_tree.h5", shared_messages(0))
    if netCDF4:
        netcdf("enhanced.nc")
        netcdf("classic.nc", "NETCDF4_CLASSIC")
    print(json.dumps({name: count(name) for name in sorted(os.listdir())}))


if __name__ == "__main__":
    main(sys.argv[1])
