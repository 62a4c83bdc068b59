"""Writers that are killed under watch, and the checks of what salvage made of their files.

write FOLDER: FOLDER/NAME.h5 for each writer here.
check FOLDER RESULTS: holds RESULTS/NAME.h5 against what was written.
example FOLDER RESULTS: the same for folders that swmr_killed.py wrote.
unfinished FOLDER: FOLDER/NAME.h5 for the writers that leave parts unwritten or stale.
append FOLDER ROUND: overwrites and extends FOLDER/days.h5, and closes it.
regions FOLDER RESULTS: prints each dataset's regions, and whether they hold what was last written there.
"""

import json
import os
import random
import runpy
import signal
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np

RECORD = np.dtype([("n", "<i2"), ("point", "<f8", (3,)), ("label", "S5")])
WIDE = np.dtype([(f"member_{i}", "<i4") for i in range(200)])


def values(shape, dtype, seed):
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.random.default_rng(seed).integers(1, 50, count, "u1").view(dtype).reshape(shape)


def turns_truth():
    return {
        "run/records": values((600,), RECORD, 1),
        "run/plain": values((64, 96), "<f8", 2),
        "packed": values((64, 96), ">i4", 3),
        "wide": values((6,), WIDE, 4),
    }


def turns(path):
    """Several datasets in turn, in shuffled order, each chunk twice. Closing them flushes no metadata."""
    file = h5py.File(path, "w", rdcc_nbytes=8192)
    truth = turns_truth()
    records = file.create_dataset("run/records", (0,), RECORD, chunks=(50,), maxshape=(None,), compression="gzip")
    plain = file.create_dataset("run/plain", (64, 96), "<f8", chunks=(16, 16))
    packed = file.create_dataset("packed", (64, 96), ">i4", chunks=(16, 16), compression="gzip", shuffle=True)
    file.create_dataset("wide", data=truth["wide"])
    boxes = [np.s_[row : row + 16, column : column + 16] for row in range(0, 64, 16) for column in range(0, 96, 16)]
    for final in [False, True]:
        random.Random(int(final)).shuffle(boxes)
        for step, box in enumerate(boxes):
            plain[box] = truth["run/plain"][box] if final else 7
            packed[box] = truth["packed"][box] if final else 7
            if final:
                records.resize(25 * step + 25, axis=0)
                records[25 * step :] = truth["run/records"][25 * step : 25 * step + 25]
    del records, plain, packed
    return file


def changes_truth():
    return {"result": values((40,), "<i8", 5), "cut": np.concatenate([values((20,), "<i8", 6), np.zeros(20, "<i8")])}


def changes(path):
    """What was deleted or cut away must not come back, in a file that is renamed while open."""
    h5py.File(path.with_suffix(".part"), "w").create_dataset("older", data=[1]).file.close()
    file = h5py.File(path.with_suffix(".part"), "w")
    file.create_dataset("result", data=values((40,), "<i8", 7), chunks=(10,))
    file.create_dataset("draft", data=changes_truth()["result"], chunks=(10,))
    path.with_suffix(".part").rename(path)
    file.create_dataset("cut", data=np.tile(values((20,), "<i8", 6), 2), chunks=(10,), maxshape=(None,))
    file["cut"].resize(20, axis=0)
    file["cut"].resize(40, axis=0)
    del file["result"]
    file.move("draft", "result")
    return file


def write(folder):
    files = [writer(folder / f"{writer.__name__}.h5") for writer in [turns, changes]]
    assert all(files)
    os.kill(os.getpid(), signal.SIGKILL)


ROWS = values((40, 10_000), "<f8", 8)
LATEST = {
    "rows": ROWS,
    "filled": ROWS,
    "flushed": ROWS,
    "columns": ROWS[:, :100],
    "deleted": ROWS[0],
    "usurper": ROWS[1],
    "state": ROWS[2].astype("<f4"),
    "state.new": ROWS[3].view("<i4")[:10_000],
    "regrown": np.where(np.arange(30) < 25, ROWS[6, :30], 0),
    "first": ROWS[4, :30],
    "second": ROWS[5, :20],
}


def pieces(path):
    """Datasets of a fixed size that are filled in part."""
    file = h5py.File(path, "w")
    flushed = file.create_dataset("flushed", ROWS.shape, "<f8")
    flushed[:10] = ROWS[:10]
    columns = file.create_dataset("columns", (40, 100), "<f8", chunks=(20, 10))
    columns[:, :25] = ROWS[:, :25]
    file.flush()
    rows = file.create_dataset("rows", ROWS.shape, "<f8")
    filled = file.create_dataset("filled", ROWS.shape, "<f8", fillvalue=-1)
    for row in [*range(25), 30]:
        rows[row] = ROWS[row]
    for row in range(40):
        filled[row] = ROWS[row]
    return file


def stale(path):
    """The last flush describes datasets whose space has gone to others."""
    file = h5py.File(path, "w")
    for name in ["deleted", "state"]:
        file[name] = LATEST[name]
    file.flush()
    for old, new, data in [("deleted", "usurper", "usurper"), ("state", "state", "state.new")]:
        del file[old]
        file[new] = LATEST[data]
    file.create_dataset("regrown", data=ROWS[6, :30], chunks=(10,), maxshape=(None,))
    regrown = file["regrown"]
    regrown.resize(25, axis=0)
    regrown.resize(30, axis=0)
    return file, regrown


def unfinished(folder):
    files = [writer(folder / f"{writer.__name__}.h5") for writer in [pieces, stale]]
    assert all(files)
    os.kill(os.getpid(), signal.SIGKILL)


def append(folder, turn):
    with h5py.File(folder / "days.h5", "a") as file:
        if turn.name == "1":
            file.create_dataset("first", data=np.ones(20), chunks=(10,), maxshape=(None,), compression="gzip")
        elif turn.name == "2":
            file["first"].resize(30, axis=0)
            file["first"][:] = LATEST["first"]
        else:
            file["second"] = LATEST["second"]


def regions(_, results):
    for path in sorted(results.iterdir()):
        with h5py.File(path) as file:
            for name, entry in sorted(report_of(file).items()):
                for label in ["recovered", "inferred", "lost"]:
                    for box in entry[label]["regions"]:
                        at = tuple(slice(*side) for side in box)
                        found = file[name][at]
                        right = np.array_equal(found, LATEST[name][at])
                        state = "right" if right else "other" if found.any() else "fill"
                        print(name, label, ",".join(f"{start}:{stop}" for start, stop in box), state)


def report_of(file):
    return {entry["name"]: entry for entry in json.loads(file.attrs["chunkwatch_salvage"])["datasets"]}


def check(_, results):
    for name, truth in [("turns", turns_truth()), ("changes", changes_truth())]:
        with h5py.File(results / f"{name}.h5") as file:
            report = report_of(file)
            assert report.keys() == truth.keys(), report
            for path, expected in truth.items():
                assert file[path][:].tobytes() == expected.tobytes(), (path, report[path])
                print(path, *(report[path][label]["chunks"] for label in ["recovered", "inferred", "lost"]))


def example(folder, results):
    """Finds the chunks that reached the disk by searching for their bytes."""
    expected_rows = runpy.run_path(Path(__file__).parents[4] / "examples/swmr_killed.py")["expected_rows"]
    for case in sorted(folder.iterdir()):
        raw, at, count = (case / "events.h5").read_bytes(), 0, 0
        while True:
            chunk = expected_rows(512 * count, 512 * count + 512).tobytes()
            at = raw.find(zlib.compress(chunk, 4) if "gzip" in case.name else chunk, at)
            if at < 0:
                break
            count += 1
        with h5py.File(results / case.name / "events.h5") as file:
            events = report_of(file)["events"]
            assert count > 100 and events["recovered"]["chunks"] == count, (case.name, count, events)
            assert file["events"][: 512 * count].tobytes() == expected_rows(0, 512 * count).tobytes(), case.name
            assert not file["events"][512 * count :].any(), case.name
        print(case.name)


COMMANDS = {command.__name__: command for command in [write, check, example, unfinished, append, regions]}
COMMANDS[sys.argv[1]](*map(Path, sys.argv[2:]))
