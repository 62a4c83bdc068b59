#!/usr/bin/env python3
"""Measures the thread CPU time that capture adds to a pwrite of 512 bytes, and that Darshan adds.

pwrite.c explains the method. The figures include the kernel's work on the journal. Darshan must be built with
--without-mpi, or in another way that watches programs without MPI.

A turn counts only if the journal has a digest of each write, or Darshan's log names the file.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

from calls import HERE, LIBRARY, digests_in

HEADER_WRITES = 2
STRIDES = {"adjacent": 1, "scattered": 1237}


def names_file(log: bytes, name: bytes) -> bool:
    """A Darshan log is a header, and then zlib streams."""
    for stream in re.finditer(b"\x78\x9c", log):
        with suppress(zlib.error):
            if name in zlib.decompressobj().decompress(log[stream.start() :]):
                return True
    return False


def turn(program: Path, tool: str, library: Path | None, count: int, stride: int) -> tuple[float, float]:
    """Return the nanoseconds of a bare write, and those that a write through libc takes longer."""
    with tempfile.TemporaryDirectory() as name:
        spool, log = Path(name, "spool"), Path(name, "log.darshan")
        spool.mkdir()
        settings = {"LD_PRELOAD": library or "", "CHUNKWATCH_SPOOL": spool}
        settings |= {"DARSHAN_ENABLE_NONMPI": "1", "DARSHAN_LOGFILE": log}
        output = subprocess.check_output([program, name, str(count), str(stride)], env=settings)
        digests = sum(digests_in(path.read_bytes()) for path in spool.glob("*.journal"))
        if tool == "capture" and digests != count + HEADER_WRITES:
            sys.exit(f"capture took {digests} digests, and not {count + HEADER_WRITES}")
        if tool == "Darshan" and not (log.exists() and names_file(log.read_bytes(), b"seen.nc")):
            sys.exit("Darshan did not record the file; is it built for programs without MPI?")
    bare, hooked = map(float, output.split())
    return bare, hooked - bare


def compare(program: Path, libraries: dict[str, Path | None], pattern: str, count: int, rounds: int) -> None:
    turns = [
        {tool: turn(program, tool, library, count, STRIDES[pattern]) for tool, library in libraries.items()}
        for _ in range(rounds)
    ]
    bare, by_libc = map(statistics.median, zip(*(each["nothing"] for each in turns)))
    added = {tool: sorted(each[tool][1] - by_libc for each in turns) for tool in libraries}
    median = {tool: statistics.median(nanos) for tool, nanos in added.items()}
    cells = [
        f"{median[tool]:.0f} ({added[tool][0]:.0f} to {added[tool][-1]:.0f})" if tool in added else "not given"
        for tool in ("capture", "Darshan")
    ]
    ratio = f"{median['capture'] / median['Darshan']:.2f}" if "Darshan" in added else ""
    print(f"| {pattern} | {bare + by_libc:.0f} | {' | '.join(cells)} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    darshan = os.environ.get("DARSHAN_LIBRARY")
    parser.add_argument("--darshan", type=Path, default=darshan, help="a libdarshan.so (default: $DARSHAN_LIBRARY)")
    parser.add_argument("--library", type=Path, default=LIBRARY, help="the libchunkwatch.so to measure")
    parser.add_argument("--thousands", type=int, default=200, help="of writes in each turn, up to 2,500")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if not 1 <= options.thousands <= 2500 or options.rounds < 1:
        parser.error("--thousands must be from 1 to 2500, and --rounds at least 1")
    libraries: dict[str, Path | None] = {"nothing": None}
    for tool, library in (("capture", options.library), ("Darshan", options.darshan)):
        if library and not library.is_file():
            parser.error(f"there is no {library}")
        if library:
            libraries[tool] = library.resolve()
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "pwrite")
        subprocess.run(["gcc", "-O2", "-o", program, HERE / "pwrite.c"], check=True)
        print("| Writes | Alone, ns | Capture adds: median (range) | Darshan adds | Ratio |")
        print("| --- " * 5 + "|")
        for pattern in STRIDES:
            compare(program, libraries, pattern, options.thousands * 1000, options.rounds)


if __name__ == "__main__":
    main()
