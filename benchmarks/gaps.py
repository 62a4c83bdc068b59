#!/usr/bin/env python3
"""Times what the search for gaps adds to `chunkwatch verify`.

Run it with the Python of environment.yml. Each file has a twin with the same bytes in the same chunks, declared
as text, which is read and decoded alike but not searched. The two take turns on a warm page cache.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from verify import CHUNKWATCH, Program, cached, field, run

PLANE = field(0)
# Whole tiles of it are blank, and each of their bytes must be looked at.
MASKED = PLANE.copy()
MASKED[:200] = MASKED[:, 400:] = np.nan

Writer = Callable[[Path, list[np.ndarray], bool], None]


def write_netcdf3(path: Path, planes: list[np.ndarray], as_text: bool) -> None:
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.set_fill_off()
        for name, length in {"time": None, "y": 512, "x": 2048 if as_text else 512}.items():
            file.createDimension(name, length)
        variable = file.createVariable("tas", "S1" if as_text else "f4", ("time", "y", "x"))
        for step, plane in enumerate(planes):
            variable[step] = plane.astype(">f4").view("S1") if as_text else plane


def hdf5_writer(**layout: object) -> Writer:
    def write(path: Path, planes: list[np.ndarray], as_text: bool) -> None:
        with h5py.File(path, "w") as file:
            dataset = file.create_dataset("tas", (len(planes), *PLANE.shape), "S4" if as_text else "f4", **layout)
            for step, plane in enumerate(planes):
                dataset[step] = plane.view(dataset.dtype)

    return write


CASES: dict[str, tuple[Writer, np.ndarray]] = {
    "netcdf3": (write_netcdf3, MASKED),
    "contiguous": (hdf5_writer(), PLANE),
    "tiles": (hdf5_writer(chunks=(1, 128, 128)), MASKED),
    "gzip": (hdf5_writer(chunks=(1, 128, 128), compression="gzip", compression_opts=1), MASKED),
}


def twins(folder: Path, case: str, planes: list[np.ndarray]) -> list[str]:
    """The file that is not searched, and the one that is."""
    write = CASES[case][0]
    return [
        cached(folder, f"{case}-{len(planes)}-{kind}", lambda path, kind=kind: write(path, planes, kind == "text"))
        for kind in ("text", "numbers")
    ]


def report(path: str) -> dict:
    return json.loads(subprocess.run([CHUNKWATCH, "verify", "--json", path], stdout=subprocess.PIPE).stdout)


def require_only_numbers_searched(folder: Path, case: str) -> None:
    plane = CASES[case][1]
    pair = twins(folder, case, [plane * 0 if step == 5 else plane + step for step in range(12)])
    found = [any(finding["kind"] == "gap" for finding in report(path)["findings"]) for path in pair]
    if found != [False, True]:
        sys.exit(f"{case}: a planted gap must be found among the numbers alone, but was in {found}")


def compare(case: str, pair: list[str], rounds: int) -> None:
    without, searched = (report(path) for path in pair)
    if any(without[key] != searched[key] for key in ("verdict", "chunks", "bytes_checked")):
        sys.exit(f"the twins differ: {without} and {searched}")
    programs = [Program(case, [CHUNKWATCH, "verify", "--json", path]) for path in pair]
    # They take turns at going first.
    turns = [[run(program) for program in programs[::order]][::order] for order in (1, -1) * (rounds // 2)]
    cells = []
    for measure in range(2):
        off, on = (statistics.median(turn[twin][measure] for turn in turns) for twin in range(2))
        ratio = statistics.median(turn[1][measure] / turn[0][measure] for turn in turns)
        cells.append(f"{off:.3f} | {on:.3f} | {ratio:.3f}")
    print(f"| {case} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="only this one; may be repeated")
    parser.add_argument("--data", type=Path, help="a folder that keeps the data between runs")
    parser.add_argument("--mib", type=int, default=768, help="the size of each uncompressed file")
    parser.add_argument("--rounds", type=int, default=12)
    options = parser.parse_args()
    print("| Case | Unsearched s | Searched s | Ratio | Unsearched CPU s | Searched CPU s | Ratio |")
    print("| --- " * 7 + "|")
    for case in options.case or CASES:
        with tempfile.TemporaryDirectory() as temporary:
            require_only_numbers_searched(Path(temporary), case)
            folder = (options.data or Path(temporary)).resolve()
            # Python would take too long to compress more.
            steps = options.mib // 4 if case == "gzip" else options.mib
            compare(case, twins(folder, case, [CASES[case][1]] * steps), options.rounds)


if __name__ == "__main__":
    main()
