"""Kills guarded writers, and judges each file with the writer's own library, whose guarded open restores it.

Usage: kills.py CASES SEED KIND..., with the capture library and killer.c preloaded and the guard at INTERVAL_MILLIS.

A short run is killed before CASES of its write system calls, or before every one if CASES is 200 or more. A long run
is killed at CASES random moments. Every third restore is itself killed once, before a random write. With UNRESTORED
set, the log is deleted first, and there is no long run. Prints a line of NAME=VALUE pairs for each kind, and each
fault on standard error.
"""

import ctypes
import importlib
import mmap
import os
import pickle
import random
import shutil
import signal
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from guarded_jobs import KINDS, PATH, rows

INTERVAL_MILLIS, STEP_MILLIS = 100, 40
SHORT_STEPS, LONG_STEPS, ALL_CASES = 6, 60, 200
LOG = Path(f".{PATH}.chunkwatch-log")
# What the writer has done: the steps that it has finished, or -1 until its file is open, and its writes.
progress = np.frombuffer(mmap.mmap(-1, 16), np.int64)


def killer(name):
    return ctypes.c_long.in_dll(ctypes.CDLL(None), name)


def forked(function, *arguments, kill_after=None):
    """The function's answer or exception from a child process, or None if a signal killed that."""
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            answer = function(*arguments)
        except Exception as error:
            answer = RuntimeError(f"{type(error).__name__}: {error}")
        killer("fatal_write").value = -1
        with os.fdopen(sink, "wb") as pipe:
            pickle.dump(answer, pipe)
        os._exit(0)
    os.close(sink)
    if kill_after is not None:
        while progress[0] < int(kill_after):
            time.sleep(0.0002)
        time.sleep(kill_after % 1 / 500)
        os.kill(child, signal.SIGKILL)
    with os.fdopen(source, "rb") as pipe:
        answer = pipe.read()
    return pickle.loads(answer) if os.waitpid(child, 0)[1] == 0 else None


def write(kind, steps, fatal_write=-1):
    killer("writes_made").value, killer("fatal_write").value = 0, fatal_write
    killer("set_millis").value = int(time.monotonic() * 1000)
    for progress[0], _ in enumerate(kind.write(steps)):
        killer("set_millis").value += STEP_MILLIS
    return killer("writes_made").value


def read(kind, fatal_write=-1):
    killer("writes_made").value, killer("fatal_write").value = 0, fatal_write
    return kind.read()


def start_afresh(kind):
    for path in Path().glob(f"*{PATH}*"):
        path.unlink()
    if kind.prepare:
        shutil.copy("earlier", PATH)
    progress[0] = -1


def judge(kind, chance):
    if "UNRESTORED" in os.environ:
        LOG.unlink(missing_ok=True)
    if chance.randrange(3) == 0:
        forked(read, kind, chance.randrange(12))
    arrays = forked(read, kind)
    if arrays is None or isinstance(arrays, Exception):
        return ("unreadable" if progress[0] >= 0 or kind.prepare else "killed_in_creation"), arrays
    if wrong := [name for name, values in arrays.items() if not np.array_equal(values, rows(name, 0, len(values)))]:
        return "wrong", wrong
    lacks = progress[0] - kind.steps_in(arrays)
    return ("late" if progress[0] > 0 and (lacks - 1) * STEP_MILLIS > INTERVAL_MILLIS else "right"), lacks


def kill_all(name, cases, seed):
    kind, chance = KINDS[name], random.Random(f"{seed} {name}")
    if kind.prepare:
        assert forked(lambda: kind.prepare() or True)
        os.rename(PATH, "earlier")
    start_afresh(kind)
    writes = forked(write, kind, SHORT_STEPS)
    assert isinstance(writes, int), writes
    assert [path.name for path in Path().glob(f"*{PATH}*")] == [PATH], "a clean close has left a side file"
    fatal_writes = range(writes) if cases >= ALL_CASES else chance.sample(range(writes), min(cases, writes))
    moments = [(SHORT_STEPS, fatal, None) for fatal in fatal_writes]
    if "UNRESTORED" not in os.environ:
        moments += [(2 * LONG_STEPS, -1, chance.uniform(0, LONG_STEPS)) for _ in range(cases)]
    counts = Counter(dict.fromkeys(["right", "killed_in_creation", "unreadable", "wrong", "late"], 0))
    for steps, fatal_write, kill_after in moments:
        start_afresh(kind)
        forked(write, kind, steps, fatal_write, kill_after=kill_after)
        outcome, detail = judge(kind, chance)
        counts[outcome] += 1
        if outcome not in ("right", "killed_in_creation"):
            print(name, outcome, f"write={fatal_write} after={kill_after} step={progress[0]}", detail, file=sys.stderr)
    return " ".join([f"kind={name}", *(f"{outcome}={count}" for outcome, count in counts.items())])


def main():
    cases, seed, *names = sys.argv[1:]
    warnings.simplefilter("ignore")
    # The PyTables that goes with HDF5 1.10 uses names that its NumPy has dropped.
    if np.__version__.startswith("1."):
        vars(np).update(object=object, bool=bool, int=int, float=float, typeDict=np.sctypeDict)
    for name in names:
        for module in KINDS[name].modules:
            importlib.import_module(module)
        print(kill_all(name, int(cases), seed), flush=True)


if __name__ == "__main__":
    main()
