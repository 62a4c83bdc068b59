#!/usr/bin/env python3
"""Measures an h5py gzip loop alone and under `run`, on an embedded stack at its normal priority.

Run it with the Python of environment.yml. The two ways take turns. Each gives the loop's wall time and its own CPU
time, from opening the file to closing it. The CPU time of the stack and the agent during a watched job is given
separately, since on a small machine they compete with it. A turn counts only if its file matches its digests.

With --instructions, valgrind counts those of the whole process instead, with the capture library and no stack.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from calls import LIBRARY, digests_in
from stack import CHUNKWATCH, Server, digested_bytes, own_folder, serving

# A smooth field with noise in its low bits. A chunk is `rows` rows of 2 KiB.
JOB = """
import sys, time
import h5py, numpy as np
path, rows, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
y, x = np.mgrid[:rows, :512]
noise = np.random.default_rng(0).normal(0, 0.05, x.shape)
plane = np.round(280 + 20 * np.sin(x / 40) * np.cos(y / 55) + noise, 2).astype("f4")
wall, cpu = time.monotonic(), time.thread_time()
with h5py.File(path, "w") as file:
    array = file.create_dataset("a", (count, rows, 512), "f4", chunks=(1, rows, 512), compression="gzip")
    for index in range(count):
        array[index] = plane + index
wall, cpu = time.monotonic() - wall, time.thread_time() - cpu
with h5py.File(path, "r") as file:
    print(wall, cpu, file["a"].id.get_storage_size())
"""
CHUNK_KIB = (16, 1024)


def job(path: Path, chunk_kib: int, mib: int) -> list[str]:
    return [sys.executable, "-c", JOB, str(path), str(chunk_kib // 2), str(mib * 1024 // chunk_kib)]


def turn(path: Path, chunk_kib: int, mib: int, servers: list[Server]) -> tuple[float, float, float]:
    """Return the loop's wall and CPU seconds, and those of the servers. Without servers the job runs alone."""
    launcher = [CHUNKWATCH, "run", "--job", path.stem, "--"] if servers else []
    before = sum(server.cpu_seconds() for server in servers)
    wall, cpu, stored = subprocess.check_output([*launcher, *job(path, chunk_kib, mib)]).split()
    used = sum(server.cpu_seconds() for server in servers) - before
    if servers and (digested := digested_bytes([path])) < int(stored):
        sys.exit(f"only {digested} of the {int(stored)} bytes in {path} match a digest")
    path.unlink()
    return float(wall), float(cpu), used


def print_times(mib: int, rounds: int) -> None:
    with own_folder() as folder, serving("up", "--kafka-port=0", "--http-port=0") as stack:
        (folder / "spool").mkdir(0o700)
        os.environ["CHUNKWATCH_KAFKA_CONFIG"] = str(folder / "data/client.properties")
        with serving("agent") as agent:
            turn(folder / "warm-up.h5", CHUNK_KIB[0], mib, [stack, agent])
            print("| Chunk | Alone s | Watched s | Wall ratio | Job's CPU ratio | Stack's and agent's CPU s |")
            print("| --- " * 6 + "|")
            for kib in CHUNK_KIB:
                alone, watched = [], []
                for number in range(rounds):
                    ways = [(alone, []), (watched, [stack, agent])]
                    for results, servers in ways if number % 2 else reversed(ways):
                        results.append(turn(folder / f"{kib}-{number}-{len(servers)}.h5", kib, mib, servers))
                wall, cpu = (statistics.median(w[at] / a[at] for a, w in zip(alone, watched)) for at in (0, 1))
                alone_wall, _, _ = map(statistics.median, zip(*alone))
                watched_wall, _, used = map(statistics.median, zip(*watched))
                row = f"{alone_wall:.3f} | {watched_wall:.3f} | {wall:.3f} | {cpu:.3f} | {used:.2f}"
                print(f"| {kib} KiB | {row} |", flush=True)


def instructions(chunk_kib: int, mib: int, library: Path | None) -> int:
    with tempfile.TemporaryDirectory() as name:
        counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={name}/counts"]
        # Threads that spin and random hashes would make the count vary.
        settings = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "PATH": os.environ["PATH"]}
        settings |= {"LD_PRELOAD": str(library), "CHUNKWATCH_SPOOL": name} if library else {}
        command = [*counter, *job(Path(name, "out.h5"), chunk_kib, mib)]
        subprocess.run(command, env=settings, check=True, capture_output=True)
        digests = sum(digests_in(path.read_bytes()) for path in Path(name).glob("*.journal"))
        if library and digests < mib * 1024 // chunk_kib:
            sys.exit(f"capture took only {digests} digests")
        return int(re.findall(r"summary: (\d+)", Path(name, "counts").read_text())[0])


def print_instructions(mib: int) -> None:
    print("| Chunk | Alone | Watched | Ratio |")
    print("| --- " * 4 + "|")
    for kib in CHUNK_KIB:
        alone, watched = (instructions(kib, mib, library) for library in (None, LIBRARY))
        print(f"| {kib} KiB | {alone} | {watched} | {watched / alone:.4f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=24, help="of data in each job")
    parser.add_argument("--rounds", type=int, default=6, help="an even number balances the order")
    parser.add_argument("--instructions", action="store_true")
    options = parser.parse_args()
    if options.mib < 1 or options.rounds < 1:
        parser.error("--mib and --rounds must be at least 1")
    if options.instructions:
        print_instructions(options.mib)
    else:
        print_times(options.mib, options.rounds)


if __name__ == "__main__":
    main()
