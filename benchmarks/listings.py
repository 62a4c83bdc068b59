#!/usr/bin/env python3
"""Counts with strace how often a routine revalidation lists each folder of a store, and what it asks of each chunk.

The baseline is `verify`, which need not see whether the store changes meanwhile.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from stack import CHUNKWATCH, expect_flip_found, own_folder, serving

GOAL = 2
JOB = """
import sys, numpy, zarr
group = zarr.create_group(sys.argv[1])
rows = int(sys.argv[2]) // 100
array = group.create_array("a", shape=(rows, 800), chunks=(1, 8), dtype="f8", compressors=None)
array[:] = numpy.random.default_rng().random(array.shape)
"""
STRACE = ["strace", "-ff", "-qq", "-y", "--seccomp-bpf", "-e", "trace=%file,getdents64,fstat", "-o"]


def report(name: str, traces: list[Path], store: Path) -> None:
    """A listing ends with the call that returns no more names."""
    listings: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    chunks = {str(path) for path in store.glob("a/c/*/*")}
    for line in (line for trace in traces for line in trace.read_text().splitlines()):
        call = re.match(rf"(\w+)\(.*?({re.escape(str(store))}[^\">]*)", line)
        if call and call[1] == "getdents64":
            listings[call[2]] += line.endswith("= 0")
        elif call and call[2] in chunks:
            calls[call[1]] += 1
    each = ", ".join(f"{count / len(chunks):.2f} {call}" for call, count in calls.most_common())
    mean, most = sum(listings.values()) / len(listings), max(listings.values())
    print(f"{name}: {mean:.2f} listings of each of {len(listings)} folders, at most {most}; for each chunk {each}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=1500, help="a multiple of 100")
    options = parser.parse_args()
    with own_folder() as folder:
        store = folder / "out.zarr"
        # With -D, strace leaves the stack's process to its caller.
        traced = [*STRACE, str(folder / "stack"), "-D"]
        with serving("up", "--kafka-port=0", "--http-port=0", under=traced) as stack, serving("agent"):
            job = [sys.executable, "-c", JOB, str(store), str(options.chunks)]
            subprocess.run([CHUNKWATCH, "run", "--job", "listed", "--", *job], check=True)
            stack.await_verdicts(1)
            report(f"revalidation (goal {GOAL})", list(folder.glob("stack.[0-9]*")), store)
            verify = [*STRACE, folder / "verify", CHUNKWATCH, "verify", store]
            subprocess.run(verify, check=True, stdout=subprocess.DEVNULL)
            report("verify", list(folder.glob("verify.*")), store)
            expect_flip_found(store, store / "a/c/0/0", 0)


if __name__ == "__main__":
    main()
