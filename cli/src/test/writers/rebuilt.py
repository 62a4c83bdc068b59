"""Writers whose datasets only the history knows, and the check of what salvage made of their files.

write FOLDER: extends, copies and stores strings in FOLDER/NAME.h5, and is killed.
guarded FOLDER: writes a dataset to FOLDER/guarded.h5 after its last commit, and is killed.
check FILE...: prints for each dataset the labels of its regions, and whether each holds what was written.
"""

import json
import os
import signal
import sys
from pathlib import Path

import h5py
import numpy as np

GRID = np.arange(1, 4501, dtype="<i4").reshape(50, 90)
TEXT = h5py.string_dtype()
RECORD = np.dtype([("n", "<i2"), ("name", TEXT), ("pair", TEXT, (2,)), ("x", "<f8")])
WORDS = np.array([f"word {i} " * 20 for i in range(3000)], object)


def records():
    return np.array([(i + 1, WORDS[i], WORDS[i : i + 2], i / 2) for i in range(10)], RECORD)


def extended(file, _):
    rows = file.create_dataset("rows", (0, 90), "<i4", chunks=(10, 90), maxshape=(None, 90), compression="gzip")
    for end in range(10, 60, 10):
        rows.id.extend((end, 1))
        rows[end - 10 : end] = GRID[end - 10 : end]


def copied(file, folder):
    with h5py.File(folder.parent / f"{folder.name}-source.h5", "w", libver="latest") as source:
        source["run/flat"] = GRID
        source.create_dataset("run/deep/tiles", data=GRID, chunks=(20, 40), compression="gzip", shuffle=True)
        source.create_dataset("sideways", data=GRID, chunks=(20, 40), maxshape=(50, None))
        file.copy(source["run"], "group")
        file.copy(source["run/deep/tiles"], "single")
        file.copy(source["sideways"], "sideways")


def shrink_metadata_cache(file):
    """The heap's older collections then reach the disk."""
    config = file.id.get_mdc_config()
    config.set_initial_size = True
    config.initial_size = config.min_size = config.max_size = 200_000
    file.id.set_mdc_config(config)


def strings(file, _):
    shrink_metadata_cache(file)
    file.create_dataset("records", data=records(), chunks=(10,))
    file.create_dataset("words", data=WORDS, dtype=TEXT, chunks=(3000,), compression="gzip")


def flat_strings(file, _):
    shrink_metadata_cache(file)
    file.create_dataset("words", data=WORDS, dtype=TEXT)


def write(folder):
    files = []
    for writer in [extended, copied, strings, flat_strings]:
        files.append(h5py.File(folder / f"{writer.__name__}.h5", "w"))
        writer(files[-1], folder)
    os.kill(os.getpid(), signal.SIGKILL)


def guarded(folder):
    with h5py.File(folder / "guarded.h5", "w") as file:
        file["before"] = GRID
    file = h5py.File(folder / "guarded.h5", "a")
    file.create_dataset("after", data=GRID, chunks=(20, 40), compression="gzip")
    os.kill(os.getpid(), signal.SIGKILL)


def state(dataset, at):
    found = dataset[at]
    if dataset.dtype.names:
        right = [(r["n"], r["name"].decode(), r["pair"][1].decode(), r["x"]) for r in found] == [
            (r["n"], r["name"], r["pair"][1], r["x"]) for r in records()
        ]
        return "right" if right else "wrong"
    is_text = dataset.dtype == object
    expected = np.array([word.encode() for word in WORDS], object)[at] if is_text else GRID[at]
    right, empty = found == expected, found == (b"" if is_text else 0)
    return "right" if right.all() else "empty" if empty.all() else "partial" if (right | empty).all() else "wrong"


def check(*paths):
    for path in paths:
        with h5py.File(path) as file:
            for entry in json.loads(file.attrs["chunkwatch_salvage"])["datasets"]:
                states = {
                    f"{label} {state(file[entry['name']], tuple(slice(*side) for side in box))}"
                    for label in ["recovered", "inferred", "lost"]
                    for box in entry[label]["regions"]
                }
                print(f"{entry['name']}:", ", ".join(sorted(states)))


COMMANDS = {command.__name__: command for command in [write, guarded, check]}
COMMANDS[sys.argv[1]](*map(Path, sys.argv[2:]))
