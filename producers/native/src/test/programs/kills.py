"""Kills writers with and without the guard at the same point of their work, and compares the files.

Usage: kills.py (guard|careless) CASES SEED KIND..., with the capture library and killer.c preloaded.

Every other guarded writer dies between two calls of its library, and the rest just before a random
one of their write system calls, which is often in the middle of a flush. The unguarded twin dies
before the same write of the same call, or as that call returns. `careless` stands in for a guard
that flushes whatever the file is. Prints a line of NAME=VALUE pairs for each kind of file.
"""

import ctypes
import importlib
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import traceback
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
from guarded_jobs import CHUNK_ROWS, KINDS, PATH, rows

INTERVAL_MILLIS = 100
# How long each call of the job seems to take: a flush follows every one, or few.
PACES_MILLIS = (100, 15, 6)
FILL_VALUES = (0, 9.969209968386869e36)
AS_IT_RETURNS = 1 << 40


def killer(name):
    return ctypes.c_long.in_dll(ctypes.CDLL(None), name)


def forked(function, *arguments):
    """The function's answer from a child process, or None if a signal killed that."""
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with os.fdopen(sink, "wb") as pipe:
                pickle.dump(function(*arguments), pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(sink)
    with os.fdopen(source, "rb") as pipe:
        answer = pipe.read()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) <= 0, "the child has raised an exception"
    return pickle.loads(answer) if answer else None


def write(kind, careless, pace, fatal_call=None, fatal_write=None):
    """Dies as told, or else returns how many writes each call has made."""
    made, clock, job, counts = killer("writes_made"), killer("set_millis"), KINDS[kind](), []
    while True:
        made.value, clock.value = 0, 1 + len(counts) * pace
        if len(counts) == fatal_call:
            killer("fatal_write").value = fatal_write
        if next(job, "ended") == "ended":
            return counts
        if careless and len(counts) % -(-INTERVAL_MILLIS // pace) == 0:
            for file in h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_FILE):
                h5py.h5f.flush(file)
        if len(counts) == fatal_call:
            os.kill(os.getpid(), signal.SIGKILL)
        counts.append(made.value)


def read(kind):
    """The file's rows by what they hold: right, fill or wrong. Those that do not read are left out."""
    found = {"right": set(), "fill": set(), "wrong": set()}
    with open(PATH, "rb") as raw:
        head = raw.read(12)
    # A version 3 superblock's flag bars all but SWMR readers.
    if head[8:] in (b"\3\10\10\1", b"\3\10\10\5") and not kind.startswith("swmr"):
        subprocess.run([Path(sys.executable).with_name("h5clear"), "-s", "--increment=0", PATH], capture_output=True)
    failures = (OSError, KeyError, RuntimeError, ValueError)
    try:
        file = h5py.File(PATH, "r", swmr=head[11:] == b"\5" and kind.startswith("swmr"))
        names = [name for name in file if name.startswith("d")]
    except failures:
        return found
    lengths = {}
    for name in names:
        try:
            dataset = file[name]
        except failures:
            continue
        lengths[name] = len(dataset)
        step = CHUNK_ROWS if dataset.chunks else len(dataset)
        for start in range(0, len(dataset), step):
            try:
                values = dataset[start : start + step]
            except failures:
                continue
            if values.dtype == object:
                values = np.where(values == b"", b"0", values).astype(float)
            right = values == rows(name, start, start + len(values))
            harmless = (right | np.isin(values, FILL_VALUES)).all(axis=1)
            for row, state in enumerate(np.where(right.all(axis=1), "right", np.where(harmless, "fill", "wrong"))):
                found[state].add((name, start + row))
    # The NetCDF library pads every variable with fill to the length of the longest.
    if kind.startswith("netcdf"):
        longest = max(lengths.values(), default=0)
        found["fill"] |= {(name, row) for name, length in lengths.items() for row in range(length, longest)}
    return found


def prepare(kind):
    Path(PATH).unlink(missing_ok=True)
    if kind.endswith("updated"):
        if not Path("earlier.h5").exists():
            forked(lambda: list(KINDS["plain-latest"]()))
            os.rename(PATH, "earlier.h5")
        shutil.copy("earlier.h5", PATH)


def kill(kind, careless, moment):
    prepare(kind)
    assert forked(write, kind, careless, *moment) is None, "the writer has survived"
    return forked(read, kind) or {"right": set(), "fill": set(), "wrong": set()}


def moments(kind, careless, cases, seed):
    chance, writes = random.Random(f"{seed} {kind}"), {}
    for case in range(cases):
        pace = chance.choice(PACES_MILLIS)
        if pace not in writes:
            prepare(kind)
            writes[pace] = forked(write, kind, careless, pace)
        calls = range(len(writes[pace]))
        if case % 2 == 0:
            yield pace, chance.choice(calls), AS_IT_RETURNS
        else:
            (call,) = chance.choices(calls, writes[pace])
            yield pace, call, chance.randrange(writes[pace][call])


def kill_guarded(how, cases, seed, kinds):
    careless = how == "careless"
    return {
        kind: [(moment, kill(kind, careless, moment)) for moment in moments(kind, careless, cases, seed)]
        for kind in kinds
    }


def compare(kind, guarded_kills):
    counts = Counter()
    for moment, guarded in guarded_kills:
        alone = kill(kind, False, moment)
        more_fill = len(guarded["fill"]) > len(alone["fill"])
        counts.update(
            kills=1,
            more=len(guarded["right"]) > len(alone["right"]),
            less=not guarded["right"] >= alone["right"],
            more_wrong=len(guarded["wrong"]) > len(alone["wrong"]),
            fill_between_calls=more_fill and moment[2] == AS_IT_RETURNS,
            fill_within_calls=more_fill and moment[2] != AS_IT_RETURNS,
            rows_guarded=len(guarded["right"]),
            rows_alone=len(alone["right"]),
        )
    return " ".join([f"kind={kind}", *(f"{name}={count:d}" for name, count in counts.items())])


def main():
    how, cases, seed, *kinds = sys.argv[1:]
    if any(kind.startswith("netcdf") for kind in kinds):
        importlib.import_module("netCDF4")
    # The guard is set as a process starts, so the guarded writers need an interpreter of their own.
    if "KILLS_OUTPUT" in os.environ:
        Path(os.environ["KILLS_OUTPUT"]).write_bytes(pickle.dumps(kill_guarded(how, int(cases), seed, kinds)))
        return
    guard = {"CHUNKWATCH_GUARD_MILLIS": str(INTERVAL_MILLIS)} if how == "guard" else {}
    subprocess.run([sys.executable, *sys.argv], env={**os.environ, **guard, "KILLS_OUTPUT": "kills.pickle"}, check=True)
    for kind, guarded_kills in pickle.loads(Path("kills.pickle").read_bytes()).items():
        print(compare(kind, guarded_kills), flush=True)


if __name__ == "__main__":
    main()
