#!/usr/bin/env python3
"""Measures the bytes that Kafka stores for a job that writes ten chunks a second, by topic and origin.

It counts what the topics' files grow by while the job is in mid-run, and the same for the idle stack.
"""

from __future__ import annotations

import argparse
import struct
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from stack import RUN, digested_bytes, own_folder, serving

RATE, CHUNK_BYTES, GOAL = 10, 4 * 4096, 100
EVENTS, CHANGELOG = "chunkwatch.events", "chunkwatch.monitor-state-changelog"
JOB = """
import sys, time, numpy
kind, path, rate = sys.argv[1], sys.argv[2], int(sys.argv[3])
if kind == "h5py":
    import h5py
    file = h5py.File(path, "w", rdcc_nbytes=0)
    data = file.create_dataset("t", (0, 4096), "f4", maxshape=(None, 4096), chunks=(1, 4096))
else:
    import zarr
    data = zarr.create_array(path, shape=(int(sys.argv[4]), 4096), chunks=(1, 4096), dtype="f4", compressors=None)
print(flush=True)
began, random = time.monotonic(), numpy.random.default_rng(1)
for i in range(int(sys.argv[4])):
    if kind == "h5py":
        data.resize(i + 1, axis=0)
    data[i] = random.random(4096)
    time.sleep(max(0, began + (i + 1) / rate - time.monotonic()))
"""
BATCH_HEAD = struct.Struct(">8xi9xh")  # length and attributes
BYTES_BEFORE_LENGTH_ENDS, TRANSACTIONAL, CONTROL = 12, 0x10, 0x20


def stored(data: Path) -> Counter[tuple[str, str]]:
    """The bytes of all record batches, by topic and origin."""
    sizes: Counter[tuple[str, str]] = Counter()
    for log in data.glob("**/*-[0-9]*/*.log"):
        content, at = log.read_bytes(), 0
        while at + BATCH_HEAD.size <= len(content):
            length, attributes = BATCH_HEAD.unpack_from(content, at)
            origin = "markers" if attributes & CONTROL else "monitor" if attributes & TRANSACTIONAL else "others"
            sizes[log.parent.name.rpartition("-")[0], origin] += BYTES_BEFORE_LENGTH_ENDS + length
            at += BYTES_BEFORE_LENGTH_ENDS + length
    return sizes


def growth(name: str, data: Path, seconds: int) -> float:
    """Prints the bytes for each tenth of a second, and returns those of the event log and the changelog."""
    before, began = stored(data), time.monotonic()
    time.sleep(seconds)
    grown, chunks = stored(data) - before, (time.monotonic() - began) * RATE
    totals: Counter[str] = Counter()
    for (topic, _), size in grown.items():
        totals[topic] += size
    print(f"{name}: bytes for each chunk's {1 / RATE} s")
    for topic, total in totals.most_common():
        parts = ", ".join(f"{origin} {size / chunks:.0f}" for (of, origin), size in grown.items() if of == topic)
        print(f"  {topic:40} {total / chunks:6.0f}  ({parts})")
    return (totals[EVENTS] + totals[CHANGELOG]) / chunks


def measure(kind: str, folder: Path, seconds: int) -> float:
    path, chunks = folder / f"out.{'h5' if kind == 'h5py' else 'zarr'}", (seconds + 3) * RATE
    command = [*RUN, sys.executable, "-c", JOB, kind, str(path), str(RATE), str(chunks)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        if job.stdout:
            job.stdout.readline()
        time.sleep(2)
        size = growth(kind, folder / "data", seconds)
    if job.returncode or digested_bytes([path]) < chunks * CHUNK_BYTES:
        sys.exit(f"the {kind} job has failed, or not all its chunks match a digest")
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["h5py", "zarr"], help="h5py, zarr or both")
    parser.add_argument("--seconds", type=int, default=10, help="how long to count for each job")
    options = parser.parse_args()
    with own_folder() as folder, serving("up", "--kafka-port=0", "--http-port=0"), serving("agent"):
        time.sleep(2)
        idle = growth("idle", folder / "data", options.seconds // 2)
        for kind in options.kinds:
            size = measure(kind, folder, options.seconds)
            print(f"{kind}: {size:.0f} bytes a chunk in the event log and the changelog,", end=" ")
            print(f"{size / GOAL:.2f} times the goal of {GOAL}; the idle stack adds {idle:.0f} of them")


if __name__ == "__main__":
    main()
