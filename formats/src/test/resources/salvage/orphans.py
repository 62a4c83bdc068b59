"""Writes files that have lost a group, an index or a signature, into the working folder."""

import io
import os

import h5py
import numpy as np


def values(number, size=200):
    return np.random.default_rng(number).integers(1, 999, size, "i4")


def written(libver, content):
    image = io.BytesIO()
    with h5py.File(image, "w", libver=libver) as f:
        content(f)
    return bytearray(image.getvalue())


def save(name, data, at=0, new=b""):
    with open(name, "wb") as f:
        f.write(data[:at] + new + data[at + len(new) :])


def members(f):
    for i in range(40):
        f.create_dataset(f"g/member{i}", data=values(i), compression="gzip").attrs["number"] = i


def deleted(f):
    members(f)
    f.flush()
    del f["g/member7"]


def nested(f):
    f["inner"] = np.frombuffer(written("earliest", members), "u1")


def long(chunks, limits):
    data = values(0, (chunks, 4))
    return lambda f: f.create_dataset("d", data=data, chunks=(1, 4), maxshape=limits)


old, new = written("earliest", members), written("latest", members)
save("names-lost", old, old.rindex(b"HEAP"), bytes(32))
save("old-root-lost", old, 0, bytes(512))
save("old-index-lost", old, old.index(b"TREE\0", 700), bytes(64))
save("dense-index-lost", new, new.index(b"BTHD"), bytes(16))
save("dense-heap-lost", new, new.index(b"FRHP"), bytes(16))
save("deleted", written("earliest", deleted))
save("nested", written("earliest", nested), 0, bytes(512))
for data, marks in [(old, "HDF TREE SNOD HEAP"), (new, "HDF OHDR FRHP FHDB BTHD BTLF")]:
    for mark in marks.split():
        save(f"hit-{len(data)}-{mark}", data, data.index(mark.encode()) + 1, b"?")
for libver, limits, mark in [
    ("earliest", None, b"TREE\1\1"),
    ("latest", None, b"FAHD"),
    ("latest", (None, 4), b"EAIB"),
    ("latest", (None, None), b"BTHD"),
]:
    data = written(libver, long(240, limits))
    save("leaves-" + mark[:4].decode(), data, data.index(mark), bytes(16))

# The heap is as it was before the second member was added.
one = written("earliest", lambda f: f.update(b=values(0)))
two = written("earliest", lambda f: f.update(b=values(0), a=values(1)))
heap = one.index(b"HEAP")
save("old-heap", two, heap, one[heap : heap + 120])

plain = written("earliest", lambda f: f.create_dataset("d", data=values(0, 8000)))
save("zeroed-values", plain, 8192, bytes(4096))

# Only the copy is flushed, and not the link to it.
with h5py.File(io.BytesIO(old)) as source:
    f = h5py.File("copied", "w")
    source.copy("g/member3", f, "copy")
    f["copy"].flush()
    os._exit(0)
