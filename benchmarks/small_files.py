#!/usr/bin/env python3
"""Measures the stack's CPU for each small HDF5 file of a job, from the job's start to its committed verdicts.

The baseline is the job's own CPU. Earlier rounds warm the stack up, and each round's figure is printed.
"""

from __future__ import annotations

import argparse
import resource
import subprocess
import sys
from pathlib import Path

from stack import CHUNKWATCH, Server, expect_flip_found, own_folder, serving

GOAL_MS = 2
JOB = """
import sys, h5py, numpy
random = numpy.random.default_rng()
for number in range(int(sys.argv[2])):
    with h5py.File(f"{sys.argv[1]}/{number}.h5", "w") as file:
        file["values"] = random.random(1000)
"""


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(stack: Server, folder: Path, files: int, files_in_all: int) -> None:
    folder.mkdir()
    began, job_began = stack.cpu_seconds(), children_cpu_seconds()
    job = [sys.executable, "-c", JOB, str(folder), str(files)]
    subprocess.run([CHUNKWATCH, "run", "--job", folder.name, "--", *job], check=True)
    job_ms = (children_cpu_seconds() - job_began) * 1000 / files
    stack.await_verdicts(files_in_all)
    stack_ms = (stack.cpu_seconds() - began) * 1000 / files
    print(
        f"{folder.name}: {stack_ms:.2f} ms of the stack's CPU for each of {files} files, {stack_ms / GOAL_MS:.2f} times"
        f" the goal of {GOAL_MS}; the job itself takes {job_ms:.2f} ms",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with own_folder() as folder, serving("up", "--kafka-port=0", "--http-port=0") as stack, serving("agent"):
        for number in range(1, options.rounds + 1):
            measure(stack, folder / f"round-{number}", options.files, number * options.files)
        file = folder / f"round-{options.rounds}/{options.files // 2}.h5"
        expect_flip_found(file, file, file.stat().st_size - 100)


if __name__ == "__main__":
    main()
