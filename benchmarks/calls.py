#!/usr/bin/env python3
"""Counts the file-system calls of jobs on their own folder with strace, alone and watched.

Run it with the Python of environment.yml. A watched job has the capture library and the Python hook, and no
stack or agent: those are other processes. A call counts if it names the job's folder or anything in it, by
path or by descriptor. Questions about a path that the kernel answers by itself (readlink of /proc/self/fd,
and getcwd) reach no file system, and have a column of their own.

With --delay, the jobs are timed instead, on a FUSE file system whose metadata calls each take that long.

A watched turn counts only if its journals hold the digests of all that the job wrote to targets.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parent / "producers/native/target/libexec/libchunkwatch.so"
KERNEL_ONLY = re.compile(r'getcwd\(|readlinkat\([^,]*, "/proc/self/fd/')
TIMED_ROUNDS = 3

# The journal's layout; see Segment.java and Entry.java.
SEGMENT_HEADER_BYTES, DROPPED_AT, ENTRY_HEAD_BYTES = 128, 24, 12
WROTE, CHUNK_WRITTEN = 7, 14

# Each job gets its folder and a count as arguments.
PYTHON_START = "import os, sys\nfolder, count = sys.argv[1], int(sys.argv[2])\n"
ZARR = """
import numpy as np, zarr
array = zarr.create_array(f"{{folder}}/s.zarr", name="a", shape={shape}, chunks={chunks}, dtype="i4")
data = np.arange(1, array.size + 1).reshape(array.shape)
for update in range({updates} + 1):
    array[..., update:] = data[..., update:]
assert (zarr.open_array(f"{{folder}}/s.zarr/a", mode="r")[:] == data).all()
"""
ZARR_2 = """
import numpy as np, zarr
array = zarr.open_group(f"{folder}/s.zarr", mode="w").create_dataset("a", shape=(count * 8,), chunks=(8,), dtype="i4")
array[:] = data = np.arange(1, array.size + 1)
assert zarr.__version__.startswith("2.") and (zarr.open_array(f"{folder}/s.zarr/a", mode="r")[:] == data).all()
"""
TENSORSTORE = """
import numpy as np, tensorstore as ts
spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{folder}/s.zarr"}}
data = np.arange(1, count * 8 + 1, dtype="i4")
layout = ts.ChunkLayout(chunk_shape=(8,))
ts.open(spec, create=True, dtype="int32", shape=data.shape, chunk_layout=layout).result().write(data).result()
assert (ts.open(spec).result().read().result() == data).all()
"""
FILES = """
for index in range(count):
    with open(f"{folder}/f{index}.tmp", "w") as file:
        file.write("a line of text\\n" * 400)
    os.rename(f"{folder}/f{index}.tmp", f"{folder}/f{index}.txt")
for index in range(count):
    os.remove(f"{folder}/f{index}.txt")
"""
# The calls that ROMIO makes for a write in atomic mode or on NFS.
LOCKED = """
import fcntl
fd = os.open(f"{folder}/out.nc", os.O_RDWR | os.O_CREAT)
for index in range(count):
    fcntl.lockf(fd, fcntl.LOCK_EX, 512, index * 512)
    os.pwrite(fd, b"CDF\\1".ljust(512), index * 512)
    fcntl.lockf(fd, fcntl.LOCK_UN, 512, index * 512)
os.close(fd)
"""


@dataclass(frozen=True)
class Case:
    command: list[str]
    digests_each: int  # how many digests there must be for each of `count`
    finds_files: bool = False
    prepare: str = ""  # a script that runs unwatched in the folder, after the files are made


def python(source: str, program: str = sys.executable) -> list[str]:
    return [program, "-c", PYTHON_START + source]


def tool(script: str, prepare: str = "") -> Case:
    """A script that runs in the folder, where `old` holds the text files."""
    return Case(["sh", "-c", f'cd "$0" && {script}'], 0, finds_files=True, prepare=prepare)


def mpi_io(flavour: str, *settings: str) -> Case:
    """Two ranks write in atomic mode, for which ROMIO takes a lock."""
    build = f"mpicc.{flavour} -o $PWD.program {HERE / 'atomic_writes.c'}"
    launch = f'exec env {" ".join(settings)} mpiexec.{flavour} -n 2 "$0.program" "$0/out.nc" "$1"'
    return Case(["sh", "-c", launch], 1, prepare=build)


OPEN_MPI = ["ALLOW_RUN_AS_ROOT=1", "ALLOW_RUN_AS_ROOT_CONFIRM=1", "MCA_rmaps_base_oversubscribe=1", "MCA_io=^ompio"]
SOURCES = """for n in $(seq 20); do printf '#include <stdio.h>\\nint f%s(void) { return puts(""); }' $n > f$n.c; done"""

CASES = {
    "zarr": Case(python(ZARR.format(shape="(count * 8,)", chunks=(8,), updates=0)), 1),
    "zarr-nested": Case(python(ZARR.format(shape="(count, 8, 8)", chunks=(1, 8, 8), updates=0)), 1),
    "zarr-update": Case(python(ZARR.format(shape="(count, 8)", chunks=(1, 8), updates=1)), 2),
    "tensorstore": Case(python(TENSORSTORE), 1),
    "files": Case(python(FILES), 0),
    "rm": tool("rm -r old"),
    "mv": tool("mv old/* new", prepare="mkdir new"),
    "cp": tool("cp -r old new"),
    "tar": tool("tar xf old.tar", prepare="tar cf old.tar old && rm -r old"),
    "compile": tool("gcc -c f*.c && ar rc f.a f*.o && rm f*.o", prepare=SOURCES),
    "locked": Case(python(LOCKED), 1),
    "open-mpi": mpi_io("openmpi", *(f"OMPI_{setting}" for setting in OPEN_MPI)),
    "mpich": mpi_io("mpich"),
}


def digests_in(segment: bytes) -> int:
    """Count the digests of chunks and of writes to files. A store's metadata does not count."""
    if struct.unpack_from("<q", segment, DROPPED_AT)[0]:
        sys.exit("capture dropped events, so its figures would be wrong")
    digests, at = 0, SEGMENT_HEADER_BYTES
    while at + ENTRY_HEAD_BYTES <= len(segment) and (head := struct.unpack_from("<HH", segment, at))[0]:
        body = segment[at + ENTRY_HEAD_BYTES : at + head[0]]
        if head[1] == WROTE:
            digests += struct.unpack_from("<iqqi?", body)[-1]
        elif head[1] == CHUNK_WRITTEN:
            key_bytes = struct.unpack_from("<iH", body)[-1]
            key, _, _, digested = struct.unpack_from(f"<6x{key_bytes}sqi?", body)
            digests += digested and not key.endswith((b"zarr.json", b".zarray", b".zgroup", b".zattrs"))
        at += head[0]
    return digests


def turn(case: Case, folder: Path, count: int, library: Path | None, tracer: list[str]) -> float:
    """Run the job once in the new `folder`, and return its seconds. With a `library` it is watched."""
    folder.mkdir()
    if case.finds_files:
        (folder / "old").mkdir()
        for index in range(count):
            (folder / f"old/f{index}.txt").write_text("a line of text\n" * 400)
    subprocess.run(case.prepare, shell=True, cwd=folder, check=True)
    with tempfile.TemporaryDirectory() as spool:
        capture = ["env", f"LD_PRELOAD={library}", f"CHUNKWATCH_SPOOL={spool}"] if library else []
        began = time.monotonic()
        subprocess.run([*tracer, *capture, *case.command, folder, str(count)], cwd="/", check=True)
        seconds = time.monotonic() - began
        digests = sum(digests_in(path.read_bytes()) for path in Path(spool).rglob("*.journal"))
    if library and digests != count * case.digests_each:
        sys.exit(f"capture took {digests} digests, and not {count * case.digests_each}")
    shutil.rmtree(folder)
    return seconds


def count_calls(case: Case, folder: Path, count: int, library: Path | None) -> tuple[Counter[str], int]:
    """Return the calls on the folder by name, and the number that only ask the kernel for a path."""
    with tempfile.TemporaryDirectory() as traces:
        tracer = ["strace", "-ff", "-y", "-s0", "--seccomp-bpf", "-e", "trace=%file,%desc", "-o", f"{traces}/t"]
        turn(case, folder, count, library, tracer)
        lines = [line for trace in Path(traces).iterdir() for line in trace.read_text().splitlines()]
    # strace names the working folder in each call that could use it, even if the path is absolute.
    lines = [re.sub(r'AT_FDCWD<[^>]*>, "/', 'AT_FDCWD, "/', line) for line in lines]
    calls = [line for line in lines if str(folder) in line and not KERNEL_ONLY.match(line)]
    return Counter(line.partition("(")[0] for line in calls), sum(bool(KERNEL_ONLY.match(line)) for line in lines)


def print_counts(names: list[str], work: Path, count: int, library: Path) -> None:
    print("| Case | Alone | Watched | Ratio | Added in the kernel only | Added calls |")
    print("| --- " * 6 + "|")
    for name in names:
        alone, own_questions = count_calls(CASES[name], work / name, count, None)
        watched, questions = count_calls(CASES[name], work / name, count, library)
        added = ", ".join(f"{number} {call}" for call, number in (watched - alone).most_common())
        ratio = watched.total() / alone.total()
        print(
            f"| {name} | {alone.total()} | {watched.total()} | {ratio:.2f} | {questions - own_questions} | {added} |",
            flush=True,
        )


@contextmanager
def slow_file_system(work: Path, microseconds: int) -> Iterator[Path]:
    program, backing, mount = work / "slow_metadata", work / "backing", work / "mount"
    build = ["gcc", "-O2", "-I/usr/include/fuse3", "-o", program, HERE / "slow_metadata.c", "-lfuse3"]
    subprocess.run(build, check=True)
    backing.mkdir()
    mount.mkdir()
    with subprocess.Popen([program, backing, mount, str(microseconds)], stdout=subprocess.PIPE, text=True) as server:
        try:
            if not server.stdout or server.stdout.readline() != "ready\n":
                sys.exit("the FUSE file system did not mount; it needs /dev/fuse, and fusermount3 or root")
            yield mount
        finally:
            server.terminate()


def print_times(names: list[str], mount: Path, count: int, library: Path) -> None:
    print("| Case | Alone s | Watched s | Ratio |")
    print("| --- " * 4 + "|")
    for name in names:
        rounds = [
            [turn(CASES[name], mount / name, count, preloaded, []) for preloaded in (None, library)]
            for _ in range(TIMED_ROUNDS)
        ]
        alone, watched = (statistics.median(times) for times in zip(*rounds))
        print(f"| {name} | {alone:.2f} | {watched:.2f} | {watched / alone:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--count", type=int, default=1000, help="of chunks, files or writes in each job")
    parser.add_argument("--library", type=Path, default=LIBRARY, help="the libchunkwatch.so to measure")
    parser.add_argument("--delay", type=int, metavar="MICROSECONDS", help="needs Debian's libfuse3-dev")
    parser.add_argument("--zarr-2", metavar="PYTHON", help="adds the case zarr-2, with this Python that has it")
    options = parser.parse_args()
    if options.zarr_2:
        CASES["zarr-2"] = Case(python(ZARR_2, options.zarr_2), 1)
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if options.count < 1 or (options.delay or 0) < 0:
        parser.error("--count must be at least 1, and --delay at least 0")
    if not options.library.is_file():
        parser.error(f"there is no {options.library}; build it with ./chunkwatch --version")
    if options.delay is None and not shutil.which("strace"):
        parser.error("strace is not installed")
    for name in [name for name in os.environ if name.startswith("CHUNKWATCH_")]:
        del os.environ[name]
    names, library = options.cases or list(CASES), options.library.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary).resolve()
        if options.delay is None:
            print_counts(names, work, options.count, library)
        else:
            with slow_file_system(work, options.delay) as mount:
                print_times(names, mount, options.count, library)


if __name__ == "__main__":
    main()
