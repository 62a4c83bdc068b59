#!/usr/bin/env python3
"""Times `chunkwatch verify` against reading the same data with h5py, zarr-python and tensorstore.

Run it with the Python of environment.yml. Every figure is a whole process on a warm page cache, and
the programs take turns. Chunkwatch gets a 256 MB heap. The data takes about 12 GB of disk.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import zarr
from zarr.codecs import BloscCodec, ZstdCodec

CHUNKWATCH = str(Path(__file__).resolve().parent.parent / "cli/target/dist/bin/chunkwatch")
SHAPE, CHUNK = (1024, 512, 512), (1, 512, 512)  # 1 GiB of float32 in 1 MiB chunks
SMALL_CHUNK = 256

# Each reader takes 64 slabs and keeps none, as someone checking a large array would.
SLABS = "n = a.shape[0]; step = -(-n // 64)\nfor i in range(0, n, step): a[i : min(n, i + step)]"
READERS = {
    "h5py": "import sys, h5py; a = h5py.File(sys.argv[1])['a']; " + SLABS,
    "zarr-python": "import sys, zarr; a = zarr.open_array(sys.argv[1], mode='r'); " + SLABS,
    "tensorstore": "import sys, tensorstore as ts; "
    "a = ts.open({'driver': 'zarr3', 'kvstore': 'file://' + sys.argv[1]}).result(); " + SLABS + ".read().result()",
}


@dataclass
class Program:
    name: str
    command: list[str]
    chunks: int | None = None  # what a run of ours must say that it checked


def field(index: int) -> np.ndarray:
    """A smooth field with noise in its low bits, as a simulation's output has."""
    y, x = np.mgrid[: SHAPE[1], : SHAPE[2]]
    noise = np.random.default_rng(index).normal(0, 0.05, SHAPE[1:])
    return np.round(280 + 20 * np.sin(x / 40 + index / 10) * np.cos(y / 55) + noise, 2).astype("f4")


def fill(array: Any) -> None:
    for start in range(0, SHAPE[0], 64):
        array[start : start + 64] = np.stack([field(i) for i in range(start, start + 64)])


def write_hdf5(path: Path) -> None:
    with h5py.File(path, "w") as file:
        fill(file.create_dataset("a", SHAPE, "f4", chunks=CHUNK, compression="gzip"))


def write_one_file(path: Path) -> None:
    """Four chunks of 16 KiB, so that nearly all of the time is the start."""
    with h5py.File(path, "w") as file:
        values = np.stack([field(step)[:64, :64] for step in range(4)])
        file.create_dataset("a", data=values, chunks=(1, 64, 64), compression="gzip")


def write_zarr(**settings: Any) -> Callable[[Path], None]:
    return lambda path: fill(zarr.create_array(path, shape=SHAPE, dtype="f4", chunks=CHUNK, **settings))


def write_raw_zarr(path: Path) -> None:
    """4 GiB, uncompressed."""
    array = zarr.create_array(path, shape=(4 * SHAPE[0], *SHAPE[1:]), dtype="f4", chunks=CHUNK, compressors=None)
    plane = field(0)
    for index in range(array.shape[0]):
        array[index] = plane


def write_small_zarr(chunks: int) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        array = zarr.create_array(path, shape=(chunks * SMALL_CHUNK,), dtype="f4", chunks=(SMALL_CHUNK,))
        array[:SMALL_CHUNK] = field(0)[0, :SMALL_CHUNK]
        # zarr-python would take many minutes over these.
        stored = (path / "c/0").read_bytes()
        for index in range(1, chunks):
            (path / f"c/{index}").write_bytes(stored)

    return write


def write_small_hdf5(chunks: int) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with h5py.File(path, "w") as file:
            array = file.create_dataset("a", (chunks * SMALL_CHUNK,), "f4", chunks=(SMALL_CHUNK,), compression="gzip")
            array[:SMALL_CHUNK] = field(0)[0, :SMALL_CHUNK]
            _, stored = array.id.read_direct_chunk((0,))
            for index in range(1, chunks):
                array.id.write_direct_chunk((index * SMALL_CHUNK,), stored)

    return write


def cached(folder: Path, name: str, write: Callable[[Path], None]) -> str:
    path, draft = folder / name, folder / "draft"
    if not path.exists():
        print(f"writing {path}", file=sys.stderr)
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)
        write(draft)
        draft.rename(path)
    return str(path)


def ours(path: str, chunks: int, *flags: str, name: str = "chunkwatch") -> Program:
    return Program(name, [CHUNKWATCH, "verify", "--json", *flags, path], chunks)


def against(path: str, chunks: int, *readers: str) -> list[Program]:
    return [ours(path, chunks), *(Program(r, [sys.executable, "-c", READERS[r], path]) for r in readers)]


def zarr_case(name: str, chunks: int, write: Callable[[Path], None]) -> Callable[[Path], list[Program]]:
    return lambda folder: against(cached(folder, name, write), chunks, "tensorstore", "zarr-python")


def scale_case(suffix: str, writer: Callable[[int], Callable[[Path], None]]) -> Callable[[Path], list[Program]]:
    return lambda folder: [
        ours(cached(folder, f"{count}.{suffix}", writer(count)), count, name=f"{count:,} chunks")
        for count in (100_000, 1_000_000)
    ]


def digests_case(name: str, chunks: int, write: Callable[[Path], None]) -> Callable[[Path], list[Program]]:
    def programs(folder: Path) -> list[Program]:
        path, manifest = cached(folder, name, write), str(folder / "manifest")
        run(ours(path, chunks, "--write-manifest", manifest))
        reading = ["find", path, "-type", "f", "-exec", "cat", "{}", "+"]
        return [ours(path, chunks, "--manifest", manifest, "--digests-only"), Program("cat", reading)]

    return programs


CASES: dict[str, Callable[[Path], list[Program]]] = {
    "gzip": lambda folder: against(cached(folder, "gzip.h5", write_hdf5), SHAPE[0], "h5py"),
    "one-file": lambda folder: against(cached(folder, "one.h5", write_one_file), 4, "h5py"),
    "zstd": zarr_case("zstd.zarr", SHAPE[0], write_zarr(compressors=ZstdCodec())),
    "blosc": zarr_case("blosc.zarr", SHAPE[0], write_zarr(compressors=BloscCodec(cname="lz4", shuffle="shuffle"))),
    "shards": zarr_case("shards.zarr", SHAPE[0] // 64, write_zarr(shards=(64, *CHUNK[1:]))),
    "small": zarr_case("100000.zarr", 100_000, write_small_zarr(100_000)),
    "scale-zarr": scale_case("zarr", write_small_zarr),
    "scale-hdf5": scale_case("h5", write_small_hdf5),
    "digests": digests_case("zstd.zarr", SHAPE[0], write_zarr(compressors=ZstdCodec())),
    "digests-large": digests_case("raw.zarr", 4 * SHAPE[0], write_raw_zarr),
}


def run(program: Program) -> tuple[float, float]:
    """Seconds of wall time and of CPU time."""
    environment = {**os.environ, "CHUNKWATCH_JAVA_OPTS": "-Xmx256m " + os.environ.get("CHUNKWATCH_JAVA_OPTS", "")}
    output = subprocess.PIPE if program.chunks else subprocess.DEVNULL
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    result = subprocess.run(program.command, stdout=output, env=environment, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if program.chunks and json.loads(result.stdout)["chunks"] != program.chunks:
        sys.exit(f"not every chunk was checked: {result.stdout!r}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(case: str, programs: list[Program], rounds: int) -> None:
    # The first round fills the page cache.
    times = [[run(program) for program in programs] for _ in range(rounds + 1)][1:]
    first = statistics.median(turn[0][0] for turn in times)
    for index, program in enumerate(programs):
        walls, cpus = zip(*(turn[index] for turn in times))
        wall = statistics.median(walls)
        print(
            f"| {case} | {program.name} | {wall:.2f} | {min(walls):.2f} to {max(walls):.2f} "
            f"| {statistics.median(cpus):.2f} | {wall / first:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--data", type=Path, help="a folder that keeps the data between runs")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--skip", action="append", default=[], choices=READERS, help="leave this reader out")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.data or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        print("| Case | Program | Median s | Range s | CPU s | Time against the first |\n" + "| --- " * 6 + "|")
        for case in options.cases or CASES:
            programs = [program for program in CASES[case](folder) if program.name not in options.skip]
            compare(case, programs, options.rounds)


if __name__ == "__main__":
    main()
