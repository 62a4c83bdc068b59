#!/usr/bin/env python3
"""Measures what `run` and the agent cost a node of a cluster, whose agent is up already.

The cluster is the broker of a `chunkwatch up`, which runs on this machine with its monitor.
"""

from __future__ import annotations

import argparse
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from stack import DIST, RUN, Server, digested_bytes, own_folder, serving

WRITERS, RATE, GOAL = 128, 10_000, 0.03
BACKLOG = 2_000_000  # events that one journal holds without a drop
WRITE_BYTES = 32
# Fills a NetCDF-3 variable. No write adjoins the one before it, so capture cannot merge any.
# It sleeps after every eighth, since 10,000 wake-ups a second would take much of a small machine.
WRITER = """
import itertools, os, struct, sys, time
path, count, pause, size = sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])
fd = os.open(path, os.O_RDWR | os.O_CREAT)
dimension, variable = (10, 1, 1, b"x", count * size), (11, 1, 1, b"v", 1, 0, 1, count * size, 80)
os.write(fd, struct.pack(">4s4x3i4si8x3i4s2i8x3i", b"CDF\\1", *dimension, *variable))
if pause:
    os.write(1, b".")
    os.read(0, 1)
began = time.monotonic()
for i, place in enumerate(itertools.chain(range(0, count, 2), range(1, count, 2))):
    os.pwrite(fd, (b"%d " % i).rjust(size, b"x"), 80 + place * size)
    if pause and i % 8 == 7:
        time.sleep(max(0, began + i * pause - time.monotonic()))
os.close(fd)
if pause:
    print(count / (time.monotonic() - began))
"""


def writer(path: Path, count: int, pause: float) -> list[str]:
    return [sys.executable, "-S", "-c", WRITER, str(path), str(count), str(pause), str(WRITE_BYTES)]


def milliseconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - began)


def share_of_core(agent: Server, seconds: float) -> float:
    used, began = agent.cpu_seconds(), time.monotonic()
    time.sleep(seconds)
    return (agent.cpu_seconds() - used) / (time.monotonic() - began)


def launch(_agent: Server, _folder: Path, _seconds: int) -> None:
    times = []
    for turn in range(60):
        time.sleep(0.1 + turn % 10 / 100)
        times.append((milliseconds(["true"]), milliseconds([*RUN, "true"])))
    alone, ours = (sorted(column) for column in zip(*times[10:]))
    print(f"run -- true: median {statistics.median(ours):.0f} ms, worst {ours[-1]:.0f} ms;", end=" ")
    print(f"true alone {statistics.median(alone):.1f} ms")


def steady(agent: Server, folder: Path, seconds: int) -> None:
    """The agent first gets half as long again for Java to compile it."""
    count, paths = (seconds * 3 // 2 + 2) * RATE // WRITERS, [folder / f"{n}.nc" for n in range(WRITERS)]
    milliseconds([*RUN, "true"])  # returns once the agent is connected
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    runs = [subprocess.Popen([*RUN, *writer(path, count, WRITERS / RATE)], **pipes) for path in paths]
    for run in runs:
        run.stdout.read(1)
    for run in runs:
        run.stdin.close()
    time.sleep(seconds / 2)
    share = share_of_core(agent, seconds)
    if any(run.wait() for run in runs) or digested_bytes(paths) < WRITERS * count * WRITE_BYTES:
        sys.exit("a writer has failed, or not all writes arrived with digests")
    rate = sum(float(run.stdout.read()) for run in runs)
    print(f"agent with {WRITERS} writers in as many runs, and {rate:,.0f} writes/s: {share:.1%} of a core,", end=" ")
    print(f"{share / GOAL:.2f} times the goal of {GOAL:.0%}; at most {agent.max_resident_megabytes():.0f} MB resident")
    print(f"agent with no writer: {share_of_core(agent, seconds / 4):.1%} of a core")


def backlog(agent: Server, folder: Path, _seconds: int) -> None:
    agent.process.send_signal(signal.SIGSTOP)
    preloaded = os.environ | {"LD_PRELOAD": str(DIST / "libexec/libchunkwatch.so")}
    subprocess.run(writer(folder / "backlog.nc", BACKLOG, 0), env=preloaded, check=True)
    began = time.monotonic()
    agent.process.send_signal(signal.SIGCONT)
    while any((folder / "spool").glob("*.journal")) and agent.process.poll() is None:
        time.sleep(0.02)
    seconds = time.monotonic() - began
    if digested_bytes([folder / "backlog.nc"]) < BACKLOG * WRITE_BYTES:
        sys.exit("not all writes arrived with digests, so the rate would be wrong")
    print(f"agent with a backlog: {BACKLOG / seconds:,.0f} events/s, {agent.max_resident_megabytes():.0f} MB resident")


CASES: dict[str, Callable[[Server, Path, int], None]] = {"launch": launch, "steady": steady, "backlog": backlog}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["steady"], help=", ".join(CASES) + "; the default is steady")
    parser.add_argument("--seconds", type=int, default=16, help="how long steady measures")
    options = parser.parse_args()
    with own_folder() as folder, serving("up", "--kafka-port=0", "--http-port=0"):
        os.environ["CHUNKWATCH_KAFKA_CONFIG"] = str(folder / "data/client.properties")
        for case in options.cases:
            with serving("agent") as agent:
                CASES[case](agent, folder, options.seconds)


if __name__ == "__main__":
    main()
