#!/usr/bin/env python3
"""Measures what `run` and the agent cost a node of a cluster, whose agent is up already.

The cluster is the broker of a `chunkwatch up`, which runs on this machine with its monitor.
"""

from __future__ import annotations

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

DIST = Path(__file__).resolve().parent.parent / "cli/target/dist"
CHUNKWATCH = str(DIST / "bin/chunkwatch")
RUN = [CHUNKWATCH, "run", "--"]
WRITERS, RATE, WARM_UP, SECONDS = 128, 10_000, 20, 30
BACKLOG = 2_000_000  # events that one journal holds without a drop
WRITER = """
import os, sys, time
fd, count, pause = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT), int(sys.argv[2]), float(sys.argv[3])
os.write(fd, b"CDF\\1" + bytes(28))
began = time.monotonic()
for i in range(count):
    os.pwrite(fd, i.to_bytes(32, "big"), 4096 + i % 1000 * 32)
    if pause:
        time.sleep(max(0, began + i * pause - time.monotonic()))
os.close(fd)
"""


@dataclass
class Agent:
    process: subprocess.Popen[str]
    monitor: str
    folder: Path

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def max_resident_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def shipped(self) -> float:
        with urllib.request.urlopen(self.monitor.replace("/?", "/metrics?")) as page:
            return next(float(line.split()[1]) for line in page if line.startswith(b"chunkwatch_events_total"))


@contextmanager
def serving(*words: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    with subprocess.Popen([CHUNKWATCH, *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline() if process.stdout else ""
            if not ready.startswith("ready"):
                sys.exit(f"{words[0]} did not start")
            yield process, ready
        finally:
            process.terminate()


def milliseconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True)
    return 1000 * (time.perf_counter() - began)


def jvms() -> set[str]:
    def is_java(process: Path) -> bool:
        try:
            return (process / "comm").read_text() == "java\n"
        except OSError:
            return False

    return {process.name for process in Path("/proc").glob("[0-9]*") if is_java(process)}


def launch(agent: Agent) -> None:
    times = []
    for turn in range(110):
        # A launch comes at any moment of the agent's round.
        time.sleep(0.1 + turn % 10 / 100)
        times.append((milliseconds(["true"]), milliseconds([*RUN, "true"])))
    alone, ours = (sorted(column) for column in zip(*times[10:]))
    print(f"run -- true: median {statistics.median(ours):.0f} ms, worst {ours[-1]:.0f} ms;", end=" ")
    print(f"true alone {statistics.median(alone):.1f} ms")

    before, began = jvms(), time.perf_counter()
    seen, runs = set(before), []
    for _ in range(64):
        runs.append(subprocess.Popen([*RUN, "true"]))
    while any(run.poll() is None for run in runs):
        seen |= jvms()
    if any(run.returncode for run in runs) or not agent.shipped():
        sys.exit("a run has failed")
    print(f"64 at once: {time.perf_counter() - began:.2f} s, {len(seen - before)} further JVMs")


def writer(agent: Agent, number: int, count: int, pause: float) -> list[str]:
    return [sys.executable, "-S", "-c", WRITER, str(agent.folder / f"{number}.nc"), str(count), str(pause)]


def steady(agent: Agent) -> None:
    count, pause = (WARM_UP + SECONDS + 5) * RATE // WRITERS, WRITERS / RATE
    runs = [subprocess.Popen([*RUN, *writer(agent, number, count, pause)]) for number in range(WRITERS)]
    time.sleep(WARM_UP)
    shipped, used = agent.shipped(), agent.cpu_seconds()
    time.sleep(SECONDS)
    share, rate = (agent.cpu_seconds() - used) / SECONDS, (agent.shipped() - shipped) / SECONDS
    if any(run.wait() for run in runs):
        sys.exit("a writer has failed")
    print(f"agent with {WRITERS} writers, each under its own run, and {rate:,.0f} events/s:", end=" ")
    print(f"{share:.1%} of a core, at most {agent.max_resident_megabytes():.0f} MB resident")


def backlog(agent: Agent) -> None:
    before = agent.shipped()
    agent.process.send_signal(signal.SIGSTOP)
    preloaded = os.environ | {"LD_PRELOAD": str(DIST / "libexec/libchunkwatch.so")}
    subprocess.run(writer(agent, WRITERS, BACKLOG, 0), env=preloaded, check=True)
    began = time.monotonic()
    agent.process.send_signal(signal.SIGCONT)
    while any((agent.folder / "spool").glob("*.journal")) and agent.process.poll() is None:
        time.sleep(0.02)
    seconds = time.monotonic() - began
    while agent.shipped() - before < BACKLOG:
        if time.monotonic() - began > seconds + 60:
            sys.exit("events were dropped, so the rate would be wrong")
        time.sleep(0.5)
    print(f"agent with a backlog: {BACKLOG / seconds:,.0f} events/s, {agent.max_resident_megabytes():.0f} MB resident")


CASES: dict[str, Callable[[Agent], None]] = {"launch": launch, "steady": steady, "backlog": backlog}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(CHUNKWATCH_DATA=str(folder / "data"), CHUNKWATCH_SPOOL=str(folder / "spool"))
        with serving("up", "--kafka-port=0", "--http-port=0") as (_, ready):
            monitor = ready.split("http=")[1].split()[0]
            os.environ["CHUNKWATCH_KAFKA_CONFIG"] = str(folder / "data/client.properties")
            for case in sys.argv[1:] or CASES:
                with serving("agent") as (process, _):
                    CASES[case](Agent(process, monitor, folder))


if __name__ == "__main__":
    main()
