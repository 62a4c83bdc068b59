#!/usr/bin/env python3
"""Times jobs alone and under `chunkwatch run`, with a real stack and agent.

Run it with the Python of environment.yml. Every figure is the job's whole process, from spawn to exit,
as capture.c times it; what `run` does before and after is left out. The two ways take turns, in an
order that flips each round, and each round gives one ratio. Jobs write to tmpfs, where no disk hides
our cost; the spool is in /tmp, as it is by default.

On a cluster the agent shares the job's node and the stack does not. So the agent runs as it would
there, and what it takes from the job counts against us. The stack runs at the lowest priority, but is
never paused: the agent does all its work. What the stack still takes, in caches and memory bandwidth,
counts against us too. Each turn waits until the one before has been shipped and checked.

A turn counts only if the console has the bytes that the job wrote, and no capture-gap.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CHUNKWATCH = str(ROOT / "cli/target/dist/bin/chunkwatch")
HEADER_BYTES = 32  # of the file that capture.c writes
TIMEOUT_SECONDS = 60

# A smooth field with noise in its low bits, in planes of 1 MiB.
FIELD = """
import numpy as np
y, x = np.mgrid[:512, :512]
noise = np.random.default_rng(0).normal(0, 0.05, x.shape)
plane = np.round(280 + 20 * np.sin(x / 40) * np.cos(y / 55) + noise, 2).astype("f4")
"""
XARRAY = """
import xarray
data = xarray.Dataset({"a": (("t", "y", "x"), np.stack([plane + index for index in range(128)]))})
data.to_zarr("out.zarr", encoding={"a": {"chunks": (1, 512, 512)}}, consolidated=False)
"""


@dataclass(frozen=True)
class Case:
    command: list[str]
    goal: float  # the most that we may add, in percent
    writes_targets: bool = True
    exact_bytes: int | None = None
    environment: dict[str, str] = field(default_factory=dict)


def python(source: str) -> list[str]:
    return [sys.executable, "-c", source]


def blocks(size: int, count: int, goal: float, **settings: Any) -> Case:
    command = ["../capture", "write", "out.nc", str(size), str(count)]
    return Case(command, goal, exact_bytes=HEADER_BYTES + size * count, **settings)


def compile_sources() -> list[str]:
    """Many short processes that open many headers: the hardest kind of build for us."""
    sources = ROOT / "producers/native/src/main/c"
    includes = [f"-I{sources}", f"-I{ROOT / 'producers/native/target/generated-c'}"]
    return ["gcc", "-O2", "-D_GNU_SOURCE", "-c", *includes, *map(str, sorted(sources.glob("common/*.c")))]


CASES = {
    "xarray-zarr": Case(python(FIELD + XARRAY), 2),
    "large": blocks(1 << 20, 256, 8),
    "large-no-digests": blocks(1 << 20, 256, 1, environment={"CHUNKWATCH_DIGESTS": "off"}),
    "compile": Case(compile_sources(), 2, writes_targets=False),
    "import": Case(python("import xarray"), 2, writes_targets=False),
}


@dataclass
class Console:
    origin: str
    token: str

    def get(self, query: str) -> Any:
        """The answer's data, or None for what the console has not heard of."""
        request = urllib.request.Request(f"{self.origin}/api/{query}", None, {"Authorization": f"Bearer {self.token}"})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            if error.code != 404:
                raise
            return None


@contextmanager
def service(*command: str) -> Iterator[str]:
    """Start a server, and yield its ready line."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline() if process.stdout else ""
            if not line.startswith("ready"):
                sys.exit(f"{' '.join(command)} did not start")
            yield line
        finally:
            process.kill()


@contextmanager
def watching(folder: Path) -> Iterator[Console]:
    for name in [name for name in os.environ if name.startswith("CHUNKWATCH_")]:
        del os.environ[name]
    os.environ.update(CHUNKWATCH_DATA=str(folder / "data"), CHUNKWATCH_SPOOL=str(folder / "spool"))
    (folder / "spool").mkdir(0o700)
    with service("nice", "-n", "19", CHUNKWATCH, "up", "--kafka-port=0", "--http-port=0") as ready:
        link = re.search(r"http=(\S+)/\?token=(\S+)", ready)
        if not link:
            sys.exit(f"the stack names no console: {ready}")
        os.environ["CHUNKWATCH_KAFKA_CONFIG"] = str(folder / "data/client.properties")
        with service(CHUNKWATCH, "agent"):
            yield Console(*link.groups())


def check_captured(console: Console, job: str, case: Case, output: Path) -> None:
    # HDF5 writes some bytes twice and leaves small gaps, and a store's metadata is no chunk.
    stored = sum(path.stat().st_size for path in output.rglob("*") if path.is_file()) if case.writes_targets else 0
    wanted, slack = (case.exact_bytes, 0) if case.exact_bytes else (stored, stored // 1000)
    if case.writes_targets and not stored:
        sys.exit(f"{job} wrote nothing")
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while True:
        seen = console.get(f"job?name={job}")
        whole = seen and seen["state"] == "ended" and abs(seen["bytes_written"] - wanted) <= slack
        if whole and not any(seen["targets"].get(state) for state in ("writing", "unchecked")):
            break
        if time.monotonic() > deadline:
            sys.exit(f"{job} wrote {wanted} bytes to targets, but the console has {seen}")
        time.sleep(0.05)
    if any(alert["kind"] == "capture-gap" for alert in console.get(f"alerts?job={job}")["items"]):
        sys.exit(f"events of {job} were dropped, so its time would be wrong")


def turn(console: Console, case: Case, output: Path, watched: bool) -> float:
    """Time the job once, in seconds. It runs in the new folder `output`, and is named after it."""
    launcher = [CHUNKWATCH, "run", "--job", output.name, "--"] if watched else []
    output.mkdir()
    command = [*launcher, str(output.parent / "capture"), "time", *case.command]
    result = subprocess.run(command, cwd=output, env=os.environ | case.environment, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{output.name} failed:\n{result.stderr}")
    seconds, preloaded = result.stdout.split()
    if int(preloaded) != watched:
        sys.exit(f"{output.name} ran {'without' if watched else 'with'} capture:\n{result.stderr}")
    if watched:
        check_captured(console, output.name, case, output)
    shutil.rmtree(output)
    return float(seconds)


def interval_of_median(values: list[float]) -> tuple[float, float]:
    """Where the true median lies with 95% confidence, by the sign test."""
    ordered = sorted(values)
    outside = max(0, math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))) - 1)
    return ordered[outside], ordered[-1 - outside]


def compare(console: Console, name: str, folder: Path, rounds: int) -> None:
    case, pairs = CASES[name], []
    # This turn fills the page cache, and makes the machine find the memory that the output takes.
    turn(console, case, folder / name, watched=False)
    for number in range(rounds):
        order = (False, True) if number % 2 else (True, False)
        seconds = {watched: turn(console, case, folder / f"{name}-{number}", watched) for watched in order}
        pairs.append((seconds[False], seconds[True]))

    def cost(alone: float, ours: float) -> float:
        return (ours - alone) * 100 / alone

    added = [cost(*pair) for pair in pairs]
    alone, ours = (statistics.median(times) for times in zip(*pairs))
    low, high = interval_of_median(added)
    # Others' work on the machine only ever adds time, so the fastest turns vary least.
    best_alone, best_ours = (statistics.mean(sorted(times)[: -(-rounds // 5)]) for times in zip(*pairs))
    print(
        f"| {name} | {alone:.3f} | {ours:.3f} | {statistics.median(added):+.1f}% "
        f"| {low:+.1f} to {high:+.1f}% | {cost(best_alone, best_ours):+.1f}% | {case.goal:g}% |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=40, help="an even number balances the order")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    with ExitStack() as held:
        state = Path(held.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        # Built on disk, as tmpfs may be mounted noexec.
        subprocess.run(["gcc", "-O2", "-o", state / "capture", ROOT / "benchmarks/capture.c", "-ldl"], check=True)
        (folder / "capture").symlink_to(state / "capture")
        console = held.enter_context(watching(state))
        # Warm up the JVMs' compilers, as they would be in a service that has been up for a while.
        for number in range(10):
            turn(console, blocks(512, 100_000, 0), folder / f"warm-up-{number}", watched=True)
        print("| Case | Alone s | Watched s | Median added | 95% interval | Fastest fifth | Goal |")
        print("| --- " * 7 + "|")
        for name in options.cases or CASES:
            compare(console, name, folder, options.rounds)


if __name__ == "__main__":
    main()
