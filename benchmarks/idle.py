#!/usr/bin/env python3
"""Measures what an embedded stack uses while nothing happens, after jobs that left files and firing alerts."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stack import CHUNKWATCH, Server, own_folder, serving

DAY = 86_400
FILES, KILLED = 20, 2
WRITER = """
import h5py, os, sys
folder, count, killed = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "killed"
files = [h5py.File(f"{folder}/{sys.argv[3]}-{n}.h5", "w", libver="latest") for n in range(count)]
for n, file in enumerate(files):
    file.create_dataset("x", data=range(n, n + 1000), chunks=(100,))
    file.flush() if killed else file.close()
if killed:
    os.kill(os.getpid(), 9)
"""


@dataclass
class Use:
    """Totals so far. The counters are by the name of a thread."""

    at: float
    cpu_seconds: Counter[str]
    wake_ups: Counter[str]
    written: int
    files: dict[Path, os.stat_result]

    @staticmethod
    def of(stack: Server, data: Path) -> Use:
        cpu, wake_ups, files = Counter(), Counter(), {}
        for task in Path(f"/proc/{stack.process.pid}/task").iterdir():
            with suppress(OSError):
                name, (nanos, _, slices) = (task / "comm").read_text().strip(), (task / "schedstat").read_text().split()
                cpu[name] += int(nanos) / 1e9
                wake_ups[name] += int(slices)
        for path in data.rglob("*"):
            with suppress(OSError):
                if path.is_file():
                    files[path.relative_to(data)] = path.stat()
        return Use(time.monotonic(), cpu, wake_ups, int(stack.read("io").split("write_bytes:")[1].split()[0]), files)


def run_jobs(folder: Path) -> None:
    for ending, count, status in (("closed", FILES, 0), ("killed", KILLED, 137)):
        task = [sys.executable, "-c", WRITER, str(folder), str(count), ending]
        run = subprocess.run([CHUNKWATCH, "run", "--job", ending, "--", *task], capture_output=True, check=False)
        if run.returncode not in (status, -9):
            sys.exit(f"the {ending} job has failed: {run.stderr.decode()}")
    for job, status in (("closed", 0), ("killed", 1)):
        asked = subprocess.run([CHUNKWATCH, "status", "--job", job, "--wait"], capture_output=True, check=False)
        if asked.returncode != status:
            sys.exit(f"the {job} job has the wrong verdict: {asked.stdout.decode()}{asked.stderr.decode()}")


def firing() -> int:
    lines = subprocess.run([CHUNKWATCH, "alerts", "--json"], capture_output=True, check=False).stdout.splitlines()
    return sum(json.loads(line)["state"] == "firing" for line in lines)


def report(before: Use, after: Use, details: bool) -> None:
    seconds = after.at - before.at
    cpu, wake_ups = after.cpu_seconds - before.cpu_seconds, after.wake_ups - before.wake_ups
    compiling = sum(used for name, used in cpu.items() if "Compiler" in name)
    grown = Counter()
    for path, now in after.files.items():
        then = before.files.get(path)
        if not then or then.st_mtime_ns != now.st_mtime_ns:
            grown[path] = max(0, now.st_size - (then.st_size if then else 0))
    print(
        f"{sum(cpu.values()) / seconds:.2%} of a core ({compiling / seconds:.2%} compiling)",
        f"in {sum(wake_ups.values()) / seconds:.0f} wake-ups a second;",
        f"a day, files grow by {sum(grown.values()) / seconds * DAY / 1e6:.1f} MB",
        f"and pages of {(after.written - before.written) / seconds * DAY / 1e6:,.0f} MB are written to",
    )
    if details:
        for name, used in cpu.most_common(25):
            print(f"  {used / seconds:7.3%} {wake_ups[name] / seconds:6.1f}/s  {name}")
        for path, size in grown.most_common(20):
            print(f"  {size:7} bytes  {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settle", type=float, default=10, help="seconds from the last job to the window")
    parser.add_argument("--window", type=float, default=30, help="seconds to measure")
    parser.add_argument("--windows", type=int, default=1, help="how many, one after the other")
    parser.add_argument("--background", action="store_true", help="the stack that commands start, without a console")
    parser.add_argument("--details", action="store_true", help="list the threads and the files")
    options = parser.parse_args()
    with own_folder() as folder:
        (folder / "settings").write_text("stack.idle=7d\nagent.idle=3s\n")
        os.environ["CHUNKWATCH_CONFIG"] = str(folder / "settings")
        with serving("up", *["--background"] * options.background) as stack:
            run_jobs(folder)
            time.sleep(options.settle)
            before = Use.of(stack, folder / "data")
            for _ in range(options.windows):
                time.sleep(options.window)
                after = Use.of(stack, folder / "data")
                report(before, after, options.details)
                before = after
            if firing() < KILLED:
                sys.exit("the alerts of the killed job no longer fire")


if __name__ == "__main__":
    main()
