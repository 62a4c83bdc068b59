#!/usr/bin/env python3
"""Measures how many events a second one agent ships. Usage: agent.py [WRITERS]

The agent is held still while the writers fill their journals, and then timed until Kafka has
acknowledged them all. The broker and the monitor run on the same machine meanwhile.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EVENTS = 2_000_000  # what one journal can hold without a drop
DROPPED = slice(24, 32)  # of a segment's header
WRITER = """
import os, sys
fd = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
for _ in range(int(sys.argv[2])):
    os.pwrite(fd, b"CDF\\1" + bytes(28), 0)
os.close(fd)
"""


def write(folder: Path, writers: int, events: int) -> None:
    library = ROOT / "cli/target/dist/libexec/libchunkwatch.so"
    for number in range(writers):
        command = [sys.executable, "-c", WRITER, str(folder / f"{number}.nc"), str(events // writers)]
        subprocess.run(command, env=os.environ | {"LD_PRELOAD": str(library)}, check=True)


def await_shipping(spool: Path, agent: subprocess.Popen[bytes]) -> None:
    while any(spool.glob("*.journal")):
        if agent.poll() is not None:
            sys.exit("the agent has ended")
        time.sleep(0.02)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(folder: Path, spool: Path, agent: subprocess.Popen[bytes], writers: int) -> None:
    write(folder, 1, 50_000)
    await_shipping(spool, agent)
    agent.send_signal(signal.SIGSTOP)
    write(folder, writers, EVENTS)
    if any(any(segment.read_bytes()[DROPPED]) for segment in spool.glob("*.journal")):
        sys.exit("events were dropped, so the rate would be wrong")
    began, used = time.monotonic(), cpu_seconds(agent.pid)
    agent.send_signal(signal.SIGCONT)
    await_shipping(spool, agent)
    rate, per_cpu = EVENTS / (time.monotonic() - began), EVENTS / (cpu_seconds(agent.pid) - used)
    print(f"{rate:,.0f} events/s; {per_cpu:,.0f} per second of the agent's CPU; load {os.getloadavg()[0]:.1f}")


def main() -> None:
    chunkwatch = str(ROOT / "chunkwatch")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spool = folder / "spool"
        spool.mkdir(0o700)
        os.environ.update(CHUNKWATCH_DATA=str(folder / "data"), CHUNKWATCH_SPOOL=str(spool), CHUNKWATCH_JOB="rate")
        with subprocess.Popen([chunkwatch, "up", "--kafka-port=0", "--http-port=0"], stdout=subprocess.PIPE) as up:
            if not up.stdout or not up.stdout.readline().startswith(b"ready"):
                sys.exit("the stack did not start")
            with subprocess.Popen([chunkwatch, "agent"], stdout=subprocess.DEVNULL) as agent:
                try:
                    measure(folder, spool, agent, int(sys.argv[1]) if len(sys.argv) > 1 else 1)
                finally:
                    agent.kill()
                    up.kill()


if __name__ == "__main__":
    main()
