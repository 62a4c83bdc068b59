"""What the HDF5 library makes of a file: every link, attribute and chunk is read.

Given paths, prints one JSON line for each. Each is read in a child process, since damage can crash or hang the library.
"""

import itertools
import json
import os
import resource
import signal
import sys
import warnings

import h5py
import hdf5plugin  # noqa: F401
import numpy as np

SECONDS = 10
MAX_CHUNKS = 20_000


def readable(action, failures, what):
    """Run one read. A type that the library reads but NumPy lacks is no failure."""
    try:
        action()
    except (TypeError, UnicodeError, MemoryError, OverflowError):
        pass
    except Exception as error:
        if "Insufficient precision" not in str(error) and "too big" not in str(error):
            failures.append({**what, "error": str(error)[:200]})


def read_dataset(name, dataset, failures):
    if dataset.chunks is None:
        readable(lambda: dataset[()], failures, {"array": name})
        return
    counts = [min(-(-size // step), MAX_CHUNKS) for size, step in zip(dataset.shape, dataset.chunks)]
    for position in itertools.islice(np.ndindex(*counts), MAX_CHUNKS):
        region = tuple(slice(i * step, (i + 1) * step) for i, step in zip(position, dataset.chunks))
        readable(lambda region=region: dataset[region], failures, {"array": name, "chunk": position})


def read_object(name, item, failures, seen):
    if item.id in seen:
        return
    seen.add(item.id)
    for key in item.attrs:
        readable(lambda key=key: item.attrs[key], failures, {"object": name})
    if isinstance(item, h5py.Dataset):
        read_dataset(name, item, failures)
    elif isinstance(item, h5py.Group):
        for key in list(item):
            readable(lambda key=key: read_link(name, item, key, failures, seen), failures, {"object": name})


def read_link(name, group, key, failures, seen):
    if group.id.links.get_info(key if isinstance(key, bytes) else key.encode()).type == h5py.h5l.TYPE_HARD:
        read_object(f"{name}/{key}".lstrip("/"), group[key], failures, seen)


def read(path):
    failures = []
    readable(lambda: read_object("", h5py.File(path, "r")["/"], failures, set()), failures, {"object": ""})
    return failures


def read_apart(path, reader=read):
    """The failures that a child process meets; its death is one too."""
    source, sink = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.dup2(2, 1)  # some filters print their complaints
            warnings.simplefilter("ignore")
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
            signal.alarm(SECONDS)
            with os.fdopen(sink, "w") as out:
                json.dump(reader(path), out)
        finally:
            os._exit(0)
    os.close(sink)
    with os.fdopen(source) as answer:
        text = answer.read()
    _, status = os.waitpid(child, 0)
    return json.loads(text) if text else [{"error": f"the reader died with status {status}"}]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(json.dumps({"path": argument, "failures": read_apart(argument)}), flush=True)
