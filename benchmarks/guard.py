#!/usr/bin/env python3
"""Times jobs under `chunkwatch run`, without and with --guard at its default interval.

Run it with the Python of environment.yml. Each job times itself from before it opens its file until it has closed it,
and reads from /proc how many bytes it wrote. The extra bytes are the rollback log's, plus those that the guard's
flushes make HDF5 write again. A job lasts about two seconds and still has two commits, so commits are far more
frequent here than in a long job. The two ways take turns, in an order that flips each round.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from capture import CHUNKWATCH, FIELD, interval_of_median

FRAME = """
import os, time, h5py, netCDF4
{before}
def written():
    return int(open("/proc/self/io").read().split()[3])
began, written_before = time.perf_counter(), written()
with {opening} as file:
{work}
    has_log = any(name.endswith(".chunkwatch-log") for name in os.listdir())
print(time.perf_counter() - began, written() - written_before, int(has_log))
"""
NEW_HDF5 = 'h5py.File("out.h5", "w")'
CASES = {
    "NetCDF-4, zlib, appending 1 MiB records": (
        "",
        'netCDF4.Dataset("out.nc", "w")',
        """
    for name, length in ("time", None), ("y", 512), ("x", 512):
        file.createDimension(name, length)
    array = file.createVariable("a", "f4", ("time", "y", "x"), zlib=True, complevel=1)
    for index in range(100):
        array[index] = plane + index""",
    ),
    "h5py, appending 2 KiB rows": (
        "",
        NEW_HDF5,
        """
    array = file.create_dataset("a", (0, 512), "f4", maxshape=(None, 512), chunks=(64, 512))
    for index in range(12_000):
        array.resize(index + 1, axis=0)
        array[index] = plane[index % 512]""",
    ),
    "h5py, rewriting 256 MiB in place": (
        f'with {NEW_HDF5} as file:\n    file["a"] = np.broadcast_to(plane, (256, 512, 512))',
        'h5py.File("out.h5", "r+")',
        """
    for index in range(256):
        file["a"][index] = plane + index""",
    ),
}


def turn(folder: Path, source: str, guarded: bool) -> tuple[float, int]:
    """The job's seconds and written bytes."""
    work = folder / "work"
    work.mkdir()
    command = [CHUNKWATCH, "run", "--record", str(folder / "events"), *["--guard"] * guarded, "--", sys.executable]
    result = subprocess.run([*command, "-c", source], cwd=work, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    seconds, written, has_log = result.stdout.split()
    if int(has_log) != guarded:
        sys.exit(f"the job ran {'without' if guarded else 'with'} a rollback log:\n{result.stderr}")
    shutil.rmtree(work)
    return float(seconds), int(written)


def compare(folder: Path, name: str, rounds: int) -> None:
    before, opening, work = CASES[name]
    source = FIELD + FRAME.format(before=before, opening=opening, work=work)
    turns: dict[bool, list[tuple[float, int]]] = {False: [], True: []}
    for number in range(rounds):
        for guarded in (False, True) if number % 2 else (True, False):
            turns[guarded].append(turn(folder, source, guarded))
    (alone, plain_bytes), (ours, all_bytes) = (zip(*turns[guarded]) for guarded in (False, True))
    added = [100 * (guarded / plain - 1) for plain, guarded in zip(alone, ours)]
    low, high = interval_of_median(added)
    print(
        f"| {name} | {statistics.median(alone):.2f} s | {statistics.median(added):+.1f}% | {low:+.1f} to {high:+.1f}% "
        f"| {100 * (max(all_bytes) / min(plain_bytes) - 1):.2f}% |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=16, help="an even number balances the order")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder, tempfile.TemporaryDirectory(dir="/tmp") as spool:
        os.environ["CHUNKWATCH_SPOOL"] = spool
        print("| Job | Unguarded | Median added | 95% interval | Extra bytes |")
        print("| --- " * 5 + "|")
        for name in CASES:
            compare(Path(folder), name, rounds)


if __name__ == "__main__":
    main()
