"""Writes varied files and cuts, zeroes or kills them; then judges what salvage made of each.

Usage: make|judge FOLDER FIRST_SEED COUNT. The values of a dataset follow from its number, which is
both in its name and in an attribute, so one without a name can be judged too.
"""

import collections
import json
import os
import random
import re
import sys

import h5py
import netCDF4
import numpy as np

HARMS = ["cut", "zero", "kill"]
FORMATS = ["earliest", "latest", "earliest", "latest", "netcdf"]
Plan = collections.namedtuple("Plan", "number path shape chunks gzip grows deleted")


def values(seed, plan):
    return np.random.default_rng([seed, plan.number]).integers(1, 999, plan.shape, "i4")


def plans(seed):
    r = random.Random(seed)
    small = r.random() < 0.6
    groups = r.choice([[""], ["", "a/", "a/b/", "c/"], [f"g{i}/raw/" for i in range(25)]])
    gzip = r.choice([0, 0.5, 1])
    for number in range(r.randrange(30, 120) if small else r.randrange(2, 6)):
        rows = r.choice([1, 2, 4]) if small else r.randrange(20, 300)
        chunks = None if r.random() < 0.15 else (8, r.choice([32, 64]))
        path = f"{r.choice(groups)}d{number}_{'x' * r.randrange(20)}"
        grows = r.randrange(3) if chunks else 0
        packed = bool(chunks) and r.random() < gzip
        deleted = small and r.random() < 0.05
        yield Plan(number, path, (8 * rows, 64), chunks, packed, grows, deleted)


def write_hdf5(path, seed, libver, killed):
    r = random.Random(seed)
    f = h5py.File(path, "w", libver=libver, rdcc_nbytes=0)
    if killed:
        # A small cache sends some metadata to the disk early, as a long job's does.
        cache = f.id.get_mdc_config()
        cache.set_initial_size = True
        cache.initial_size = cache.min_size = cache.max_size = 16384
        f.id.set_mdc_config(cache)
    for plan in plans(seed):
        limits = (None,) * plan.grows + plan.shape[plan.grows :]
        d = f.create_dataset(
            plan.path,
            plan.shape,
            "i4",
            chunks=plan.chunks,
            maxshape=limits if plan.chunks else None,
            compression="gzip" if plan.gzip else None,
        )
        d.attrs["number"] = plan.number
        d[...] = values(seed, plan)
        if plan.deleted or r.random() < 0.05:
            f.flush()
        if plan.deleted:
            del d, f[plan.path]
    os._exit(0) if killed else f.close()


def write_netcdf(path, seed, killed):
    r = random.Random(seed)
    f = netCDF4.Dataset(path, "w")
    f.createDimension("x", 64)
    f.createVariable("x", "i4", "x")[:] = range(64)
    for plan in plans(seed):
        group = f.createGroup(os.path.dirname(plan.path)) if "/" in plan.path else f
        rows = f"rows{plan.shape[0]}"
        if rows not in group.dimensions:
            group.createDimension(rows, plan.shape[0])
        name = os.path.basename(plan.path)
        v = group.createVariable(name, "i4", (rows, "x"), zlib=plan.gzip, chunksizes=plan.chunks)
        v.number = plan.number
        v[:] = values(seed, plan)
        if r.random() < 0.2:
            f.sync()
    os._exit(0) if killed else f.close()


def make(seed):
    harm, form, path = HARMS[seed % 3], FORMATS[seed % 5], f"{seed}.whole"
    if os.fork() == 0:
        if form == "netcdf":
            write_netcdf(path, seed, harm == "kill")
        else:
            write_hdf5(path, seed, form, harm == "kill")
        os._exit(0)
    assert os.wait()[1] == 0
    with open(path, "rb") as f:
        data = bytearray(f.read())
    r = random.Random(-seed)
    if harm == "cut":
        del data[r.randrange(len(data) // 10, len(data)) :]
    elif harm == "zero":
        marks = [m.start() for m in re.finditer(b"TREE|SNOD|HEAP|OHDR|FRHP|BT..|[EF]A..", data)]
        size = r.choice([512, 4096])
        at = r.choice([0, r.choice(marks), r.choice(marks)]) // size * size
        data[at : at + size] = bytes(len(data[at : at + size]))
    with open(f"{seed}.in", "wb") as f:
        f.write(data)


def pieces_before(dataset, end):
    """The regions of a dataset's whole chunks that lie before a byte."""
    if not dataset.chunks:
        return [...] if dataset.id.get_offset() + dataset.nbytes <= end else []
    chunks = map(dataset.id.get_chunk_info, range(dataset.id.get_num_chunks()))
    return [
        tuple(slice(at, at + n) for at, n in zip(c.chunk_offset, dataset.chunks, strict=True))
        for c in chunks
        if c.byte_offset + c.size <= end
    ]


def matches(data, truth):
    """Which elements are right. Carving may have made a dataset longer than it was."""
    right = np.zeros(np.maximum(data.shape, truth.shape), bool)
    common = tuple(map(slice, np.minimum(data.shape, truth.shape)))
    right[common] = data[common] == truth[common]
    return right


def judge(seed, totals):
    known, back = list(plans(seed)), {}
    if os.path.exists(f"{seed}.out"):
        with h5py.File(f"{seed}.out") as f:
            for entry in json.loads(f.attrs["chunkwatch_salvage"])["datasets"]:
                d = f[entry["name"]]
                data = d[...]
                named = re.search(r"(?:^|/)d(\d+)_x*$", entry["name"])
                if not named and "number" not in d.attrs:
                    continue
                plan = known[int(named[1]) if named else int(np.ravel(d.attrs["number"])[0])]
                back[plan.number] = right = matches(data, values(seed, plan))
                misnamed = "lost+found" not in entry["name"] and entry["name"] != plan.path
                for label in ["recovered", "inferred"]:
                    totals[label] += entry[label]["chunks"]
                    for box in entry[label]["regions"]:
                        if not right[tuple(slice(*side) for side in box)].all():
                            totals["wrong_" + label] += 1
                            print(seed, label, "but wrong:", entry["name"], file=sys.stderr)
                if misnamed and entry["recovered"]["chunks"]:
                    totals["wrong_recovered"] += 1
                    print(seed, entry["name"], "should be", plan.path, file=sys.stderr)
        if FORMATS[seed % 5] == "netcdf":
            netCDF4.Dataset(f"{seed}.out").close()
    if HARMS[seed % 3] == "cut":
        with h5py.File(f"{seed}.whole") as f:
            for plan in (plan for plan in known if plan.path in f):
                for region in pieces_before(f[plan.path], os.path.getsize(f"{seed}.in")):
                    totals["before_cut"] += 1
                    totals["returned"] += int(plan.number in back and back[plan.number][region].all())


if __name__ == "__main__":
    step, folder, first, count = sys.argv[1:]
    os.chdir(folder)
    totals = collections.Counter()
    for seed in range(int(first), int(first) + int(count)):
        make(seed) if step == "make" else judge(seed, totals)
    print(json.dumps(totals))
