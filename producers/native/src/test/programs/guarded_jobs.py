"""Writers for kills.py. Each is a generator that yields after every call that it makes of its library."""

import importlib

import h5py
import numpy as np

STEPS, ROWS, COLUMNS, CHUNK_ROWS = 30, 24, 8, 10
PATH = "killed.h5"


def rows(name, start, stop):
    """No two cells of a file are equal, and none is a fill value."""
    cells = np.arange(start * COLUMNS, stop * COLUMNS).reshape(-1, COLUMNS)
    return np.sqrt(cells + 2.0) + 1000 * int(name[1:])


def create(file, name, **options):
    options = {"chunks": (CHUNK_ROWS, COLUMNS), "dtype": "f8", **options}
    return file.create_dataset(name, (0, COLUMNS), maxshape=(None, COLUMNS), **options)


def append(*datasets):
    """Extends all before it writes any, so that a careless flush shows rows of fill."""
    start = len(datasets[0])
    for dataset in datasets:
        dataset.resize(start + ROWS, axis=0)
        yield
    for dataset in datasets:
        values = rows(dataset.name[1:], start, start + ROWS)
        dataset[start:] = values.astype(str).astype(object) if dataset.dtype == object else values
        yield


def appending(mode="w", libver=None, swmr=False, flush_every=0, **options):
    def job():
        file = h5py.File(PATH, mode, libver="latest" if swmr else libver, rdcc_nbytes=4096)
        datasets = [file[name] if name in file else create(file, name, **options) for name in ("d1", "d2")]
        if swmr:
            file.swmr_mode = True
        for step in range(1, STEPS + 1):
            yield from append(*datasets)
            if flush_every and step % flush_every == 0:
                file.flush()
                yield

    return job


def many_datasets():
    file = h5py.File(PATH, "w")
    for step in range(STEPS):
        file[f"d{step}"] = rows(f"d{step}", 0, 40)
        file.attrs["note"] = "step " * step
        yield


def deleting(file):
    for step in range(STEPS):
        file[f"d{step}"] = rows(f"d{step}", 0, 2000)
        yield
        if step:
            del file[f"d{step - 1}"]
            yield


def shrinking(file):
    kept, scratch = create(file, "d1"), create(file, "d2")
    for _ in range(STEPS):
        yield from append(scratch)
        scratch.resize(0, axis=0)
        yield
        yield from append(kept)


def freeing(work, gzip_at=None):
    """Frees space that a flush has described, perhaps also once the file is no longer guarded."""

    def job():
        file = h5py.File(PATH, "w", rdcc_nbytes=4096)
        for call, _ in enumerate(work(file)):
            yield
            if call == gzip_at:
                yield from append(create(file, "d99", compression="gzip"))

    return job


def gaining_gzip():
    file = h5py.File(PATH, "w", rdcc_nbytes=4096)
    datasets = [create(file, "d1")]
    for step in range(STEPS):
        if step == STEPS // 3:
            datasets.append(create(file, "d2", compression="gzip"))
        for dataset in datasets:
            yield from append(dataset)


def netcdf(**options):
    def job():
        file = importlib.import_module("netCDF4").Dataset(PATH, "w")
        file.createDimension("time", None)
        file.createDimension("x", COLUMNS)
        variables = [
            file.createVariable(name, "f8", ("time", "x"), chunksizes=(CHUNK_ROWS, COLUMNS), **options)
            for name in ("d1", "d2", "d3")
        ]
        for start in range(0, STEPS * ROWS, ROWS):
            for variable in variables:
                variable[start : start + ROWS] = rows(variable.name, start, start + ROWS)
                yield

    return job


KINDS = {
    "swmr": appending(swmr=True),
    "swmr-gzip": appending(swmr=True, compression="gzip"),
    "swmr-flushing": appending(swmr=True, flush_every=4, compression="gzip"),
    "swmr-updated": appending("r+", swmr=True),
    "plain": appending(),
    "plain-latest": appending(libver="latest"),
    "many-datasets": many_datasets,
    "deleting": freeing(deleting),
    "shrinking": freeing(shrinking),
    "deleting-gaining-gzip": freeing(deleting, gzip_at=21),
    "shrinking-gaining-gzip": freeing(shrinking, gzip_at=51),
    "gaining-gzip": gaining_gzip,
    "netcdf": netcdf(),
    "gzip": appending(compression="gzip"),
    "gzip-flushing": appending(compression="gzip", flush_every=4),
    "plain-flushing": appending(flush_every=4),
    "plain-updated": appending("r+", libver="latest"),
    "strings": appending(dtype=h5py.string_dtype()),
    "netcdf-zlib": netcdf(zlib=True),
}
