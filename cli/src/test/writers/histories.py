"""Writers that are killed under watch, and the checks of what salvage made of their files.

write FOLDER: FOLDER/NAME.h5 for each writer here.
check FOLDER RESULTS: holds RESULTS/NAME.h5 against what was written.
example FOLDER RESULTS: the same for folders that swmr_killed.py wrote.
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


{"write": write, "check": check, "example": example}[sys.argv[1]](*map(Path, sys.argv[2:]))
