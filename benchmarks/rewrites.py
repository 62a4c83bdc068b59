#!/usr/bin/env python3
"""Compares the stack's disk and CPU for a store whose chunks are written once, and written and rewritten three times.

Each runs from the job's start to its committed verdict, on one stack that a smaller job has warmed up.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from stack import CHUNKWATCH, Server, expect_flip_found, own_folder, serving

GOAL = 4
# Kafka keeps the originals of the segments that it has compacted for a short while. They are shown, but not counted.
DOOMED = "about to be deleted"
# It replaces chunks as zarr-python does, which would take minutes for as many.
JOB = """
import json, os, sys
store, chunks, passes, reads = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4] == "True"
os.mkdir(store)
with open(f"{store}/.zarray", "w") as file:
    json.dump({"zarr_format": 2, "shape": [64 * chunks], "chunks": [64], "dtype": "|u1", "order": "C",
               "compressor": None, "filters": None, "fill_value": 0}, file)
for number in range(passes):
    for chunk in range(chunks):
        path = f"{store}/{chunk}"
        if reads and number:
            with open(path, "rb", buffering=0) as file:
                file.read()
        temporary = f"{path}.{number:032x}.partial"
        with open(temporary, "wb", buffering=0) as file:
            file.write(os.urandom(64))
        os.replace(temporary, path)
"""


def sizes(data: Path) -> Counter[str]:
    """The room on the disk, by topic or other folder."""
    parts: Counter[str] = Counter()
    for path in data.rglob("*"):
        if path.is_file():
            part = DOOMED if path.suffix == ".deleted" else re.sub(r"-\d+$", "", path.parent.name)
            parts[part] += path.stat().st_blocks * 512
    return parts


def measure(stack: Server, data: Path, store: Path, chunks: int, passes: int, *, reads: bool) -> tuple[int, float]:
    """Returns what the data folder has grown by, and the stack's CPU time."""
    before, cpu = sizes(data), stack.cpu_seconds()
    job = [sys.executable, "-c", JOB, str(store), str(chunks), str(passes), str(reads)]
    subprocess.run([CHUNKWATCH, "run", "--job", store.stem, "--", *job], check=True)
    stack.await_verdicts(len(list(store.parent.iterdir())))
    cpu, after = stack.cpu_seconds() - cpu, sizes(data)
    print(", ".join(f"{part} {size / 1e6:.1f} MB" for part, size in (after - before).most_common(5)))
    del before[DOOMED], after[DOOMED]
    return after.total() - before.total(), cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--reads", action="store_true", help="read each chunk before it is rewritten")
    parser.add_argument("--stores", default="/dev/shm", help="where the job writes")
    options = parser.parse_args()
    with (
        own_folder() as folder,
        tempfile.TemporaryDirectory(dir=options.stores) as stores,
        serving("up", "--kafka-port=0", "--http-port=0") as stack,
        serving("agent"),
    ):
        data, results = folder / "data", []
        measure(stack, data, Path(stores, "warm.zarr"), options.chunks // 4, 3, reads=options.reads)
        for name, passes in ("once", 1), ("rewritten", 4):
            disk, cpu = measure(stack, data, Path(stores, f"{name}.zarr"), options.chunks, passes, reads=options.reads)
            print(f"{options.chunks} chunks, {name}: {disk / 1e6:.1f} MB of disk, {cpu:.2f} s of CPU", flush=True)
            results.append((disk, cpu))
        for name in "once", "rewritten":
            store = Path(stores, f"{name}.zarr")
            expect_flip_found(store, store / str(options.chunks // 2), 0)
        (disk_once, cpu_once), (disk, cpu) = results
        print(f"rewritten: {disk / disk_once:.2f} times the disk, {cpu / cpu_once:.2f} times the CPU; goal {GOAL} each")


if __name__ == "__main__":
    main()
