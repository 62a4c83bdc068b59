"""Writes files that lack a part, and files that no sound writer would make, into a folder."""

import ctypes
import os
import struct
import sys
import zlib
from pathlib import Path

import fixtures
import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t


def new(name, libver="earliest", **options):
    return h5py.File(name, "w", libver=libver, **options)


def patch(name, at, layout, *values):
    content = bytearray(Path(name).read_bytes())
    struct.pack_into("<" + layout, content, at, *values)
    Path(name).write_bytes(content)


def find(name, pattern):
    return Path(name).read_bytes().index(pattern)


def chunked(name, chunks=4, **options):
    """An old-format dataset `data`. Returns where the first entry of its B-tree's root is: a key, then a child."""
    with new(name) as f:
        f.create_dataset("data", data=np.arange(chunks * 10, dtype="<i4"), chunks=(10,), **options)
    return find(name, b"TREE\x01") + 24


def virtual():
    for name in ["a_present_source.h5", "cut_source.h5"]:
        with new(name) as f:
            f["a_present_dataset"] = np.arange(5)
    os.truncate("cut_source.h5", 1500)
    with new("virtual.h5", "latest") as f:
        f["own"] = np.arange(5)
        layout = h5py.VirtualLayout((6, 5), "i8")
        sources = [
            ("a_present_source.h5", "a_present_dataset"),
            (".", "own"),
            ("gone.h5", "a_present_dataset"),
            ("a_present_source.h5", "gone"),
            ("cut_source.h5", "a_present_dataset"),
            ("/moved/away/a_present_source.h5", "a_present_dataset"),
        ]
        for row, source in enumerate(sources):
            layout[row] = h5py.VirtualSource(*source, shape=(5,))
        f.create_virtual_dataset("view", layout)

    for number in [0, 2]:
        with new(f"part-{number}.h5") as f:
            f["data"] = np.arange(5)
    with new("numbered.h5") as f:
        space = h5s.create_simple((15,), (h5s.UNLIMITED,))
        space.select_hyperslab((0,), (h5s.UNLIMITED,), (5,), (5,))
        plist = h5p.create(h5p.DATASET_CREATE)
        plist.set_virtual(space, b"part-%b.h5", b"data", h5s.create_simple((5,)))
        h5d.create(f.id, b"view", h5t.STD_I64LE, space, dcpl=plist)


def short_sources():
    """Each source has three elements. Of the rows that are mapped to them, only the first two are backed."""
    with new("short_sources.h5", "latest") as f:
        f["contiguous"] = np.arange(3)
        f.create_dataset("chunked", data=np.arange(3), chunks=(2,), maxshape=(None,))
        layout = h5py.VirtualLayout((5, 6), "i8")
        layout[0, :3] = h5py.VirtualSource(".", "contiguous", shape=(3,))
        layout[1, :2] = h5py.VirtualSource(".", "chunked", shape=(6,))[:3:2]
        layout[2] = h5py.VirtualSource(".", "contiguous", shape=(6,))
        layout[3, :4] = h5py.VirtualSource(".", "chunked", shape=(6,))[:4]
        layout[4, ::2] = h5py.VirtualSource(".", "contiguous", shape=(6,))[1:4]
        f.create_virtual_dataset("view", layout)
    with new("empty_mapping.h5") as f:
        nothing = h5s.create_simple((5,))
        nothing.select_none()
        plist = h5p.create(h5p.DATASET_CREATE)
        plist.set_virtual(nothing, b"gone.h5", b"data", nothing)
        h5d.create(f.id, b"view", h5t.STD_I64LE, h5s.create_simple((5,)), dcpl=plist)


def reference_sequence(name):
    """One sequence of the references of HDF5 1.12, which h5py does not wrap."""
    library, handle, count, size = ctypes.CDLL(h5p.__file__), ctypes.c_int64, 40, 64
    library.H5Tvlen_create.restype = handle
    sequence = h5t.typewrap(library.H5Tvlen_create(handle.in_dll(library, "H5T_STD_REF_g")))
    room = ctypes.create_string_buffer(count * size)
    references = [ctypes.byref(room, i * size) for i in range(count)]
    with new(name) as f:
        f.attrs["target"] = 1
        for reference in references:
            assert library.H5Rcreate_attr(handle(f.id.id), b"/", b"target", handle(0), reference) >= 0
        data = h5d.create(f.id, b"data", sequence, h5s.create_simple((1,)))
        value = struct.pack("NP", count, ctypes.addressof(room))
        assert library.H5Dwrite(handle(data.id), handle(sequence.id), *[handle(0)] * 3, value) >= 0
        for reference in references:
            library.H5Rdestroy(reference)


def references():
    reference_sequence("reference_list.h5")
    reference_sequence("lost_reference.h5")
    second = struct.pack("<QI", find("lost_reference.h5", b"GCOL"), 2)
    patch("lost_reference.h5", find("lost_reference.h5", second) + 8, "I", 999)


def fill_values():
    for name in ["text_fill.h5", "lost_fill.h5"]:
        with new(name) as f:
            f.create_dataset("data", (4,), h5py.string_dtype(), fillvalue="unknown")
    patch("lost_fill.h5", find("lost_fill.h5", b"GCOL"), "I", 0)


def zeroed_message():
    """HDF5 opens the dataset, and finds an attribute fewer."""
    name = "zeroed_message.h5"
    with new(name) as f:
        data = f.create_dataset("data", data=[1])
        for i in range(12):
            data.attrs[f"attribute {i}"] = i
    at = find(name, b"attribute 7") - 16
    size = struct.unpack_from("<H", Path(name).read_bytes(), at + 2)[0]
    patch(name, at, f"{8 + size}x")


def unknown_extension():
    """The extension of an old-format file has no checksum, so a message can be given another type."""
    name = "odd_extension.h5"
    new(name, fs_strategy="aggregate").close()
    extension = struct.unpack_from("<Q", Path(name).read_bytes(), 20)[0]
    patch(name, Path(name).read_bytes().index(b"\x17\0", extension), "H", 0x70)


def links():
    with new("links.h5") as f:
        f["present"] = h5py.ExternalLink("a_present_source.h5", "/a_present_dataset")
        f["no_file"] = h5py.ExternalLink("gone.h5", "/data")
        f["no_object"] = h5py.ExternalLink("a_present_source.h5", "/gone")
    with new("link_loops.h5") as f:
        f["ping"], f["pong"] = h5py.SoftLink("/pong"), h5py.SoftLink("/ping")
        f.create_group("group")["root"] = f["/"]
    with new("external_loop.h5") as f:
        f["self"] = h5py.ExternalLink("external_loop.h5", "/self")
    if fixtures.netCDF4:
        fixtures.netcdf("no_dimension.nc")
        with h5py.File("no_dimension.nc", "a") as f:
            del f["x"]
    with new("lost_region.h5") as f:
        f["regions"] = np.array([f.create_dataset("data", data=[1, 2]).regionref[:1]], h5py.regionref_dtype)
    patch("lost_region.h5", find("lost_region.h5", b"GCOL"), "I", 0)
    os.mkfifo("pipe")
    with new("pipe_link.h5") as f:
        f["pipe"] = h5py.ExternalLink("pipe", "/data")
    with new("external_data.h5") as f:
        segments = [("whole.raw", 8, 40), ("short.raw", 0, 40), ("gone.raw", 0, h5py.h5f.UNLIMITED)]
        f.create_dataset("data", data=np.arange(30, dtype="i4"), external=segments)
    os.truncate("short.raw", 20)
    os.remove("gone.raw")


def legal():
    with new("sparse.h5", "latest") as f:
        f.create_dataset("data", (25, 25), "i4", chunks=(10, 10))[10:20, 10:20] = 1
    with new("early.h5") as f:
        plist = h5p.create(h5p.DATASET_CREATE)
        fixtures.early(plist)
        plist.set_fill_time(h5d.FILL_TIME_NEVER)
        h5d.create(f.id, b"data", h5t.STD_I32LE, h5s.create_simple((100,)), dcpl=plist)
    with new("wide_bias.h5") as f:
        narrow = h5t.IEEE_F64LE.copy()
        narrow.set_fields(58, 52, 6, 0, 52)
        h5d.create(f.id, b"data", narrow, h5s.create_simple((4,)))
    with new("filter_0.h5") as f:
        fixtures.create(f, "data", np.arange(8), (4,), lambda plist: plist.set_filter(0, h5py.h5z.FLAG_OPTIONAL))
    with new("wiped.h5") as f:
        data = f.create_dataset("data", data=np.arange(8), chunks=(4,), fletcher32=True)
        chunk = data.id.get_chunk_info(1)
    patch("wiped.h5", chunk.byte_offset, f"{chunk.size}x")
    with new("past_the_edge.h5") as f:
        data = f.create_dataset("data", data=np.arange(8), chunks=(4,), maxshape=(None,))
        data.id.write_direct_chunk((8,), bytes(32))
    with new("vast.h5", "latest") as f:
        f.create_dataset("data", (2**40, 2**20), "i1", chunks=(1, 1), maxshape=(None, None))[5, 5] = 1
    with new("deep.h5") as f:
        group = f
        for _ in range(3000):
            group = group.create_group("g")
        group["data"] = [1]
    with new("unknown_filter.h5") as f:
        data = f.create_dataset("data", (8,), "i4", chunks=(4,), compression=40000, allow_unknown_filter=True)
        data.id.write_direct_chunk((0,), b"who knows")
        f["other"] = [1]
    # The alignment leaves a hole before the chunk, so the file takes little room.
    access = h5p.create(h5p.FILE_ACCESS)
    access.set_libver_bounds(h5py.h5f.LIBVER_LATEST, h5py.h5f.LIBVER_LATEST)
    access.set_alignment(30_000, 5 << 30)
    with h5py.File(h5py.h5f.create(b"past_4_gib.h5", fapl=access)) as f:
        f.create_dataset("data", data=np.arange(10_000), chunks=(5_000,), maxshape=(None,), fletcher32=True)
    with new("family-%d.h5", driver="family", memb_size=2048) as f:
        f["data"] = np.arange(2000)
    # The subfiling driver needs MPI. Its stub is a superblock whose driver block is in another file.
    Path("stub.h5").write_bytes(Path("family-0.h5").read_bytes()[:96])
    for flags in [1, 3]:
        chunked(f"flags_{flags}.h5")
        patch(f"flags_{flags}.h5", 20, "I", flags)
    chunked("trailing.h5")
    Path("trailing.h5").write_bytes(Path("trailing.h5").read_bytes() + b"more bytes")
    chunked("moved.h5")
    Path("moved.h5").write_bytes(bytes(512) + Path("moved.h5").read_bytes())


def hostile():
    entry = chunked("overlap.h5")
    patch("overlap.h5", entry + 3 * 32 + 24, "8s", Path("overlap.h5").read_bytes()[entry + 24 : entry + 32])
    patch("over_metadata.h5", chunked("over_metadata.h5") + 32 + 24, "Q", 96)
    patch("outside.h5", chunked("outside.h5") + 32 + 24, "Q", 2**62)
    patch("huge_chunk.h5", chunked("huge_chunk.h5", compression="gzip"), "I", 2**32 - 1)
    patch("out_of_order.h5", chunked("out_of_order.h5") + 32 + 8, "Q", 30)
    chunked("shrunk.h5")
    patch("shrunk.h5", find("shrunk.h5", struct.pack("<2Q", 40, 40)), "Q", 25)
    entry = chunked("tree_loop.h5", chunks=200)
    patch("tree_loop.h5", entry + 24, "Q", entry - 24)

    chunked("header_loop.h5")
    size = struct.unpack_from("<I", Path("header_loop.h5").read_bytes(), 104)[0]
    patch("header_loop.h5", 112, "HHB3xQQ", 0x10, 16, 0, 112, size)
    chunked("huge_header.h5")
    patch("huge_header.h5", 104, "I", 2**32 - 8)
    with new("huge_shape.h5") as f:
        f["data"] = np.zeros((321, 2))
    patch("huge_shape.h5", find("huge_shape.h5", struct.pack("<4Q", 321, 2, 321, 2)), "4Q", *[2**62] * 4)

    with new("same_bytes.h5") as f:
        f["data"] = np.zeros(1 << 20, "u1")
        address = f["data"].id.get_offset()
        for i in range(200):
            f.create_dataset(f"alias {i}", (1 << 20,), "u1")
    unallocated, allocated = (struct.pack("<BBqQ", 3, 1, at, 1 << 20) for at in [-1, address])
    Path("same_bytes.h5").write_bytes(Path("same_bytes.h5").read_bytes().replace(unallocated, allocated))

    with new("bomb.h5") as f:
        data = f.create_dataset("data", (300,), "i1", chunks=(100,), compression="gzip")
        for start, size in [(0, 1 << 26), (100, 100), (200, 99)]:
            data.id.write_direct_chunk((start,), zlib.compress(bytes(size)))
    with new("giant_chunk.h5") as f:
        data = f.create_dataset("data", (3 << 30,), "i1", chunks=(3 << 30,), compression="gzip")
        data.id.write_direct_chunk((0,), zlib.compress(b"x"))
    with new("lost_heap.h5") as f:
        f.create_dataset("data", data=np.array(["a", "b"], h5py.string_dtype()), chunks=(2,), compression="gzip")
    patch("lost_heap.h5", find("lost_heap.h5", b"GCOL"), "I", 0)
    with new("lost_index.h5", "latest") as f:
        f.create_dataset("data", data=np.arange(30), chunks=(1,), maxshape=(None,))
        f.create_dataset("later", data=np.arange(30), chunks=(10,), fletcher32=True)
        last = f["later"].id.get_chunk_info(2).byte_offset
    patch("lost_index.h5", find("lost_index.h5", b"EADB") + 20, "I", 0xBAD)
    patch("lost_index.h5", last, "I", 0xBAD)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    virtual()
    short_sources()
    references()
    fill_values()
    zeroed_message()
    unknown_extension()
    links()
    legal()
    hostile()
