"""What `run --gate` adds to a Python task that writes one small HDF5 file, with and without a running stack."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from stack import CHUNKWATCH, own_folder

TASK = """
import sys, h5py, numpy
with h5py.File(sys.argv[1], "w") as file:
    file["values"] = numpy.arange(10_000.0)
"""
WARM_UP_TASKS = 3


def timed(command: list[str]) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode != 0:
        sys.exit(f"{command[-1]}: exit status {result.returncode}\n{result.stderr}")
    return seconds


def task(file: Path, code: str = TASK) -> list[str]:
    return [sys.executable, "-c", code, str(file)]


def gated(chunkwatch: str, file: Path, code: str = TASK) -> list[str]:
    return [chunkwatch, "run", "--gate", "--job", file.stem, "--", *task(file, code)]


def check_digests(chunkwatch: str, file: Path) -> None:
    status = [chunkwatch, "status", "--job", file.stem, "--json"]
    verdict = json.loads(subprocess.run(status, capture_output=True, check=True).stdout)
    if verdict["verdict"] != "intact" or not verdict["bytes_vouched"]:
        sys.exit(f"{file} passed without its digests: {verdict}")


def check_damage_fails(file: Path) -> None:
    """Flips a bit of the data as a disk would, while the task waits. Only a digest can show that."""
    command = gated(CHUNKWATCH, file, TASK + "print(flush=True); sys.stdin.read()")
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as run:
        run.stdout.readline()
        before = file.stat()
        data = bytearray(file.read_bytes())
        data[len(data) // 2] ^= 1
        with file.open("r+b") as opened:
            opened.write(data)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        _, errors = run.communicate()
    if run.returncode != 1:
        sys.exit(f"a damaged file gave exit status {run.returncode}\n{errors}")


def down(chunkwatch: str) -> None:
    subprocess.run([chunkwatch, "down"], capture_output=True, check=True)


@contextmanager
def without_stack(chunkwatch: str) -> Iterator[Path]:
    with own_folder() as folder:
        try:
            yield folder
        finally:
            down(chunkwatch)


def cold(chunkwatch: str) -> tuple[float, float]:
    """The task's time with an empty data folder, and with that of a stack that has stopped."""
    with without_stack(chunkwatch) as folder:
        first = timed(gated(chunkwatch, folder / "first.h5"))
        down(chunkwatch)
        again = timed(gated(chunkwatch, folder / "again.h5"))
        check_digests(chunkwatch, folder / "again.h5")
        return first, again


def warm(tasks: int, at_once: int) -> None:
    with without_stack(CHUNKWATCH) as folder:
        for number in range(WARM_UP_TASKS):
            timed(gated(CHUNKWATCH, folder / f"warm-up-{number}.h5"))
        files = [folder / f"task-{number}.h5" for number in range(tasks)]
        pairs = [(timed(task(folder / "alone.h5")), timed(gated(CHUNKWATCH, file))) for file in files]
        check_digests(CHUNKWATCH, files[-1])
        check_damage_fails(folder / "damaged.h5")
        alone, with_gate = (statistics.median(times) for times in zip(*pairs))
        added = with_gate - alone
        print(f"warm stack: task alone {alone:.3f} s, the gate adds {added:.3f} s, {added / alone:.2f} of the task")
        if at_once:
            files = [folder / f"together-{number}.h5" for number in range(at_once)]
            alone, with_gate = together([task(f) for f in files]), together([gated(CHUNKWATCH, f) for f in files])
            print(f"{at_once} at once: alone {alone:.2f} s, gated {with_gate:.2f} s, {with_gate / alone:.2f} times")


def together(commands: list[list[str]]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(timed, commands))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=15, help="how many to time on the warm stack")
    parser.add_argument("--starts", type=int, default=1, help="how often to time each cold start")
    parser.add_argument("--at-once", type=int, default=0, help="also time this many tasks side by side")
    parser.add_argument("--baseline", type=Path, metavar="DIST", help="another build, whose cold starts to compare")
    options = parser.parse_args()
    if options.tasks:
        warm(options.tasks, options.at_once)
    builds = [CHUNKWATCH, *([str(options.baseline / "bin/chunkwatch")] if options.baseline else [])]
    rounds = [[cold(build) for build in builds] for _ in range(options.starts)]
    for kind, name in enumerate(["first start", "restart"] if rounds else []):
        own, *others = (statistics.median(times[kind] for times in build) for build in zip(*rounds))
        print(f"no stack, {name}: {own:.2f} s", *(f"(baseline {old:.2f} s, {own / old:.2f} of it)" for old in others))


if __name__ == "__main__":
    main()
