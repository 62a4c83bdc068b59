"""Kills writers of seeded layouts at seeded moments, and judges what was got back.

write FOLDER SEED COUNT: makes FOLDER/N/killed.h5 and its healthy sibling.h5.
judge FOLDER: reads FOLDER/N/salvaged.h5, and prints counts of chunks as JSON.
"""

import collections
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np

RECORD = np.dtype([("a", "<i4"), ("b", "<f8")])
FILTERS = {
    "none": {},
    "gzip": {"compression": "gzip", "compression_opts": 1},
    "checked": {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True},
    "lzf": {"compression": "lzf"},
    "blosc": dict(hdf5plugin.Blosc()),
    "zstd": dict(hdf5plugin.Zstd()),
}


class Plan:
    def __init__(self, seed):
        pick = random.Random(seed)
        self.kind = ["swmr", "earliest", "latest", "netcdf"][seed % 4]
        netcdf = self.kind == "netcdf"
        self.filter = pick.choice(["none", "gzip"] + ([] if netcdf else ["none", "gzip", *FILTERS]))
        self.columns = pick.choice([16, 40])
        self.across = pick.choice([1, 1, 1, 2])
        self.chunk_rows = [pick.choice([32, 50, 64]) for _ in range(pick.choice([1, 1, 2]))]
        self.dtype = np.dtype(pick.choice(["<f8", "<i4"] + ([] if netcdf else [">f4", RECORD])))
        self.step_rows = pick.choice([self.chunk_rows[0], self.chunk_rows[0], 20, 75])
        self.flush_every = pick.choice([0, 0, 7, 40, 100])
        self.rewrites = pick.random() < 0.15
        self.steps = pick.randrange(20, 400)
        self.delay = pick.uniform(1e-5, 2e-3)
        self.names = [f"d{i}" for i in range(len(self.chunk_rows))]

    def chunks(self, index):
        return self.chunk_rows[index], self.columns // self.across

    def values(self, index, start, stop, version=0):
        """Never zero, and different for each place, dataset and version."""
        place = np.arange(start * self.columns, stop * self.columns).reshape(-1, self.columns)
        numbers = (place * 2654435761 + index * 77 + version * 12345) % 16_000_003 + 1
        values = np.empty(numbers.shape, self.dtype)
        values[...] = numbers
        return values


def create(plan, path):
    """The file and its arrays. The caches are small, so that short runs behave like long ones."""
    if plan.kind == "netcdf":
        file = netCDF4.Dataset(path, "w")
        file.createDimension("time", None)
        file.createDimension("x", plan.columns)
        options = {"zlib": plan.filter == "gzip", "complevel": 1, "chunk_cache": 1 << 16}
        return file, [
            file.createVariable(name, plan.dtype, ("time", "x"), chunksizes=plan.chunks(i), **options)
            for i, name in enumerate(plan.names)
        ]
    file = h5py.File(path, "w", libver="earliest" if plan.kind == "earliest" else "latest", rdcc_nbytes=1 << 16)
    options = {"maxshape": (None, plan.columns), **FILTERS[plan.filter]}
    arrays = [
        file.create_dataset(name, (0, plan.columns), plan.dtype, chunks=plan.chunks(i), **options)
        for i, name in enumerate(plan.names)
    ]
    if plan.kind == "swmr":
        file.swmr_mode = True
    return file, arrays


def work(plan, path, steps, rows):
    """With `rows`, a shared counter, the process dies soon after its last step, in whatever call it is then in."""
    file, arrays = create(plan, path)
    for step in range(steps if rows is None else steps + 200):
        if step == steps:
            signal.setitimer(signal.ITIMER_REAL, plan.delay)  # the kernel ends it as with SIGKILL
        start, stop = step * plan.step_rows, (step + 1) * plan.step_rows
        for index, array in enumerate(arrays):
            if plan.kind != "netcdf":
                array.resize(stop, axis=0)
            array[start:stop] = plan.values(index, start, stop)
            if plan.rewrites and step % 3 == 2:
                old = step // 2 * plan.step_rows
                array[old : old + plan.step_rows] = plan.values(index, old, old + plan.step_rows, version=1)
        if rows is not None:
            rows[0] = stop
        if plan.flush_every and step % plan.flush_every == plan.flush_every - 1:
            file.sync() if plan.kind == "netcdf" else file.flush()
    if rows is not None:
        time.sleep(60)
    file.close()


def write(folder, first, count):
    for seed in range(first, first + count):
        case = folder / str(seed)
        case.mkdir()
        plan = Plan(seed)
        work(plan, case / "sibling.h5", 12, None)
        rows = np.memmap(case / "rows", "i8", "w+", shape=1)
        child = os.fork()
        if child == 0:
            work(plan, case / "killed.h5", plan.steps, rows)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGALRM


def chunk_states(plan, index, dataset):
    """Each chunk's corner, and whether it is right, all fill, partly fill, or holds what was never written there."""
    height, width = plan.chunks(index)
    fill = np.array(dataset.fillvalue, plan.dtype)
    for row in range(0, len(dataset), height):
        stop = min(row + height, len(dataset))
        versions = [plan.values(index, row, stop, version) for version in range(1 + plan.rewrites)]
        for column in range(0, plan.columns, width):
            try:
                found = dataset[row:stop, column : column + width]
            except OSError:
                yield (row, column), "unreadable"
                continue
            right = np.any([found == version[:, column : column + width] for version in versions], axis=0)
            empty = found == fill
            state = "fill" if empty.all() else "unfinished" if (right | empty).all() else "wrong"
            yield (row, column), "right" if right.all() else state


def judge_salvage(plan, path, counts):
    if plan.kind == "netcdf":
        netCDF4.Dataset(path).close()
    with h5py.File(path, "r") as file:
        report = {entry["name"]: entry for entry in json.loads(file.attrs["chunkwatch_salvage"])["datasets"]}
        for index, name in enumerate(plan.names):
            for corner, state in chunk_states(plan, index, file[name]):
                (label,) = [
                    label
                    for label in ["recovered", "inferred", "lost"]
                    for box in report[name][label]["regions"]
                    if all(start <= at < stop for at, (start, stop) in zip(corner, box))
                ]
                counts[f"{label} {state}"] += 1


def judge_h5clear(plan, case, label, options, counts):
    copy = shutil.copy(case / "killed.h5", case / "cleared.h5")
    subprocess.run([Path(sys.executable).with_name("h5clear"), *options, copy], capture_output=True, check=False)
    try:
        with h5py.File(copy, "r") as file:
            for index, name in enumerate(plan.names):
                counts.update(f"{label} {state}" for _, state in chunk_states(plan, index, file[name]))
    except (OSError, KeyError):
        counts[f"{label} files unopened"] += 1
    os.remove(copy)


def judge(folder):
    total = collections.Counter()
    for case in sorted(folder.iterdir(), key=lambda case: int(case.name)):
        plan = Plan(int(case.name))
        rows = int(np.fromfile(case / "rows", "i8")[0])
        counts = collections.Counter(written=sum(-(-rows // height) * plan.across for height in plan.chunk_rows))
        if (case / "salvaged.h5").exists():
            judge_salvage(plan, case / "salvaged.h5", counts)
        judge_h5clear(plan, case, "h5clear -s", ["-s"], counts)
        judge_h5clear(plan, case, "h5clear -s --increment=0", ["-s", "--increment=0"], counts)
        if any(key.startswith("recovered") and key != "recovered right" or key == "inferred wrong" for key in counts):
            print(case.name, vars(plan), dict(counts), file=sys.stderr)
        total.update(counts)
        moves = plan.filter != "none" and plan.flush_every and plan.kind != "swmr"
        cause = "rewrites" if plan.rewrites else "freed space" if moves else "no cause"
        total[f"inferred wrong with {cause}"] += counts["inferred wrong"]
    print(json.dumps(total, sort_keys=True))


if __name__ == "__main__":
    {"write": write, "judge": judge}[sys.argv[1]](Path(sys.argv[2]), *map(int, sys.argv[3:]))
